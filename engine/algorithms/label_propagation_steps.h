#pragma once

#include "engine/parallel/step.h"

/* Gives each vertex the label with the most votes in its row, the smallest on a tie, or its own if
 * the row is empty. `votes` is int32, or iso for one vote an entry. NULL `labels` stand for the
 * vertices themselves. `changed` is on the host. */
DECLARE_STEP(vote_labels, Run *run, Matrix *votes, const uint32_t *labels, uint32_t *next,
             bool *changed);
