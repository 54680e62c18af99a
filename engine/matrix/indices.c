#include "engine/matrix/indices.h"

#include <stdlib.h>

int compare_indices(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

uint32_t drop_repeats(uint32_t *indices, size_t count) {
    uint32_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (distinct == 0 || indices[i] != indices[distinct - 1]) {
            indices[distinct++] = indices[i];
        }
    }
    return distinct;
}

uint32_t sort_distinct(uint32_t *indices, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (indices[i - 1] > indices[i]) {
            qsort(indices, count, sizeof *indices, compare_indices);
            break;
        }
    }
    return drop_repeats(indices, count);
}

Matrix *pattern_of_indices(Run *run, uint32_t length, uint32_t *indices, size_t count) {
    SCOPED_MATRIX *pattern = matrix_create(run, FORMAT_SPARSE, TYPE_BOOL, 1, length);
    if (!pattern) {
        return NULL;
    }
    uint32_t distinct = sort_distinct(indices, count);
    const uint32_t offsets[] = {0, distinct};
    pattern->entries = distinct;
    pattern->components[COMPONENT_OFFSETS] = buffer_from_host(run, offsets, 1, sizeof offsets);
    pattern->components[COMPONENT_INDICES] =
        buffer_from_host(run, indices, distinct, sizeof *indices);
    return failed(&run->error) ? NULL : matrix_retain(pattern);
}
