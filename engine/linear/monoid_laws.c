#include "engine/linear/monoid_laws.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "engine/algebra/expression/expression.h"

enum { SAMPLES = 9, POSITIVE_SAMPLES = 4 };

/* Small, so that no exponential of one overflows. The positive ones come first. */
static Scalar sample_number(Type type, int index) {
    static const double INTEGERS[SAMPLES] = {1, 2, 3, 7, 0, -1, -2, -5, 12};
    static const double FLOATS[SAMPLES] = {1, 2, 0.25, 3.5, 0, -1, -0.5, -2.75, 12};
    double real = type_is_inexact(type) ? FLOATS[index] : INTEGERS[index];
    real = type_is_unsigned(type) && real < 0 ? 3 - real : real;
    double imaginary = type_is_complex(type) && index >= POSITIVE_SAMPLES ? FLOATS[index / 2] : 0;
    return scalar_cast(scalar_fc64(real, imaginary), type);
}

/* Each field has few values, so that records tie in one and differ in another. */
static Scalar sample_record(const RecordType *record, int index) {
    static const int CHOICES[] = {0, 1, POSITIVE_SAMPLES};
    Scalar value = scalar_zero(TYPE_RECORD);
    for (int i = 0; i < record->count; i++) {
        const RecordField *field = &record->fields[i];
        int choice = (index / 3 * i + index + i / 3 * (index / 2)) % 3;
        record_set(field, &value, sample_number(field->type, CHOICES[choice]));
    }
    return value;
}

static Scalar sample(ValueType type, int index) {
    return type.record ? sample_record(type.record, index) : sample_number(type.type, index);
}

/* A number is its own one part, and a record's are its fields. */
static int count_parts(ValueType type) {
    return type.record ? type.record->count : 1;
}

static Scalar part_of(ValueType type, Scalar value, int part) {
    return type.record ? record_get(&type.record->fields[part], value) : value;
}

static bool floats_agree(double a, double b, double tolerance) {
    return a == b || (isnan(a) && isnan(b)) ||
           (isfinite(a - b) && fabs(a - b) <= tolerance * (1 + fmax(fabs(a), fabs(b))));
}

static bool numbers_agree(Scalar a, Scalar b) {
    if (!type_is_inexact(a.type)) {
        return scalar_same_bits(a, b);
    }
    double tolerance = a.type == TYPE_FP32 || a.type == TYPE_FC32 ? 1e-4 : 1e-9;
    return floats_agree(scalar_to_double(a), scalar_to_double(b), tolerance) &&
           floats_agree(scalar_imaginary(a), scalar_imaginary(b), tolerance);
}

static bool agree(ValueType type, Scalar a, Scalar b) {
    for (int part = 0; part < count_parts(type); part++) {
        if (!numbers_agree(part_of(type, a, part), part_of(type, b, part))) {
            return false;
        }
    }
    return true;
}

/* A sum that is not finite may come of samples that the function was never meant for. */
static bool is_finite(ValueType type, Scalar value) {
    for (int part = 0; part < count_parts(type); part++) {
        Scalar number = part_of(type, value, part);
        if (!isfinite(scalar_to_double(number)) || !isfinite(scalar_imaginary(number))) {
            return false;
        }
    }
    return true;
}

static Scalar add(const Function *plus, Scalar x, Scalar y) {
    static const uint32_t NOWHERE[3] = {0};
    return function_evaluate(plus, scalar_cast(x, plus->x.type), scalar_cast(y, plus->y.type),
                             NOWHERE);
}

/* A value as a message shows it, cut short if it is long. */
typedef struct {
    char text[80];
} QuotedValue;

static QuotedValue show_number(Scalar number) {
    QuotedValue shown;
    if (number.type == TYPE_UINT64) {
        snprintf(shown.text, sizeof shown.text, "%" PRIu64, number.as.uint64);
    } else if (!type_is_inexact(number.type)) {
        snprintf(shown.text, sizeof shown.text, "%" PRId64, scalar_to_int64(number));
    } else {
        snprintf(shown.text, sizeof shown.text, type_is_complex(number.type) ? "%g%+gi" : "%.10g",
                 scalar_to_double(number), scalar_imaginary(number));
    }
    return shown;
}

static QuotedValue show(ValueType type, Scalar value) {
    if (!type.record) {
        return show_number(value);
    }
    QuotedValue shown;
    size_t length = 0;
    for (int i = 0; i < type.record->count && length < sizeof shown.text; i++) {
        const RecordField *field = &type.record->fields[i];
        length +=
            snprintf(shown.text + length, sizeof shown.text - length, "%s%s: %s%s",
                     i == 0 ? "{" : ", ", field->name, show_number(record_get(field, value)).text,
                     i == type.record->count - 1 ? "}" : "");
    }
    return shown;
}

typedef struct {
    Scalar values[SAMPLES];
    Scalar sums[SAMPLES][SAMPLES];
} SampleSums;

static void fill_table(const Function *plus, SampleSums *table) {
    for (int a = 0; a < SAMPLES; a++) {
        table->values[a] = sample(plus->output, a);
    }
    for (int a = 0; a < SAMPLES; a++) {
        for (int b = 0; b < SAMPLES; b++) {
            table->sums[a][b] = add(plus, table->values[a], table->values[b]);
        }
    }
}

static bool check_pair(const Function *plus, const SampleSums *table, int a, int b,
                       const char *field, Error *error) {
    ValueType type = plus->output;
    return agree(type, table->sums[a][b], table->sums[b][a]) ||
           fail(error, STATUS_INVALID,
                "`%s` is not commutative: for a = %s and b = %s, f(a, b) is %s but f(b, a) is %s%s",
                field, show(type, table->values[a]).text, show(type, table->values[b]).text,
                show(type, table->sums[a][b]).text, show(type, table->sums[b][a]).text,
                type.record ? "; `min_by` and `max_by` settle every tie" : "");
}

static bool check_triple(const Function *plus, const SampleSums *table, int a, int b, int c,
                         const char *field, Error *error) {
    ValueType type = plus->output;
    if (!is_finite(type, table->sums[a][b]) || !is_finite(type, table->sums[b][c])) {
        return true;
    }
    Scalar left = add(plus, table->sums[a][b], table->values[c]);
    Scalar right = add(plus, table->values[a], table->sums[b][c]);
    return agree(type, left, right) || !is_finite(type, left) || !is_finite(type, right) ||
           fail(error, STATUS_INVALID,
                "`%s` is not associative: for a = %s, b = %s and c = %s, f(f(a, b), c) is %s but "
                "f(a, f(b, c)) is %s",
                field, show(type, table->values[a]).text, show(type, table->values[b]).text,
                show(type, table->values[c]).text, show(type, left).text, show(type, right).text);
}

bool check_commutes_and_associates(const Function *plus, const char *field, Error *error) {
    SampleSums table;
    fill_table(plus, &table);
    bool holds = true;
    for (int a = 0; a < SAMPLES; a++) {
        for (int b = a + 1; b < SAMPLES; b++) {
            holds = holds && check_pair(plus, &table, a, b, field, error);
        }
    }
    /* Since it commutes, swapping a and c asks the same question, and equal ones ask none. */
    for (int a = 0; a < SAMPLES; a++) {
        for (int b = 0; b < SAMPLES; b++) {
            for (int c = a + 1; c < SAMPLES; c++) {
                holds = holds && check_triple(plus, &table, a, b, c, field, error);
            }
        }
    }
    return holds;
}

/* The samples, and after them the identity. */
static Scalar sample_or_identity(const OwnMonoid *monoid, int index) {
    return index < SAMPLES ? sample(monoid->plus.output, index) : monoid->identity;
}

/* Adding `special` on either side gives the other operand, or for a terminal `special` itself. */
static bool check_special(const OwnMonoid *monoid, bool is_terminal, const char *field,
                          Error *error) {
    const Function *plus = &monoid->plus;
    ValueType type = plus->output;
    Scalar special = is_terminal ? monoid->terminal : monoid->identity;
    for (int i = 0; i < 2 * (SAMPLES + 1); i++) {
        Scalar other = sample_or_identity(monoid, i / 2);
        Scalar x = i % 2 ? special : other;
        Scalar y = i % 2 ? other : special;
        Scalar sum = add(plus, x, y);
        if (!agree(type, sum, is_terminal ? special : other)) {
            return fail(error, STATUS_INVALID, "`%s`: %s is not its `%s`, since f(%s, %s) is %s",
                        field, show(type, special).text, is_terminal ? "terminal" : "identity",
                        show(type, x).text, show(type, y).text, show(type, sum).text);
        }
    }
    return true;
}

bool check_is_monoid(const OwnMonoid *monoid, const char *field, Error *error) {
    return check_commutes_and_associates(&monoid->plus, field, error) &&
           check_special(monoid, false, field, error) &&
           (!monoid->has_terminal || check_special(monoid, true, field, error));
}

/* Whether adding the identity changes no sum, wherever the function gives a number for it. It may
 * change a single term, as the 2-norm's zero does a negative one. */
static bool identity_leaves_sums(const OwnMonoid *monoid) {
    const Function *plus = &monoid->plus;
    ValueType type = plus->output;
    SampleSums table;
    fill_table(plus, &table);
    bool leaves = true;
    for (int a = 0; a < SAMPLES; a++) {
        Scalar alone = add(plus, table.values[a], monoid->identity);
        bool is_undefined = !is_finite(type, alone) && !is_finite(type, monoid->identity) &&
                            !agree(type, alone, monoid->identity);
        if (is_undefined) {
            continue;
        }
        leaves = leaves && (a >= POSITIVE_SAMPLES || agree(type, alone, table.values[a]));
        for (int b = 0; b < SAMPLES; b++) {
            leaves = leaves && agree(type, add(plus, alone, table.values[b]), table.sums[a][b]);
        }
    }
    return leaves;
}

bool identity_needs_guard(const OwnMonoid *monoid) {
    Error fault = {0};
    return !check_special(monoid, false, "", &fault) && identity_leaves_sums(monoid);
}
