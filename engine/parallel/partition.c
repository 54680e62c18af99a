#include "engine/parallel/partition.h"

#include "engine/comm/shard.h"

Span partition_tasks(Run *run, uint64_t count, uint64_t work) {
    if (!run_divides(run)) {
        return (Span){0, count};
    }
    Span own = comm_part_of(run->comm, count);
    run->comm->account.work += (own.end - own.begin) * work;
    return own;
}

Matrix *partition_rows(Run *run, Matrix *matrix, uint32_t *first_row) {
    Shard shard = {0};
    Matrix *rows = row_shard(run, matrix, true, &shard);
    *first_row = (uint32_t)shard.owned.begin;
    run->comm->account.work += shard.work;
    return rows;
}

bool partition_gather(Run *run, void *array, Span own, size_t size) {
    Region region = region_of(array, own, size);
    return !run_divides(run) || comm_all_gather(run, &region, 1);
}

bool partition_sum(Run *run, uint64_t own, uint64_t *total) {
    *total = own;
    return !run_divides(run) || comm_sum(run, own, total, NULL);
}
