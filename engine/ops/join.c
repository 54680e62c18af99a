#include "engine/ops/join.h"

#include "engine/algebra/arithmetic.h"
#include "engine/matrix/draft.h"
#include "engine/ops/operands.h"

/* A bitmap vector with a slot for each of `length` stored rows. */
static Matrix *gather_positions(Run *run, Matrix *piece, Placing placing, uint32_t length,
                                Monoid monoid) {
    const Comm *comm = run->comm;
    size_t size = type_size(piece->type);
    SCOPED_BUFFER *carries = buffer_create(run, comm->size, sizeof(Carry));
    SCOPED_DRAFT draft = {0};
    if (!carries ||
        !draft_dense(run, &draft, FORMAT_BITMAP, 1, length, content_valued(piece->type))) {
        return NULL;
    }
    placing.values = draft.values;
    placing.present = draft.bitmap;
    placing.carries = buffer_data(carries);
    Region regions[] = {
        region_of(placing.values, placing.shard.owned, size),
        region_of(placing.present, placing.shard.owned, 1),
        region_of(placing.carries, (Span){comm->rank, comm->rank + 1}, sizeof(Carry)),
    };
    bool done = RUN_STEP(place_rows, run, piece, placing) &&
                comm_all_gather(run, regions, COUNT_OF(regions)) &&
                RUN_STEP(add_carries, run, placing, monoid, &draft.matrix->entries);
    return done ? draft_finish(&draft) : NULL;
}

Matrix *join_rows(Run *run, Matrix *piece, PieceColumns columns, const Shard *shard, Matrix *whole,
                  Monoid monoid) {
    Placing placing = {.shard = *shard};
    if (!piece) {
        return NULL;
    }
    if (columns == BY_SHARD_ROW) {
        placing.first_position = shard->owned.begin - shard->has_head;
    } else if (whole->format == FORMAT_HYPERSPARSE) {
        placing.columns = buffer_read(run, whole->components[COMPONENT_ROW_LIST]);
        if (!placing.columns) {
            return NULL;
        }
    }
    SCOPED_MATRIX *by_position = gather_positions(run, piece, placing, whole->stored_rows, monoid);
    return columns_by_row_number(run, by_position, whole);
}

Matrix *join_dense_rows(Run *run, Matrix *piece, const Shard *shard, Matrix *whole) {
    uint64_t entries = 0;
    if (!piece || !comm_sum(run, piece->entries, &entries, NULL)) {
        return NULL;
    }
    bool is_full = entries == (uint64_t)whole->stored_rows * piece->cols;
    SCOPED_DRAFT draft = {0};
    if (!draft_dense(run, &draft, is_full ? FORMAT_FULL : FORMAT_BITMAP, whole->stored_rows,
                     piece->cols, content_valued(piece->type))) {
        return NULL;
    }
    draft.matrix->entries = entries;
    size_t size = type_size(piece->type);
    Span slots = {shard->owned.begin * piece->cols, shard->owned.end * piece->cols};
    Region regions[] = {region_of(draft.values, slots, size), region_of(draft.bitmap, slots, 1)};
    bool done = RUN_STEP(write_slots, run, piece, (char *)draft.values + slots.begin * size,
                         is_full ? NULL : draft.bitmap + slots.begin) &&
                comm_all_gather(run, regions, is_full ? 1 : 2);
    return done ? rows_by_row_number(run, draft.matrix, whole) : NULL;
}

Matrix *join_entries(Run *run, Matrix *piece, const Shard *shard, Matrix *mask) {
    SCOPED_MATRIX *compressed = matrix_as_compressed(run, piece);
    SCOPED_DRAFT draft = {0};
    uint64_t entries = 0;
    uint64_t first_slot = 0;
    if (!compressed || !comm_sum(run, piece->entries, &entries, &first_slot) ||
        !draft_entries(run, &draft, mask->rows, mask->cols, entries, content_valued(piece->type)) ||
        !draft_offsets(run, &draft, mask)) {
        return NULL;
    }
    draft.matrix->loop_free = mask->loop_free;
    bool wide = draft.matrix->wide_offsets;
    Span positions = shard->owned;
    positions.end += run->comm->rank == run->comm->size - 1;
    Span slots = {first_slot, first_slot + piece->entries};
    Region regions[] = {
        region_of(draft.offsets, positions, wide ? sizeof(uint64_t) : sizeof(uint32_t)),
        region_of(draft.indices, slots, sizeof(uint32_t)),
        region_of(draft.values, slots, type_size(piece->type)),
    };
    Appending appending = {positions, first_slot, wide, draft.offsets, draft.indices, draft.values};
    bool done = RUN_STEP(append_entries, run, compressed, mask, appending) &&
                comm_all_gather(run, regions, COUNT_OF(regions));
    return done ? draft_finish(&draft) : NULL;
}

Matrix *join_scalars(Run *run, Matrix *piece, Monoid monoid) {
    struct {
        bool exists;
        Scalar sum;
    } own = {.exists = piece && piece->entries > 0}, all[MAX_DEVICES] = {0};
    if (!matrix_reduce(run, piece, monoid, &own.sum) ||
        !comm_exchange(run, &own, all, sizeof own)) {
        return NULL;
    }
    bool exists = false;
    Scalar sum = own.sum;
    for (int i = 0; i < run->comm->size; i++) {
        if (all[i].exists) {
            sum = exists ? scalar_combine(monoid, sum, all[i].sum) : all[i].sum;
            exists = true;
        }
    }
    return exists ? matrix_constant(run, 1, 1, sum) : matrix_empty(run, sum.type, 1, 1);
}

static Matrix *vector_from(Run *run, int root, Matrix *own) {
    SCOPED_MATRIX *vector = vector_create(run, own->type, own->cols);
    void *values = vector ? values_of(vector) : NULL;
    bool done = values &&
                (run->comm->rank != root || RUN_STEP(write_slots, run, own, values, NULL)) &&
                comm_broadcast(run, root, values, own->cols * type_size(own->type));
    return done ? matrix_retain(vector) : NULL;
}

Matrix *join_by_adding(Run *run, Matrix *piece) {
    Matrix *sum = piece ? vector_from(run, 0, piece) : NULL;
    for (int root = 1; sum && root < run->comm->size; root++) {
        SCOPED_MATRIX *term = vector_from(run, root, piece);
        SCOPED_MATRIX *both = matrix_ewise(run, sum, term, MULTIPLY_PLUS, true, piece->type);
        matrix_replace(&sum, matrix_as_dense(run, both));
    }
    return sum;
}
