#include "engine/algebra/expression/names.h"

_Static_assert(READS_X == 1 << INPUT_X && READS_Y == 1 << INPUT_Y && READS_I == 1 << INPUT_I &&
                   READS_K == 1 << INPUT_K && READS_J == 1 << INPUT_J,
               "an input's flag is its bit");

/* INPUT_COUNT if the node is no input's name. */
static FunctionInput input_named(const Expression *expression, const SyntaxNode *node) {
    static const char NAMES[INPUT_COUNT] = {'x', 'y', 'i', 'k', 'j'};
    if (node->kind != NODE_NAME || node->detail != PROBE_NONE || node->excerpt.length != 1) {
        return INPUT_COUNT;
    }
    const char *name = memchr(NAMES, expression->text[node->excerpt.start], INPUT_COUNT);
    return name ? (FunctionInput)(name - NAMES) : INPUT_COUNT;
}

int expression_reads(const Expression *expression) {
    int reads = READS_NOTHING;
    for (int i = 0; i < expression->count; i++) {
        FunctionInput input = input_named(expression, &expression->nodes[i]);
        reads |= input == INPUT_COUNT ? READS_NOTHING : 1 << input;
    }
    return reads;
}

static bool is_spelled(const Expression *expression, const SyntaxNode *node, const char *name) {
    if (node->detail == PROBE_NONE) {
        return excerpt_is(expression, node->excerpt, name);
    }
    const char *probe = PROBE_NAMES[node->detail];
    size_t prefix = strlen(probe);
    size_t length = node->excerpt.length;
    return strncmp(name, probe, prefix) == 0 && name[prefix] == '(' &&
           strncmp(name + prefix + 1, expression->text + node->excerpt.start, length) == 0 &&
           strcmp(name + prefix + 1 + length, ")") == 0;
}

const Argument *argument_named(const Expression *expression, const SyntaxNode *node,
                               Arguments arguments) {
    for (size_t i = 0; i < arguments.count; i++) {
        if (is_spelled(expression, node, arguments.items[i].name)) {
            return &arguments.items[i];
        }
    }
    return NULL;
}

bool name_look_up(const Expression *expression, const SyntaxNode *node,
                  const ExpressionScope *scope, Meaning *meaning, Error *error) {
    *meaning = (Meaning){argument_named(expression, node, scope->arguments),
                         input_named(expression, node)};
    bool is_offered = meaning->input != INPUT_COUNT && (scope->offers & 1 << meaning->input);
    if (is_offered != (meaning->argument != NULL)) {
        return true;
    }
    Excerpt name = node->excerpt;
    if (node->detail != PROBE_NONE) {
        return expression_fail(expression, name, error, "%s(%.*s) has no value here",
                               PROBE_NAMES[node->detail], QUOTED(expression, name));
    }
    if (meaning->input == INPUT_COUNT) {
        return expression_fail(expression, name, error, "unknown name '%.*s'",
                               QUOTED(expression, name));
    }
    return expression_fail(expression, name, error, "'%.*s' %s", QUOTED(expression, name),
                           is_offered ? "has a meaning here, so the arg needs another name"
                                      : "has no meaning here");
}
