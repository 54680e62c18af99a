/* The vertices of a projection, and each chosen row's among them. */
#pragma once

#include "engine/project/group_steps.h"
#include "engine/project/project.h"
#include "engine/project/rows.h"

typedef struct {
    Ids *ids[2];     /* Of the sources and of the targets. The second is NULL if there are none. */
    Buffer *indices; /* What `pairs` points into. */
    IndexPairs pairs;
} ChosenEnds;

/* None of the rows has a null end. */
bool ends_find(Run *run, const Projection *job, RowList rows, ChosenEnds *ends);

/* Also takes a zeroed or half-filled one. */
void ends_free(ChosenEnds *ends);

#define SCOPED_CHOSEN_ENDS CLEANUP(ends_free) ChosenEnds
