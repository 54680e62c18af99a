/* What an edge list's opening comments say. */
#pragma once

#include "engine/io/formats/formats.h"

typedef struct {
    bool is_konect;
    uint64_t edges;
    uint64_t edges_line; /* 0 if they give no count. */
} Preamble;

/* Sets the loader's direction and sides, where the comments give them. */
Preamble read_preamble(TextFile *file);

/* After parsing: refuses a file that has fewer edges than it says. */
bool check_stated_count(Loader *loader, const Preamble *preamble);
