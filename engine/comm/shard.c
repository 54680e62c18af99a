#include "engine/comm/shard.h"

#include "engine/base/clock.h"
#include "engine/device/memory.h"

_Static_assert(sizeof(Shard) <= sizeof(((Derived *)0)->numbers), "a shard is cached as numbers");

Shard shard_between(const Comm *comm, Cut begin, Cut end, uint32_t stored_rows) {
    bool is_last = comm->rank == comm->size - 1;
    return (Shard){
        .slots = {begin.slot, end.slot},
        .owned = {begin.position, is_last ? stored_rows : end.position},
        .has_head = begin.is_inside_row && begin.slot < end.slot,
    };
}

static Cut cut_near(const View *whole, uint64_t slot, bool keeps_rows_whole) {
    Cut cut = cut_at(whole, slot);
    return keeps_rows_whole ? (Cut){view_offset(whole, cut.position), cut.position, false} : cut;
}

/* A dense matrix has no long rows, and is always cut between them. */
static Shard share_of_entries(const Comm *comm, const View *whole, bool keeps_rows_whole) {
    Shard shard = {0};
    if (format_is_dense(whole->format)) {
        shard.owned = comm_part_of(comm, whole->rows);
        shard.slots = (Span){shard.owned.begin * whole->cols, shard.owned.end * whole->cols};
    } else {
        Span slots = comm_part_of(comm, whole->slots);
        shard = shard_between(comm, cut_near(whole, slots.begin, keeps_rows_whole),
                              cut_near(whole, slots.end, keeps_rows_whole), whole->stored_rows);
    }
    shard.work = shard.slots.end - shard.slots.begin;
    return shard;
}

static bool upload_component(Run *run, Matrix *piece, Component component, const void *source,
                             Span items, size_t size) {
    if (!source) {
        return true;
    }
    double start = clock_ms();
    uint64_t count = items.end - items.begin;
    piece->components[component] =
        buffer_from_host(run, (const char *)source + items.begin * size, count, size);
    if (!piece->components[component]) {
        return false;
    }
    run->prefetch_ms += clock_ms() - start;
    run->comm->account.shard_bytes_moved[component] += count * size;
    __atomic_add_fetch(&run->device->prefetched_bytes, count * size, __ATOMIC_RELAXED);
    return true;
}

static bool upload_offsets(Run *run, Matrix *piece, const View *whole, const Shard *shard) {
    piece->wide_offsets = piece->entries > UINT32_MAX;
    size_t size = piece->wide_offsets ? sizeof(uint64_t) : sizeof(uint32_t);
    uint64_t count = (uint64_t)piece->rows + 1;
    uint64_t first = shard->owned.begin - shard->has_head;
    SCOPED_MEMORY void *offsets = memory_allocate(run, count, size);
    for (uint64_t row = 0; offsets && row < count; row++) {
        offset_store(offsets, piece->wide_offsets, row,
                     shard_offset(whole, shard->slots, first + row));
    }
    return offsets &&
           upload_component(run, piece, COMPONENT_OFFSETS, offsets, (Span){0, count}, size);
}

static uint64_t count_entries(const View *whole, Span slots) {
    uint64_t entries = slots.end - slots.begin;
    for (uint64_t slot = slots.begin; whole->format == FORMAT_BITMAP && slot < slots.end; slot++) {
        entries -= !whole->bitmap[slot];
    }
    return entries;
}

static bool build_row_shard(Run *run, Matrix *matrix, const void *keeps_rows_whole,
                            Derived *derived) {
    View whole;
    if (!matrix_view(run->host, matrix, READ_ENTRIES, &whole)) {
        return false;
    }
    Shard shard = share_of_entries(run->comm, &whole, *(const bool *)keeps_rows_whole);
    memcpy(derived->numbers, &shard, sizeof shard);
    bool is_dense = format_is_dense(whole.format);
    uint32_t rows = (uint32_t)(shard.owned.end - shard.owned.begin + shard.has_head);
    Matrix *piece = derived->matrix =
        matrix_create(run, is_dense ? whole.format : FORMAT_SPARSE, whole.type, rows, whole.cols);
    if (!piece) {
        return false;
    }
    piece->entries = count_entries(&whole, shard.slots);
    return (is_dense || upload_offsets(run, piece, &whole, &shard)) &&
           upload_component(run, piece, COMPONENT_BITMAP, whole.bitmap, shard.slots, 1) &&
           upload_component(run, piece, COMPONENT_INDICES, whole.indices, shard.slots,
                            sizeof(uint32_t)) &&
           upload_component(run, piece, COMPONENT_VALUES, whole.values, shard.slots,
                            type_size(whole.type));
}

Matrix *open_shard(const Derived *derived, Shard *shard) {
    if (!derived) {
        return NULL;
    }
    memcpy(shard, derived->numbers, sizeof *shard);
    return matrix_retain(derived->matrix);
}

Matrix *row_shard(Run *run, Matrix *matrix, bool keeps_rows_whole, Shard *shard) {
    bool is_iso = matrix_is_iso(matrix);
    SCOPED_MATRIX *source = is_iso ? matrix_pattern(run, matrix) : matrix_retain(matrix);
    DerivedKey key = {"shard", {run->comm->rank, run->comm->size, keeps_rows_whole}};
    run->local_depth++; /* The shard alone is built on the device. */
    SCOPED_MATRIX *piece =
        source ? open_shard(derive(run, source, key, build_row_shard, &keeps_rows_whole), shard)
               : NULL;
    run->local_depth--;
    return piece && source != matrix ? matrix_with_iso(run, piece, matrix->iso_value)
                                     : matrix_retain(piece);
}
