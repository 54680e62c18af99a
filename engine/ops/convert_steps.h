/* The loops of convert.c. They take any shape. `values` is NULL for an iso matrix. */
#pragma once

#include "engine/backend/backend.h"
#include "engine/parallel/step.h"

DECLARE_STEP(cast_values, Run *run, Matrix *matrix, Type type, void *values);
DECLARE_STEP(measure_rows, Run *run, Matrix *sparse, int64_t *lengths);

/* What a hypersparse or full matrix lacks to be a sparse one. */
DECLARE_STEP(write_offsets, Run *run, Matrix *matrix, bool wide, void *offsets);
DECLARE_STEP(write_columns, Run *run, Matrix *full, uint32_t *indices);

/* These two write into a cleared bitmap. `entries` is on the host, and counts those that stay. */
DECLARE_STEP(spread_entries, Run *run, Matrix *compressed, uint8_t *bitmap, void *values);
DECLARE_STEP(relabel_slots, Run *run, Matrix *dense, const Relabel *relabel, uint8_t *bitmap,
             void *values, uint64_t *entries);

/* `bitmap` is NULL for a full matrix. */
DECLARE_STEP(transpose_slots, Run *run, Matrix *dense, uint8_t *bitmap, void *values);

/* Whether each entry of a sparse matrix leads to a vertex of greater degree, or of the same degree
 * and a greater number. */
DECLARE_STEP(mark_upward_edges, Run *run, Matrix *sparse, Matrix *degrees, bool *marks);
