/* Putting results together. */
#pragma once

#include "engine/cpu/sort.h"
#include "engine/cpu/support/slots.h"
#include "engine/matrix/draft.h"

/* Finishes a draft of entries, with whichever row components suit their ascending coordinates. */
Matrix *draft_finish_by_keys(Run *run, Draft *draft, const uint64_t *keys);

/* The slots whose byte in `keep` is 1: hypersparse if the matrix is, and otherwise sparse. It reads
 * nothing if the run has failed. */
Matrix *assemble_kept(Run *run, Matrix *matrix, const uint8_t *keep);
