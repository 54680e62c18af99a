#include "engine/cpu/algorithms/steps.h"
#include "engine/device/memory.h"

typedef struct {
    uint32_t label;
    uint32_t votes; /* Zero in an empty cell. */
} Cell;

/* One thread's hash table, which grows to suit the longest row that it meets. */
typedef struct {
    Cell *cells;
    uint64_t capacity;
} Tally;

static uint32_t elect(const View *votes, Span row, const uint32_t *labels, Cell *cells) {
    if (all_votes_tie(votes, labels)) {
        return votes->indices[row.begin];
    }
    uint32_t cell_count = (uint32_t)(2 * (row.end - row.begin));
    memset(cells, 0, cell_count * sizeof *cells);
    uint64_t best = 0;
    for (uint64_t slot = row.begin; slot < row.end; slot++) {
        uint32_t label = label_of(labels, votes->indices[slot]);
        uint32_t cell = label_cell(label, cell_count);
        while (cells[cell].votes > 0 && cells[cell].label != label) {
            cell = cell + 1 == cell_count ? 0 : cell + 1;
        }
        cells[cell].label = label;
        cells[cell].votes += votes_at(votes, slot);
        best = max_u64(best, ballot_key(label, cells[cell].votes));
    }
    return ballot_label(best);
}

static bool tally_reserve(Run *run, Tally *tally, uint64_t edges) {
    if (tally->capacity < 2 * edges) {
        memory_free(tally->cells);
        tally->cells = memory_allocate(run, 2 * edges, sizeof *tally->cells);
        tally->capacity = 2 * edges;
    }
    return tally->cells != NULL;
}

bool cpu_vote_labels(Run *run, Matrix *votes, const uint32_t *labels, uint32_t *next,
                     bool *changed) {
    View view;
    if (!matrix_view(run, votes, READ_ENTRIES, &view)) {
        return false;
    }
    run_note_kernel(run, "vote");
    int any_changed = 0;
#pragma omp parallel reduction(| : any_changed) num_threads(run_threads(run, view.slots))
    {
        Tally tally = {0};
        Watch watch = {.run = run};
#pragma omp for schedule(dynamic, SWEEP_CHUNK)
        for (uint32_t vertex = 0; vertex < view.rows; vertex++) {
            Span row = edges_of(&view, vertex);
            if (!watch_allows(&watch, row.end - row.begin)) {
                continue;
            }
            bool has_vote = row.begin < row.end && tally_reserve(run, &tally, row.end - row.begin);
            next[vertex] =
                has_vote ? elect(&view, row, labels, tally.cells) : label_of(labels, vertex);
            any_changed |= next[vertex] != label_of(labels, vertex);
        }
        memory_free(tally.cells);
    }
    *changed = any_changed;
    return run_continues(run);
}
