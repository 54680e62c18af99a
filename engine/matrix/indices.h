/* Sets of indices, from lists on the host that may be in any order and have repeats. */
#pragma once

#include "engine/matrix/matrix.h"

/* Ascending and distinct. */
typedef struct {
    const uint32_t *items;
    uint32_t count;
} IndexSet;

/* Sorts them and drops the repeats. Returns how many are left. */
uint32_t sort_distinct(uint32_t *indices, size_t count);

/* Its two halves, for a caller that sorts in another way. */
int compare_indices(const void *left, const void *right);
uint32_t drop_repeats(uint32_t *indices, size_t count);

/* A sparse vector that is true at the indices, which it reorders. */
Matrix *pattern_of_indices(Run *run, uint32_t length, uint32_t *indices, size_t count);
