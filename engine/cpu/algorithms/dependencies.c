/* Each thread takes whole sources, and keeps its own scores until the end. */
#include "engine/cpu/algorithms/steps.h"
#include "engine/runtime/memory.h"

typedef struct {
    uint32_t *levels; /* Depth + 1, or 0 for a vertex that is not reached. */
    uint32_t *order;  /* The reached vertices, by depth. */
    PathCounts *counts;
    double *scores;
} Workspace;

static bool workspace_open(Run *run, Workspace *space, uint32_t vertices) {
    space->levels = memory_zeroed(run, vertices, sizeof *space->levels);
    space->order = memory_allocate(run, vertices, sizeof *space->order);
    space->counts = memory_allocate(run, vertices, sizeof *space->counts);
    space->scores = memory_zeroed(run, vertices, sizeof *space->scores);
    return space->levels && space->order && space->counts && space->scores;
}

static void workspace_free(Workspace *space) {
    memory_free(space->levels);
    memory_free(space->order);
    memory_free(space->counts);
    memory_free(space->scores);
}

/* Returns how many vertices were reached. */
static uint32_t count_paths(const View *view, uint32_t source, const Workspace *space) {
    uint32_t reached = 0;
    space->order[reached++] = source;
    space->levels[source] = 1;
    space->counts[source] = (PathCounts){.paths = 1};
    for (uint32_t i = 0; i < reached; i++) {
        uint32_t vertex = space->order[i];
        uint32_t below = space->levels[vertex] + 1;
        double paths = space->counts[vertex].paths;
        Span row = edges_of(view, vertex);
        for (uint64_t slot = row.begin; slot < row.end; slot++) {
            uint32_t neighbour = view->indices[slot];
            if (space->levels[neighbour] == 0) {
                space->levels[neighbour] = below;
                space->counts[neighbour] = (PathCounts){.paths = paths};
                space->order[reached++] = neighbour;
            } else if (space->levels[neighbour] == below) {
                space->counts[neighbour].paths += paths;
            }
        }
    }
    return reached;
}

/* Leaves the workspace ready for the next source. */
static void gather_dependencies(const View *view, uint32_t reached, const Workspace *space) {
    for (uint32_t i = reached - 1; i > 0; i--) {
        uint32_t vertex = space->order[i];
        uint32_t below = space->levels[vertex] + 1;
        double onward = 0;
        Span row = edges_of(view, vertex);
        for (uint64_t slot = row.begin; slot < row.end; slot++) {
            if (space->levels[view->indices[slot]] == below) {
                onward += credit_per_path(space->counts[view->indices[slot]]);
            }
        }
        space->counts[vertex].onward = onward;
        space->scores[vertex] += dependency_of(space->counts[vertex]);
    }
    for (uint32_t i = 0; i < reached; i++) {
        space->levels[space->order[i]] = 0;
    }
}

static int threads_for(const Run *run, const View *view, uint32_t sources) {
    return (int)min_u64(sources, run_threads(run, sources * (view->slots + 1)));
}

bool cpu_sum_dependencies(Run *run, Matrix *pattern, const uint32_t *sources, uint32_t count,
                          double *scores) {
    View view;
    if (!matrix_view(run, pattern, READ_PATTERN, &view)) {
        return false;
    }
    run_note_kernel(run, "brandes");
    memset(scores, 0, view.rows * sizeof *scores);
    uint32_t taken = 0;
#pragma omp parallel num_threads(threads_for(run, &view, count))
    {
        Workspace space;
        bool is_open = workspace_open(run, &space, view.rows);
        while (is_open && run_continues(run)) {
            uint32_t i = __atomic_fetch_add(&taken, 1, __ATOMIC_RELAXED);
            if (i >= count) {
                break;
            }
            run_progress_outer(run, (double)i / count);
            gather_dependencies(&view, count_paths(&view, sources[i], &space), &space);
        }
#pragma omp critical(add_scores)
        for (uint32_t vertex = 0; is_open && vertex < view.rows; vertex++) {
            scores[vertex] += space.scores[vertex];
        }
        workspace_free(&space);
    }
    return run_continues(run);
}
