/* Each operation that may wrap is done again in fp64. A result that wrapped is out by a multiple of
 * 2^64, which dwarfs that estimate's rounding. */
#include "engine/linear/wrap_test.h"

#include "engine/algebra/expression/code.h"

static const double LEAST_GAP = 0x1p62;

/* The most instructions that the test of one operation adds, with the final comparison. */
enum { TEST_LENGTH = 11 };

static bool may_wrap(const Instruction *instruction) {
    if (instruction->type != TYPE_INT64 && instruction->type != TYPE_UINT64) {
        return false;
    }
    if (instruction->opcode == OPCODE_UNARY) {
        return instruction->detail == UNARY_AINV || instruction->detail == UNARY_ABS;
    }
    return instruction->opcode == OPCODE_BINARY &&
           (BINARY_TRAITS[instruction->detail].rule == RULE_WRAPPING ||
            instruction->detail == BINARY_LEFT);
}

bool function_may_wrap(const Function *function) {
    for (int place = 0; place < function->length; place++) {
        if (may_wrap(&function->code[place])) {
            return true;
        }
    }
    return false;
}

static uint16_t emit(Function *test, Instruction instruction) {
    test->code[test->length] = instruction;
    return (uint16_t)test->length++;
}

static uint16_t emit_real(Function *test, Opcode opcode, int detail, uint16_t a, uint16_t b) {
    return emit(test, (Instruction){opcode, (uint8_t)detail, TYPE_FP64, .operands = {a, b}});
}

static uint16_t emit_constant(Function *test, double value) {
    Instruction constant = {OPCODE_CONSTANT, .type = TYPE_FP64};
    memcpy(constant.operands, &value, sizeof value);
    return emit(test, constant);
}

static uint16_t emit_gap(Function *test, uint16_t place) {
    Instruction operation = test->code[place];
    uint16_t reals[2] = {0};
    for (int i = 0; i < opcode_operand_count(operation.opcode); i++) {
        reals[i] = emit_real(test, OPCODE_CAST, 0, operation.operands[i], 0);
    }
    if (operation.opcode == OPCODE_BINARY && operation.detail == BINARY_LEFT) {
        reals[1] = emit_real(test, OPCODE_BINARY, BINARY_POW, emit_constant(test, 2), reals[1]);
        operation.detail = BINARY_TIMES;
    }
    uint16_t estimate = emit_real(test, operation.opcode, operation.detail, reals[0], reals[1]);
    uint16_t result = emit_real(test, OPCODE_CAST, 0, place, 0);
    uint16_t difference = emit_real(test, OPCODE_BINARY, BINARY_MINUS, estimate, result);
    return emit_real(test, OPCODE_UNARY, UNARY_ABS, difference, 0);
}

static bool refuse_length(Error *error) {
    return fail(error, STATUS_BAD_EXPRESSION,
                "the expression has too much integer arithmetic to be `checked`; split the step");
}

bool function_wrap_test(const Function *function, Function *test, Error *error) {
    *test = *function;
    int widest = -1;
    for (int place = 0; place < function->length; place++) {
        if (!may_wrap(&function->code[place])) {
            continue;
        }
        if (test->length + TEST_LENGTH > MAX_INSTRUCTIONS) {
            return refuse_length(error);
        }
        uint16_t gap = emit_gap(test, (uint16_t)place);
        widest =
            widest < 0 ? gap : emit_real(test, OPCODE_BINARY, BINARY_MAX, (uint16_t)widest, gap);
    }
    Instruction comparison = {OPCODE_BINARY, BINARY_GT, TYPE_BOOL,
                              .operands = {(uint16_t)widest, emit_constant(test, LEAST_GAP)}};
    test->result = emit(test, comparison);
    test->output = (ValueType){TYPE_BOOL, NULL};
    return function_assign_registers(test) || refuse_length(error);
}

bool refuse_wrapping(Error *error) {
    return fail(
        error, STATUS_OVERFLOW,
        "an integer sum, difference, product or shift does not fit its 64 bits; cast an operand "
        "to fp64 to round it");
}

bool check_no_verdict(Run *run, Matrix *verdicts) {
    Scalar any;
    return matrix_reduce(run, verdicts, MONOID_LOR, &any) &&
           (scalar_is_zero(any) || refuse_wrapping(&run->error));
}
