#include "engine/ops/distributed.h"

#include "engine/cpu/support/parts.h"
#include "engine/ops/convert.h"
#include "engine/ops/distributed_content.h"

bool joint_content(Run *run, const Holding *holdings, int count, Content *content) {
    Type type = holdings[0].content.iso_value.type;
    bool is_first = true;
    *content = (Content){false, holdings[0].content.iso_value};
    for (int i = 0; i < count; i++) {
        Content other = holdings[i].content;
        if (other.iso_value.type != type) {
            return fail(&run->error, STATUS_INTERNAL, "the parts of a matrix differ in type");
        }
        if (holdings[i].entries == 0) {
            continue;
        }
        if (other.valued || (!is_first && !scalar_same_bits(other.iso_value, content->iso_value))) {
            *content = content_valued(type);
        } else if (is_first) {
            *content = other;
        }
        is_first = false;
    }
    return true;
}

typedef struct {
    Holding holding;
    uint32_t rows;
    uint32_t cols;
    uint32_t stored_rows;
    bool is_listed;
    bool wide_offsets;
    bool loop_free;
} PartFacts;

static void describe_whole(Matrix *mark, const PartFacts *parts, int count) {
    uint64_t stored_rows = 0;
    mark->loop_free = true;
    mark->wide_offsets = mark->entries > UINT32_MAX;
    for (int i = 0; i < count; i++) {
        stored_rows += parts[i].stored_rows;
        mark->loop_free &= parts[i].loop_free;
        mark->wide_offsets |= parts[i].wide_offsets;
    }
    bool is_listed = mark->format == FORMAT_HYPERSPARSE;
    mark->stored_rows = is_listed ? (uint32_t)min_u64(stored_rows, mark->rows) : mark->rows;
}

static bool agree(Run *run, bool *flag) {
    uint64_t dissent = 0;
    bool met = comm_sum(run, !*flag, &dissent, NULL);
    *flag = dissent == 0;
    return met;
}

Matrix *matrix_distribute(Run *run, Matrix *part, const RowCuts *cuts, bool symmetric) {
    if (!part) {
        return NULL;
    }
    PartFacts own = {.holding = holding_of(part),
                     .rows = part->rows,
                     .cols = part->cols,
                     .stored_rows = part->stored_rows,
                     .is_listed = part->format == FORMAT_HYPERSPARSE,
                     .wide_offsets = part->wide_offsets,
                     .loop_free = part->loop_free || part->entries == 0};
    PartFacts all[MAX_DEVICES];
    if (!comm_exchange(run, &own, all, sizeof own)) {
        return NULL;
    }
    int count = run->comm->size;
    Distribution distribution = {.cuts = *cuts, .own = run->comm->rank, .agree = agree};
    Holding holdings[MAX_DEVICES] = {0};
    bool is_consistent = cuts->count == count && cuts->first_rows[count] == part->rows;
    bool is_listed = true;
    for (int i = 0; i < count; i++) {
        is_listed &= all[i].is_listed;
        holdings[i] = all[i].holding;
        distribution.part_entries[i] = all[i].holding.entries;
        is_consistent &= all[i].rows == part->rows && all[i].cols == part->cols;
    }
    if (!is_consistent) {
        fail(&run->error, STATUS_INTERNAL, "the parts of a matrix differ in shape");
        return NULL;
    }
    SCOPED_MATRIX *alike = is_listed || part->format == FORMAT_SPARSE
                               ? matrix_retain(part)
                               : convert_format(run, part, FORMAT_SPARSE);
    distribution.part = alike;
    Content content;
    Matrix *mark = alike && joint_content(run, holdings, count, &content)
                       ? matrix_mark(run, &distribution)
                       : NULL;
    if (mark) {
        describe_whole(mark, all, count);
        mark->symmetric = symmetric;
        mark->has_valued_part = content.valued;
        mark->iso_value = content.iso_value;
        if (!content.valued) {
            matrix_set_component(mark, COMPONENT_VALUES, NULL);
        }
    }
    return mark;
}

Matrix *matrix_distribute_like(Run *run, Matrix *part, const Matrix *like) {
    return matrix_distribute(run, part, &like->distribution->cuts, false);
}

static uint64_t hash_entry(uint64_t key, uint32_t row, uint32_t col, const uint64_t value[2]) {
    uint64_t hash = scramble(key ^ ((uint64_t)row << 32 | col));
    return scramble(scramble(hash ^ value[0]) + key + value[1]);
}

typedef struct {
    const View *view;
    uint64_t key;
} SymmetryTest;

/* Over all the parts of a symmetric matrix, this adds up to zero. */
static uint64_t sum_asymmetry(void *context, Part part) {
    const SymmetryTest *test = context;
    const View *view = test->view;
    uint64_t key = test->key;
    uint64_t sum = 0;
    for (uint32_t position = (uint32_t)part.begin; position < part.end; position++) {
        uint32_t row = view_row_at(view, position);
        Span slots = view_stored_row(view, position);
        for (uint64_t slot = slots.begin; slot < slots.end; slot++) {
            if (view_present(view, slot)) {
                uint32_t col = view_column(view, slot);
                Scalar value = view_value(view, slot);
                uint64_t bits[2] = {0};
                memcpy(bits, &value.as, type_size(view->type));
                sum += hash_entry(key, row, col, bits) - hash_entry(key, col, row, bits);
            }
        }
    }
    return sum;
}

bool parts_are_symmetric(Run *run, Matrix *part, bool *symmetric) {
    View view;
    uint64_t key = hash_secret();
    if (!part || !matrix_view(run, part, READ_ENTRIES, &view) ||
        !comm_agree(run, &key, sizeof key)) {
        return false;
    }
    *symmetric = part->rows == part->cols;
    for (int round = 0; *symmetric && round < 2; round++) {
        uint64_t total = 0;
        key = scramble(key);
        uint64_t own = 0;
        /* The others hear of a failure here when they meet. */
        parts_sum(run, split_steps(run, view.stored_rows, view.slots), sum_asymmetry,
                  &(SymmetryTest){&view, key}, &own);
        if (!comm_sum(run, own, &total, NULL)) {
            return false;
        }
        *symmetric = total == 0;
    }
    return true;
}
