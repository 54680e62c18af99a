#include "engine/linear/magnitude.h"

#include <math.h>

#include "engine/algebra/expression/code.h"
#include "engine/matrix/derived.h"

static const uint64_t EXACT_IN_FP64 = (uint64_t)1 << 53;

static bool is_whole(Type type) {
    return type_kind(type) <= TYPE_KIND_INTEGER;
}

static uint64_t scalar_magnitude(Scalar value) {
    if (!is_whole(value.type)) {
        return 0;
    }
    int64_t integer = scalar_to_int64(value);
    return integer >= 0 || value.type == TYPE_UINT64 ? (uint64_t)integer : -(uint64_t)integer;
}

static bool find_extremes(Run *run, Matrix *matrix, Scalar extremes[2]) {
    return matrix_reduce(run, matrix, MONOID_MIN, &extremes[0]) &&
           matrix_reduce(run, matrix, MONOID_MAX, &extremes[1]);
}

bool greatest_magnitude(Run *run, Matrix *matrix, double *magnitude) {
    Scalar extremes[2];
    if (!find_extremes(run, matrix, extremes)) {
        return false;
    }
    *magnitude = fmax(fmax(-scalar_to_double(extremes[0]), scalar_to_double(extremes[1])), 0);
    return true;
}

static bool measure(Run *run, Matrix *matrix, uint64_t *magnitude) {
    Scalar extremes[2];
    if (!find_extremes(run, matrix, extremes)) {
        return false;
    }
    *magnitude = written_magnitude((ScalarList){extremes, COUNT_OF(extremes)});
    return true;
}

static bool build_magnitude(Run *run, Matrix *matrix, const void *unused, Derived *derived) {
    (void)unused;
    return measure(run, matrix, &derived->numbers[0]);
}

static bool derived_magnitude(Run *run, Matrix *matrix, uint64_t *magnitude) {
    const Derived *derived =
        derive(run, matrix, (DerivedKey){.name = "magnitude"}, build_magnitude, NULL);
    *magnitude = derived ? derived->numbers[0] : 0;
    return derived != NULL;
}

/* On the host, where a graph is whole whatever the job's devices. */
static bool cached_magnitude(Run *run, Matrix *matrix, uint64_t *magnitude) {
    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    bool is_known = derived_magnitude(&host, matrix, magnitude);
    run->plan_ms += host.plan_ms;
    return run_end_part(&host, run) && is_known;
}

bool integer_magnitude(Run *run, Matrix *matrix, uint64_t *magnitude) {
    *magnitude = 0;
    if (!is_whole(matrix->type) || matrix->entries == 0) {
        return true;
    }
    if (matrix_is_iso(matrix)) {
        *magnitude = scalar_magnitude(matrix->iso_value);
        return true;
    }
    if (type_size(matrix->type) < sizeof(int32_t)) {
        *magnitude = matrix->type == TYPE_BOOL ? 1 : UINT16_MAX;
        return true;
    }
    if (matrix->distribution) {
        return derived_magnitude(run, matrix, magnitude);
    }
    /* What a device derived or merged is shared too, and is measured where it is. */
    bool is_for_host = matrix_is_on_host(matrix) || matrix_is_split(run, matrix);
    return is_for_host ? cached_magnitude(run, matrix, magnitude) : measure(run, matrix, magnitude);
}

uint64_t written_magnitude(ScalarList numbers) {
    uint64_t magnitude = 0;
    for (size_t i = 0; i < numbers.count; i++) {
        magnitude = max_u64(magnitude, scalar_magnitude(numbers.items[i]));
    }
    return magnitude;
}

bool check_cast_is_exact(Run *run, const Typing *typing, Type type, uint64_t magnitude) {
    if (typing->may_round && magnitude >= EXACT_IN_FP64) {
        return fail(&run->error, STATUS_OVERFLOW,
                    "an integer of 2^53 or more would be rounded to meet a float; give the `type` "
                    "to compute in");
    }
    return !typing->narrows_uint64 || type != TYPE_UINT64 || magnitude <= INT64_MAX ||
           fail(&run->error, STATUS_OVERFLOW,
                "a uint64 value does not fit int64; give `type`: \"fp64\" to round it, or "
                "\"uint64\" to compute in that and let it wrap");
}

double largest_term(Multiply multiply, double a, double b) {
    Gives gives = multiply_traits(multiply).gives;
    if (gives == GIVES_ARITHMETIC) {
        return multiply == MULTIPLY_TIMES ? a * b : a + b;
    }
    if (gives == GIVES_BITS) {
        return multiply == MULTIPLY_BSHIFT ? 0x1p63 : 2 * fmax(a, b) + 1;
    }
    return fmax(a, b);
}

static double bound_of_binary(Binary binary, double a, double b) {
    if (binary == BINARY_PLUS || binary == BINARY_MINUS) {
        return a + b;
    }
    if (binary == BINARY_TIMES) {
        return a == 0 || b == 0 ? 0 : a * b;
    }
    Rule rule = BINARY_TRAITS[binary].rule;
    return rule == RULE_EXTREME || rule == RULE_MODULO ? fmax(a, b)
           : rule == RULE_BITS                         ? 2 * fmax(a, b) + 1
                                                       : INFINITY;
}

static double bound_of(const Function *function, const Instruction *instruction,
                       const double inputs[2], const double *bounds) {
    double operands[3] = {0};
    for (int i = 0; i < opcode_operand_count(instruction->opcode); i++) {
        operands[i] = bounds[instruction->operands[i]];
    }
    Scalar constant = scalar_zero(instruction->type);
    switch ((Opcode)instruction->opcode) {
    case OPCODE_INPUT:
        return instruction->detail <= INPUT_Y ? inputs[instruction->detail] : MAX_DIMENSION;
    case OPCODE_CONSTANT:
        memcpy(&constant.as, instruction->operands, sizeof instruction->operands);
        return (double)scalar_magnitude(constant);
    case OPCODE_ARGUMENT:
        return (double)scalar_magnitude(function->arguments[instruction->detail]);
    case OPCODE_CAST:
        return operands[0];
    case OPCODE_UNARY:
        return instruction->detail == UNARY_ABS || instruction->detail == UNARY_AINV ? operands[0]
                                                                                     : INFINITY;
    case OPCODE_BINARY:
        return bound_of_binary(instruction->detail, operands[0], operands[1]);
    case OPCODE_CHOOSE:
        return fmax(operands[1], operands[2]);
    case OPCODE_GET_FIELD:
    case OPCODE_SET_FIELD:
        break;
    }
    return INFINITY;
}

double largest_result(const Function *function, double x, double y) {
    double bounds[MAX_INSTRUCTIONS];
    double largest = INFINITY;
    for (int i = 0; i < function->length; i++) {
        const Instruction *instruction = &function->code[i];
        Type type = instruction->type;
        /* A signed integer that wraps grows no larger, but a small negative one is a large unsigned
         * one. Nothing is known of floats. */
        bool is_bounded =
            is_whole(type) && (!type_is_unsigned(type) || instruction->opcode < OPCODE_CAST);
        double limit = type == TYPE_BOOL ? 1
                       : is_whole(type)  ? ldexp(1, 8 * (int)type_size(type))
                                         : INFINITY;
        bounds[i] = is_bounded
                        ? fmin(limit, bound_of(function, instruction, (double[]){x, y}, bounds))
                        : limit;
        largest = i == function->result ? bounds[i] : largest;
    }
    return largest;
}

bool sums_may_wrap(Monoid monoid, double term, double count) {
    return monoid == MONOID_TIMES ? term > 1
                                  : monoid == MONOID_PLUS && term * count > SAFE_MAGNITUDE;
}

Multiply wrap_test_of(Multiply multiply) {
    return multiply == MULTIPLY_TIMES   ? MULTIPLY_TIMES_WRAPS
           : multiply == MULTIPLY_PLUS  ? MULTIPLY_PLUS_WRAPS
           : multiply == MULTIPLY_MINUS ? MULTIPLY_MINUS_WRAPS
                                        : MULTIPLY_RMINUS_WRAPS;
}

static bool refuse(Run *run, const char *what) {
    return fail(&run->error, STATUS_OVERFLOW,
                "%s does not fit int64; give `type`: \"fp64\" to round it, or \"int64\" to let it "
                "wrap",
                what);
}

bool refuse_large_result(Run *run) {
    return refuse(run, "a value of the result");
}

bool check_none_wrapped(Run *run, Matrix *wrapped) {
    Scalar any;
    return matrix_reduce(run, wrapped, MONOID_LOR, &any) &&
           (scalar_is_zero(any) || refuse(run, "the product, sum or difference of two values"));
}

/* A sum that wrapped is out by a multiple of 2^64, which dwarfs the estimate's rounding. An
 * estimate that is NaN met a zero after infinity, and zero is exact. */
bool check_sums_agree(Run *run, Matrix *estimate, Matrix *sums) {
    SCOPED_MATRIX *gaps = matrix_ewise(run, estimate, sums, MULTIPLY_MINUS, false, TYPE_FP64);
    double gap = 0;
    return greatest_magnitude(run, gaps, &gap) &&
           (gap <= SAFE_MAGNITUDE || refuse_large_result(run));
}
