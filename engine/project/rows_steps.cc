// A thread takes each instruction over a grain of rows: some hundreds on the CPU, and one on a GPU,
// where a warp's threads all take the same instruction.
#include <parallel/sorting.h>

#include "engine/algebra/functions.h"
#include "engine/project/words.h"

extern "C" {
#include "engine/device/memory.h"
#include "engine/project/rows_steps.h"
}

namespace {

// An instruction that needs no other to be understood, and that a GPU reads in one load.
struct alignas(16) RowInstruction {
    uint8_t opcode;
    uint8_t detail;
    uint8_t type;
    uint8_t operand_type; // Of the first.
    uint8_t home;
    uint8_t operands[3]; // Their registers.
    uint64_t constant;   // A word.
};

// One instruction's registers.
struct Lanes {
    const uint64_t *x;
    const uint64_t *y;
    uint64_t *out;
    uint32_t count;
};

// Rows of one segment.
struct SegmentRows {
    const uint64_t *numbers; // Null if they follow one another from `first`.
    uint64_t first;
    uint64_t segment_start;

    DEVICE uint64_t row(uint32_t i) const {
        return numbers ? numbers[i] : first + i;
    }
};

// No column is complex.
template <Type TYPE> DEVICE void load_values(const void *values, SegmentRows rows, Lanes lanes) {
    if constexpr (!IS_COMPLEX<ValueOf<TYPE>>) {
        const auto *items = static_cast<const ValueOf<TYPE> *>(values);
        for (uint32_t i = 0; i < lanes.count; i++) {
            lanes.out[i] = to_word(items[rows.row(i) - rows.segment_start]);
        }
    }
}

DEVICE void load_column(const void *values, Type type, SegmentRows rows, Lanes lanes) {
    switch (type) {
#define TYPE_CASE(constant, name, c_type, member, kind, numpy)                                     \
    case constant:                                                                                 \
        return load_values<constant>(values, rows, lanes);
        NUMBER_TYPE_LIST(TYPE_CASE)
#undef TYPE_CASE
    case TYPE_RECORD:
    case TYPE_AUTO:
        break;
    }
}

DEVICE void fill_lanes(uint64_t word, Lanes lanes) {
    for (uint32_t i = 0; i < lanes.count; i++) {
        lanes.out[i] = word;
    }
}

DEVICE void load_input(const RowSource &source, Type type, SegmentRows rows, Lanes lanes) {
    if (source.is_row_number) {
        for (uint32_t i = 0; i < lanes.count; i++) {
            lanes.out[i] = rows.row(i);
        }
    } else if (!source.values) {
        fill_lanes(source.constant.as.words[0], lanes);
    } else {
        load_column(source.values, type, rows, lanes);
    }
    for (uint32_t i = 0; source.ranks && i < lanes.count; i++) {
        bool is_present = !source.present || source.present[rows.row(i) - rows.segment_start];
        lanes.out[i] = is_present ? source.ranks[lanes.out[i]] : 0;
    }
}

template <class To, class From> DEVICE void convert_lanes(Lanes lanes) {
    for (uint32_t i = 0; i < lanes.count; i++) {
        lanes.out[i] = to_word(convert<To>(from_word<From>(lanes.x[i])));
    }
}

// A narrow integer is left for `narrow` to wrap. No cast is to a complex type.
template <class From> DEVICE void run_cast(Type to, Lanes lanes) {
    if (to == TYPE_BOOL) {
        convert_lanes<bool, From>(lanes);
    } else if (to == TYPE_FP64) {
        convert_lanes<double, From>(lanes);
    } else if (to == TYPE_FP32) {
        convert_lanes<float, From>(lanes);
    } else if constexpr (!IS_FLOAT<From>) {
        convert_lanes<From, From>(lanes);
    } else if (type_is_integer(to)) {
        for (uint32_t i = 0; i < lanes.count; i++) {
            lanes.out[i] = saturate_to(to, from_word<From>(lanes.x[i]));
        }
    }
}

template <class T> DEVICE void run_unary(Unary unary, Lanes lanes) {
    switch (unary) {
#define UNARY_CASE(constant, name, expression, gives)                                              \
    case constant:                                                                                 \
        if constexpr ((gives) != (IS_FLOAT<T> ? UNARY_BITS : UNARY_FLOAT)) {                       \
            for (uint32_t i = 0; i < lanes.count; i++) {                                           \
                [[maybe_unused]] T x = from_word<T>(lanes.x[i]);                                   \
                lanes.out[i] = to_word(convert<T>(expression));                                    \
            }                                                                                      \
        }                                                                                          \
        break;
        UNARY_LIST(UNARY_CASE)
#undef UNARY_CASE
    case UNARY_COUNT:
        break;
    }
}

template <class T, Rule RULE>
constexpr bool TAKES =
    IS_FLOAT<T> ? RULE != RULE_BITS &&RULE != RULE_SHIFT &&RULE != RULE_LOGIC : RULE != RULE_RANDOM;

// T is its result's type, or a comparison's operands'.
template <class T> DEVICE void run_binary(Binary binary, Lanes lanes) {
    switch (binary) {
#define BINARY_CASE(constant, spelling, precedence, rule, expression)                              \
    case constant:                                                                                 \
        if constexpr (TAKES<T, rule>) {                                                            \
            using X = std::conditional_t<(rule) == RULE_RANDOM, int64_t, T>;                       \
            using Y = std::conditional_t<(rule) == RULE_SHIFT, int64_t, X>;                        \
            for (uint32_t i = 0; i < lanes.count; i++) {                                           \
                X x = from_word<X>(lanes.x[i]);                                                    \
                Y y = from_word<Y>(lanes.y[i]);                                                    \
                lanes.out[i] = to_word(expression);                                                \
            }                                                                                      \
        }                                                                                          \
        break;
        BINARY_LIST(BINARY_CASE)
#undef BINARY_CASE
    case BINARY_COUNT:
        break;
    }
}

template <class T> DEVICE void run_operator(RowInstruction instruction, Lanes lanes) {
    if (instruction.opcode == OPCODE_CAST) {
        run_cast<T>(static_cast<Type>(instruction.type), lanes);
    } else if (instruction.opcode == OPCODE_UNARY) {
        run_unary<T>(static_cast<Unary>(instruction.detail), lanes);
    } else {
        run_binary<T>(static_cast<Binary>(instruction.detail), lanes);
    }
}

DEVICE bool is_binary(RowInstruction instruction, Binary binary) {
    return instruction.opcode == OPCODE_BINARY && instruction.detail == binary;
}

DEVICE bool is_unary(RowInstruction instruction, Unary unary) {
    return instruction.opcode == OPCODE_UNARY && instruction.detail == unary;
}

// Arithmetic in fp64 that is rounded to fp32 gives the bits of arithmetic in fp32.
DEVICE void narrow_floats(RowInstruction instruction, Lanes lanes) {
    bool is_random = is_binary(instruction, BINARY_RANDOM); // It must not round up to 1.
    for (uint32_t i = 0; i < lanes.count; i++) {
        double wide = from_word<double>(lanes.out[i]);
        lanes.out[i] =
            to_word(static_cast<float>(is_random ? floor(wide * 0x1p24) / 0x1p24 : wide));
    }
}

// From what an operator gave in int64 to what it gives in a narrower integer.
DEVICE void narrow_integers(RowInstruction instruction, Lanes lanes) {
    auto type = static_cast<Type>(instruction.type);
    bool divides = is_binary(instruction, BINARY_DIV) || is_unary(instruction, UNARY_MINV);
    for (uint32_t i = 0; i < lanes.count; i++) {
        int64_t wide = from_word<int64_t>(lanes.out[i]);
        bool is_over_zero = divides && (wide == INT64_MAX || wide == INT64_MIN);
        Scalar value = scalar_int64(wide);
        if (is_over_zero || is_binary(instruction, BINARY_POW)) {
            value = scalar_fp64(static_cast<double>(wide)); // So that the cast saturates.
        } else if (is_unary(instruction, UNARY_POPCOUNT) && from_word<int64_t>(lanes.x[i]) < 0) {
            value.as.int64 -= static_cast<int64_t>(64 - 8 * type_size(type));
        }
        lanes.out[i] = scalar_as_word(scalar_cast(value, type));
    }
}

DEVICE void compute(RowInstruction instruction, Lanes lanes) {
    auto type = static_cast<Type>(instruction.type);
    bool is_by_operand = instruction.opcode == OPCODE_CAST || type == TYPE_BOOL;
    Type wide = word_type(is_by_operand ? static_cast<Type>(instruction.operand_type) : type);
    if (wide == TYPE_FP64) {
        run_operator<double>(instruction, lanes);
    } else if (wide == TYPE_UINT64) {
        run_operator<uint64_t>(instruction, lanes);
    } else {
        run_operator<int64_t>(instruction, lanes);
    }
    if (type == TYPE_FP32) {
        narrow_floats(instruction, lanes);
    } else if (type != TYPE_BOOL && type != word_type(type)) {
        narrow_integers(instruction, lanes);
    }
}

// A BoundFunction on the device.
struct Interpreter {
    const RowInstruction *code;
    int length;
    int input_count;
    int segment_count;
    const uint64_t *segment_starts;
    const RowSource *sources;

    // Calls `emit` with each row's place in the stretch, and its result.
    template <class Emit>
    DEVICE void run(const RowSource *inputs, SegmentRows rows, uint32_t count, Emit emit) const {
        uint64_t registers[MAX_ROW_REGISTERS][GRAIN];
        for (int place = 0; place < length; place++) {
            RowInstruction instruction = code[place];
            Lanes lanes = {registers[instruction.operands[0]], registers[instruction.operands[1]],
                           registers[instruction.home], count};
            if (instruction.opcode == OPCODE_INPUT) {
                load_input(inputs[instruction.detail], static_cast<Type>(instruction.type), rows,
                           lanes);
            } else if (instruction.opcode == OPCODE_CONSTANT) {
                fill_lanes(instruction.constant, lanes);
            } else if (instruction.opcode == OPCODE_CHOOSE) {
                const uint64_t *otherwise = registers[instruction.operands[2]];
                for (uint32_t i = 0; i < count; i++) {
                    lanes.out[i] = lanes.x[i] ? lanes.y[i] : otherwise[i];
                }
            } else {
                compute(instruction, lanes);
            }
        }
        const uint64_t *results = registers[code[length - 1].home];
        for (uint32_t i = 0; i < count; i++) {
            emit(i, results[i]);
        }
    }

    // The same for a grain of a list of rows, which may span segments.
    template <class Emit>
    DEVICE void run_grain(const uint64_t *numbers, uint64_t first, uint64_t end, Emit emit) const {
        while (first < end) {
            SegmentRows rows = {numbers ? numbers + first : nullptr, first, 0};
            uint64_t segment =
                lower_bound_u64(segment_starts, 1, segment_count, rows.row(0) + 1) - 1;
            rows.segment_start = segment_starts[segment];
            uint32_t count = 1;
            if constexpr (GRAIN > 1) {
                uint64_t next = segment_starts[segment + 1];
                uint64_t last = numbers ? lower_bound_u64(numbers, first, end, next) : next;
                count = static_cast<uint32_t>(min_u64(last, end) - first);
            }
            run(sources + segment * input_count, rows, count,
                [&](uint32_t i, uint64_t word) { emit(first + i, word); });
            first += count;
        }
    }
};

RowInstruction lowered(const Function *function, const Instruction &instruction) {
    RowInstruction low = {
        instruction.opcode, instruction.detail, instruction.type, 0, instruction.home, {}, 0};
    for (int i = opcode_operand_count(static_cast<Opcode>(instruction.opcode)) - 1; i >= 0; i--) {
        low.operands[i] = function->code[instruction.operands[i]].home;
        low.operand_type = function->code[instruction.operands[i]].type;
    }
    if (instruction.opcode == OPCODE_ARGUMENT) {
        low.opcode = OPCODE_CONSTANT;
        low.constant = scalar_as_word(function->arguments[instruction.detail]);
    } else if (instruction.opcode == OPCODE_CONSTANT) {
        memcpy(&low.constant, instruction.operands, sizeof low.constant); // A word already.
    }
    return low;
}

template <class T> const T *upload(Run *run, const T *items, uint64_t count, OwnedBuffer &buffer) {
    buffer.reset(ok(run) ? buffer_from_host(run, items, count, sizeof(T)) : nullptr);
    return read_as<T>(run, buffer.get());
}

// Writes each row's result to whichever of `words` and `flags` is given.
bool interpret(Run *run, const BoundFunction *bound, RowList rows, uint64_t *words,
               uint8_t *flags) {
    const Function *function = bound->function;
    RowInstruction code[MAX_INSTRUCTIONS];
    for (int place = 0; place < function->length; place++) {
        code[place] = lowered(function, function->code[place]);
    }
    uint64_t segments = bound->segment_count;
    OwnedBuffer buffers[3];
    Interpreter interpreter = {
        upload(run, code, function->length, buffers[0]),
        function->length,
        bound->input_count,
        bound->segment_count,
        upload(run, bound->segment_starts, segments + 1, buffers[1]),
        upload(run, bound->sources, segments * bound->input_count, buffers[2]),
    };
    const uint64_t *numbers = read_as<uint64_t>(run, rows.numbers);
    uint64_t steps = rows.count * function->length;
    return for_each_grain(run, rows.count, steps, [=] DEVICE(uint64_t first, uint32_t count) {
        interpreter.run_grain(numbers, first, first + count, [&](uint64_t i, uint64_t word) {
            if (words) {
                words[i] = word;
            } else {
                flags[i] = static_cast<uint8_t>(word);
            }
        });
    });
}

} // namespace

bool STEP(evaluate_rows)(Run *run, const BoundFunction *bound, RowList rows, uint64_t *words) {
    return interpret(run, bound, rows, words, nullptr);
}

bool STEP(keep_rows)(Run *run, const BoundFunction *bound, RowList *rows) {
    Array<uint8_t> verdicts(run, rows->count);
    const uint8_t *holds = verdicts.data();
    interpret(run, bound, *rows, nullptr, verdicts.data());
    Marks kept = mark(run, rows->count, [=] DEVICE(uint64_t i) { return holds[i] != 0; });
    if (kept.total == rows->count) {
        return ok(run);
    }
    Array<uint64_t> numbers(run, kept.total);
    uint64_t *after = numbers.data();
    const uint64_t *before = read_as<uint64_t>(run, rows->numbers);
    for_each_marked(run, kept, [=] DEVICE(uint64_t i, uint64_t index) {
        after[index] = before ? before[i] : i;
    });
    buffer_release(rows->numbers);
    *rows = {kept.total, numbers.release()};
    return ok(run);
}
