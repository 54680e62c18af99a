#include "engine/device/memory.h"
#include "engine/ops/join.h"
#include "engine/ops/ops.h"

/* A mask is cut between blocks, so a shard's work is off by at most a block's. */
enum { MASK_BLOCKS = 8192 };

/* The mask's blocks on the host, and one more that starts at its end. */
static MaskBlock *weigh_mask(Run *run, const Product *product, uint64_t *count) {
    Matrix *mask = product->mask;
    uint64_t block_slots = max_u64(divide_up(mask->entries, MASK_BLOCKS), 1);
    *count = divide_up(mask->entries, block_slots);
    SCOPED_BUFFER *on_device = buffer_create(run, *count, sizeof(MaskBlock));
    MaskBlock *blocks = on_device ? memory_allocate(run, *count + 1, sizeof *blocks) : NULL;
    if (!blocks ||
        !RUN_STEP(weigh_mask_blocks, run, mask, product->a, product->b, block_slots,
                  buffer_data(on_device)) ||
        !copy_to_host(run, blocks, buffer_data(on_device), *count * sizeof *blocks)) {
        memory_free(blocks);
        return NULL;
    }
    blocks[*count] =
        (MaskBlock){.start = {mask->entries, mask->entries ? mask->stored_rows : 0, false}};
    return blocks;
}

/* A block goes to the rank in whose part of the total work its middle lies. */
static Shard share_of_work(const Comm *comm, const MaskBlock *blocks, uint64_t count,
                           uint32_t stored_rows) {
    uint64_t total = 0;
    for (uint64_t i = 0; i < count; i++) {
        total += (uint64_t)blocks[i].work;
    }
    Span part = comm_part_of(comm, total);
    Span taken = {0, 0};
    uint64_t work = 0;
    for (uint64_t i = 0, before = 0; i < count; i++) {
        uint64_t own = (uint64_t)blocks[i].work;
        uint64_t middle = before + own / 2;
        taken.begin += middle < part.begin;
        taken.end += middle < part.end;
        work += middle >= part.begin && middle < part.end ? own : 0;
        before += own;
    }
    Shard shard =
        shard_between(comm, blocks[taken.begin].start, blocks[taken.end].start, stored_rows);
    shard.work = work;
    return shard;
}

static bool build_mask_shard(Run *run, Matrix *owner, const void *argument, Derived *derived) {
    (void)owner;
    const Product *product = argument;
    uint64_t count = 0;
    View whole;
    SCOPED_MEMORY MaskBlock *blocks = weigh_mask(run, product, &count);
    Matrix *piece = derived->matrix = blocks ? matrix_alias(run, product->mask) : NULL;
    if (!piece || !matrix_view(run, product->mask, READ_PATTERN, &whole)) {
        return false;
    }
    Shard shard = share_of_work(run->comm, blocks, count, whole.stored_rows);
    memcpy(derived->numbers, &shard, sizeof shard);
    piece->entries = shard.slots.end - shard.slots.begin;
    piece->symmetric = false;
    void *offsets = matrix_allocate(run, piece, COMPONENT_OFFSETS, (uint64_t)whole.stored_rows + 1,
                                    whole.wide_offsets ? sizeof(uint64_t) : sizeof(uint32_t));
    void *indices =
        matrix_allocate(run, piece, COMPONENT_INDICES, piece->entries, sizeof(uint32_t));
    return offsets && indices &&
           RUN_STEP(narrow_offsets, run, product->mask, shard.slots, offsets) &&
           run->device->backend->copy(run, indices, run->device, whole.indices + shard.slots.begin,
                                      piece->entries * sizeof(uint32_t));
}

Matrix *mask_shard(Run *run, Matrix *mask, Matrix *a, Matrix *b, Shard *shard) {
    SCOPED_MATRIX *left = matrix_pattern(run, a);
    SCOPED_MATRIX *right = matrix_pattern(run, b);
    if (!mask || !left || !right) {
        return NULL;
    }
    /* The shard is of no use once any of the three is gone, so a temporary one owns it. */
    Matrix *owner = !left->shared ? left : !right->shared ? right : mask;
    uint64_t mask_and_rank =
        (mask->serial * MAX_DEVICES + run->comm->rank) * MAX_DEVICES + run->comm->size - 1;
    DerivedKey key = {"mask_shard", {left->serial, right->serial, mask_and_rank}};
    Product product = {.a = left, .b = right, .mask = mask};
    return open_shard(derive(run, owner, key, build_mask_shard, &product), shard);
}
