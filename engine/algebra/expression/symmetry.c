/* Value numbering: the code is numbered as it stands, and again with x and y swapped. Equal numbers
 * are equal values. */
#include "engine/algebra/expression/code.h"

enum { LONGEST_NUMBERED = 64 };

typedef struct {
    Instruction values[2 * LONGEST_NUMBERED];
    uint16_t count;
} ValueNumbers;

static bool binary_commutes(Binary binary) {
    Rule rule = BINARY_TRAITS[binary].rule;
    return rule == RULE_LOGIC || rule == RULE_BITS || rule == RULE_EQUALITY ||
           rule == RULE_EXTREME || binary == BINARY_PLUS || binary == BINARY_TIMES;
}

static bool is_same_value(const Instruction *a, const Instruction *b) {
    return a->opcode == b->opcode && a->detail == b->detail && a->type == b->type &&
           memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

static uint16_t number_of(ValueNumbers *known, const Instruction *value) {
    for (uint16_t number = 0; number < known->count; number++) {
        if (is_same_value(&known->values[number], value)) {
            return number;
        }
    }
    known->values[known->count] = *value;
    return known->count++;
}

static uint16_t number_result(ValueNumbers *known, const Function *function, bool swaps) {
    uint16_t numbers[LONGEST_NUMBERED] = {0};
    for (int place = 0; place < function->length; place++) {
        Instruction value = function->code[place];
        uint16_t *operands = value.operands;
        for (int i = 0; i < opcode_operand_count(value.opcode); i++) {
            operands[i] = numbers[operands[i]];
        }
        if (value.opcode == OPCODE_INPUT && swaps) {
            value.detail = value.detail == INPUT_X ? INPUT_Y : INPUT_X;
        }
        if (value.opcode == OPCODE_BINARY && binary_commutes(value.detail) &&
            operands[0] > operands[1]) {
            uint16_t lower = operands[1];
            operands[1] = operands[0];
            operands[0] = lower;
        }
        numbers[place] = number_of(known, &value);
    }
    return numbers[function->result];
}

bool function_commutes(const Function *function) {
    if (function->reads != READS_BOTH || function->length > LONGEST_NUMBERED) {
        return false;
    }
    ValueNumbers known;
    known.count = 0;
    uint16_t as_written = number_result(&known, function, false);
    return number_result(&known, function, true) == as_written;
}
