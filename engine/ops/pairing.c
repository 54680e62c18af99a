/* Element-wise operations on two matrices. The result's pattern is found first, both operands'
 * values are lined up with its slots, and one pass combines them. Operands that have the same slots
 * need only that pass. */
#include "engine/algebra/arithmetic.h"
#include "engine/algebra/function.h"
#include "engine/matrix/draft.h"
#include "engine/ops/convert_steps.h"
#include "engine/ops/dense_slots.h"
#include "engine/ops/distributed_ops.h"
#include "engine/ops/slots_steps.h"

/* Whether slot s stands for the same row and column in both. */
static bool have_same_slots(const Matrix *a, const Matrix *b) {
    if (format_is_dense(a->format) || format_is_dense(b->format)) {
        return format_is_dense(a->format) && format_is_dense(b->format);
    }
    return a->components[COMPONENT_INDICES] == b->components[COMPONENT_INDICES] &&
           a->components[COMPONENT_OFFSETS] == b->components[COMPONENT_OFFSETS] &&
           a->components[COMPONENT_ROW_LIST] == b->components[COMPONENT_ROW_LIST];
}

static bool have_same_pattern(const Matrix *a, const Matrix *b) {
    return have_same_slots(a, b) &&
           a->components[COMPONENT_BITMAP] == b->components[COMPONENT_BITMAP];
}

static bool lacks_nothing(const Matrix *matrix) {
    return matrix->entries == (uint64_t)matrix->rows * matrix->cols;
}

Matrix *matrix_values_at(Run *run, Matrix *pattern, Matrix *source, Lookup lookup,
                         const Scalar *fill) {
    if (!pattern || !source) {
        return NULL;
    }
    Scalar absent = fill ? scalar_cast(*fill, source->type) : scalar_zero(source->type);
    bool needs_fill = fill && !lacks_nothing(source);
    if (matrix_is_iso(source) && (!needs_fill || scalar_same_bits(absent, source->iso_value))) {
        return matrix_with_iso(run, pattern, source->iso_value);
    }
    if (lookup == LOOKUP_ENTRY && !needs_fill && have_same_slots(pattern, source)) {
        return have_same_pattern(pattern, source)
                   ? matrix_retain(source)
                   : matrix_with_values(run, pattern, source->type,
                                        source->components[COMPONENT_VALUES]);
    }
    SCOPED_BUFFER *values = buffer_create(run, matrix_slots(pattern), type_size(source->type));
    if (!values) {
        return NULL;
    }
    void *out = buffer_data(values);
    bool done = is_dense_on_cpu(run, source)
                    ? cpu_look_up_dense(run, pattern, source, lookup, absent, out)
                    : RUN_STEP(look_up_values, run, pattern, source, lookup, absent, out);
    return done ? matrix_with_values(run, pattern, source->type, values) : NULL;
}

static Matrix *join_dense_patterns(Run *run, Matrix *a, Matrix *b, bool is_union) {
    SCOPED_MATRIX *left = matrix_as_dense(run, a);
    SCOPED_MATRIX *right = matrix_as_dense(run, b);
    SCOPED_DRAFT draft = {0};
    uint64_t entries = 0;
    bool done = left && right &&
                draft_dense(run, &draft, FORMAT_BITMAP, a->rows, a->cols, content_of(left)) &&
                RUN_STEP(join_bitmaps, run, left, right, is_union, draft.bitmap, &entries);
    return done ? draft_finish_bitmap(&draft, entries) : NULL;
}

static Matrix *joined_pattern(Run *run, Matrix *a, Matrix *b, bool is_union) {
    SCOPED_MATRIX *left = matrix_pattern(run, a);
    SCOPED_MATRIX *right = matrix_pattern(run, b);
    if (!left || !right) {
        return NULL;
    }
    if (have_same_pattern(a, b) || lacks_nothing(b)) {
        return matrix_retain(is_union ? right : left);
    }
    if (lacks_nothing(a)) {
        return matrix_retain(is_union ? left : right);
    }
    bool a_is_dense = format_is_dense(a->format);
    bool b_is_dense = format_is_dense(b->format);
    if (!a_is_dense && !b_is_dense) {
        Pairing pairing = {.multiply = MULTIPLY_FIRST, .is_union = is_union};
        pairing.fill[0] = pairing.fill[1] = scalar_bool(true);
        return run->device->backend->ewise(run, left, right, &pairing);
    }
    if (is_union || (a_is_dense && b_is_dense)) {
        return join_dense_patterns(run, left, right, is_union);
    }
    return a_is_dense ? matrix_mask(run, right, (Mask){.pattern = left})
                      : matrix_mask(run, left, (Mask){.pattern = right});
}

static Type output_of(const Pairing *pairing, Type type) {
    if (pairing->function) {
        return pairing->function->output.type;
    }
    return multiply_is_comparison(pairing->multiply) ? TYPE_BOOL : type;
}

/* Both have the result's pattern. */
static Matrix *multiply_slots(Run *run, Matrix *x, Matrix *y, const Pairing *pairing) {
    Multiply multiply = pairing->multiply;
    if (pairing->function) {
        return matrix_map(run, (Mapping){pairing->function, x, y, pairing->is_vector});
    }
    if (multiply == MULTIPLY_FIRST || multiply == MULTIPLY_SECOND) {
        return matrix_retain(multiply == MULTIPLY_FIRST ? x : y);
    }
    Type output = output_of(pairing, x->type);
    if (matrix_is_iso(x) && matrix_is_iso(y)) {
        Scalar value = scalar_multiply(multiply, x->iso_value, y->iso_value);
        return matrix_with_iso(run, x, scalar_cast(value, output));
    }
    SCOPED_BUFFER *values = buffer_create(run, matrix_slots(x), type_size(output));
    bool done = values && RUN_STEP(multiply_values, run, x, y, multiply, buffer_data(values));
    return done ? matrix_with_values(run, x, output, values) : NULL;
}

static bool are_one_value(const Matrix *a, const Matrix *b) {
    return matrix_is_iso(a) && matrix_is_iso(b) && scalar_same_bits(a->iso_value, b->iso_value);
}

/* Where only one operand has an entry, a union with no fills takes its value. */
static Matrix *with_lone_values(Run *run, Matrix *joined, Matrix *a, Matrix *b) {
    if (!joined || (a->entries == joined->entries && b->entries == joined->entries)) {
        return matrix_retain(joined);
    }
    SCOPED_MATRIX *left = matrix_cast(run, a, joined->type);
    SCOPED_MATRIX *right = matrix_cast(run, b, joined->type);
    if (!left || !right) {
        return NULL;
    }
    if (are_one_value(joined, left) && are_one_value(joined, right)) {
        return matrix_retain(joined);
    }
    SCOPED_BUFFER *values = buffer_create(run, matrix_slots(joined), type_size(joined->type));
    if (values && is_dense_on_cpu(run, joined)) {
        matrix_replace(&left, matrix_as_dense(run, left));
        matrix_replace(&right, matrix_as_dense(run, right));
    }
    if (!values || !left || !right) {
        return NULL;
    }
    bool done = is_dense_on_cpu(run, joined)
                    ? cpu_pass_through_dense(run, joined, left, right, buffer_data(values))
                    : RUN_STEP(pass_through, run, joined, left, right, buffer_data(values));
    return done ? matrix_with_values(run, joined, joined->type, values) : NULL;
}

/* An operand's values as the operator reads them, in the slots of `pattern`. */
static Matrix *lined_up(Run *run, Matrix *pattern, Matrix *operand, const Pairing *pairing,
                        int side) {
    const Function *function = pairing->function;
    int reads = function ? function->reads : multiply_traits(pairing->multiply).reads;
    if (!(reads & (side == 0 ? READS_X : READS_Y))) {
        return matrix_with_iso(run, pattern, scalar_zero(operand->type));
    }
    Type type = !function ? operand->type : side == 0 ? function->x.type : function->y.type;
    SCOPED_MATRIX *typed = matrix_cast(run, operand, type);
    bool has_gaps = pairing->fills && operand->entries < pattern->entries;
    return matrix_values_at(run, pattern, typed, LOOKUP_ENTRY,
                            has_gaps ? &pairing->fill[side] : NULL);
}

static Matrix *pair_by_pattern(Run *run, Matrix *a, Matrix *b, const Pairing *pairing) {
    SCOPED_MATRIX *pattern = joined_pattern(run, a, b, pairing->is_union);
    SCOPED_MATRIX *x = pattern ? lined_up(run, pattern, a, pairing, 0) : NULL;
    SCOPED_MATRIX *y = x ? lined_up(run, pattern, b, pairing, 1) : NULL;
    SCOPED_MATRIX *joined = y ? multiply_slots(run, x, y, pairing) : NULL;
    return pairing->is_union && !pairing->fills ? with_lone_values(run, joined, a, b)
                                                : matrix_retain(joined);
}

/* The back ends merge two lists of numbers in one go. */
static Matrix *pair_by_merge(Run *run, Matrix *a, Matrix *b, Pairing pairing) {
    pairing.fill[0] = scalar_cast(pairing.fill[0], a->type);
    pairing.fill[1] = scalar_cast(pairing.fill[1], a->type);
    SCOPED_MATRIX *merged = run->device->backend->ewise(run, a, b, &pairing);
    return matrix_cast(run, merged, output_of(&pairing, a->type));
}

static Matrix *pair_whole(Run *run, Matrix *a, Matrix *b, Pairing pairing) {
    bool merges = !pairing.function && a->type != TYPE_RECORD && !format_is_dense(a->format) &&
                  !format_is_dense(b->format) && !have_same_slots(a, b);
    return merges ? pair_by_merge(run, a, b, pairing) : pair_by_pattern(run, a, b, &pairing);
}

/* Whether their union is best made by writing `few` over a dense copy of `many`. A vector that a
 * loop fills up becomes dense on the way. */
static bool is_patch_of(const Matrix *few, const Matrix *many) {
    enum { SLOTS_PER_ENTRY = 8 };
    bool is_crowded = many->rows == 1 && many->entries > many->cols / SLOTS_PER_ENTRY;
    return !format_is_dense(few->format) && !matrix_is_iso(many) &&
           (format_is_dense(many->format) || is_crowded) &&
           fills_few(few->entries, (uint64_t)many->rows * many->cols);
}

/* A copy of a dense matrix that has values, with the entries of `patch`, of which some are new. */
static Matrix *patched_copy(Run *run, Matrix *dense, Matrix *patch, uint64_t added) {
    const Backend *backend = run->device->backend;
    SCOPED_DRAFT draft = {0};
    View from;
    bool done =
        matrix_view(run, dense, READ_ENTRIES, &from) &&
        draft_dense(run, &draft, FORMAT_BITMAP, dense->rows, dense->cols, content_of(dense)) &&
        (from.bitmap ? backend->copy(run, draft.bitmap, run->device, from.bitmap, from.slots)
                     : backend->fill(run, draft.bitmap, 1, from.slots)) &&
        backend->copy(run, draft.values, run->device, from.values,
                      from.slots * type_size(dense->type)) &&
        RUN_STEP(spread_entries, run, patch, draft.bitmap, draft.values);
    return done ? draft_finish_bitmap(&draft, dense->entries + added) : NULL;
}

/* A union with no fills, in which the operator is run only where the lesser operand has entries. */
static Matrix *pair_by_patch(Run *run, Matrix *a, Matrix *b, Pairing pairing) {
    bool b_is_patch = is_patch_of(b, a);
    Matrix *few = b_is_patch ? b : a;
    SCOPED_MATRIX *many = matrix_as_dense(run, b_is_patch ? a : b);
    SCOPED_MATRIX *met = matrix_within(run, many, (Mask){.pattern = few});
    SCOPED_MATRIX *patch =
        met ? pair_whole(run, b_is_patch ? met : a, b_is_patch ? b : met, pairing) : NULL;
    SCOPED_MATRIX *rest = patch ? matrix_cast(run, many, patch->type) : NULL;
    return rest ? patched_copy(run, rest, patch, few->entries - met->entries) : NULL;
}

static Matrix *pair_up_here(Run *run, Matrix *a, Matrix *b, Pairing pairing, Type type) {
    SCOPED_MATRIX *left = pairing.function ? matrix_retain(a) : matrix_cast(run, a, type);
    SCOPED_MATRIX *right = pairing.function ? matrix_retain(b) : matrix_cast(run, b, type);
    if (!left || !right || !matrix_require_whole(run, left) || !matrix_require_whole(run, right)) {
        return NULL;
    }
    run_note_kernel(run, "ewise");
    bool patches = device_is_cpu(run->device) && pairing.is_union && !pairing.fills &&
                   (is_patch_of(b, a) || is_patch_of(a, b));
    return patches ? pair_by_patch(run, left, right, pairing)
                   : pair_whole(run, left, right, pairing);
}

Matrix *matrix_pair_up(Run *run, Matrix *a, Matrix *b, Pairing pairing, Type type) {
    Matrix *result = matrix_is_distributed(a) && matrix_is_distributed(b)
                         ? distributed_pair_up(run, a, b, pairing, type)
                         : pair_up_here(run, a, b, pairing, type);
    /* A matrix that others hold, such as an operand, keeps the flags that it has. */
    if (result && __atomic_load_n(&result->references, __ATOMIC_RELAXED) == 1) {
        bool reads_places = pairing.function && (pairing.function->reads & READS_POSITION);
        result->symmetric = a->symmetric && b->symmetric && !reads_places;
        result->loop_free = a->loop_free && b->loop_free;
    }
    return result;
}

Matrix *matrix_ewise(Run *run, Matrix *a, Matrix *b, Multiply multiply, bool is_union, Type type) {
    return matrix_pair_up(run, a, b, (Pairing){.multiply = multiply, .is_union = is_union}, type);
}

Matrix *matrix_within(Run *run, Matrix *matrix, Mask mask) {
    if (mask.pattern && !mask.complement && lacks_nothing(mask.pattern)) {
        return matrix_retain(matrix);
    }
    if (!matrix || !mask.pattern || mask.complement || format_is_dense(mask.pattern->format) ||
        !fills_few(mask.pattern->entries, matrix_slots(matrix))) {
        return matrix_mask(run, matrix, mask);
    }
    SCOPED_MATRIX *wanted = matrix_pattern(run, mask.pattern);
    SCOPED_MATRIX *held = matrix_pattern(run, matrix);
    SCOPED_MATRIX *pattern = !held ? NULL
                             : lacks_nothing(held)
                                 ? matrix_retain(wanted)
                                 : matrix_mask(run, wanted, (Mask){.pattern = held});
    return matrix_values_at(run, pattern, matrix, LOOKUP_ENTRY, NULL);
}

Matrix *matrix_where(Run *run, Matrix *matrix, Matrix *flags) {
    if (!matrix || !flags) {
        return NULL;
    }
    if (device_is_cpu(run->device) && !format_is_dense(matrix->format) &&
        have_same_slots(matrix, flags) && flags->type == TYPE_BOOL && !matrix_is_iso(flags)) {
        Matrix *kept = cpu_keep_flagged(run, matrix, flags);
        if (kept) {
            kept->symmetric = matrix->symmetric && flags->symmetric;
            kept->loop_free = matrix->loop_free;
        }
        return kept;
    }
    Filter nonzero = {.select = {SELECT_VALUE, COMPARE_NE, scalar_int64(0)}};
    SCOPED_MATRIX *raised = matrix_filter(run, flags, &nonzero);
    return raised ? matrix_mask(run, matrix, (Mask){.pattern = raised}) : NULL;
}

Matrix *matrix_broadcast(Run *run, Matrix *pattern, Matrix *vector, Lookup lookup) {
    if (!vector) {
        return NULL;
    }
    SCOPED_MATRIX *slots = matrix_pattern(run, pattern);
    Filter has_value = {
        .pattern = vector, .by_row = lookup == LOOKUP_ROW, .by_col = lookup == LOOKUP_COL};
    SCOPED_MATRIX *reached =
        lacks_nothing(vector) ? matrix_retain(slots) : matrix_filter(run, slots, &has_value);
    /* Where nothing was dropped, the operator that follows finds the same slots on both sides. */
    bool is_whole = reached && reached->entries == slots->entries;
    return matrix_values_at(run, is_whole ? slots : reached, vector, lookup, NULL);
}

bool matrix_count_changes(Run *run, Matrix *before, Matrix *after, uint64_t *changes) {
    if (!before || !after) {
        return false;
    }
    if (before->distribution && after->distribution) {
        return distributed_count_changes(run, before, after, changes);
    }
    bool before_is_smaller = matrix_slots(before) < matrix_slots(after);
    uint64_t agreement = 0;
    bool is_by_slot = device_is_cpu(run->device) && have_same_slots(before, after) &&
                      before->type == after->type && !type_is_complex(before->type);
    bool done = is_by_slot ? cpu_count_agreement_by_slot(run, before, after, &agreement)
                           : RUN_STEP(count_agreement, run, before_is_smaller ? before : after,
                                      before_is_smaller ? after : before, &agreement);
    *changes = before->entries + after->entries - agreement;
    return done;
}

bool matrix_inner_product(Run *run, Matrix *a, Matrix *b, Type type, Scalar *sum) {
    SCOPED_MATRIX *left = matrix_cast(run, a, type);
    SCOPED_MATRIX *right = matrix_cast(run, b, type);
    double total = 0;
    run_note_kernel(run, "inner_product");
    bool done = left && right && RUN_STEP(inner_product, run, left, right, &total);
    *sum = scalar_cast(scalar_fp64(total), type);
    return done;
}
