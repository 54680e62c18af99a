#include "engine/project/row_terms.h"

#include <stdio.h>

static bool is_same_input(RowInput a, RowInput b) {
    return a.kind == b.kind && a.column == b.column && a.other == b.other &&
           a.text.start == b.text.start;
}

Subterm emit_input(RowTranslator *rows, RowInput input, Type type) {
    RowFunction *made = rows->made;
    int place = 0;
    while (place < made->input_count && !is_same_input(made->inputs[place], input)) {
        place++;
    }
    if (place == MAX_ROW_INPUTS) {
        rows->translator.is_too_long = true;
    } else if (place == made->input_count) {
        made->inputs[made->input_count++] = input;
    }
    return emit_term(&rows->translator, OPCODE_INPUT, place, typed(type), NULL);
}

Subterm emit_binary(RowTranslator *rows, Binary binary, Subterm a, Subterm b) {
    Rule rule = BINARY_TRAITS[binary].rule;
    Type type = rule == RULE_EQUALITY || rule == RULE_ORDER ? TYPE_BOOL : a.typing.type;
    return emit_term(&rows->translator, OPCODE_BINARY, (int)binary, typed(type), (Subterm[]){a, b});
}

Subterm emit_choice(RowTranslator *rows, Subterm condition, Subterm a, Subterm b) {
    return emit_term(&rows->translator, OPCODE_CHOOSE, 0, typed(a.typing.type),
                     (Subterm[]){condition, a, b});
}

bool compile_plainly(RowTranslator *rows, const RowValue *operands, Subterm *term) {
    const SyntaxNode *node = rows->translator.node;
    SyntaxNode renumbered = {node->kind, node->detail, node->excerpt, .children = {0, 1, 2}};
    Subterm values[] = {operands[0].value, operands[1].value, operands[2].value};
    rows->translator.node = &renumbered;
    bool is_compiled = compile_node(&rows->translator, values, term);
    rows->translator.node = node;
    return is_compiled;
}

TermTitle term_title(const RowTranslator *rows, const RowValue *term) {
    static const char *const TITLES[] = {
        [HOLDS_NUMBERS] = "a number", [HOLDS_TEXT] = "a text", [HOLDS_TIMES] = "a time"};
    TermTitle title;
    if (term->column == NO_COLUMN) {
        snprintf(title.text, sizeof title.text, "%s", TITLES[term->content]);
    } else {
        const ColumnSchema *column = &rows->table->schema[term->column];
        snprintf(title.text, sizeof title.text, "the %s column '%.64s'", column_type_name(column),
                 column->name);
    }
    return title;
}
