/* Recursive descent, with precedence climbing for the infix operators. Each rule gives its node's
 * place, or NO_NODE after a fault. */
#include <stdarg.h>
#include <stdio.h>

#include "engine/algebra/expression/lexer.h"

enum { NO_NODE = -1 };

const char *const PROBE_NAMES[PROBE_COUNT] = {"", "count", "changed"};

typedef struct {
    Excerpt name;
    int node;
} LetBinding;

typedef struct {
    Expression *expression;
    size_t length;
    Error *error;
    Lexeme next;
    int nodes; /* As the limit counts them. */
    int depth;
    LetBinding bindings[MAX_EXPRESSION_DEPTH];
    int binding_count;
} ExpressionParser;

size_t expression_size(void) {
    return sizeof(Expression);
}

bool expression_fail(const Expression *expression, Excerpt where, Error *error, const char *format,
                     ...) {
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return fail(error, STATUS_BAD_EXPRESSION, "%s: %s, at column %d", expression->field, message,
                where.start + 1);
}

static bool advance(ExpressionParser *parser) {
    return lexeme_advance(parser->expression, parser->length, &parser->next, parser->error);
}

static bool next_is(const ExpressionParser *parser, const char *word) {
    return excerpt_is(parser->expression, parser->next.excerpt, word);
}

/* For what SQL and Python would write. */
static const char *advice_on(const Expression *expression, Excerpt found) {
    static const char *const ADVICE[][3] = {
        {"=", "=", "; write == to compare"},
        {"and", "AND", "; write &&"},
        {"or", "OR", "; write ||"},
        {"in", "IN", "; join comparisons with ||"},
    };
    for (size_t i = 0; i < COUNT_OF(ADVICE); i++) {
        if (excerpt_is(expression, found, ADVICE[i][0]) ||
            excerpt_is(expression, found, ADVICE[i][1])) {
            return ADVICE[i][2];
        }
    }
    return "";
}

static bool fail_expecting(ExpressionParser *parser, const char *quote, const char *wanted) {
    const Expression *expression = parser->expression;
    Excerpt found = parser->next.excerpt;
    if (parser->next.kind == LEXEME_END) {
        return expression_fail(expression, found, parser->error, "expected %s%s%s before the end",
                               quote, wanted, quote);
    }
    return expression_fail(expression, found, parser->error, "expected %s%s%s but found '%.*s'%s",
                           quote, wanted, quote, QUOTED(expression, found),
                           advice_on(expression, found));
}

static bool expect(ExpressionParser *parser, const char *word) {
    return next_is(parser, word) ? advance(parser) : fail_expecting(parser, "'", word);
}

static bool expect_name(ExpressionParser *parser, const char *wanted, Excerpt *name) {
    *name = parser->next.excerpt;
    return parser->next.kind == LEXEME_NAME ? advance(parser) : fail_expecting(parser, "", wanted);
}

static bool count_node(ExpressionParser *parser, Excerpt where) {
    return ++parser->nodes <= MAX_EXPRESSION_NODES ||
           expression_fail(parser->expression, where, parser->error,
                           "an expression has at most %d nodes", MAX_EXPRESSION_NODES);
}

static int add_uncounted(ExpressionParser *parser, SyntaxNode node) {
    Expression *expression = parser->expression;
    expression->nodes[expression->count] = node;
    return expression->count++;
}

static int add_node(ExpressionParser *parser, SyntaxNode node) {
    return count_node(parser, node.excerpt) ? add_uncounted(parser, node) : NO_NODE;
}

static int add_parent(ExpressionParser *parser, NodeKind kind, int detail, Excerpt where,
                      int child) {
    SyntaxNode node = {.kind = kind, .detail = detail, .excerpt = where, .children = {child}};
    return child == NO_NODE ? NO_NODE : add_node(parser, node);
}

static int add_literal(ExpressionParser *parser, Excerpt where, Scalar value) {
    return add_node(parser, (SyntaxNode){.kind = NODE_LITERAL, .excerpt = where, .literal = value});
}

static int parse_nested(ExpressionParser *parser, int (*rule)(ExpressionParser *)) {
    if (parser->depth == MAX_EXPRESSION_DEPTH) {
        expression_fail(parser->expression, parser->next.excerpt, parser->error,
                        "an expression has a depth of at most %d", MAX_EXPRESSION_DEPTH);
        return NO_NODE;
    }
    parser->depth++;
    int node = rule(parser);
    parser->depth--;
    return node;
}

static int parse_whole(ExpressionParser *parser);

/* A whole expression and the word that ends it. */
static int parse_until(ExpressionParser *parser, const char *end) {
    int node = parse_nested(parser, parse_whole);
    return node != NO_NODE && expect(parser, end) ? node : NO_NODE;
}

static int find_word(const Expression *expression, Excerpt name, const char *const *words,
                     int count) {
    for (int i = 0; i < count; i++) {
        if (excerpt_is(expression, name, words[i])) {
            return i;
        }
    }
    return -1;
}

/* BINARY_COUNT if there is none. */
static Binary find_binary(const Expression *expression, Excerpt spelling) {
    Binary binary = 0;
    while (binary < BINARY_COUNT &&
           !excerpt_is(expression, spelling, BINARY_TRAITS[binary].spelling)) {
        binary++;
    }
    return binary;
}

static int parse_probe(ExpressionParser *parser, Probe probe) {
    SyntaxNode node = {.kind = NODE_NAME, .detail = (int)probe};
    bool is_read = expect_name(parser, "a local", &node.excerpt) && expect(parser, ")");
    return is_read ? add_node(parser, node) : NO_NODE;
}

static int parse_time(ExpressionParser *parser) {
    SyntaxNode node = {.kind = NODE_TIME, .excerpt = parser->next.excerpt};
    if (parser->next.kind != LEXEME_TEXT) {
        fail_expecting(parser, "", "a time in single quotes");
        return NO_NODE;
    }
    return advance(parser) && expect(parser, ")") ? add_node(parser, node) : NO_NODE;
}

/* From after its opening parenthesis. */
static int parse_call(ExpressionParser *parser, Excerpt name) {
    const Expression *expression = parser->expression;
    int probe = find_word(expression, name, PROBE_NAMES, PROBE_COUNT);
    if (probe >= 0) {
        return parse_probe(parser, (Probe)probe);
    }
    if (excerpt_is(expression, name, "time")) {
        return parse_time(parser);
    }
    if (excerpt_is(expression, name, "isnull")) {
        return add_parent(parser, NODE_IS_NULL, 0, name, parse_until(parser, ")"));
    }
    int type = find_word(expression, name, TYPE_NAMES, NUMBER_TYPE_COUNT);
    if (type >= 0) {
        return add_parent(parser, NODE_CAST, type, name, parse_until(parser, ")"));
    }
    int unary = find_word(expression, name, UNARY_NAMES, UNARY_COUNT);
    if (unary >= 0) {
        return add_parent(parser, NODE_UNARY, unary, name, parse_until(parser, ")"));
    }
    Binary binary = find_binary(expression, name);
    if (binary == BINARY_COUNT) {
        expression_fail(expression, name, parser->error, "unknown function '%.*s'",
                        QUOTED(expression, name));
        return NO_NODE;
    }
    int first = parse_until(parser, ",");
    int second = first == NO_NODE ? NO_NODE : parse_until(parser, ")");
    SyntaxNode call = {
        .kind = NODE_BINARY, .detail = (int)binary, .excerpt = name, .children = {first, second}};
    return second == NO_NODE ? NO_NODE : add_node(parser, call);
}

static int parse_name(ExpressionParser *parser) {
    const Expression *expression = parser->expression;
    Excerpt name = parser->next.excerpt;
    if (!advance(parser)) {
        return NO_NODE;
    }
    if (next_is(parser, "(")) {
        return advance(parser) ? parse_call(parser, name) : NO_NODE;
    }
    for (int i = parser->binding_count - 1; i >= 0; i--) {
        Excerpt bound = parser->bindings[i].name;
        if (bound.length == name.length &&
            memcmp(expression->text + bound.start, expression->text + name.start, name.length) ==
                0) {
            return count_node(parser, name) ? parser->bindings[i].node : NO_NODE;
        }
    }
    static const char *const WORDS[] = {"inf", "nan", "true", "false"};
    const Scalar values[] = {scalar_fp64(INFINITY), scalar_fp64(NAN), scalar_bool(true),
                             scalar_bool(false)};
    int word = find_word(expression, name, WORDS, COUNT_OF(WORDS));
    return word >= 0 ? add_literal(parser, name, values[word])
                     : add_node(parser, (SyntaxNode){.kind = NODE_NAME, .excerpt = name});
}

static int parse_record(ExpressionParser *parser) {
    int record =
        add_node(parser, (SyntaxNode){.kind = NODE_RECORD, .excerpt = parser->next.excerpt});
    while (record != NO_NODE) {
        SyntaxNode field = {.kind = NODE_SET_FIELD, .children = {record}};
        if (!advance(parser) || !expect_name(parser, "a field's name", &field.excerpt) ||
            !expect(parser, ":")) {
            return NO_NODE;
        }
        field.children[1] = parse_nested(parser, parse_whole);
        if (field.children[1] == NO_NODE) {
            return NO_NODE;
        }
        field.detail = !next_is(parser, ",");
        record = add_uncounted(parser, field);
        if (field.detail) {
            return expect(parser, "}") ? record : NO_NODE;
        }
    }
    return NO_NODE;
}

static int parse_let(ExpressionParser *parser) {
    LetBinding binding;
    if (!count_node(parser, parser->next.excerpt) || !advance(parser) ||
        !expect_name(parser, "a name", &binding.name) || !expect(parser, "=")) {
        return NO_NODE;
    }
    binding.node = parse_until(parser, "in");
    if (binding.node == NO_NODE) {
        return NO_NODE;
    }
    /* Each binding in force is a level of depth, and the value just parsed took one more. */
    parser->bindings[parser->binding_count++] = binding;
    int body = parse_nested(parser, parse_whole);
    parser->binding_count--;
    return body;
}

static int parse_primary(ExpressionParser *parser) {
    Lexeme first = parser->next;
    if (first.kind == LEXEME_NUMBER) {
        return advance(parser) ? add_literal(parser, first.excerpt, first.number) : NO_NODE;
    }
    if (first.kind == LEXEME_TEXT) {
        SyntaxNode text = {.kind = NODE_TEXT, .excerpt = first.excerpt};
        return advance(parser) ? add_node(parser, text) : NO_NODE;
    }
    if (next_is(parser, "let")) {
        return parse_let(parser);
    }
    if (first.kind == LEXEME_NAME && !next_is(parser, "in")) {
        return parse_name(parser);
    }
    if (next_is(parser, "(")) {
        return advance(parser) ? parse_until(parser, ")") : NO_NODE;
    }
    if (next_is(parser, "{")) {
        return parse_record(parser);
    }
    fail_expecting(parser, "", "a value");
    return NO_NODE;
}

static int parse_fields(ExpressionParser *parser) {
    int node = parse_primary(parser);
    while (node != NO_NODE && next_is(parser, ".")) {
        Excerpt name;
        bool is_named = advance(parser) && expect_name(parser, "a field's name", &name);
        node = is_named ? add_parent(parser, NODE_GET_FIELD, 0, name, node) : NO_NODE;
    }
    return node;
}

/* The sign is part of the number, so that -128 is known to fit an int8. */
static int parse_negative_number(ExpressionParser *parser, Excerpt sign) {
    Scalar number = parser->next.number;
    if (number.type == TYPE_UINT64 && number.as.uint64 - 1 > INT64_MAX) {
        expression_fail(parser->expression, sign, parser->error, "'-%.*s' is out of range",
                        QUOTED(parser->expression, parser->next.excerpt));
        return NO_NODE;
    }
    number = number.type == TYPE_FP64 ? scalar_fp64(-number.as.fp64)
                                      : scalar_int64((int64_t)(0 - number.as.uint64));
    return advance(parser) ? add_literal(parser, sign, number) : NO_NODE;
}

static int parse_prefix(ExpressionParser *parser) {
    static const char *const SIGNS[] = {"+", "-", "~", "!"};
    static const Unary MEANINGS[] = {UNARY_IDENTITY, UNARY_AINV, UNARY_BNOT, UNARY_LNOT};
    Excerpt sign = parser->next.excerpt;
    int found = find_word(parser->expression, sign, SIGNS, COUNT_OF(SIGNS));
    if (found < 0) {
        return parse_fields(parser);
    }
    if (!advance(parser)) {
        return NO_NODE;
    }
    Unary unary = MEANINGS[found];
    if (unary == UNARY_AINV && parser->next.kind == LEXEME_NUMBER) {
        return parse_negative_number(parser, sign);
    }
    int operand = parse_nested(parser, parse_prefix);
    if (unary != UNARY_LNOT) {
        return add_parent(parser, NODE_UNARY, (int)unary, sign, operand);
    }
    /* `!` gives a bool, where lnot() keeps its operand's type. */
    int truth = add_parent(parser, NODE_CAST, TYPE_BOOL, sign, operand);
    SyntaxNode negation = {
        .kind = NODE_UNARY, .detail = UNARY_LNOT, .excerpt = sign, .children = {truth}};
    return truth == NO_NODE ? NO_NODE : add_uncounted(parser, negation);
}

/* Takes the operators that bind at least as tightly as `precedence`. */
static int parse_infix(ExpressionParser *parser, int precedence) {
    int left = parse_prefix(parser);
    while (left != NO_NODE && parser->next.kind == LEXEME_SYMBOL) {
        Excerpt symbol = parser->next.excerpt;
        Binary binary = find_binary(parser->expression, symbol);
        if (binary == BINARY_COUNT || BINARY_TRAITS[binary].precedence < precedence) {
            break;
        }
        int tighter = BINARY_TRAITS[binary].precedence + 1;
        int right = advance(parser) ? parse_infix(parser, tighter) : NO_NODE;
        SyntaxNode node = {.kind = NODE_BINARY,
                           .detail = (int)binary,
                           .excerpt = symbol,
                           .children = {left, right}};
        left = right == NO_NODE ? NO_NODE : add_node(parser, node);
    }
    return left;
}

static int parse_whole(ExpressionParser *parser) {
    int condition = parse_infix(parser, 1);
    if (condition == NO_NODE || !next_is(parser, "?")) {
        return condition;
    }
    Excerpt symbol = parser->next.excerpt;
    int if_true = advance(parser) ? parse_until(parser, ":") : NO_NODE;
    int if_false = if_true == NO_NODE ? NO_NODE : parse_nested(parser, parse_whole);
    SyntaxNode choice = {
        .kind = NODE_CHOOSE, .excerpt = symbol, .children = {condition, if_true, if_false}};
    return if_false == NO_NODE ? NO_NODE : add_node(parser, choice);
}

bool expression_parse(const char *text, size_t length, const char *field, Expression *expression,
                      Error *error) {
    expression->text = text;
    expression->field = field;
    expression->count = 0;
    if (length > MAX_EXPRESSION_BYTES) {
        return expression_fail(expression, (Excerpt){MAX_EXPRESSION_BYTES, 0}, error,
                               "an expression has at most %d bytes", MAX_EXPRESSION_BYTES);
    }
    ExpressionParser parser = {.expression = expression, .length = length, .error = error};
    expression->root = advance(&parser) ? parse_whole(&parser) : NO_NODE;
    return expression->root != NO_NODE &&
           (parser.next.kind == LEXEME_END || fail_expecting(&parser, "", "an operator"));
}
