/* Parallel loops. A range is cut into equal parts, which threads take in ascending order. The run
 * is polled before each part, so a part should take well under 100 ms or poll for itself. */
#pragma once

#include "engine/matrix/view.h"

typedef struct {
    uint64_t items;
    uint64_t part_size;
    uint64_t parts; /* At least 1, even with no items. */
    int threads;
    /* The stretch of the run's progress that the loop covers; none if they are equal. */
    double progress_from;
    double progress_to;
} Split;

typedef struct {
    uint64_t index;
    uint64_t begin;
    uint64_t end;
    int thread; /* Below the split's `threads`. */
} Part;

/* Does one part's work, and returns a count of the caller's choosing. It may fail the run. */
typedef uint64_t PartWork(void *context, Part part);

/* For items that take `steps` simple steps in all. The parts do not depend on the thread count,
 * so a result that is put together part by part has the same bits on every run. */
Split split_steps(const Run *run, uint64_t items, uint64_t steps);

/* The same, for items of one step each. */
Split split_items(const Run *run, uint64_t items);

/* Into at most `parts` parts. */
Split split_into(uint64_t items, uint64_t parts, int threads);

/* Does every part, and adds up their counts. */
bool parts_sum(Run *run, Split split, PartWork *work, void *context, uint64_t *total);

/* Polls the run from inside a part whose length has no bound. */
typedef struct {
    Run *run;
    uint64_t steps;
} Pacer;

/* What an item counts for if it misses the cache. */
enum { SCATTERED_STEPS = 8 };

static inline bool pacer_continues(Pacer *pacer, uint64_t steps) {
    enum { STEPS_BETWEEN_POLLS = 1 << 18 };
    pacer->steps += steps;
    if (pacer->steps < STEPS_BETWEEN_POLLS) {
        return true;
    }
    pacer->steps = 0;
    return run_continues(pacer->run);
}
