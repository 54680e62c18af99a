#include "engine/parallel/partition.h"

#include "engine/backend/backend.h"
#include "engine/comm/shard.h"
#include "engine/matrix/distribution.h"

Span partition_tasks(Run *run, uint64_t count, uint64_t work) {
    if (!run_divides(run)) {
        return (Span){0, count};
    }
    Span own = comm_part_of(run->comm, count);
    partition_note_work(run, (own.end - own.begin) * work);
    return own;
}

bool partition_applies(const Run *run, const Matrix *matrix) {
    return run->comm && (matrix_is_distributed(matrix) || matrix_is_split(run, matrix));
}

/* A part has no entry above its first row, so its offsets need no change. */
static bool build_own_rows(Run *run, Matrix *part, const void *argument, Derived *derived) {
    const Span *own = argument;
    View view;
    Matrix *rows = derived->matrix = matrix_alias(run, part);
    if (!rows || !matrix_view(run, part, READ_ROWS, &view)) {
        return false;
    }
    rows->rows = rows->stored_rows = (uint32_t)(own->end - own->begin);
    rows->symmetric = rows->loop_free = false;
    size_t size = view.wide_offsets ? sizeof(uint64_t) : sizeof(uint32_t);
    uint64_t count = (uint64_t)rows->rows + 1;
    void *offsets = matrix_allocate(run, rows, COMPONENT_OFFSETS, count, size);
    return offsets &&
           run->device->backend->copy(run, offsets, run->device,
                                      (const char *)view.offsets + own->begin * size, count * size);
}

static Matrix *rows_of_part(Run *run, Matrix *matrix) {
    Span own = matrix_own_rows(matrix);
    DerivedKey key = {"own_rows", {own.begin, own.end}};
    return derive_matrix(run, matrix_part(matrix), key, build_own_rows, &own);
}

bool partition_rows(Run *run, Matrix *matrix, OwnRows *rows) {
    Shard shard = {.owned = matrix_own_rows(matrix)};
    rows->matrix =
        matrix->distribution ? rows_of_part(run, matrix) : row_shard(run, matrix, true, &shard);
    rows->first = (uint32_t)shard.owned.begin;
    rows->is_symmetric = matrix->symmetric;
    return rows->matrix != NULL;
}

void partition_note_work(Run *run, uint64_t entries) {
    if (run->comm) {
        run->comm->account.work += entries;
    }
}

bool partition_gather(Run *run, void *array, Span own, size_t size) {
    Region region = region_of(array, own, size);
    return !run_divides(run) || comm_all_gather(run, &region, 1);
}

bool partition_sum(Run *run, uint64_t own, uint64_t *total) {
    *total = own;
    return !run_divides(run) || comm_sum(run, own, total, NULL);
}

bool partition_least(Run *run, uint64_t own, uint64_t *least) {
    *least = own;
    return !run_divides(run) || comm_least(run, own, least);
}

bool partition_number(Run *run, uint64_t count, Span *own, uint64_t *total) {
    uint64_t before = 0;
    *total = count;
    bool met = !run_divides(run) || comm_sum(run, count, total, &before);
    *own = (Span){before, before + count};
    return met;
}
