/* An expression's syntax tree. A node stands after its children, so one pass compiles it. A name
 * that `let` binds is no node: its users point at the bound value. */
#pragma once

#include "engine/algebra/expression/code.h"
#include "engine/algebra/expression/expression.h"

/* A stretch of the text. */
typedef struct {
    uint16_t start;
    uint16_t length;
} Excerpt;

/* What a name asks of a program's local: count($v), changed($v), or its value. */
typedef enum { PROBE_NONE, PROBE_ENTRIES, PROBE_CHANGED, PROBE_COUNT } Probe;

extern const char *const PROBE_NAMES[PROBE_COUNT];

typedef enum {
    NODE_LITERAL,
    NODE_NAME,      /* `detail` is a Probe. */
    NODE_CAST,      /* `detail` is a Type. */
    NODE_UNARY,     /* `detail` is a Unary. */
    NODE_BINARY,    /* `detail` is a Binary. */
    NODE_CHOOSE,    /* c ? a : b */
    NODE_GET_FIELD, /* Its excerpt is the field's name, as is the next one's. */
    NODE_SET_FIELD, /* A record so far, and a number. `detail` is whether it is the last. */
    NODE_RECORD,    /* A record's opening brace. */
    /* These are for a table's rows alone. */
    NODE_TEXT,
    NODE_TIME, /* Its excerpt is the text in time('...'). */
    NODE_IS_NULL,
} NodeKind;

typedef struct {
    NodeKind kind;
    int detail;
    Excerpt excerpt;
    int children[3];
    Scalar literal; /* A bool, int64, uint64 or fp64. */
} SyntaxNode;

/* Setting a field takes a node, and `!` a cast, which the limit does not count. */
enum { MAX_SYNTAX_NODES = 2 * MAX_EXPRESSION_NODES };

struct Expression {
    const char *text;
    const char *field;
    int root;
    int count;
    SyntaxNode nodes[MAX_SYNTAX_NODES];
};

/* Fails with the field's name, the message and the excerpt's column. */
bool expression_fail(const Expression *expression, Excerpt where, Error *error, const char *format,
                     ...) __attribute__((format(printf, 4, 5)));

static inline bool excerpt_is(const Expression *expression, Excerpt excerpt, const char *word) {
    const char *text = expression->text + excerpt.start;
    return excerpt.length > 0 && word[0] == text[0] && strlen(word) == excerpt.length &&
           memcmp(text, word, excerpt.length) == 0;
}

/* Writes a name or a text without its quotes, and returns its length. `bytes` has room for
 * MAX_EXPRESSION_BYTES. */
size_t excerpt_unquote(const Expression *expression, Excerpt excerpt, char *bytes);

/* The arguments of "%.*s", for no more of an excerpt than a message has room for. */
#define QUOTED(expression, excerpt)                                                                \
    (excerpt).length < 64 ? (excerpt).length : 64, (expression)->text + (excerpt).start
