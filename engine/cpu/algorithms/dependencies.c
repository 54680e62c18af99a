/* Each thread takes whole sources, and keeps its own scores until the end. */
#include "engine/cpu/algorithms/steps.h"
#include "engine/device/memory.h"

typedef struct {
    uint32_t *depths; /* UINT32_MAX for a vertex that is not reached. */
    uint32_t *order;  /* The reached vertices, by depth. */
    uint32_t *deeper; /* See list_deeper. */
    PathCounts *counts;
    double *scores;
} Workspace;

static bool workspace_open(Run *run, Workspace *space, uint32_t vertices) {
    space->depths = memory_allocate(run, vertices, sizeof *space->depths);
    space->order = memory_allocate(run, vertices, sizeof *space->order);
    space->deeper = memory_allocate(run, vertices, sizeof *space->deeper);
    space->counts = memory_allocate(run, vertices, sizeof *space->counts);
    space->scores = memory_zeroed(run, vertices, sizeof *space->scores);
    if (space->depths) {
        memset(space->depths, 0xff, vertices * sizeof *space->depths);
    }
    return space->depths && space->order && space->deeper && space->counts && space->scores;
}

static void workspace_free(Workspace *space) {
    memory_free(space->depths);
    memory_free(space->order);
    memory_free(space->deeper);
    memory_free(space->counts);
    memory_free(space->scores);
}

/* Lists the neighbours that are a level down or not yet reached, and returns how many. The test is
 * as good as random, so it must not be a branch. */
static inline uint32_t list_deeper(const View *view, uint32_t vertex, const Workspace *space) {
    uint32_t depth = space->depths[vertex];
    uint32_t count = 0;
    Span row = edges_of(view, vertex);
    for (uint64_t slot = row.begin; slot < row.end; slot++) {
        uint32_t neighbour = view->indices[slot];
        space->deeper[count] = neighbour;
        count += space->depths[neighbour] > depth;
    }
    return count;
}

/* Returns how many vertices were reached. */
static uint32_t count_paths(const View *view, uint32_t source, const Workspace *space,
                            Watch *watch) {
    uint32_t reached = 0;
    space->order[reached++] = source;
    space->depths[source] = 0;
    space->counts[source] = (PathCounts){.paths = 1};
    for (uint32_t i = 0; i < reached && watch_allows(watch, view_row_length(view, space->order[i]));
         i++) {
        uint32_t vertex = space->order[i];
        double paths = space->counts[vertex].paths;
        uint32_t count = list_deeper(view, vertex, space);
        for (uint32_t j = 0; j < count; j++) {
            uint32_t neighbour = space->deeper[j];
            if (space->depths[neighbour] == UINT32_MAX) {
                space->depths[neighbour] = space->depths[vertex] + 1;
                space->counts[neighbour] = (PathCounts){0};
                space->order[reached++] = neighbour;
            }
            space->counts[neighbour].paths += paths;
        }
    }
    return reached;
}

/* Leaves the workspace ready for the next source. */
static void gather_dependencies(const View *view, uint32_t reached, const Workspace *space,
                                Watch *watch) {
    for (uint32_t i = reached - 1;
         i > 0 && watch_allows(watch, view_row_length(view, space->order[i])); i--) {
        uint32_t vertex = space->order[i];
        double onward = 0;
        uint32_t count = list_deeper(view, vertex, space);
        for (uint32_t j = 0; j < count; j++) {
            onward += credit_per_path(space->counts[space->deeper[j]]);
        }
        space->counts[vertex].onward = onward;
        space->scores[vertex] += dependency_of(space->counts[vertex]);
    }
    for (uint32_t i = 0; i < reached; i++) {
        space->depths[space->order[i]] = UINT32_MAX;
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
        Watch watch = {.run = run};
        bool is_open = workspace_open(run, &space, view.rows);
        while (is_open && run_continues(run)) {
            uint32_t i = __atomic_fetch_add(&taken, 1, __ATOMIC_RELAXED);
            if (i >= count) {
                break;
            }
            run_progress_outer(run, (double)i / count);
            uint32_t reached = count_paths(&view, sources[i], &space, &watch);
            gather_dependencies(&view, reached, &space, &watch);
        }
        bool has_scores = is_open && run_continues(run);
#pragma omp critical(add_scores)
        for (uint32_t vertex = 0; has_scores && vertex < view.rows; vertex++) {
            scores[vertex] += space.scores[vertex];
        }
        workspace_free(&space);
    }
    return run_continues(run);
}
