#include "cuda/mxm/dot_plan.cuh"

#include "cuda/common/marks.cuh"

constexpr uint64_t SHORT_ROW = 32;
constexpr uint64_t LOPSIDED_RATIO = 8;
constexpr uint64_t LEAST_SHARED_ROW = 64;
constexpr uint64_t LEAST_SHARED_STEPS = 512;
constexpr uint64_t STEPS_PER_SEARCH = 8; // What an index costs outside a task, against inside.

// A key's low bits put the items that share a row in order of length, the longest first.
constexpr int LENGTH_BITS = 5;

enum { PART_ITEMS, PART_TASKS, PART_HASHED_TASKS, PART_MIRRORS };
enum {
    NUMBER_BUCKETS,
    NUMBER_TASKS = NUMBER_BUCKETS + BUCKET_COUNT + 1,
    NUMBER_HASHED_TASKS,
    NUMBER_STEPS
};

// How one mask entry could be computed.
struct DotChoice {
    Bucket alone; // BUCKET_COUNT if it has no product.
    uint64_t steps;
    bool may_share;
    uint64_t shared_row; // Numbered among A's stored rows and then B's.
    uint64_t shared_length;
};

struct Classifier {
    SlotView mask;
    View a;
    View b;
    bool is_symmetric;

    __host__ __device__ uint64_t all_rows() const {
        return uint64_t{a.stored_rows} + b.stored_rows;
    }

    __device__ DotChoice choose(uint32_t row, uint32_t col) const {
        if (is_symmetric && col > row) {
            return {BUCKET_COUNT, 0, false, 0, 0};
        }
        Span left = view_row(&a, row);
        Span right = view_row(&b, col);
        uint64_t shorter = min_u64(length_of(left), length_of(right));
        uint64_t longer = max_u64(length_of(left), length_of(right));
        if (shorter == 0 || format_is_dense(a.format) || format_is_dense(b.format)) {
            return {shorter == 0 ? BUCKET_COUNT : BUCKET_DENSE, shorter, false, 0, 0};
        }
        Bucket alone = longer <= SHORT_ROW                  ? BUCKET_SHORT
                       : longer >= LOPSIDED_RATIO * shorter ? BUCKET_SEARCH
                                                            : BUCKET_MERGE;
        if (longer < LEAST_SHARED_ROW) {
            return {alone, shorter, false, 0, 0};
        }
        // Share whichever row leaves less of the other to stream.
        uint64_t past_left =
            length_of(clip_row(b.indices, right, a.indices[left.begin], a.indices[left.end - 1]));
        uint64_t past_right =
            length_of(clip_row(a.indices, left, b.indices[right.begin], b.indices[right.end - 1]));
        bool shares_b = past_right < past_left;
        uint64_t streamed = min_u64(past_left, past_right);
        uint64_t length = length_of(shares_b ? right : left);
        // Every task builds its bitmap anew, which a task full of such entries must repay.
        bool may_share =
            length >= LEAST_SHARED_ROW && streamed * TASK_ITEMS * STEPS_PER_SEARCH >= length;
        uint64_t shared_row = shares_b ? uint64_t{a.stored_rows} + view_position_of(&b, col)
                                       : view_position_of(&a, row);
        return {streamed == 0 ? BUCKET_COUNT : alone, streamed, may_share, shared_row, length};
    }
};

// For each row, the indices that would stream past it if it were shared.
static Array<Counter> count_streamed(Run *run, Classifier classifier) {
    auto totals = Array<Counter>::zeroed(run, classifier.all_rows());
    Counter *streamed = totals.data();
    for_each(run, classifier.mask.slots, [=] __device__(uint64_t slot) {
        DotChoice choice =
            classifier.choose(classifier.mask.row_of(slot), classifier.mask.indices[slot]);
        if (choice.may_share) {
            atomicAdd(&streamed[choice.shared_row], Counter{choice.steps});
        }
    });
    return totals;
}

// Items are sorted by this. Each bucket of tasks has a key for each row, and the others have one.
static __host__ __device__ uint64_t first_key_of(uint64_t bucket, uint64_t all_rows) {
    return bucket < BUCKET_SHORT ? bucket * all_rows : BUCKET_SHORT * all_rows + bucket;
}

static uint64_t classify(Run *run, Classifier classifier, Array<uint64_t> &keys,
                         Array<uint64_t> &items) {
    Array<Counter> totals = count_streamed(run, classifier);
    const Counter *streamed = totals.data();
    uint64_t *key = keys.data();
    DotItem *item = reinterpret_cast<DotItem *>(items.data());
    return sum_each(run, keys.size(), [=] __device__(uint64_t slot) {
        uint32_t row = classifier.mask.row_of(slot);
        uint32_t col = classifier.mask.indices[slot];
        DotChoice choice = classifier.choose(row, col);
        bool shares = choice.may_share && streamed[choice.shared_row] >=
                                              max_u64(LEAST_SHARED_STEPS, choice.shared_length / 4);
        bool streams_b = shares && choice.shared_row < classifier.a.stored_rows;
        uint64_t shortness = (1 << LENGTH_BITS) - 1 - bits_for(choice.steps);
        Bucket in_task =
            choice.shared_length <= LONGEST_HASHED_ROW ? BUCKET_HASHED_ROW : BUCKET_SHARED_ROW;
        uint64_t first_key = first_key_of(shares ? in_task : choice.alone, classifier.all_rows());
        key[slot] = shares ? (first_key + choice.shared_row) << LENGTH_BITS | shortness
                           : first_key << LENGTH_BITS;
        item[slot] = {static_cast<uint32_t>(slot), streams_b ? col : row};
        return shares ? choice.steps : choice.steps * STEPS_PER_SEARCH;
    });
}

static void find_buckets(Run *run, const Array<uint64_t> &keys, uint64_t all_rows,
                         uint64_t *begins) {
    Array<uint64_t> found(run, BUCKET_COUNT + 1);
    uint64_t *begin = found.data();
    const uint64_t *key = keys.data();
    uint64_t count = keys.size();
    for_each(run, found.size(), [=] __device__(uint64_t bucket) {
        begin[bucket] = lower_bound_u64(key, 0, count, first_key_of(bucket, all_rows));
    });
    if (ok(run)) {
        copy_to_host(run, begins, begin, found.size() * sizeof *begin);
    }
}

static Array<DotTask> cut_tasks(Run *run, Classifier classifier, const uint64_t *key,
                                const uint64_t *begins, Bucket bucket) {
    uint64_t most_items = bucket == BUCKET_SHARED_ROW ? TASK_ITEMS : HASHED_TASK_ITEMS;
    Span items = {begins[bucket], begins[bucket + 1]};
    Marks starts = mark(run, items.end - items.begin, [=] __device__(uint64_t place) {
        uint64_t i = items.begin + place;
        return (i - lower_bound_u64(key, items.begin, i, key[i])) % most_items == 0;
    });
    Array<DotTask> tasks(run, starts.total);
    DotTask *task = tasks.data();
    for_each_marked(run, starts, [=] __device__(uint64_t place, uint64_t number) {
        uint64_t i = items.begin + place;
        uint64_t end = lower_bound_u64(key, i, min_u64(i + most_items, items.end), key[i] + 1);
        uint64_t shared = key[i] - first_key_of(bucket, classifier.all_rows());
        bool of_b = shared >= classifier.a.stored_rows;
        auto position = static_cast<uint32_t>(of_b ? shared - classifier.a.stored_rows : shared);
        uint32_t row = view_row_at(of_b ? &classifier.b : &classifier.a, position);
        task[number] = {static_cast<uint32_t>(i), static_cast<uint32_t>(end), row, of_b};
    });
    return tasks;
}

// A A' under a symmetric mask is symmetric too, if the multiply commutes.
static bool is_symmetric(const Product *product) {
    const Matrix *a = product->a;
    const Matrix *b = product->b;
    return product->reduce == REDUCE_NONE && product->mask->symmetric &&
           semiring_commutes(product->signature.semiring) && a->format == b->format &&
           memcmp(a->components, b->components, sizeof a->components) == 0;
}

static Array<uint32_t> find_mirrors(Run *run, SlotView mask) {
    Array<uint32_t> mirrors(run, mask.slots);
    uint32_t *mirror = mirrors.data();
    for_each(run, mask.slots, [=] __device__(uint64_t slot) {
        uint32_t row = mask.row_of(slot);
        uint32_t col = mask.indices[slot];
        mirror[slot] = col > row ? static_cast<uint32_t>(view_find(&mask, col, row)) : NO_INDEX;
    });
    return mirrors;
}

static bool build_plan(Run *run, Matrix *, const void *argument, Derived *plan) {
    const Product *product = static_cast<const Product *>(argument);
    Slots mask(run, product->mask,
               is_symmetric(product) ? READ_PATTERN | READ_LOOKUP : READ_PATTERN);
    Classifier classifier = {mask.view, view_of(run, product->a, READ_PATTERN | READ_LOOKUP),
                             view_of(run, product->b, READ_PATTERN | READ_LOOKUP),
                             is_symmetric(product)};
    Array<uint64_t> keys(run, mask.view.slots);
    Array<uint64_t> items(run, mask.view.slots);
    plan->numbers[NUMBER_STEPS] = classify(run, classifier, keys, items);
    uint64_t last_key = first_key_of(BUCKET_COUNT, classifier.all_rows());
    sort_pairs(run, keys, items, bits_for(last_key + 1) + LENGTH_BITS);
    uint64_t *key = keys.data();
    for_each(run, keys.size(), [=] __device__(uint64_t i) { key[i] >>= LENGTH_BITS; });

    uint64_t *begins = &plan->numbers[NUMBER_BUCKETS];
    find_buckets(run, keys, classifier.all_rows(), begins);
    Array<DotTask> tasks = cut_tasks(run, classifier, key, begins, BUCKET_SHARED_ROW);
    Array<DotTask> hashed = cut_tasks(run, classifier, key, begins, BUCKET_HASHED_ROW);
    plan->numbers[NUMBER_HASHED_TASKS] = hashed.size();
    plan->parts[PART_HASHED_TASKS] = hashed.release();
    plan->numbers[NUMBER_TASKS] = tasks.size();
    plan->parts[PART_TASKS] = tasks.release();
    plan->parts[PART_ITEMS] = items.release();
    if (classifier.is_symmetric) {
        plan->parts[PART_MIRRORS] = find_mirrors(run, mask.view).release();
    }
    return ok(run);
}

static const Derived *cached_plan(Run *run, const Product *product) {
    OwnedMatrix a(matrix_pattern(run, product->a));
    OwnedMatrix b(matrix_pattern(run, product->b));
    if (!a || !b) {
        return nullptr;
    }
    // The plan is of no use once any of the three is gone, so a temporary one owns it.
    Matrix *owner = !a->shared ? a.get() : !b->shared ? b.get() : product->mask;
    DerivedKey key = {"mxm_plan",
                      {a->serial, b->serial, product->mask->serial, is_symmetric(product)}};
    return derive(run, owner, key, build_plan, product);
}

DotPlan dot_plan(Run *run, const Product *product) {
    const Derived *cached = ok(run) ? cached_plan(run, product) : nullptr;
    if (!cached) {
        return {};
    }
    DotPlan plan = {read_as<DotItem>(run, cached->parts[PART_ITEMS]),
                    {},
                    read_as<DotTask>(run, cached->parts[PART_TASKS]),
                    cached->numbers[NUMBER_TASKS],
                    read_as<DotTask>(run, cached->parts[PART_HASHED_TASKS]),
                    cached->numbers[NUMBER_HASHED_TASKS],
                    cached->numbers[NUMBER_STEPS],
                    read_as<uint32_t>(run, cached->parts[PART_MIRRORS])};
    memcpy(plan.bucket_begin, &cached->numbers[NUMBER_BUCKETS], sizeof plan.bucket_begin);
    return plan;
}
