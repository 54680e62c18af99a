/* Reading a matrix that stays on the host, a panel of whole rows at a time.
 *
 * The first panels are kept on the device, as derived items, as far as the run's layout allows.
 * Each of the others is sent while the one before it is computed, and is then dropped. So it never
 * enters the residency table, and a sweep evicts nothing that the next one needs. */
#pragma once

#include "engine/device/streaming.h"
#include "engine/matrix/view.h"

static inline bool matrix_is_streamed(const Run *run, const Matrix *matrix) {
    return run->streaming && matrix_is_split(run, matrix);
}

/* A compressed matrix, cut between its stored rows. It starts zeroed. */
typedef struct {
    Matrix *matrix;
    Matrix *source; /* What is sent: the pattern, if the matrix is iso. */
    View whole;     /* On the host. */
    uint64_t entry_bytes;
    uint64_t row_bytes;
    uint32_t count;
    uint32_t *cuts; /* Each panel's first row, and then the end of the last. */
} Panels;

/* What the caller holds on the device for each entry and each row of a panel. */
typedef struct {
    uint64_t entry_bytes;
    uint64_t row_bytes;
} PanelScratch;

/* Enough for a result with a value for each row. */
static const PanelScratch VECTOR_SCRATCH = {.entry_bytes = 0, .row_bytes = 12};

bool panels_open(Run *run, Matrix *compressed, PanelScratch scratch, Panels *panels);

/* Cuts two matrices of as many stored rows in the same places. */
bool panels_open_alike(Run *run, Matrix *const compressed[2], const PanelScratch scratch[2],
                       Panels panels[2]);

void panels_close(Panels *panels);

#define SCOPED_PANELS CLEANUP(panels_close) Panels

typedef struct {
    Matrix *matrix;         /* Sparse, with its rows numbered from 0. */
    uint32_t first_row;     /* Of the whole's stored rows. */
    const uint32_t *listed; /* NULL, or on the device each row's own number instead. */
} Panel;

PORTABLE uint32_t panel_row(const Panel *panel, uint32_t row) {
    return panel->listed ? panel->listed[row] : panel->first_row + row;
}

/* Its operations are local to the device, and what they pin is let go when it returns. */
typedef bool PanelVisitor(Run *run, const Panel *panel, void *context);

/* Visits every panel, in order. */
bool panels_sweep(Run *run, const Panels *panels, PanelVisitor *visit, void *context);

/* Some rows' numbers, on the device. */
typedef struct {
    const uint32_t *rows;
    uint64_t count;
} WantedRows;

/* Visits only the panels that hold one of the rows. */
bool panels_sweep_holding(Run *run, const Panels *panels, WantedRows list, PanelVisitor *visit,
                          void *context);

/* Visits at least these distinct rows of a pattern, which have so many entries. If that is quicker
 * than sending their panels, the host gathers them into panels of their own. */
bool panels_visit_rows(Run *run, const Panels *panels, WantedRows list, uint64_t entries,
                       PanelVisitor *visit, void *context);

/* One panel, for a caller that sweeps another matrix past it. It is not kept. */
Matrix *panels_fetch(Run *run, const Panels *panels, uint32_t number);
