/* Gives each node of a syntax tree its type and its instructions. */
#include "engine/algebra/expression/names.h"
#include "engine/algebra/expression/promotion.h"

/* A node's value. */
typedef struct {
    int place; /* Of its instruction. */
    Typing typing;
    const RecordType *record;
    uint32_t fields_set; /* In a record literal: a bit for each field so far. */
} Term;

typedef struct {
    const Expression *expression;
    const ExpressionScope *scope;
    Function *function;
    Error *error;
    Type chosen;            /* The job's number type, or TYPE_AUTO. */
    Type usual;             /* That, or the default type of the operands that are read, or bool. */
    const SyntaxNode *node; /* The one being compiled. */
    bool is_too_long;
    Term inputs[INPUT_COUNT]; /* Those in the function's `reads`. */
    const Argument *arguments[MAX_FUNCTION_ARGUMENTS];
} Compiler;

static bool refuse(const Compiler *compiler, const char *complaint) {
    const Expression *expression = compiler->expression;
    Excerpt where = compiler->node->excerpt;
    return expression_fail(expression, where, compiler->error, "'%.*s' %s",
                           QUOTED(expression, where), complaint);
}

static Term emit(Compiler *compiler, Opcode opcode, int detail, Typing typing,
                 const Term *operands) {
    Function *function = compiler->function;
    if (function->length == MAX_INSTRUCTIONS) {
        compiler->is_too_long = true;
        return (Term){.typing = typing};
    }
    Instruction instruction = {
        .opcode = (uint8_t)opcode, .detail = (uint8_t)detail, .type = (uint8_t)typing.type};
    for (int i = 0; operands && i < opcode_operand_count(opcode); i++) {
        instruction.operands[i] = (uint16_t)operands[i].place;
    }
    function->code[function->length] = instruction;
    return (Term){.place = function->length++, .typing = typing};
}

static Typing typed(Type type) {
    return (Typing){.type = type};
}

static Term emit_constant(Compiler *compiler, Scalar value) {
    Term term = emit(compiler, OPCODE_CONSTANT, 0, typed(value.type), NULL);
    memcpy(compiler->function->code[term.place].operands, &value.as, sizeof(uint64_t));
    return term;
}

static Term cast(Compiler *compiler, Term term, Typing typing) {
    if (term.typing.type != typing.type) {
        return emit(compiler, OPCODE_CAST, 0, typing, &term);
    }
    term.typing = typing;
    return term;
}

static ValueType stored_operand(const ExpressionScope *scope, FunctionInput input) {
    return input == INPUT_X ? scope->x : scope->y;
}

static Term read_input(Compiler *compiler, FunctionInput input) {
    if (input != INPUT_X && input != INPUT_Y) {
        Term position = emit(compiler, OPCODE_INPUT, (int)input, typed(TYPE_UINT32), NULL);
        return cast(compiler, position, (Typing){.type = TYPE_INT64, .is_position = true});
    }
    /* It is read as stored and cast here, which spares a cast copy of the whole matrix. */
    ValueType stored = stored_operand(compiler->scope, input);
    *(input == INPUT_X ? &compiler->function->x : &compiler->function->y) = stored;
    Term operand = emit(compiler, OPCODE_INPUT, (int)input, typed(stored.type), NULL);
    if (stored.type == TYPE_RECORD) {
        operand.record = stored.record;
        return operand;
    }
    bool is_chosen = compiler->chosen != TYPE_AUTO;
    return cast(compiler, operand,
                typed(is_chosen ? compiler->chosen : default_operand_type(stored.type)));
}

static bool read_argument(Compiler *compiler, const Argument *argument, Term *term) {
    Function *function = compiler->function;
    Type type = argument->value.type;
    if (type == TYPE_RECORD) {
        return refuse(compiler, "is a record, and not a number");
    }
    int place = 0;
    while (place < function->argument_count && compiler->arguments[place] != argument) {
        place++;
    }
    if (place == MAX_FUNCTION_ARGUMENTS) {
        return expression_fail(compiler->expression, compiler->node->excerpt, compiler->error,
                               "an expression reads at most %d args and locals", place);
    }
    Typing typing = {.is_weak = !argument->is_typed || compiler->chosen != TYPE_AUTO};
    typing.type = typing.is_weak ? weak_type(type) : default_operand_type(type);
    function->argument_count += place == function->argument_count;
    function->arguments[place] = scalar_cast(argument->value, typing.type);
    compiler->arguments[place] = argument;
    *term = emit(compiler, OPCODE_ARGUMENT, place, typing, NULL);
    return true;
}

static bool compile_name(Compiler *compiler, Term *term) {
    Meaning meaning;
    if (!name_look_up(compiler->expression, compiler->node, compiler->scope, &meaning,
                      compiler->error)) {
        return false;
    }
    if (meaning.argument) {
        return read_argument(compiler, meaning.argument, term);
    }
    if (!(compiler->function->reads & 1 << meaning.input)) {
        compiler->function->reads |= 1 << meaning.input;
        compiler->inputs[meaning.input] = read_input(compiler, meaning.input);
    }
    *term = compiler->inputs[meaning.input];
    return true;
}

static bool check_number(const Compiler *compiler, Term term) {
    return term.typing.type != TYPE_RECORD ||
           refuse(compiler, "takes a number, and not a record: name one of its fields");
}

static bool check_integer(const Compiler *compiler, Type type) {
    return !type_is_inexact(type) ||
           refuse(compiler, "takes integers: cast to one, as in int64(x)");
}

/* In arithmetic a bool is 0 or 1, of whatever type it meets next. */
static Typing as_number(Typing typing) {
    bool is_bool = typing.type == TYPE_BOOL;
    return (Typing){.type = is_bool ? TYPE_INT64 : typing.type,
                    .is_weak = is_bool || typing.is_weak};
}

static Typing as_float(Typing typing) {
    typing = as_number(typing);
    typing.type = type_is_inexact(typing.type) ? typing.type : TYPE_FP64;
    return typing;
}

/* Among floats, 1 / 2 is a half. */
static Typing as_divisible(const Compiler *compiler, Typing typing) {
    typing = as_number(typing);
    return typing.is_weak && type_is_inexact(compiler->usual) ? as_float(typing) : typing;
}

static bool compile_unary(Compiler *compiler, Unary unary, Term operand, Term *term) {
    UnaryGives gives = unary_gives(unary);
    Typing typing = {.type = operand.typing.type, .is_weak = operand.typing.is_weak};
    if (!check_number(compiler, operand) ||
        (gives == UNARY_BITS && !check_integer(compiler, typing.type))) {
        return false;
    }
    if (gives == UNARY_FLOAT) {
        typing = as_float(typing);
    } else if (unary == UNARY_MINV) {
        typing = as_divisible(compiler, typing);
    } else if (unary == UNARY_AINV || gives == UNARY_BITS) {
        typing = as_number(typing);
    }
    operand = cast(compiler, operand, typing);
    *term = emit(compiler, OPCODE_UNARY, (int)unary, typing, &operand);
    if (gives == UNARY_BOOL) {
        typing = typed(TYPE_BOOL);
    } else if (gives == UNARY_MAGNITUDE && type_is_complex(typing.type)) {
        typing.type = typing.type == TYPE_FC32 ? TYPE_FP32 : TYPE_FP64;
    }
    *term = cast(compiler, *term, typing);
    return true;
}

static bool join(const Compiler *compiler, Term a, Term b, bool wraps, Typing *typing) {
    *typing = typing_join(a.typing, b.typing, compiler->chosen, wraps);
    return typing->type != TYPE_AUTO ||
           refuse(compiler, "has a uint64 and a signed integer: cast one, or give the job a type");
}

/* What both operands are cast to, under a rule that has them meet. */
static bool operand_typing(const Compiler *compiler, Rule rule, Term a, Term b, Typing *typing) {
    if (!join(compiler, a, b, rule == RULE_WRAPPING || rule == RULE_BITS, typing)) {
        return false;
    }
    if (rule == RULE_POWER &&
        (compiler->chosen == TYPE_AUTO || type_is_inexact(compiler->chosen))) {
        *typing = as_float(*typing);
    } else if (rule == RULE_QUOTIENT) {
        *typing = as_divisible(compiler, *typing);
    } else if (rule == RULE_WRAPPING || rule == RULE_MODULO || rule == RULE_POWER) {
        *typing = as_number(*typing);
    }
    bool needs_order = rule == RULE_MODULO || rule == RULE_EXTREME || rule == RULE_ORDER;
    if (needs_order && type_is_complex(typing->type)) {
        return refuse(compiler, "takes real numbers, since complex ones have no order");
    }
    return rule != RULE_BITS || check_integer(compiler, typing->type);
}

static bool is_single_precision(Type type) {
    return type == TYPE_FP32 || type == TYPE_FC32;
}

static bool compile_binary(Compiler *compiler, Binary binary, Term a, Term b, Term *term) {
    Rule rule = BINARY_TRAITS[binary].rule;
    Typing first = typed(rule == RULE_LOGIC ? TYPE_BOOL : TYPE_INT64);
    Typing second = first;
    Typing result = first;
    bool is_valid = check_number(compiler, a) && check_number(compiler, b);
    if (rule == RULE_RANDOM) {
        /* Rounding an fp64 afterwards could give 1. */
        bool is_single = is_single_precision(compiler->usual) ||
                         is_single_precision(compiler->scope->output.type);
        result = typed(is_single ? TYPE_FP32 : TYPE_FP64);
    } else if (rule == RULE_SHIFT) {
        is_valid = is_valid && check_integer(compiler, a.typing.type) &&
                   check_integer(compiler, b.typing.type);
        result = first = as_number(a.typing);
    } else if (rule != RULE_LOGIC) {
        is_valid = is_valid && operand_typing(compiler, rule, a, b, &first);
        second = first;
        result = rule == RULE_EQUALITY || rule == RULE_ORDER ? typed(TYPE_BOOL) : first;
    }
    if (is_valid) {
        Term operands[2];
        operands[0] = cast(compiler, a, first);
        operands[1] = cast(compiler, b, second);
        *term = emit(compiler, OPCODE_BINARY, (int)binary, result, operands);
    }
    return is_valid;
}

static bool compile_choice(Compiler *compiler, Term condition, Term a, Term b, Term *term) {
    Typing typing = typed(TYPE_RECORD);
    if (!check_number(compiler, condition)) {
        return false;
    }
    if (a.record || b.record) {
        if (!a.record || !b.record || !record_equals(a.record, b.record)) {
            return refuse(compiler, "chooses between two numbers, or two records of one type");
        }
    } else if (!join(compiler, a, b, false, &typing)) {
        return false;
    }
    Term operands[3];
    operands[0] = cast(compiler, condition, typed(TYPE_BOOL));
    operands[1] = cast(compiler, a, typing);
    operands[2] = cast(compiler, b, typing);
    *term = emit(compiler, OPCODE_CHOOSE, 0, typing, operands);
    term->record = a.record;
    return true;
}

static const RecordField *find_field(const Compiler *compiler, Term owner) {
    if (!owner.record) {
        refuse(compiler, "is asked of a number, which has no fields");
        return NULL;
    }
    Excerpt name = compiler->node->excerpt;
    const RecordField *field =
        record_find(owner.record, compiler->expression->text + name.start, name.length);
    if (!field) {
        refuse(compiler, "is not a field of the record");
    }
    return field;
}

static bool compile_get_field(Compiler *compiler, Term owner, Term *term) {
    const RecordField *field = find_field(compiler, owner);
    if (field) {
        *term = emit(compiler, OPCODE_GET_FIELD, (int)field->offset, typed(field->type), &owner);
        *term = cast(compiler, *term, typed(default_operand_type(field->type)));
    }
    return field != NULL;
}

static bool compile_set_field(Compiler *compiler, Term owner, Term value, Term *term) {
    const RecordField *field = find_field(compiler, owner);
    if (!field || !check_number(compiler, value)) {
        return false;
    }
    const RecordType *record = owner.record;
    uint32_t bit = 1U << (field - record->fields);
    if (owner.fields_set & bit) {
        return refuse(compiler, "is given twice");
    }
    Term operands[2] = {owner, cast(compiler, value, typed(field->type))};
    *term = emit(compiler, OPCODE_SET_FIELD, (int)field->offset, typed(TYPE_RECORD), operands);
    term->record = record;
    term->fields_set = owner.fields_set | bit;
    int unset = __builtin_ctz(~term->fields_set);
    bool is_last = compiler->node->detail;
    return !is_last || unset == record->count ||
           expression_fail(compiler->expression, compiler->node->excerpt, compiler->error,
                           "the record lacks its field '%s'", record->fields[unset].name);
}

/* A literal has the record type of the result, or else of an operand. */
static bool compile_record(Compiler *compiler, Term *term) {
    const ExpressionScope *scope = compiler->scope;
    ValueType type = scope->output;
    for (FunctionInput input = INPUT_X; input <= INPUT_Y && type.type != TYPE_RECORD; input++) {
        type = scope->offers & 1 << input ? stored_operand(scope, input) : type;
    }
    if (type.type != TYPE_RECORD) {
        return refuse(compiler, "starts a record, which needs a record type as the job's type");
    }
    *term = emit_constant(compiler, scalar_zero(TYPE_RECORD));
    term->record = type.record;
    return true;
}

static bool compile_node(Compiler *compiler, const Term *terms, Term *term) {
    const SyntaxNode *node = compiler->node;
    const int *children = node->children;
    switch (node->kind) {
    case NODE_LITERAL:
        *term = emit_constant(compiler, node->literal);
        term->typing.is_weak = true;
        term->typing.literal = &node->literal;
        return true;
    case NODE_NAME:
        return compile_name(compiler, term);
    case NODE_CAST:
        *term = cast(compiler, terms[children[0]], typed((Type)node->detail));
        return check_number(compiler, terms[children[0]]);
    case NODE_UNARY:
        return compile_unary(compiler, (Unary)node->detail, terms[children[0]], term);
    case NODE_BINARY:
        return compile_binary(compiler, (Binary)node->detail, terms[children[0]],
                              terms[children[1]], term);
    case NODE_CHOOSE:
        return compile_choice(compiler, terms[children[0]], terms[children[1]], terms[children[2]],
                              term);
    case NODE_GET_FIELD:
        return compile_get_field(compiler, terms[children[0]], term);
    case NODE_SET_FIELD:
        return compile_set_field(compiler, terms[children[0]], terms[children[1]], term);
    case NODE_RECORD:
        return compile_record(compiler, term);
    }
    __builtin_unreachable();
}

static Type usual_type(const Compiler *compiler) {
    if (compiler->chosen != TYPE_AUTO) {
        return compiler->chosen;
    }
    int reads = expression_reads(compiler->expression) & compiler->scope->offers;
    Type usual = TYPE_BOOL;
    for (FunctionInput input = INPUT_X; input <= INPUT_Y; input++) {
        Type stored = stored_operand(compiler->scope, input).type;
        if ((reads & 1 << input) && stored != TYPE_RECORD) {
            Typing operand = typed(default_operand_type(stored));
            usual = typing_join(typed(usual), operand, TYPE_INT64, false).type;
        }
    }
    return usual;
}

/* A comparison gives a bool under any `type`, as a built-in one does. */
static Type natural_output(const Compiler *compiler, Typing result) {
    if (result.type == TYPE_BOOL || result.type == TYPE_RECORD) {
        return result.type;
    }
    if (compiler->chosen != TYPE_AUTO) {
        return compiler->chosen;
    }
    bool adapts = result.is_weak && type_is_inexact(compiler->usual);
    return adapts ? typing_join(typed(compiler->usual), result, TYPE_AUTO, false).type
                  : result.type;
}

static bool compile_result(Compiler *compiler, Term result) {
    Function *function = compiler->function;
    ValueType output = compiler->scope->output;
    if (output.type == TYPE_AUTO) {
        output = (ValueType){natural_output(compiler, result.typing), result.record};
    }
    if (output.type != TYPE_RECORD && result.record) {
        return refuse(compiler, "gives a record where a number is needed");
    }
    if (output.type == TYPE_RECORD &&
        (!result.record || !record_equals(result.record, output.record))) {
        return refuse(compiler, "does not give a record of the job's type");
    }
    function->output = output;
    function->result = cast(compiler, result, typed(output.type)).place;
    return (!compiler->is_too_long && function_assign_registers(function)) ||
           refuse(compiler, "ends an expression that is too long to compile");
}

bool expression_compile(const Expression *expression, const ExpressionScope *scope,
                        Function *function, Error *error) {
    Compiler compiler = {
        .expression = expression, .scope = scope, .function = function, .error = error};
    compiler.chosen = scope->type == TYPE_RECORD ? TYPE_AUTO : scope->type;
    compiler.usual = usual_type(&compiler);
    function->x = function->y = (ValueType){TYPE_BOOL, NULL};
    function->reads = READS_NOTHING;
    function->argument_count = 0;
    function->length = 0;
    Term terms[MAX_SYNTAX_NODES];
    for (int i = 0; i < expression->count; i++) {
        compiler.node = &expression->nodes[i];
        if (!compile_node(&compiler, terms, &terms[i])) {
            return false;
        }
    }
    compiler.node = &expression->nodes[expression->root];
    return compile_result(&compiler, terms[expression->root]);
}
