#include "engine/cpu/support/parts.h"

#include <omp.h>

enum { LEAST_PART_STEPS = 4096, MOST_PART_STEPS = 1 << 20, USUAL_PARTS = 1024 };

Split split_into(uint64_t items, uint64_t parts, int threads) {
    Split split = {.items = items, .part_size = max_u64(divide_up(items, max_u64(parts, 1)), 1)};
    split.parts = max_u64(divide_up(items, split.part_size), 1);
    split.threads = (int)min_u64((uint64_t)threads, split.parts);
    return split;
}

Split split_steps(const Run *run, uint64_t items, uint64_t steps) {
    uint64_t parts = min_u64(steps / LEAST_PART_STEPS, USUAL_PARTS);
    return split_into(items, max_u64(parts, steps / MOST_PART_STEPS), run_threads(run, steps));
}

Split split_items(const Run *run, uint64_t items) {
    return split_steps(run, items, items);
}

typedef struct {
    Run *run;
    Split split;
    PartWork *work;
    void *context;
    uint64_t next;
    uint64_t total;
} ParallelLoop;

static void take_parts(ParallelLoop *loop, int thread) {
    const Split split = loop->split;
    uint64_t total = 0;
    for (;;) {
        uint64_t index = __atomic_fetch_add(&loop->next, 1, __ATOMIC_RELAXED);
        if (index >= split.parts || !run_continues(loop->run)) {
            break;
        }
        if (thread == 0 && split.progress_to > split.progress_from) {
            double done = (double)index / (double)split.parts;
            run_progress(loop->run,
                         split.progress_from + done * (split.progress_to - split.progress_from));
        }
        uint64_t begin = index * split.part_size;
        Part part = {index, begin, min_u64(begin + split.part_size, split.items), thread};
        total += loop->work(loop->context, part);
    }
    __atomic_fetch_add(&loop->total, total, __ATOMIC_RELAXED);
}

bool parts_sum(Run *run, Split split, PartWork *work, void *context, uint64_t *total) {
    ParallelLoop loop = {.run = run, .split = split, .work = work, .context = context};
    if (split.threads == 1) {
        take_parts(&loop, 0);
    } else {
        /* The team keeps the run's size, as run_threads explains, and any spare threads sit out. */
#pragma omp parallel num_threads(run->threads)
        if (omp_get_thread_num() < split.threads) {
            take_parts(&loop, omp_get_thread_num());
        }
    }
    *total = loop.total;
    return !failed(&run->error);
}
