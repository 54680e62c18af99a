#include "engine/algebra/expression/code.h"

#define BINARY_ROW(constant, spelling, precedence, rule, expression) {spelling, precedence, rule},
const BinaryTraits BINARY_TRAITS[BINARY_COUNT] = {BINARY_LIST(BINARY_ROW)};

static void find_uniform_values(Function *function) {
    for (int place = 0; place < function->length; place++) {
        Instruction *instruction = &function->code[place];
        int count = opcode_operand_count(instruction->opcode);
        instruction->is_uniform = instruction->opcode != OPCODE_INPUT;
        for (int i = 0; i < count; i++) {
            instruction->is_uniform &= function->code[instruction->operands[i]].is_uniform;
        }
        for (int i = 0; i < count && !instruction->is_uniform; i++) {
            Instruction *operand = &function->code[instruction->operands[i]];
            operand->is_spread = operand->is_uniform;
        }
    }
    Instruction *result = &function->code[function->result];
    result->is_spread = result->is_uniform;
}

static void find_last_uses(const Function *function, uint16_t *last_use) {
    for (int place = 0; place < function->length; place++) {
        const Instruction *instruction = &function->code[place];
        last_use[place] = (uint16_t)place;
        for (int i = 0; i < opcode_operand_count(instruction->opcode); i++) {
            last_use[instruction->operands[i]] = (uint16_t)place;
        }
    }
    last_use[function->result] = (uint16_t)function->length;
}

bool function_assign_registers(Function *function) {
    uint16_t last_use[MAX_INSTRUCTIONS];
    uint16_t busy_until[MAX_REGISTERS];
    find_uniform_values(function);
    find_last_uses(function, last_use);
    function->register_count = 0;
    function->widest = 1;
    for (int place = 0; place < function->length; place++) {
        Instruction *instruction = &function->code[place];
        int home = 0;
        while (home < function->register_count && busy_until[home] >= place) {
            home++;
        }
        if (home == MAX_REGISTERS) {
            return false;
        }
        function->register_count += home == function->register_count;
        busy_until[home] = last_use[place];
        instruction->home = (uint8_t)home;
        int size = (int)type_size(instruction->type);
        function->widest = size > function->widest ? size : function->widest;
    }
    return true;
}
