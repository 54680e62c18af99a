/* Making the components of the matrix that a single delta leads to. */
#pragma once

#include "engine/matrix/delta.h"

/* A private buffer of sparse offsets, indices or values, from the old one's address on the run's
 * device. That is NULL for iso values. `wide` is for offsets. */
Buffer *merge_component(Run *run, const Delta *delta, Component component, const void *old,
                        bool wide);

/* Gives a private matrix its rows, as matrix_set_rows does, from those of a hypersparse one. It
 * needs a run on the host. */
bool merge_listed_rows(Run *run, const Delta *delta, const View *old, bool wide, Matrix *matrix);
