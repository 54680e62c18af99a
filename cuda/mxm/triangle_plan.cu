#include "cuda/mxm/triangle_plan.cuh"

#include "cuda/common/assemble.cuh"
#include "cuda/common/slots.cuh"

enum { PART_LABELS, PART_ITEMS, PART_HUB_ITEM_ROWS, PART_TASKS, PART_CHUNKS };
enum { NUMBER_HUBS, NUMBER_HUB_ITEMS, NUMBER_SHORT_ITEMS, NUMBER_STEPS, NUMBER_TASKS };

static Array<uint32_t> label_by_degree(Run *run, View graph, uint64_t *hubs) {
    Array<uint32_t> keys(run, graph.rows);
    Array<uint32_t> vertices(run, graph.rows);
    uint32_t *key = keys.data();
    uint32_t *vertex = vertices.data();
    *hubs = sum_each(run, graph.rows, [=] __device__(uint64_t row) {
        uint64_t degree = view_row_length(&graph, row);
        key[row] = graph.cols - static_cast<uint32_t>(degree);
        vertex[row] = static_cast<uint32_t>(row);
        return degree >= HUB_DEGREE;
    });
    sort_pairs(run, keys, vertices, bits_for(graph.cols + uint64_t{1}));
    uint32_t *label = keys.data();
    vertex = vertices.data();
    for_each(run, graph.rows,
             [=] __device__(uint64_t i) { label[vertex[i]] = static_cast<uint32_t>(i); });
    return keys;
}

static Matrix *orient(Run *run, SlotView graph, const uint32_t *label) {
    Marks downward = mark(run, graph.slots, [=] __device__(uint64_t slot) {
        return label[graph.indices[slot]] < label[graph.row_of(slot)];
    });
    if (downward.total > INT32_MAX) {
        fail(&run->error, STATUS_NO_MEMORY, "a GPU counts the triangles of at most 2^31 - 1 edges");
    }
    KeyLayout layout(graph.rows, graph.rows);
    Array<uint64_t> keys(run, downward.total);
    uint64_t *key = keys.data();
    for_each_marked(run, downward, [=] __device__(uint64_t slot, uint64_t place) {
        key[place] = layout.key(label[graph.row_of(slot)], label[graph.indices[slot]]);
    });
    sort_keys(run, keys, layout.bits());
    OwnedMatrix lower = matrix_from_keys(run, layout, keys.data(), keys.size(), TYPE_BOOL, false);
    return finished(run, lower);
}

// A padded copy of the rows, and each row's first chunk.
struct Chunked {
    Array<uint32_t> first_chunks;
    Array<uint4> chunks;
};

template <class Label> static Chunked pad_rows(Run *run, SlotView lower, uint32_t label_limit) {
    constexpr uint32_t PER_CHUNK = sizeof(uint4) / sizeof(Label);
    Array<uint32_t> first_chunks(run, lower.rows + uint64_t{1});
    uint32_t *first = first_chunks.data();
    for_each(run, first_chunks.size(), [=] __device__(uint64_t row) {
        Span span = row < lower.rows ? view_stored_row(&lower, static_cast<uint32_t>(row)) : Span{};
        uint64_t kept =
            lower_bound_u32(lower.indices, span.begin, span.end, label_limit) - span.begin;
        first[row] = static_cast<uint32_t>(divide_up(kept, PER_CHUNK));
    });
    uint32_t total =
        exclusive_sum(run, first, first_chunks.size()) ? read_back(run, first + lower.rows) : 0;
    auto chunks = Array<uint4>::filled_with_byte(run, total, 0xff);
    Label *labels = reinterpret_cast<Label *>(chunks.data());
    for_each(run, total ? lower.slots : 0, [=] __device__(uint64_t slot) {
        uint32_t row = lower.row_of(slot);
        if (lower.indices[slot] < label_limit) {
            labels[uint64_t{first[row]} * PER_CHUNK + slot - view_offset(&lower, row)] =
                static_cast<Label>(lower.indices[slot]);
        }
    });
    return {std::move(first_chunks), std::move(chunks)};
}

// The entries that can close a triangle: first each hub's, then the rest in row order.
struct SortedItems {
    Array<uint32_t> hubs; // The key: the entry's hub, or the number of hubs.
    Array<uint64_t> items;
};

static SortedItems sort_items(Run *run, SlotView lower, uint32_t hubs, Derived *plan) {
    Marks useful = mark(run, lower.slots, [=] __device__(uint64_t slot) {
        Span other = view_stored_row(&lower, lower.indices[slot]);
        return other.begin < other.end && slot > view_offset(&lower, lower.row_of(slot));
    });
    SortedItems sorted = {Array<uint32_t>(run, useful.total), Array<uint64_t>(run, useful.total)};
    uint32_t *key = sorted.hubs.data();
    ShortItem *item = reinterpret_cast<ShortItem *>(sorted.items.data());
    for_each_marked(run, useful, [=] __device__(uint64_t slot, uint64_t place) {
        key[place] = min(lower.indices[slot], hubs);
        item[place] = {static_cast<uint32_t>(slot), lower.row_of(slot)};
    });
    plan->numbers[NUMBER_STEPS] = sum_each(run, useful.total, [=] __device__(uint64_t i) {
        return item[i].slot - view_offset(&lower, item[i].row);
    });
    plan->numbers[NUMBER_HUB_ITEMS] =
        sum_each(run, useful.total, [=] __device__(uint64_t i) { return key[i] < hubs; });
    plan->numbers[NUMBER_SHORT_ITEMS] = useful.total - plan->numbers[NUMBER_HUB_ITEMS];
    sort_pairs(run, sorted.hubs, sorted.items, bits_for(hubs + uint64_t{1}));
    return sorted;
}

// Rewrites the hubs' items in place, and returns their rows.
static Array<uint32_t> aim_hub_items(Run *run, View lower, SortedItems &sorted, uint64_t count,
                                     const uint32_t *narrow_chunk, const uint32_t *wide_chunk) {
    Array<uint32_t> rows(run, count);
    uint32_t *row = rows.data();
    const uint32_t *hub = sorted.hubs.data();
    void *items = sorted.items.data();
    for_each(run, count, [=] __device__(uint64_t i) {
        ShortItem entry = static_cast<ShortItem *>(items)[i];
        bool narrow = hub[i] < NARROW_LABELS;
        uint64_t bytes = (entry.slot - view_offset(&lower, entry.row)) *
                         (narrow ? sizeof(uint16_t) : sizeof(uint32_t));
        row[i] = entry.row;
        static_cast<HubItem *>(items)[i] = {(narrow ? narrow_chunk : wide_chunk)[entry.row],
                                            static_cast<uint32_t>(divide_up(bytes, sizeof(uint4)))};
    });
    return rows;
}

static Array<HubTask> cut_tasks(Run *run, const uint32_t *hub, uint64_t count,
                                uint64_t *task_counts) {
    Marks starts = mark(run, count, [=] __device__(uint64_t i) {
        return (i - lower_bound_u32(hub, 0, i, hub[i])) % HUB_TASK_ITEMS == 0;
    });
    Array<HubTask> tasks(run, starts.total);
    HubTask *task = tasks.data();
    for_each_marked(run, starts, [=] __device__(uint64_t i, uint64_t number) {
        uint64_t end = lower_bound_u32(hub, i, min_u64(i + HUB_TASK_ITEMS, count), hub[i] + 1);
        task[number] = {hub[i], static_cast<uint32_t>(i), static_cast<uint32_t>(end)};
    });
    task_counts[NARROW] = sum_each(
        run, starts.total, [=] __device__(uint64_t i) { return task[i].hub < NARROW_LABELS; });
    task_counts[WIDE] = starts.total - task_counts[NARROW];
    return tasks;
}

static bool build_plan(Run *run, Matrix *pattern, const void *, Derived *plan) {
    Slots graph(run, pattern, READ_PATTERN);
    Array<uint32_t> labels = label_by_degree(run, graph.view, &plan->numbers[NUMBER_HUBS]);
    plan->matrix = orient(run, graph.view, labels.data());
    plan->parts[PART_LABELS] = labels.release();

    uint32_t hubs = static_cast<uint32_t>(plan->numbers[NUMBER_HUBS]);
    Slots lower(run, plan->matrix, READ_PATTERN);
    SortedItems sorted = sort_items(run, lower.view, hubs, plan);
    uint64_t hub_items = plan->numbers[NUMBER_HUB_ITEMS];
    Chunked narrow = pad_rows<uint16_t>(run, lower.view, min_u64(hubs, NARROW_LABELS));
    Chunked wide = hubs > NARROW_LABELS ? pad_rows<uint32_t>(run, lower.view, hubs) : Chunked{};
    plan->parts[PART_HUB_ITEM_ROWS] =
        aim_hub_items(run, lower.view, sorted, hub_items, narrow.first_chunks.data(),
                      wide.first_chunks.data())
            .release();
    plan->parts[PART_TASKS] =
        cut_tasks(run, sorted.hubs.data(), hub_items, &plan->numbers[NUMBER_TASKS]).release();
    plan->parts[PART_ITEMS] = sorted.items.release();
    plan->parts[PART_CHUNKS + NARROW] = narrow.chunks.release();
    plan->parts[PART_CHUNKS + WIDE] = wide.chunks.release();
    return ok(run);
}

TrianglePlan triangle_plan(Run *run, Matrix *pattern) {
    const Derived *cached =
        derive(run, pattern, DerivedKey{"triangle_plan", {}}, build_plan, nullptr);
    if (!cached) {
        return {};
    }
    const uint64_t *numbers = cached->numbers;
    View lower = view_of(run, cached->matrix, READ_PATTERN);
    TrianglePlan plan = {};
    plan.offsets = static_cast<const uint32_t *>(lower.offsets);
    plan.indices = lower.indices;
    plan.labels = read_as<uint32_t>(run, cached->parts[PART_LABELS]);
    plan.hub_items = read_as<HubItem>(run, cached->parts[PART_ITEMS]);
    plan.hub_item_rows = read_as<uint32_t>(run, cached->parts[PART_HUB_ITEM_ROWS]);
    plan.tasks[NARROW] = read_as<HubTask>(run, cached->parts[PART_TASKS]);
    for (Width width : {NARROW, WIDE}) {
        plan.chunks[width] = read_as<uint4>(run, cached->parts[PART_CHUNKS + width]);
        plan.task_counts[width] = numbers[NUMBER_TASKS + width];
    }
    if (!ok(run)) {
        return {};
    }
    plan.tasks[WIDE] = plan.tasks[NARROW] + plan.task_counts[NARROW];
    plan.short_items =
        reinterpret_cast<const ShortItem *>(plan.hub_items + numbers[NUMBER_HUB_ITEMS]);
    plan.short_count = numbers[NUMBER_SHORT_ITEMS];
    plan.hubs = static_cast<uint32_t>(numbers[NUMBER_HUBS]);
    plan.steps = numbers[NUMBER_STEPS];
    return plan;
}
