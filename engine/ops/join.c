#include "engine/ops/join.h"

#include "engine/algebra/arithmetic.h"
#include "engine/ops/ops.h"

/* A bitmap vector with a slot for each of `length` stored rows. */
static Matrix *gather_positions(Run *run, Matrix *piece, Placing placing, uint32_t length,
                                Monoid monoid) {
    const Comm *comm = run->comm;
    size_t size = type_size(piece->type);
    SCOPED_BUFFER *carries = buffer_create(run, comm->size, sizeof(Carry));
    SCOPED_MATRIX *vector = matrix_create(run, FORMAT_BITMAP, piece->type, 1, length);
    if (!carries || !vector) {
        return NULL;
    }
    placing.values = matrix_allocate(run, vector, COMPONENT_VALUES, length, size);
    placing.present = matrix_allocate(run, vector, COMPONENT_BITMAP, length, 1);
    placing.carries = buffer_data(carries);
    Region regions[] = {
        region_of(placing.values, placing.shard.owned, size),
        region_of(placing.present, placing.shard.owned, 1),
        region_of(placing.carries, (Span){comm->rank, comm->rank + 1}, sizeof(Carry)),
    };
    bool done = RUN_STEP(place_rows, run, piece, placing) &&
                comm_all_gather(run, regions, COUNT_OF(regions)) &&
                RUN_STEP(add_carries, run, placing, monoid, &vector->entries);
    return done ? matrix_retain(vector) : NULL;
}

Matrix *join_rows(Run *run, Matrix *piece, PieceColumns columns, const Shard *shard, Matrix *whole,
                  Monoid monoid) {
    Buffer *row_list = whole->components[COMPONENT_ROW_LIST];
    Placing placing = {.shard = *shard};
    if (!piece) {
        return NULL;
    }
    if (columns == BY_SHARD_ROW) {
        placing.first_position = shard->owned.begin - shard->has_head;
    } else if (whole->format == FORMAT_HYPERSPARSE) {
        placing.columns = buffer_read(run, row_list);
        if (!placing.columns) {
            return NULL;
        }
    }
    SCOPED_MATRIX *by_position = gather_positions(run, piece, placing, whole->stored_rows, monoid);
    if (whole->format != FORMAT_HYPERSPARSE) {
        return matrix_retain(by_position);
    }
    Relabel to_rows = {.rows = 1, .cols = whole->rows, .col_map = row_list};
    return matrix_relabel(run, by_position, &to_rows);
}

Matrix *join_dense_rows(Run *run, Matrix *piece, const Shard *shard, Matrix *whole) {
    SCOPED_MATRIX *joined =
        piece ? matrix_create(run, FORMAT_FULL, piece->type, whole->stored_rows, piece->cols)
              : NULL;
    if (!joined || !comm_sum(run, piece->entries, &joined->entries, NULL)) {
        return NULL;
    }
    uint64_t count = matrix_slots(joined);
    size_t size = type_size(piece->type);
    joined->format = joined->entries < count ? FORMAT_BITMAP : FORMAT_FULL;
    char *values = matrix_allocate(run, joined, COMPONENT_VALUES, count, size);
    uint8_t *present = joined->format == FORMAT_BITMAP
                           ? matrix_allocate(run, joined, COMPONENT_BITMAP, count, 1)
                           : NULL;
    Span slots = {shard->owned.begin * piece->cols, shard->owned.end * piece->cols};
    Region regions[] = {region_of(values, slots, size), region_of(present, slots, 1)};
    if (failed(&run->error) ||
        !RUN_STEP(write_slots, run, piece, values + slots.begin * size,
                  present ? present + slots.begin : NULL) ||
        !comm_all_gather(run, regions, present ? 2 : 1)) {
        return NULL;
    }
    if (whole->format != FORMAT_HYPERSPARSE) {
        return matrix_retain(joined);
    }
    Relabel to_rows = {whole->rows, piece->cols, .row_map = whole->components[COMPONENT_ROW_LIST]};
    return matrix_relabel(run, joined, &to_rows);
}

Matrix *join_entries(Run *run, Matrix *piece, const Shard *shard, Matrix *mask) {
    SCOPED_MATRIX *compressed = matrix_as_compressed(run, piece);
    SCOPED_MATRIX *product = compressed ? matrix_alias(run, mask) : NULL;
    Appending appending = {.positions = shard->owned};
    if (!product || !comm_sum(run, piece->entries, &product->entries, &appending.first_slot)) {
        return NULL;
    }
    product->type = piece->type;
    product->iso_value = piece->iso_value;
    product->symmetric = false;
    product->wide_offsets = appending.wide_offsets = product->entries > UINT32_MAX;
    size_t offset_size = product->wide_offsets ? sizeof(uint64_t) : sizeof(uint32_t);
    size_t value_size = type_size(piece->type);
    appending.positions.end += run->comm->rank == run->comm->size - 1;
    appending.offsets = matrix_allocate(run, product, COMPONENT_OFFSETS,
                                        (uint64_t)mask->stored_rows + 1, offset_size);
    appending.indices =
        matrix_allocate(run, product, COMPONENT_INDICES, product->entries, sizeof(uint32_t));
    appending.values =
        matrix_allocate(run, product, COMPONENT_VALUES, product->entries, value_size);

    Span slots = {appending.first_slot, appending.first_slot + piece->entries};
    Region regions[] = {
        region_of(appending.offsets, appending.positions, offset_size),
        region_of(appending.indices, slots, sizeof(uint32_t)),
        region_of(appending.values, slots, value_size),
    };
    bool done = RUN_STEP(append_entries, run, compressed, mask, appending) &&
                comm_all_gather(run, regions, COUNT_OF(regions));
    return done ? matrix_retain(product) : NULL;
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
    size_t size = type_size(own->type);
    SCOPED_MATRIX *vector = matrix_constant(run, 1, own->cols, scalar_zero(own->type));
    void *values = vector ? matrix_allocate(run, vector, COMPONENT_VALUES, own->cols, size) : NULL;
    bool done = values &&
                (run->comm->rank != root || RUN_STEP(write_slots, run, own, values, NULL)) &&
                comm_broadcast(run, root, values, own->cols * size);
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
