/* What the ranks' matrices hold between them. */
#pragma once

#include "engine/matrix/draft.h"

typedef struct {
    uint64_t entries;
    Content content;
} Holding;

static inline Holding holding_of(const Matrix *matrix) {
    return (Holding){matrix->entries, content_of(matrix)};
}

/* Iso if all that have entries are, with the same value. Fails if the types differ. */
bool joint_content(Run *run, const Holding *holdings, int count, Content *content);
