// What a masked product's plan holds.
#pragma once

#include "cuda/kernels/threads.cuh"

// The items are sorted by bucket. Entries with an empty row are zombies already, and have no item.
enum Bucket {
    BUCKET_SHARED_ROW, // Many entries use one long row: it becomes a bitmap in shared memory.
    BUCKET_HASHED_ROW, // The same for a shorter row, which becomes a hash table.
    BUCKET_SHORT,      // Both rows are short: a thread merges them.
    BUCKET_SEARCH,     // Lopsided: a warp seeks the short row's columns in the long one.
    BUCKET_MERGE,      // Both are long: a warp splits the merge path.
    BUCKET_DENSE,      // One is a bitmap or full: a warp looks the other's columns up.
    BUCKET_COUNT,
};

struct DotItem {
    uint32_t slot; // In the mask.
    uint32_t row;  // The entry's row; or in a task, the row that is streamed past the shared one.
};

constexpr int TASK_ITEMS = 1024;
constexpr int HASHED_TASK_ITEMS = 256;
constexpr uint32_t LONGEST_HASHED_ROW = 1024;

// Items that share a row, for one block.
struct DotTask {
    uint32_t begin;
    uint32_t end;
    uint32_t row;
    bool row_is_of_b;
};

struct DotPlan {
    const DotItem *items;
    uint64_t bucket_begin[BUCKET_COUNT + 1];
    const DotTask *tasks;
    uint64_t task_count;
    const DotTask *hashed_tasks;
    uint64_t hashed_task_count;
    uint64_t steps; // About how many indices the product reads.

    // Null unless the product is symmetric. An entry above the diagonal then has no item, but the
    // slot of its mirror image here. The others have NO_INDEX.
    const uint32_t *mirrors;
};
