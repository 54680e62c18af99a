// Counting triangles by the plan in triangle_plan.cuh: in all, and if asked at each vertex.
#include "cuda/mxm/mxm.cuh"
#include "cuda/mxm/triangle_plan.cuh"

constexpr int ITEM_LANES = 8;
constexpr uint32_t WIDEST_BITMAP = 1 << 19;
constexpr uint32_t COUNTED_POSITIONS = 2048;
constexpr uint64_t DEALT_SHORT_ITEMS = 32;

// `by_label` is null when only the total is wanted.
struct TriangleSums {
    Counter *total;
    Counter *by_label;
};

// What a portion is dealt in a round, which in the last may lie past the end. Each round starts
// with another rank, since the costs of a hub's tasks recur with those of the next hub's.
static __device__ uint64_t dealt_in(Portion portion, uint64_t round) {
    if (portion.count == 1) {
        return round;
    }
    uint32_t turn = static_cast<uint32_t>(scramble(round) >> 40) + portion.number;
    return round * portion.count + turn % portion.count;
}

// Short items are dealt a warp's worth at a time.
static __device__ uint64_t dealt_item(Portion portion, uint64_t i) {
    return dealt_in(portion, i / DEALT_SHORT_ITEMS) * DEALT_SHORT_ITEMS + i % DEALT_SHORT_ITEMS;
}

static uint64_t dealt_count(Portion portion, uint64_t items) {
    return divide_up(items, DEALT_SHORT_ITEMS * portion.count) * DEALT_SHORT_ITEMS;
}

template <bool BY_VERTEX>
static __global__ void short_kernel(TrianglePlan plan, Portion portion, uint64_t begin,
                                    uint64_t end, TriangleSums tally) {
    Counter total = 0;
    for (uint64_t i = begin + thread_number(); i < end; i += thread_count()) {
        uint64_t number = dealt_item(portion, i);
        if (number >= plan.short_count) {
            continue;
        }
        ShortItem item = plan.short_items[number];
        uint32_t other = plan.indices[item.slot];
        uint32_t mine = plan.offsets[item.row];
        uint32_t theirs = plan.offsets[other];
        uint32_t their_end = plan.offsets[other + 1];
        uint32_t count = 0;
        while (mine < item.slot && theirs < their_end) {
            uint32_t my_label = plan.indices[mine];
            uint32_t their_label = plan.indices[theirs];
            if (BY_VERTEX && my_label == their_label) {
                atomicAdd(&tally.by_label[my_label], Counter{1});
            }
            count += my_label == their_label;
            mine += my_label <= their_label;
            theirs += their_label <= my_label;
        }
        if (BY_VERTEX && count > 0) {
            atomicAdd(&tally.by_label[item.row], Counter{count});
            atomicAdd(&tally.by_label[other], Counter{count});
        }
        total += count;
    }
    block_add_to(tally.total, total);
}

// A hub's row in shared memory. Labels past the bitmap are sought in the row itself.
template <class Label, bool BY_VERTEX> struct HubRow {
    static constexpr bool IS_NARROW = sizeof(Label) == sizeof(uint16_t);

    const uint32_t *row;
    uint32_t length;
    uint32_t hub;
    uint32_t covered; // The labels that the bitmap answers for.
    uint32_t *bits;
    // By vertex, matches are counted here by position in the row, since the top labels would
    // otherwise all meet on a few addresses in device memory.
    uint32_t *matches;
    uint16_t *word_positions;
    Counter *by_label;

    static size_t bytes(uint32_t bitmap_labels) {
        size_t words = bitmap_labels / 32;
        size_t counting = COUNTED_POSITIONS * sizeof(uint32_t) + words * sizeof(uint16_t);
        return words * sizeof(uint32_t) + (BY_VERTEX ? counting : 0);
    }

    __device__ HubRow(const TrianglePlan &plan, uint32_t vertex, uint32_t bitmap_labels,
                      TriangleSums tally)
        : row(plan.indices + plan.offsets[vertex]),
          length(plan.offsets[vertex + 1] - plan.offsets[vertex]), hub(vertex),
          covered(IS_NARROW ? bitmap_labels : min(vertex, bitmap_labels)),
          bits(reinterpret_cast<uint32_t *>(dynamic_shared_memory)),
          matches(bits + bitmap_labels / 32),
          word_positions(reinterpret_cast<uint16_t *>(matches + COUNTED_POSITIONS)),
          by_label(tally.by_label) {
    }

    __device__ void fill() const {
        for (uint32_t i = threadIdx.x; i * 128 < covered; i += blockDim.x) {
            dynamic_shared_memory[i] = make_uint4(0, 0, 0, 0);
        }
        __syncthreads();
        for (uint32_t i = threadIdx.x; i < length; i += blockDim.x) {
            uint32_t label = row[i];
            if (BY_VERTEX && i < COUNTED_POSITIONS) {
                matches[i] = 0;
            }
            if (label >= covered) {
                continue;
            }
            atomicOr(&bits[label / 32], 1U << label % 32);
            if (BY_VERTEX && (i == 0 || row[i - 1] / 32 < label / 32)) {
                word_positions[label / 32] = static_cast<uint16_t>(min(i, COUNTED_POSITIONS));
            }
        }
        __syncthreads();
    }

    __device__ void count_match(uint32_t label, uint32_t position) const {
        if (position < COUNTED_POSITIONS) {
            atomicAdd(&matches[position], 1U);
        } else {
            atomicAdd(&by_label[label], Counter{1});
        }
    }

    __device__ uint32_t match(uint32_t label) const {
        if (IS_NARROW || label < covered) {
            uint32_t word = bits[label / 32];
            uint32_t found = word >> label % 32 & 1;
            if (BY_VERTEX && found) {
                count_match(label,
                            word_positions[label / 32] + __popc(word & lanes_before(label % 32)));
            }
            return found;
        }
        if (label >= hub) {
            return 0;
        }
        uint32_t position = static_cast<uint32_t>(lower_bound_u32(row, 0, length, label));
        uint32_t found = position < length && row[position] == label;
        if (BY_VERTEX && found) {
            count_match(label, position);
        }
        return found;
    }

    __device__ uint32_t match_word(uint32_t word) const {
        return IS_NARROW ? match(word & 0xffff) + match(word >> 16) : match(word);
    }

    __device__ uint32_t match_chunk(uint4 chunk) const {
        return match_word(chunk.x) + match_word(chunk.y) + match_word(chunk.z) +
               match_word(chunk.w);
    }

    __device__ void hand_in_matches() const {
        for (uint32_t i = threadIdx.x; i < min(length, COUNTED_POSITIONS); i += blockDim.x) {
            if (matches[i] > 0) {
                atomicAdd(&by_label[row[i]], Counter{matches[i]});
            }
        }
    }
};

// A block for each task, and a few lanes for each of its items.
template <class Label, bool BY_VERTEX>
static __global__ void hub_kernel(TrianglePlan plan, uint32_t bitmap_labels, Portion portion,
                                  Slice slice, TriangleSums tally) {
    using Row = HubRow<Label, BY_VERTEX>;
    constexpr Width WIDTH = Row::IS_NARROW ? NARROW : WIDE;
    uint64_t dealt = dealt_in(portion, uint64_t{blockIdx.x} * slice.count + slice.number);
    if (dealt >= plan.task_counts[WIDTH]) {
        return;
    }
    HubTask task = plan.tasks[WIDTH][dealt];
    uint32_t stride = blockDim.x / ITEM_LANES;
    uint32_t number = task.begin + threadIdx.x / ITEM_LANES;
    HubItem next = number < task.end ? plan.hub_items[number] : HubItem{};
    Row row(plan, task.hub, bitmap_labels, tally);
    row.fill();

    uint32_t total = 0;
    for (uint32_t round = task.begin; round < task.end; round += stride, number += stride) {
        HubItem item = next;
        next = number + stride < task.end ? plan.hub_items[number + stride] : HubItem{};
        const uint4 *chunks = plan.chunks[WIDTH] + item.first_chunk;
        uint32_t count = 0;
        for (uint32_t i = threadIdx.x % ITEM_LANES; i < item.chunks; i += ITEM_LANES) {
            count += row.match_chunk(__ldg(chunks + i));
        }
        total += count;
        if (BY_VERTEX) {
            count = warp_sum<ITEM_LANES>(count);
            if (count > 0 && threadIdx.x % ITEM_LANES == 0) {
                atomicAdd(&tally.by_label[plan.hub_item_rows[number]], Counter{count});
            }
        }
    }
    total = block_sum(total);
    if (BY_VERTEX) {
        row.hand_in_matches();
    }
    if (threadIdx.x == 0 && total > 0) {
        atomicAdd(tally.total, Counter{total});
        if (BY_VERTEX) {
            atomicAdd(&tally.by_label[task.hub], Counter{total});
        }
    }
}

template <class Label, bool BY_VERTEX>
static void queue_hubs(Run *run, const TrianglePlan &plan, Portion portion, Slice slice,
                       TriangleSums tally) {
    using Row = HubRow<Label, BY_VERTEX>;
    uint64_t tasks = divide_up(plan.task_counts[Row::IS_NARROW ? NARROW : WIDE], portion.count);
    if (tasks <= slice.number) {
        return;
    }
    uint32_t bitmap_labels = Row::IS_NARROW ? NARROW_LABELS + 1 : WIDEST_BITMAP;
    while (!Row::IS_NARROW && (bitmap_labels / 2 >= plan.hubs ||
                               Row::bytes(bitmap_labels) > dynamic_shared_limit(card_of(run)))) {
        bitmap_labels /= 2;
    }
    // A larger bitmap leaves room for fewer blocks, so each gets more threads.
    Grid grid = {divide_up(tasks - slice.number, slice.count),
                 Row::IS_NARROW ? BLOCK_THREADS : 2 * BLOCK_THREADS, Row::bytes(bitmap_labels)};
    run_note_kernel(run, "triangles_hub");
    launch(run, grid, hub_kernel<Label, BY_VERTEX>, plan, bitmap_labels, portion, slice, tally);
}

template <bool BY_VERTEX>
static void count(Run *run, const TrianglePlan &plan, Portion portion, TriangleSums tally) {
    uint64_t short_count = dealt_count(portion, plan.short_count);
    in_slices(run, plan.steps / portion.count, [&](Slice slice) {
        queue_hubs<uint16_t, BY_VERTEX>(run, plan, portion, slice, tally);
        queue_hubs<uint32_t, BY_VERTEX>(run, plan, portion, slice, tally);
        uint64_t begin = short_count * slice.number / slice.count;
        uint64_t end = short_count * (slice.number + 1) / slice.count;
        if (begin < end) {
            run_note_kernel(run, "triangles_short");
            launch(run, grid_for(run, end - begin), short_kernel<BY_VERTEX>, plan, portion, begin,
                   end, tally);
        }
    });
}

struct PortionOfPlan {
    TrianglePlan plan;
    Portion portion;
};

static bool measure_portion(Run *run, Matrix *, const void *argument, Derived *measured) {
    TrianglePlan plan = static_cast<const PortionOfPlan *>(argument)->plan;
    Portion portion = static_cast<const PortionOfPlan *>(argument)->portion;
    uint64_t &work = measured->numbers[0];
    work = sum_each(run, dealt_count(portion, plan.short_count), [=] __device__(uint64_t i) {
        uint64_t number = dealt_item(portion, i);
        return number < plan.short_count
                   ? plan.short_items[number].slot - plan.offsets[plan.short_items[number].row]
                   : 0;
    });
    for (Width width : {NARROW, WIDE}) {
        const HubTask *tasks = plan.tasks[width];
        uint64_t chunks = sum_each(run, plan.task_counts[width], [=] __device__(uint64_t task) {
            uint64_t sum = 0;
            if (task == dealt_in(portion, task / portion.count)) {
                for (uint32_t i = tasks[task].begin; i < tasks[task].end; i++) {
                    sum += plan.hub_items[i].chunks;
                }
            }
            return sum;
        });
        work += chunks * sizeof(uint4) / (width == NARROW ? sizeof(uint16_t) : sizeof(uint32_t));
    }
    return ok(run);
}

static uint64_t work_of(Run *run, Matrix *pattern, const PortionOfPlan &part) {
    DerivedKey key = {"triangle_work", {part.portion.number, part.portion.count}};
    const Derived *measured = ok(run) ? derive(run, pattern, key, measure_portion, &part) : nullptr;
    return measured ? measured->numbers[0] : 0;
}

static Matrix *in_vertex_order(Run *run, const uint32_t *label, const Counter *by_label,
                               uint32_t vertices) {
    OwnedMatrix vector(matrix_constant(run, 1, vertices, scalar_int64(0)));
    int64_t *values = static_cast<int64_t *>(allocate_values(run, vector.get()));
    for_each(run, vertices, [=] __device__(uint64_t vertex) {
        values[vertex] = static_cast<int64_t>(by_label[label[vertex]]);
    });
    return finished(run, vector);
}

bool cuda_count_triangles(Run *run, Matrix *pattern, Portion *portion, uint64_t *total,
                          Matrix **by_vertex) {
    TrianglePlan plan = triangle_plan(run, pattern);
    auto sum = Array<Counter>::zeroed(run, 1);
    auto by_label = by_vertex ? Array<Counter>::zeroed(run, pattern->rows) : Array<Counter>();
    (by_vertex ? count<true> : count<false>)(run, plan, portion ? *portion : Portion{0, 1, 0},
                                             TriangleSums{sum.data(), by_label.data()});
    if (portion) {
        portion->work = work_of(run, pattern, {plan, *portion});
    }
    *total = read_back(run, sum.data());
    if (by_vertex) {
        *by_vertex = in_vertex_order(run, plan.labels, by_label.data(), pattern->rows);
    }
    return ok(run);
}
