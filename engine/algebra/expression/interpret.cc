#include <algorithm>
#include <type_traits>

#include "engine/algebra/functions.h"
#include "engine/algebra/sized.h"

extern "C" {
#include "engine/algebra/expression/expression.h"
#include "engine/algebra/expression/interpret.h"
}

namespace {

constexpr uint64_t BATCH_VALUES = 256;

// Within the first-level cache. A function with many registers takes shorter batches.
constexpr size_t REGISTER_FILE_BYTES = 32768;

// One instruction's arrays.
struct StepArrays {
    const void *operands[3];
    void *results;
    uint64_t count;
};

template <class Body> void with_number_type(int type, Body body) {
    switch (type) {
#define TYPE_CASE(constant, name, c_type, member, kind, numpy)                                     \
    case constant:                                                                                 \
        return body(ValueOf<constant>{});
        NUMBER_TYPE_LIST(TYPE_CASE)
#undef TYPE_CASE
    default:
        __builtin_unreachable();
    }
}

// The compiler makes vectors of bytes where it would make none of bools.
template <class T> using Stored = std::conditional_t<IS_BOOL<T>, uint8_t, T>;

template <class Result, class X, class Y, class Operator>
ALWAYS_INLINE void each_pair(const StepArrays &batch, Operator apply) {
    const auto *xs = static_cast<const Stored<X> *>(batch.operands[0]);
    const auto *ys = static_cast<const Stored<Y> *>(batch.operands[1]);
    auto *results = static_cast<Stored<Result> *>(batch.results);
    uint64_t count = batch.count;
    if constexpr (IS_COMPLEX<X> || IS_COMPLEX<Result>) {
        for (uint64_t i = 0; i < count; i++) {
            results[i] = convert<Result>(apply(xs[i], ys[i]));
        }
    } else {
#pragma omp simd
        for (uint64_t i = 0; i < count; i++) {
            results[i] = convert<Result>(apply(static_cast<X>(xs[i]), static_cast<Y>(ys[i])));
        }
    }
}

template <class Result, class X, class Operator>
ALWAYS_INLINE void each_value(StepArrays batch, Operator apply) {
    batch.operands[1] = batch.operands[0];
    each_pair<Result, X, X>(batch, [=](X x, X) { return apply(x); });
}

// Whether compiled code can have the rule with this type: its result's, or a comparison's
// operands'.
template <class T> constexpr bool rule_takes(Rule rule) {
    switch (rule) {
    case RULE_WRAPPING:
    case RULE_QUOTIENT:
    case RULE_POWER:
        return !IS_BOOL<T>;
    case RULE_MODULO:
        return IS_INTEGER<T> || IS_FLOAT<T>;
    case RULE_EXTREME:
    case RULE_ORDER:
        return !IS_COMPLEX<T>;
    case RULE_BITS:
        return IS_INTEGER<T> || IS_BOOL<T>;
    case RULE_SHIFT:
        return IS_INTEGER<T>;
    case RULE_EQUALITY:
        return true;
    case RULE_LOGIC:
        return IS_BOOL<T>;
    case RULE_RANDOM:
        return IS_FLOAT<T>;
    }
    return false;
}

constexpr bool rule_compares(Rule rule) {
    return rule == RULE_EQUALITY || rule == RULE_ORDER;
}

template <Rule RULE, class T, class Operator>
ALWAYS_INLINE void each_pair_by_rule(const StepArrays &batch, Operator apply) {
    using X = std::conditional_t<RULE == RULE_RANDOM, int64_t, T>;
    using Y = std::conditional_t<RULE == RULE_SHIFT, int64_t, X>;
    each_pair<std::conditional_t<rule_compares(RULE), bool, T>, X, Y>(batch, apply);
}

template <class T> NEVER_INLINE void run_binary(Binary binary, const StepArrays &batch) {
    switch (binary) {
#define BINARY_CASE(constant, spelling, precedence, rule, expression)                              \
    case constant:                                                                                 \
        if constexpr (rule_takes<T>(rule)) {                                                       \
            each_pair_by_rule<rule, T>(batch, [](auto x, auto y) { return expression; });          \
        }                                                                                          \
        break;
        BINARY_LIST(BINARY_CASE)
#undef BINARY_CASE
    case BINARY_COUNT:
        break;
    }
}

template <class T> NEVER_INLINE void run_unary(Unary unary, const StepArrays &batch) {
    constexpr bool ROUNDS = IS_FLOAT<T> || IS_COMPLEX<T>;
    switch (unary) {
#define UNARY_CASE(constant, name, expression, gives)                                              \
    case constant:                                                                                 \
        if constexpr ((gives) != (ROUNDS ? UNARY_BITS : UNARY_FLOAT)) {                            \
            each_value<T, T>(batch, []([[maybe_unused]] T x) { return expression; });              \
        }                                                                                          \
        break;
        UNARY_LIST(UNARY_CASE)
#undef UNARY_CASE
    case UNARY_COUNT:
        break;
    }
}

template <class Bits> void run_choose(const StepArrays &batch) {
    const auto *conditions = static_cast<const uint8_t *>(batch.operands[0]);
    const auto *ifs = static_cast<const Bits *>(batch.operands[1]);
    const auto *elses = static_cast<const Bits *>(batch.operands[2]);
    auto *results = static_cast<Bits *>(batch.results);
    uint64_t count = batch.count;
    if constexpr (sizeof(Bits) == MAX_VALUE_BYTES) {
        const Bits *branches[2] = {elses, ifs};
        for (uint64_t i = 0; i < count; i++) {
            results[i] = branches[conditions[i]][i];
        }
    } else {
#pragma omp simd
        for (uint64_t i = 0; i < count; i++) {
            Bits mask = Bits{0} - conditions[i];
            results[i] = (ifs[i] & mask) | (elses[i] & ~mask);
        }
    }
}

template <class Bits> void run_get_field(uint32_t offset, const StepArrays &batch) {
    const auto *records = static_cast<const RecordBytes *>(batch.operands[0]);
    for (uint64_t i = 0, count = batch.count; i < count; i++) {
        static_cast<Bits *>(batch.results)[i] = field_of<Bits>(records[i], offset);
    }
}

template <class Bits> void run_set_field(uint32_t offset, const StepArrays &batch) {
    const auto *fields = static_cast<const Bits *>(batch.operands[1]);
    char *first = static_cast<char *>(batch.results) + offset;
    memcpy(batch.results, batch.operands[0], batch.count * sizeof(RecordBytes));
    for (uint64_t i = 0, count = batch.count; i < count; i++) {
        memcpy(first + i * sizeof(RecordBytes), &fields[i], sizeof(Bits));
    }
}

void run_instruction(const Function *function, const Instruction &instruction,
                     const StepArrays &batch) {
    auto type = static_cast<Type>(instruction.type);
    auto operand_type = [&](int operand) {
        return static_cast<Type>(function->code[instruction.operands[operand]].type);
    };
    uint8_t detail = instruction.detail;
    switch (static_cast<Opcode>(instruction.opcode)) {
    case OPCODE_INPUT:
        return;
    case OPCODE_CONSTANT:
        memset(batch.results, 0, MAX_VALUE_BYTES);
        memcpy(batch.results, instruction.operands, sizeof instruction.operands);
        return;
    case OPCODE_ARGUMENT:
        memcpy(batch.results, &function->arguments[detail].as, MAX_VALUE_BYTES);
        return;
    case OPCODE_CAST:
        return numbers_cast(operand_type(0), batch.operands[0], batch.count, type, batch.results);
    case OPCODE_UNARY:
        return with_number_type(
            type, [&](auto zero) { run_unary<decltype(zero)>(static_cast<Unary>(detail), batch); });
    case OPCODE_BINARY:
        return with_number_type(type == TYPE_BOOL ? operand_type(0) : type, [&](auto zero) {
            run_binary<decltype(zero)>(static_cast<Binary>(detail), batch);
        });
    case OPCODE_GET_FIELD:
        return with_size(type_size(type), [&](auto sized) {
            run_get_field<typename decltype(sized)::Bits>(detail, batch);
        });
    case OPCODE_SET_FIELD:
        return with_size(type_size(operand_type(1)), [&](auto sized) {
            run_set_field<typename decltype(sized)::Bits>(detail, batch);
        });
    case OPCODE_CHOOSE:
        return with_size(type_size(type),
                         [&](auto sized) { run_choose<typename decltype(sized)::Bits>(batch); });
    }
}

} // namespace

void numbers_cast(Type from, const void *numbers, uint64_t count, Type to, void *results) {
    StepArrays batch = {{numbers}, results, count};
    with_number_type(from, [&](auto source) {
        with_number_type(to, [&](auto target) {
            each_value<decltype(target), decltype(source)>(batch, [](auto x) { return x; });
        });
    });
}

void values_spread(const void *value, size_t size, uint64_t count, void *values) {
    with_size(size, [=](auto sized) {
        using Bits = typename decltype(sized)::Bits;
        Bits bits;
        memcpy(&bits, value, sizeof bits);
        auto *items = static_cast<Bits *>(values);
#pragma omp simd
        for (uint64_t i = 0; i < count; i++) {
            items[i] = bits;
        }
    });
}

void function_run(const Function *function, const FunctionInputs *inputs, uint64_t count,
                  void *results) {
    alignas(64) char registers[REGISTER_FILE_BYTES];
    const void *values[MAX_REGISTERS]; // Where each register's values are: an input's stay put.
    uint64_t width = BATCH_VALUES;
    while (width * function->widest * function->register_count > sizeof registers) {
        width /= 2;
    }
    size_t result_size = type_size(function->output.type);
    for (uint64_t first = 0; first < count; first += width) {
        uint64_t length = std::min(width, count - first);
        char *output = static_cast<char *>(results) + first * result_size;
        for (int place = 0; place < function->length; place++) {
            const Instruction &instruction = function->code[place];
            size_t size = type_size(static_cast<Type>(instruction.type));
            auto opcode = static_cast<Opcode>(instruction.opcode);
            if (opcode == OPCODE_INPUT) {
                values[instruction.home] =
                    static_cast<const char *>(inputs->arrays[instruction.detail]) + first * size;
                continue;
            }
            bool is_output = place == function->result && !instruction.is_uniform;
            StepArrays batch = {{},
                                is_output ? output
                                          : registers + instruction.home * width * function->widest,
                                instruction.is_uniform ? 1 : length};
            for (int i = 0; i < opcode_operand_count(opcode); i++) {
                batch.operands[i] = values[function->code[instruction.operands[i]].home];
            }
            run_instruction(function, instruction, batch);
            if (instruction.is_spread) {
                values_spread(batch.results, size, length, batch.results);
            }
            values[instruction.home] = batch.results;
        }
        const void *result = values[function->code[function->result].home];
        if (result != output) {
            memcpy(output, result, length * result_size);
        }
    }
}

Scalar function_evaluate(const Function *function, Scalar x, Scalar y, const uint32_t at[3]) {
    static const uint32_t NOWHERE[3] = {};
    at = at ? at : NOWHERE;
    FunctionInputs inputs = {{&x.as, &y.as, &at[0], &at[1], &at[2]}};
    Scalar result = scalar_zero(function->output.type);
    function_run(function, &inputs, 1, &result.as);
    return result;
}
