#include "engine/parallel/partition.h"

#include "engine/comm/shard.h"

Span partition_tasks(Run *run, uint64_t count, uint64_t work) {
    if (!run_divides(run)) {
        return (Span){0, count};
    }
    Span own = comm_part_of(run->comm, count);
    partition_note_work(run, (own.end - own.begin) * work);
    return own;
}

bool partition_applies(const Run *run, const Matrix *matrix) {
    return run->comm && matrix_is_split(run, matrix);
}

bool partition_rows(Run *run, Matrix *matrix, OwnRows *rows) {
    Shard shard = {0};
    rows->matrix = row_shard(run, matrix, true, &shard);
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
