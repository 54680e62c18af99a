// The plan for counting triangles.
//
// Vertices are labelled by falling degree, and each keeps only its neighbours of lower label, which
// leaves even a hub a short row. An entry (u, v) closes a triangle with each w that is in v's row
// and in u's row before v. If v is a hub, all its entries stream their part of u's row past a
// bitmap of v's. Otherwise both rows are short, and a thread merges them.
#pragma once

#include "cuda/common/warp.cuh"

constexpr uint32_t HUB_DEGREE = 64;
constexpr uint32_t HUB_TASK_ITEMS = 1024;

// The rows are streamed from copies that are padded to whole 16-byte chunks, with all bits set.
// Hubs labelled below this are matched against a copy that holds only such labels, in 16 bits.
constexpr uint32_t NARROW_LABELS = 0xffff;

enum Width { NARROW, WIDE, WIDTH_COUNT };

// An entry of a hub's column: the chunks to stream. Reading on past v does no harm, since v's row
// has nothing there.
struct alignas(8) HubItem {
    uint32_t first_chunk;
    uint32_t chunks;
};

struct alignas(8) ShortItem {
    uint32_t slot;
    uint32_t row;
};

struct HubTask {
    uint32_t hub;
    uint32_t begin;
    uint32_t end;
};

struct TrianglePlan {
    const uint32_t *offsets;
    const uint32_t *indices;
    const uint32_t *labels; // Of each vertex.
    uint32_t hubs;

    const HubItem *hub_items;
    const uint32_t *hub_item_rows;
    const HubTask *tasks[WIDTH_COUNT];
    uint64_t task_counts[WIDTH_COUNT];
    const uint4 *chunks[WIDTH_COUNT];

    const ShortItem *short_items;
    uint64_t short_count;
    uint64_t steps; // About how many labels the count reads.
};

// Cached. Empty if the run has failed.
TrianglePlan triangle_plan(Run *run, Matrix *pattern);
