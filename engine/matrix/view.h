/* A matrix as a kernel sees it: plain addresses on the run's device. Opening a view is how an
 * operation declares what it reads; exactly those components are prefetched and pinned. */
#pragma once

#include "engine/matrix/matrix.h"
#include "engine/matrix/reading.h"

enum {
    READ_ROWS = 1,    /* offsets, row_list and bitmap */
    READ_INDICES = 2, /* indices */
    READ_VALUES = 4,  /* values */
    READ_LOOKUP = 8,  /* row_hash, which view_row and view_find need */
    READ_PATTERN = READ_ROWS | READ_INDICES,
    READ_ENTRIES = READ_PATTERN | READ_VALUES,
};

/* `reads` is a sum of READ_ flags. */
bool matrix_view(Run *run, Matrix *matrix, int reads, View *view);
bool component_is_read(Component component, int reads);

/* Whether every component has a host copy. A graph's do, unless a patch has left them deferred. */
bool matrix_is_on_host(const Matrix *matrix);

/* Everything, from those copies, with no run. False if one is missing. */
__attribute__((warn_unused_result)) bool matrix_host_view(const Matrix *matrix, View *view);

/* The same for a matrix that the host made, such as a table's column. Any other fails the run. */
__attribute__((warn_unused_result)) bool matrix_require_host_view(Run *run, const Matrix *matrix,
                                                                  View *view);

/* On the host, for values whose type does not matter. */
static inline void value_copy(void *to, uint64_t to_slot, const void *from, uint64_t from_slot,
                              size_t size) {
    char *destination = (char *)to + to_slot * size;
    const char *source = (const char *)from + from_slot * size;
    if (size == sizeof(uint64_t)) { /* The usual sizes are constants, and so one instruction. */
        memcpy(destination, source, sizeof(uint64_t));
    } else if (size == sizeof(uint32_t)) {
        memcpy(destination, source, sizeof(uint32_t));
    } else if (size == 1) {
        *destination = *source;
    } else {
        memcpy(destination, source, size);
    }
}
