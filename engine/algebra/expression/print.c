/* A function as C++. Every word comes from this file or the operators' lists, and a constant is
 * printed as its bits. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/algebra/expression/code.h"
#include "engine/algebra/expression/expression.h"

#define C_TYPE(constant, name, c_type, member, kind, numpy) #c_type,
static const char *const C_TYPES[TYPE_COUNT] = {TYPE_LIST(C_TYPE)};

#define UNARY_SOURCE(constant, name, expression, gives) #expression,
static const char *const UNARY_SOURCES[UNARY_COUNT] = {UNARY_LIST(UNARY_SOURCE)};

#define BINARY_SOURCE(constant, spelling, precedence, rule, expression) #expression,
static const char *const BINARY_SOURCES[BINARY_COUNT] = {BINARY_LIST(BINARY_SOURCE)};

static const char *const INPUT_SOURCES[INPUT_COUNT] = {"x", "y", "at.i", "at.k", "at.j"};

typedef struct {
    char *text;
    size_t capacity;
    size_t length; /* May pass the capacity. */
} Printout;

__attribute__((format(printf, 2, 3))) static void print(Printout *printout, const char *format,
                                                        ...) {
    size_t room = printout->length < printout->capacity ? printout->capacity - printout->length : 0;
    va_list arguments;
    va_start(arguments, format);
    printout->length +=
        (size_t)vsnprintf(room ? printout->text + printout->length : NULL, room, format, arguments);
    va_end(arguments);
}

/* An operator's expression is over x, y and T, so it gets a block in which they are its own. */
static void print_operator(Printout *printout, const Instruction *instruction, int place) {
    bool is_binary = instruction->opcode == OPCODE_BINARY;
    print(printout, ";\n{ using T = %s; auto x = v%d; ", C_TYPES[instruction->type],
          instruction->operands[0]);
    if (is_binary) {
        print(printout, "auto y = v%d; ", instruction->operands[1]);
    }
    print(printout, "v%d = convert<T>(%s); }\n", place,
          (is_binary ? BINARY_SOURCES : UNARY_SOURCES)[instruction->detail]);
}

static void print_instruction(Printout *printout, const Instruction *instruction, int place) {
    const char *type = C_TYPES[instruction->type];
    const uint16_t *operands = instruction->operands;
    int detail = instruction->detail;
    uint64_t bits = 0;
    print(printout, "%s v%d", type, place);
    switch ((Opcode)instruction->opcode) {
    case OPCODE_INPUT:
        print(printout, " = %s;\n", INPUT_SOURCES[detail]);
        break;
    case OPCODE_CONSTANT:
        memcpy(&bits, operands, sizeof bits);
        print(printout, " = field_of<%s>(RecordBytes{{0x%" PRIx64 "ULL, 0}}, 0);\n", type, bits);
        break;
    case OPCODE_ARGUMENT:
        print(printout, " = field_of<%s>(arguments[%d], 0);\n", type, detail);
        break;
    case OPCODE_CAST:
        print(printout, " = convert<%s>(v%d);\n", type, operands[0]);
        break;
    case OPCODE_UNARY:
    case OPCODE_BINARY:
        print_operator(printout, instruction, place);
        break;
    case OPCODE_GET_FIELD:
        print(printout, " = field_of<%s>(v%d, %d);\n", type, operands[0], detail);
        break;
    case OPCODE_SET_FIELD:
        print(printout, " = with_field(v%d, %d, v%d);\n", operands[0], detail, operands[1]);
        break;
    case OPCODE_CHOOSE:
        print(printout, " = v%d ? v%d : v%d;\n", operands[0], operands[1], operands[2]);
        break;
    }
}

size_t function_print(const Function *function, char *text, size_t capacity) {
    Printout printout = {text, capacity, 0};
    for (int place = 0; place < function->length; place++) {
        print_instruction(&printout, &function->code[place], place);
    }
    print(&printout, "return v%d;\n", function->result);
    return printout.length;
}
