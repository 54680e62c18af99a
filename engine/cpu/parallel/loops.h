// The parallel layer's loops, on OpenMP: see engine/parallel/README.md.
#pragma once

#include <omp.h>

#include "engine/cpu/parallel/atomics.h"
#include "engine/parallel/histogram.h"
#include "engine/parallel/union_find.h"

extern "C" {
#include "engine/cpu/support/parts.h"
#include "engine/cpu/support/slots.h"
}

#define STEP(name) name##_on_cpu
// For what steps share in a header, since each back end compiles it differently.
#define STEP_NAMESPACE steps_on_cpu

inline namespace openmp {

using Forest = BasicForest<Atomics>;

constexpr uint32_t GRAIN = 256;
constexpr int LOADS_IN_FLIGHT = 1;

// Adds up what `work` returns for each part. Each call has a copy of it, which no store can alias,
// so that what it has captured stays in registers.
template <class Work> uint64_t sum_parts(Run *run, Split split, Work work) {
    PartWork *call = [](void *context, Part part) -> uint64_t {
        const Work own = *static_cast<const Work *>(context);
        return own(part);
    };
    uint64_t total = 0;
    return ok(run) && parts_sum(run, split, call, &work, &total) ? total : 0;
}

template <class Term> uint64_t sum_in_parts(Run *run, Split split, Term term) {
    return sum_parts(run, split, [term](Part part) {
        uint64_t sum = 0;
        for (uint64_t i = part.begin; i < part.end; i++) {
            sum += term(i);
        }
        return sum;
    });
}

template <class Body> bool each_in_parts(Run *run, Split split, Body body) {
    sum_in_parts(run, split, [body](uint64_t i) {
        body(i);
        return 0;
    });
    return ok(run);
}

template <class Term> uint64_t sum_each(Run *run, uint64_t count, Term term) {
    return sum_in_parts(run, split_items(run, count), term);
}

template <class Body> bool for_each(Run *run, uint64_t count, Body body) {
    return each_in_parts(run, split_items(run, count), body);
}

template <class Body> bool for_each_in_order(Run *run, uint64_t count, Body body) {
    constexpr uint64_t PART_ITEMS = 4096;
    return each_in_parts(run, split_into(count, count / PART_ITEMS, run_threads(run, count)), body);
}

template <class Body> bool for_each_grain(Run *run, uint64_t count, uint64_t steps, Body body) {
    return each_in_parts(run, split_steps(run, divide_up(count, GRAIN), steps), [=](uint64_t i) {
        body(i * GRAIN, static_cast<uint32_t>(min_u64(GRAIN, count - i * GRAIN)));
    });
}

template <class Term> uint64_t sum_each_grain(Run *run, uint64_t count, Term term) {
    return sum_in_parts(run, split_steps(run, divide_up(count, GRAIN), count), [=](uint64_t i) {
        return term(i * GRAIN, static_cast<uint32_t>(min_u64(GRAIN, count - i * GRAIN)));
    });
}

template <class Body> bool for_each_entry(Run *run, Matrix *compressed, Body body) {
    View view = view_of(run, compressed, READ_PATTERN);
    sum_parts(run, split_items(run, view.slots), [=](Part part) {
        Cursor cursor = cursor_on(&view);
        for (uint64_t slot = part.begin; slot < part.end; slot++) {
            cursor_move(&cursor, slot);
            body(cursor.row, view.indices[slot], slot);
        }
        return 0;
    });
    return ok(run);
}

template <int COUNT, class Fetch, class Apply>
bool update_and_sum(Run *run, uint64_t count, double *totals, Fetch fetch, Apply apply) {
    constexpr uint64_t STEPS_PER_ITEM = 4; // It has several arrays to stream.
    memset(totals, 0, COUNT * sizeof *totals);
    if (!ok(run)) {
        return false;
    }
    // A thread has the same items at each call, which it may still have in its cache.
#pragma omp parallel num_threads(run_threads(run, count *STEPS_PER_ITEM)) firstprivate(fetch, apply)
    {
        double sums[COUNT] = {};
#pragma omp for schedule(static) nowait
        for (uint64_t i = 0; i < count; i++) {
            apply(i, fetch(i), sums);
        }
        for (int i = 0; i < COUNT; i++) {
            Atomics::add(totals + i, sums[i]);
        }
    }
    return true;
}

// Independent problems are not batched here: each thread takes whole ones.
constexpr uint64_t BATCH_VERTICES = 0;

template <class Work>
bool with_workers(Run *run, uint64_t tasks, uint64_t steps, uint64_t bytes_each, Work work) {
    const Device *device = run->device;
    uint64_t used = min_u64(Atomics::load(&device->used), device->budget);
    uint64_t workers = min_u64(tasks, (device->budget - used) / max_u64(bytes_each, 1));
    uint64_t threads = run_threads(run, steps);
    if (workers * 4 <= threads) { // So few that it is better to share each task.
        work();
        return ok(run);
    }
#pragma omp parallel num_threads(threads)
    if (static_cast<uint64_t>(omp_get_thread_num()) < workers) {
        work();
    }
    return ok(run);
}

// The lock is the whole process's, so no job may park while it has it.
template <class Work> void in_turn(Work work) {
    if (!omp_in_parallel()) {
        work();
        return;
    }
    thread_set_unparkable(true);
#pragma omp critical(in_turn)
    work();
    thread_set_unparkable(false);
}

bool elect_labels(Run *run, Matrix *votes, const uint32_t *labels, uint32_t *elected);
LabelCounts count_labels(Run *run, const uint32_t *labels, uint32_t vertices,
                         const uint32_t *likely_member);

} // namespace openmp
