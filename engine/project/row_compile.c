/* Gives an expression a table's columns, and their nulls. */
#include "engine/algebra/expression/names.h"
#include "engine/project/row_terms.h"

bool column_has_nulls(const Table *table, int column) {
    for (int segment = 0; segment < table->segment_count; segment++) {
        if (table->segments[segment].columns[column].values->format == FORMAT_BITMAP) {
            return true;
        }
    }
    return false;
}

static int column_named(const Expression *expression, const SyntaxNode *node, const Table *table) {
    if (node->kind != NODE_NAME || node->detail != PROBE_NONE) {
        return NO_COLUMN;
    }
    char name[MAX_EXPRESSION_BYTES];
    return table_find_column(table, name, excerpt_unquote(expression, node->excerpt, name));
}

void formula_mark_columns(const RowFormula *formula, const Table *table, ColumnSet *columns) {
    const Expression *expression = formula->expression;
    if (formula->text && !expression) {
        columns->has[formula->column] = true;
    }
    for (int i = 0; expression && i < expression->count; i++) {
        int column = column_named(expression, &expression->nodes[i], table);
        if (column != NO_COLUMN) {
            columns->has[column] = true;
        }
    }
}

static RowValue read_column(RowTranslator *rows, int column) {
    const ColumnSchema *schema = &rows->table->schema[column];
    RowValue term = {schema->content, column, .may_be_null = column_has_nulls(rows->table, column)};
    term.value = emit_input(rows, (RowInput){ROW_INPUT_VALUE, .column = column}, schema->type);
    if (term.content == HOLDS_NUMBERS) {
        Type chosen = rows->translator.chosen;
        Type type = chosen == TYPE_AUTO ? default_operand_type(schema->type) : chosen;
        term.value = cast_term(&rows->translator, term.value, typed(type));
    }
    if (term.may_be_null) {
        RowInput presence = {ROW_INPUT_PRESENCE, .column = column};
        term.presence = emit_input(rows, presence, TYPE_BOOL);
    }
    return term;
}

static bool compile_name(RowTranslator *rows, RowValue *term) {
    Translator *translator = &rows->translator;
    const Expression *expression = translator->expression;
    const SyntaxNode *node = translator->node;
    int column = column_named(expression, node, rows->table);
    bool is_argument = argument_named(expression, node, translator->scope->arguments);
    if (column != NO_COLUMN) {
        *term = read_column(rows, column);
        return !is_argument ||
               refuse_node(translator, "is both a column and an arg: put the column in backquotes, "
                                       "or give the arg another name");
    }
    if (is_argument || node->detail != PROBE_NONE) {
        return compile_node(translator, NULL, &term->value);
    }
    if (excerpt_is(expression, node->excerpt, "i")) {
        term->value = emit_input(rows, (RowInput){.kind = ROW_INPUT_NUMBER}, TYPE_INT64);
        term->value.typing.is_position = true;
        return true;
    }
    return expression_fail(expression, node->excerpt, translator->error,
                           "'%.*s' is no column and no arg (%s)", QUOTED(expression, node->excerpt),
                           column_names(rows->table).text);
}

static bool compile_time(RowTranslator *rows, RowValue *term) {
    const Translator *translator = &rows->translator;
    const Expression *expression = translator->expression;
    Excerpt where = translator->node->excerpt;
    char text[MAX_EXPRESSION_BYTES];
    size_t length = excerpt_unquote(expression, where, text);
    Moment moment;
    bool is_time = moment_parse((TextField){.text = text, .length = (uint32_t)length}, &moment) &&
                   moment.orders == (1U << DATE_ORDER_COUNT) - 1;
    term->content = HOLDS_TIMES;
    term->instant = (Instant){moment.seconds[DATE_YMD], moment.nanoseconds};
    return is_time || expression_fail(expression, where, translator->error,
                                      "%.*s is not a time in ISO 8601, such as '2024-03-01' or "
                                      "'2024-03-01T09:30:00+01:00'",
                                      QUOTED(expression, where));
}

static Subterm presence_of(RowTranslator *rows, const RowValue *term) {
    return term->may_be_null ? term->presence : emit_scalar(&rows->translator, scalar_bool(true));
}

/* A null is false. */
static RowValue truth_of(RowTranslator *rows, const RowValue *term) {
    Subterm truth = cast_term(&rows->translator, term->value, typed(TYPE_BOOL));
    if (term->may_be_null) {
        truth = emit_binary(rows, BINARY_AND, truth, term->presence);
    }
    return (RowValue){HOLDS_NUMBERS, NO_COLUMN, .value = truth};
}

static void inherit_nulls(RowTranslator *rows, const RowValue *operands, int count,
                          RowValue *term) {
    for (const RowValue *operand = operands; operand < operands + count; operand++) {
        if (operand->may_be_null) {
            term->presence = term->may_be_null
                                 ? emit_binary(rows, BINARY_AND, term->presence, operand->presence)
                                 : operand->presence;
            term->may_be_null = true;
        }
    }
}

static const char *advice_for(const RowValue *term) {
    return term->content == HOLDS_TEXT
               ? "text can be compared, as in kind == 'wire'"
               : "a time can be compared, and ts - time('1970-01-01') is its seconds";
}

static bool check_numbers(const RowTranslator *rows, const RowValue *operands, int count) {
    const Translator *translator = &rows->translator;
    Excerpt where = translator->node->excerpt;
    for (const RowValue *operand = operands; operand < operands + count; operand++) {
        if (operand->content != HOLDS_NUMBERS) {
            return expression_fail(translator->expression, where, translator->error,
                                   "'%.*s' takes numbers, and not %s; %s",
                                   QUOTED(translator->expression, where),
                                   term_title(rows, operand).text, advice_for(operand));
        }
    }
    return true;
}

static bool compile_arithmetic(RowTranslator *rows, const RowValue *operands, int count,
                               RowValue *term) {
    inherit_nulls(rows, operands, count, term);
    return check_numbers(rows, operands, count) && compile_plainly(rows, operands, &term->value);
}

static bool compile_binary(RowTranslator *rows, Binary binary, RowValue *operands, RowValue *term) {
    Rule rule = BINARY_TRAITS[binary].rule;
    if (rule == RULE_EQUALITY || rule == RULE_ORDER) {
        if (!compile_comparison(rows, binary, operands, &term->value)) {
            return false;
        }
        inherit_nulls(rows, operands, 2, term);
        *term = truth_of(rows, term);
        return true;
    }
    if ((binary == BINARY_PLUS || binary == BINARY_MINUS) &&
        (operands[0].content == HOLDS_TIMES || operands[1].content == HOLDS_TIMES)) {
        inherit_nulls(rows, operands, 2, term);
        return compile_time_arithmetic(rows, binary, operands, term);
    }
    if (rule == RULE_LOGIC) {
        if (!check_numbers(rows, operands, 2)) {
            return false;
        }
        operands[0] = truth_of(rows, &operands[0]);
        operands[1] = truth_of(rows, &operands[1]);
    }
    return compile_arithmetic(rows, operands, 2, term);
}

/* It is null if the chosen side is. */
static bool compile_choice(RowTranslator *rows, RowValue *operands, RowValue *term) {
    if (!check_numbers(rows, operands, 3)) {
        return false;
    }
    operands[0] = truth_of(rows, &operands[0]);
    term->may_be_null = operands[1].may_be_null || operands[2].may_be_null;
    if (term->may_be_null) {
        Subterm if_true = presence_of(rows, &operands[1]);
        term->presence =
            emit_choice(rows, operands[0].value, if_true, presence_of(rows, &operands[2]));
    }
    return compile_plainly(rows, operands, &term->value);
}

static bool compile_row_node(RowTranslator *rows, const RowValue *terms, RowValue *term) {
    Translator *translator = &rows->translator;
    const SyntaxNode *node = translator->node;
    *term = (RowValue){HOLDS_NUMBERS, .column = NO_COLUMN};
    /* A child that it lacks is the first node. */
    RowValue operands[] = {terms[node->children[0]], terms[node->children[1]],
                           terms[node->children[2]]};
    switch (node->kind) {
    case NODE_LITERAL:
        return compile_node(translator, NULL, &term->value);
    case NODE_NAME:
        return compile_name(rows, term);
    case NODE_TEXT:
        term->content = HOLDS_TEXT;
        term->text = node->excerpt;
        return true;
    case NODE_TIME:
        return compile_time(rows, term);
    case NODE_IS_NULL:
        operands[0].value = presence_of(rows, &operands[0]);
        term->value =
            emit_term(translator, OPCODE_UNARY, UNARY_LNOT, typed(TYPE_BOOL), &operands[0].value);
        return true;
    case NODE_CAST:
    case NODE_UNARY:
        return compile_arithmetic(rows, operands, 1, term);
    case NODE_BINARY:
        return compile_binary(rows, (Binary)node->detail, operands, term);
    case NODE_CHOOSE:
        return compile_choice(rows, operands, term);
    case NODE_GET_FIELD:
    case NODE_SET_FIELD:
    case NODE_RECORD:
        break;
    }
    return refuse_node(translator, "is a part of a record, and a table has none; a column whose "
                                   "name has such marks goes in backquotes");
}

/* As in any expression, written numbers divide as floats beside a column of floats. */
static void settle_usual_type(RowTranslator *rows) {
    Translator *translator = &rows->translator;
    const Expression *expression = translator->expression;
    for (int i = 0; i < expression->count && translator->chosen == TYPE_AUTO; i++) {
        int column = column_named(expression, &expression->nodes[i], rows->table);
        if (column != NO_COLUMN && rows->table->schema[column].content == HOLDS_NUMBERS) {
            TermType own = typed(default_operand_type(rows->table->schema[column].type));
            translator->usual = typing_join(typed(translator->usual), own, TYPE_INT64, false).type;
        }
    }
}

static bool compile_tree(RowTranslator *rows, RowValue *result) {
    Translator *translator = &rows->translator;
    const Expression *expression = translator->expression;
    RowValue terms[MAX_SYNTAX_NODES] = {0};
    settle_usual_type(rows);
    for (int i = 0; i < expression->count; i++) {
        translator->node = &expression->nodes[i];
        if (!compile_row_node(rows, terms, &terms[i])) {
            return false;
        }
        if (type_is_complex(terms[i].value.typing.type)) {
            return refuse_node(translator, "is complex, and a table's numbers are real");
        }
    }
    translator->node = &expression->nodes[expression->root];
    *result = terms[expression->root];
    return true;
}

static void drop_unused_code(Function *function) {
    bool is_used[MAX_INSTRUCTIONS] = {0};
    is_used[function->result] = true;
    for (int place = function->result; place >= 0; place--) {
        const Instruction *instruction = &function->code[place];
        for (int i = 0; is_used[place] && i < opcode_operand_count(instruction->opcode); i++) {
            is_used[instruction->operands[i]] = true;
        }
    }
    uint16_t new_place[MAX_INSTRUCTIONS] = {0};
    function->length = 0;
    for (int place = 0; place <= function->result; place++) {
        Instruction instruction = function->code[place];
        for (int i = 0; i < opcode_operand_count(instruction.opcode); i++) {
            instruction.operands[i] = new_place[instruction.operands[i]];
        }
        if (is_used[place]) {
            new_place[place] = (uint16_t)function->length;
            function->code[function->length++] = instruction;
        }
    }
    function->result = function->length - 1;
}

static bool finish(RowTranslator *rows, Subterm result) {
    Function *function = &rows->made->function;
    if (rows->translator.is_too_long) {
        return false;
    }
    function->output = (ValueType){result.typing.type, NULL};
    function->result = result.place;
    drop_unused_code(function);
    return function_assign_registers(function) && function->register_count <= MAX_ROW_REGISTERS;
}

static Subterm answer(RowTranslator *rows, const RowValue *result, RowQuestion question) {
    Translator *translator = &rows->translator;
    if (question == ASK_VALUE) {
        Type type = natural_output(translator, result->value.typing);
        return cast_term(translator, result->value, typed(type));
    }
    return question == ASK_TRUTH ? truth_of(rows, result).value : presence_of(rows, result);
}

static RowTranslator begin(const Expression *expression, const Table *table,
                           const ExpressionScope *scope, RowFunction *made, Error *error) {
    made->expression = expression;
    made->input_count = 0;
    return (RowTranslator){translator_begin(expression, scope, &made->function, error), table,
                           made};
}

bool row_compile(const RowFormula *formula, const char *field, const RowScope *scope,
                 RowQuestion question, RowFunction *row_function, Error *error) {
    ExpressionScope names = {
        .arguments = scope->arguments, .type = scope->type, .output = {TYPE_AUTO, NULL}};
    RowTranslator rows = begin(formula->expression, scope->table, &names, row_function, error);
    RowValue result = {0};
    if (!formula->expression) {
        result = read_column(&rows, formula->column);
    } else if (!compile_tree(&rows, &result)) {
        return false;
    }
    if (result.content != HOLDS_NUMBERS && question != ASK_PRESENCE) {
        return fail(error, formula->expression ? STATUS_BAD_EXPRESSION : STATUS_MISMATCH,
                    "%s: must be %s, and not %s; %s", field,
                    question == ASK_TRUTH ? "a condition" : "a number",
                    term_title(&rows, &result).text, advice_for(&result));
    }
    return finish(&rows, answer(&rows, &result, question)) ||
           fail(error, STATUS_BAD_EXPRESSION, "%s: the expression is too long to compile", field);
}

void row_function_of_input(RowInput input, Type type, RowFunction *row_function) {
    ExpressionScope scope = {.type = type};
    RowTranslator rows = begin(NULL, NULL, &scope, row_function, NULL);
    finish(&rows, emit_input(&rows, input, type));
}

bool row_function_is_true(const RowFunction *row_function) {
    const Instruction *last = &row_function->function.code[row_function->function.result];
    return last->opcode == OPCODE_CONSTANT && last->operands[0] != 0;
}
