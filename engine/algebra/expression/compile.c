/* Gives each node of a syntax tree its type and its instructions. */
#include "engine/algebra/expression/names.h"
#include "engine/algebra/expression/translator.h"

bool refuse_node(const Translator *translator, const char *complaint) {
    const Expression *expression = translator->expression;
    Excerpt where = translator->node->excerpt;
    return expression_fail(expression, where, translator->error, "'%.*s' %s",
                           QUOTED(expression, where), complaint);
}

Subterm emit_term(Translator *translator, Opcode opcode, int detail, TermType typing,
                  const Subterm *operands) {
    Function *function = translator->function;
    if (function->length == MAX_INSTRUCTIONS) {
        translator->is_too_long = true;
        return (Subterm){.typing = typing};
    }
    Instruction instruction = {
        .opcode = (uint8_t)opcode, .detail = (uint8_t)detail, .type = (uint8_t)typing.type};
    for (int i = 0; operands && i < opcode_operand_count(opcode); i++) {
        instruction.operands[i] = (uint16_t)operands[i].place;
    }
    function->code[function->length] = instruction;
    return (Subterm){.place = function->length++, .typing = typing};
}

Subterm emit_scalar(Translator *translator, Scalar value) {
    Subterm term = emit_term(translator, OPCODE_CONSTANT, 0, typed(value.type), NULL);
    memcpy(translator->function->code[term.place].operands, &value.as, sizeof(uint64_t));
    return term;
}

Subterm cast_term(Translator *translator, Subterm term, TermType typing) {
    if (term.typing.type != typing.type) {
        return emit_term(translator, OPCODE_CAST, 0, typing, &term);
    }
    term.typing = typing;
    return term;
}

static ValueType stored_operand(const ExpressionScope *scope, FunctionInput input) {
    return input == INPUT_X ? scope->x : scope->y;
}

static Subterm read_input(Translator *translator, FunctionInput input) {
    if (input != INPUT_X && input != INPUT_Y) {
        Subterm position =
            emit_term(translator, OPCODE_INPUT, (int)input, typed(TYPE_UINT32), NULL);
        return cast_term(translator, position, (TermType){.type = TYPE_INT64, .is_position = true});
    }
    /* It is read as stored and cast here, which spares a cast copy of the whole matrix. */
    ValueType stored = stored_operand(translator->scope, input);
    *(input == INPUT_X ? &translator->function->x : &translator->function->y) = stored;
    Subterm operand = emit_term(translator, OPCODE_INPUT, (int)input, typed(stored.type), NULL);
    if (stored.type == TYPE_RECORD) {
        operand.record = stored.record;
        return operand;
    }
    bool is_chosen = translator->chosen != TYPE_AUTO;
    return cast_term(translator, operand,
                     typed(is_chosen ? translator->chosen : default_operand_type(stored.type)));
}

static bool read_argument(Translator *translator, const Argument *argument, Subterm *term) {
    Function *function = translator->function;
    Type type = argument->value.type;
    if (type == TYPE_RECORD) {
        return refuse_node(translator, "is a record, and not a number");
    }
    int place = 0;
    while (place < function->argument_count && translator->arguments[place] != argument) {
        place++;
    }
    if (place == MAX_FUNCTION_ARGUMENTS) {
        return expression_fail(translator->expression, translator->node->excerpt, translator->error,
                               "an expression reads at most %d args and locals", place);
    }
    TermType typing = {.is_weak = !argument->is_typed || translator->chosen != TYPE_AUTO};
    typing.type = typing.is_weak ? weak_type(type) : default_operand_type(type);
    typing.is_negative = typing.type == TYPE_INT64 && scalar_to_int64(argument->value) < 0;
    function->argument_count += place == function->argument_count;
    function->arguments[place] = scalar_cast(argument->value, typing.type);
    translator->arguments[place] = argument;
    *term = emit_term(translator, OPCODE_ARGUMENT, place, typing, NULL);
    return true;
}

static bool compile_name(Translator *translator, Subterm *term) {
    Meaning meaning;
    if (!name_look_up(translator->expression, translator->node, translator->scope, &meaning,
                      translator->error)) {
        return false;
    }
    if (meaning.argument) {
        return read_argument(translator, meaning.argument, term);
    }
    if (!(translator->function->reads & 1 << meaning.input)) {
        translator->function->reads |= 1 << meaning.input;
        translator->inputs[meaning.input] = read_input(translator, meaning.input);
    }
    *term = translator->inputs[meaning.input];
    return true;
}

static bool check_number(const Translator *translator, Subterm term) {
    return term.typing.type != TYPE_RECORD ||
           refuse_node(translator, "takes a number, and not a record: name one of its fields");
}

static bool check_integer(const Translator *translator, Type type) {
    return !type_is_inexact(type) ||
           refuse_node(translator, "takes integers: cast to one, as in int64(x)");
}

/* In arithmetic a bool is 0 or 1, of whatever type it meets next. */
static TermType as_number(TermType typing) {
    bool is_bool = typing.type == TYPE_BOOL;
    return (TermType){.type = is_bool ? TYPE_INT64 : typing.type,
                      .is_weak = is_bool || typing.is_weak};
}

static TermType as_float(TermType typing) {
    typing = as_number(typing);
    typing.type = type_is_inexact(typing.type) ? typing.type : TYPE_FP64;
    return typing;
}

/* Among floats, 1 / 2 is a half. */
static TermType as_divisible(const Translator *translator, TermType typing) {
    typing = as_number(typing);
    return typing.is_weak && type_is_inexact(translator->usual) ? as_float(typing) : typing;
}

static bool compile_unary(Translator *translator, Unary unary, Subterm operand, Subterm *term) {
    UnaryGives gives = unary_gives(unary);
    TermType typing = {.type = operand.typing.type, .is_weak = operand.typing.is_weak};
    if (!check_number(translator, operand) ||
        (gives == UNARY_BITS && !check_integer(translator, typing.type))) {
        return false;
    }
    if (gives == UNARY_FLOAT) {
        typing = as_float(typing);
    } else if (unary == UNARY_MINV) {
        typing = as_divisible(translator, typing);
    } else if (unary == UNARY_AINV || gives == UNARY_BITS) {
        typing = as_number(typing);
    }
    operand = cast_term(translator, operand, typing);
    *term = emit_term(translator, OPCODE_UNARY, (int)unary, typing, &operand);
    if (gives == UNARY_BOOL) {
        typing = typed(TYPE_BOOL);
    } else if (gives == UNARY_MAGNITUDE && type_is_complex(typing.type)) {
        typing.type = typing.type == TYPE_FC32 ? TYPE_FP32 : TYPE_FP64;
    }
    *term = cast_term(translator, *term, typing);
    return true;
}

static bool join(const Translator *translator, Subterm a, Subterm b, bool wraps, TermType *typing) {
    *typing = typing_join(a.typing, b.typing, translator->chosen, wraps);
    return typing->type != TYPE_AUTO ||
           refuse_node(translator,
                       "has a uint64 and a signed integer: cast one, or give the job a type");
}

/* What both operands are cast to, under a rule that has them meet. */
static bool operand_typing(const Translator *translator, Rule rule, Subterm a, Subterm b,
                           TermType *typing) {
    if (!join(translator, a, b, rule == RULE_WRAPPING || rule == RULE_BITS, typing)) {
        return false;
    }
    if (rule == RULE_POWER &&
        (translator->chosen == TYPE_AUTO || type_is_inexact(translator->chosen))) {
        *typing = as_float(*typing);
    } else if (rule == RULE_QUOTIENT) {
        *typing = as_divisible(translator, *typing);
    } else if (rule == RULE_WRAPPING || rule == RULE_MODULO || rule == RULE_POWER) {
        *typing = as_number(*typing);
    }
    bool needs_order = rule == RULE_MODULO || rule == RULE_EXTREME || rule == RULE_ORDER;
    if (needs_order && type_is_complex(typing->type)) {
        return refuse_node(translator, "takes real numbers, since complex ones have no order");
    }
    return rule != RULE_BITS || check_integer(translator, typing->type);
}

static bool is_single_precision(Type type) {
    return type == TYPE_FP32 || type == TYPE_FC32;
}

static bool compile_binary(Translator *translator, Binary binary, Subterm a, Subterm b,
                           Subterm *term) {
    Rule rule = BINARY_TRAITS[binary].rule;
    TermType first = typed(rule == RULE_LOGIC ? TYPE_BOOL : TYPE_INT64);
    TermType second = first;
    TermType result = first;
    bool is_valid = check_number(translator, a) && check_number(translator, b);
    if (rule == RULE_RANDOM) {
        /* Rounding an fp64 afterwards could give 1. */
        bool is_single = is_single_precision(translator->usual) ||
                         is_single_precision(translator->scope->output.type);
        result = typed(is_single ? TYPE_FP32 : TYPE_FP64);
    } else if (rule == RULE_SHIFT) {
        is_valid = is_valid && check_integer(translator, a.typing.type) &&
                   check_integer(translator, b.typing.type);
        result = first = as_number(a.typing);
    } else if (rule != RULE_LOGIC) {
        is_valid = is_valid && operand_typing(translator, rule, a, b, &first);
        second = first;
        result = rule == RULE_EQUALITY || rule == RULE_ORDER ? typed(TYPE_BOOL) : first;
    }
    if (is_valid) {
        Subterm operands[2];
        operands[0] = cast_term(translator, a, first);
        operands[1] = cast_term(translator, b, second);
        *term = emit_term(translator, OPCODE_BINARY, (int)binary, result, operands);
    }
    return is_valid;
}

static bool compile_choice(Translator *translator, Subterm condition, Subterm a, Subterm b,
                           Subterm *term) {
    TermType typing = typed(TYPE_RECORD);
    if (!check_number(translator, condition)) {
        return false;
    }
    if (a.record || b.record) {
        if (!a.record || !b.record || !record_equals(a.record, b.record)) {
            return refuse_node(translator,
                               "chooses between two numbers, or two records of one type");
        }
    } else if (!join(translator, a, b, false, &typing)) {
        return false;
    }
    Subterm operands[3];
    operands[0] = cast_term(translator, condition, typed(TYPE_BOOL));
    operands[1] = cast_term(translator, a, typing);
    operands[2] = cast_term(translator, b, typing);
    *term = emit_term(translator, OPCODE_CHOOSE, 0, typing, operands);
    term->record = a.record;
    return true;
}

static const RecordField *find_field(const Translator *translator, Subterm owner) {
    if (!owner.record) {
        refuse_node(translator, "is asked of a number, which has no fields");
        return NULL;
    }
    Excerpt name = translator->node->excerpt;
    const RecordField *field =
        record_find(owner.record, translator->expression->text + name.start, name.length);
    if (!field) {
        refuse_node(translator, "is not a field of the record");
    }
    return field;
}

static bool compile_get_field(Translator *translator, Subterm owner, Subterm *term) {
    const RecordField *field = find_field(translator, owner);
    if (field) {
        *term =
            emit_term(translator, OPCODE_GET_FIELD, (int)field->offset, typed(field->type), &owner);
        *term = cast_term(translator, *term, typed(default_operand_type(field->type)));
    }
    return field != NULL;
}

static bool compile_set_field(Translator *translator, Subterm owner, Subterm value, Subterm *term) {
    const RecordField *field = find_field(translator, owner);
    if (!field || !check_number(translator, value)) {
        return false;
    }
    const RecordType *record = owner.record;
    uint32_t bit = 1U << (field - record->fields);
    if (owner.fields_set & bit) {
        return refuse_node(translator, "is given twice");
    }
    Subterm operands[2] = {owner, cast_term(translator, value, typed(field->type))};
    *term =
        emit_term(translator, OPCODE_SET_FIELD, (int)field->offset, typed(TYPE_RECORD), operands);
    term->record = record;
    term->fields_set = owner.fields_set | bit;
    int unset = __builtin_ctz(~term->fields_set);
    bool is_last = translator->node->detail;
    return !is_last || unset == record->count ||
           expression_fail(translator->expression, translator->node->excerpt, translator->error,
                           "the record lacks its field '%s'", record->fields[unset].name);
}

/* A literal has the record type of the result, or else of an operand. */
static bool compile_record(Translator *translator, Subterm *term) {
    const ExpressionScope *scope = translator->scope;
    ValueType type = scope->output;
    for (FunctionInput input = INPUT_X; input <= INPUT_Y && type.type != TYPE_RECORD; input++) {
        type = scope->offers & 1 << input ? stored_operand(scope, input) : type;
    }
    if (type.type != TYPE_RECORD) {
        return refuse_node(translator,
                           "starts a record, which needs a record type as the job's type");
    }
    *term = emit_scalar(translator, scalar_zero(TYPE_RECORD));
    term->record = type.record;
    return true;
}

bool compile_node(Translator *translator, const Subterm *terms, Subterm *term) {
    const SyntaxNode *node = translator->node;
    const int *children = node->children;
    switch (node->kind) {
    case NODE_LITERAL:
        *term = emit_scalar(translator, node->literal);
        term->typing.is_weak = true;
        term->typing.literal = &node->literal;
        return true;
    case NODE_NAME:
        return compile_name(translator, term);
    case NODE_CAST:
        *term = cast_term(translator, terms[children[0]], typed((Type)node->detail));
        return check_number(translator, terms[children[0]]);
    case NODE_UNARY:
        return compile_unary(translator, (Unary)node->detail, terms[children[0]], term);
    case NODE_BINARY:
        return compile_binary(translator, (Binary)node->detail, terms[children[0]],
                              terms[children[1]], term);
    case NODE_CHOOSE:
        return compile_choice(translator, terms[children[0]], terms[children[1]],
                              terms[children[2]], term);
    case NODE_GET_FIELD:
        return compile_get_field(translator, terms[children[0]], term);
    case NODE_SET_FIELD:
        return compile_set_field(translator, terms[children[0]], terms[children[1]], term);
    case NODE_RECORD:
        return compile_record(translator, term);
    case NODE_TEXT:
    case NODE_TIME:
    case NODE_IS_NULL:
        return expression_fail(translator->expression, node->excerpt, translator->error,
                               "text, time() and isnull() are for a table's columns, in `project`");
    }
    __builtin_unreachable();
}

static Type usual_type(const Translator *translator) {
    if (translator->chosen != TYPE_AUTO) {
        return translator->chosen;
    }
    int reads = expression_reads(translator->expression) & translator->scope->offers;
    Type usual = TYPE_BOOL;
    for (FunctionInput input = INPUT_X; input <= INPUT_Y; input++) {
        Type stored = stored_operand(translator->scope, input).type;
        if ((reads & 1 << input) && stored != TYPE_RECORD) {
            TermType operand = typed(default_operand_type(stored));
            usual = typing_join(typed(usual), operand, TYPE_INT64, false).type;
        }
    }
    return usual;
}

/* A comparison gives a bool under any `type`, as a built-in one does. */
Type natural_output(const Translator *translator, TermType result) {
    if (result.type == TYPE_BOOL || result.type == TYPE_RECORD) {
        return result.type;
    }
    if (translator->chosen != TYPE_AUTO) {
        return translator->chosen;
    }
    bool adapts = result.is_weak && type_is_inexact(translator->usual);
    return adapts ? typing_join(typed(translator->usual), result, TYPE_AUTO, false).type
                  : result.type;
}

static bool compile_result(Translator *translator, Subterm result) {
    Function *function = translator->function;
    ValueType output = translator->scope->output;
    if (output.type == TYPE_AUTO) {
        output = (ValueType){natural_output(translator, result.typing), result.record};
    }
    if (output.type != TYPE_RECORD && result.record) {
        return refuse_node(translator, "gives a record where a number is needed");
    }
    if (output.type == TYPE_RECORD &&
        (!result.record || !record_equals(result.record, output.record))) {
        return refuse_node(translator, "does not give a record of the job's type");
    }
    function->output = output;
    function->result = cast_term(translator, result, typed(output.type)).place;
    function->commutes = !translator->is_too_long && function_commutes(function);
    return (!translator->is_too_long && function_assign_registers(function)) ||
           refuse_node(translator, "ends an expression that is too long to compile");
}

Translator translator_begin(const Expression *expression, const ExpressionScope *scope,
                            Function *function, Error *error) {
    Translator translator = {
        .expression = expression, .scope = scope, .function = function, .error = error};
    translator.chosen = scope->type == TYPE_RECORD ? TYPE_AUTO : scope->type;
    translator.usual = translator.chosen == TYPE_AUTO ? TYPE_BOOL : translator.chosen;
    function->x = function->y = (ValueType){TYPE_BOOL, NULL};
    function->reads = READS_NOTHING;
    function->argument_count = 0;
    function->length = 0;
    return translator;
}

bool expression_compile(const Expression *expression, const ExpressionScope *scope,
                        Function *function, Error *error) {
    Translator translator = translator_begin(expression, scope, function, error);
    translator.usual = usual_type(&translator);
    Subterm terms[MAX_SYNTAX_NODES];
    for (int i = 0; i < expression->count; i++) {
        translator.node = &expression->nodes[i];
        if (!compile_node(&translator, terms, &terms[i])) {
            return false;
        }
    }
    translator.node = &expression->nodes[expression->root];
    return compile_result(&translator, terms[expression->root]);
}
