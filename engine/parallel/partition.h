/* A job on several devices, or in several processes, runs each step on all of them. These let a
 * step keep to its own part of the work, and then learn the others' results. On one device the part
 * is the whole. */
#pragma once

#include "engine/matrix/view.h"

/* An even share of some tasks, each of which reads about `work` entries. */
Span partition_tasks(Run *run, uint64_t count, uint64_t work);

/* The edges of a graph that one run holds. Every edge is in some run's rows. The searches are
 * quickest where no two runs have the same row, and right however the edges are spread. */
typedef struct {
    Matrix *matrix;    /* FORMAT_SPARSE, with all the graph's columns. It may have no rows. */
    uint32_t first;    /* The vertex of its row 0. */
    bool is_symmetric; /* The whole graph is. */
} OwnRows;

/* Whether each run holds only some of this graph's edges. All get the same answer. */
bool partition_applies(const Run *run, const Matrix *matrix);

/* Of such a graph, which is FORMAT_SPARSE. */
bool partition_rows(Run *run, Matrix *matrix, OwnRows *rows);

static inline void own_rows_free(OwnRows *rows) {
    matrix_release(rows->matrix);
}

#define SCOPED_OWN_ROWS CLEANUP(own_rows_free) OwnRows

/* Adds entries that the run has read to its report. */
void partition_note_work(Run *run, uint64_t entries);

/* The rest must be called by all the runs, in the same order. */

/* Fills in an array's items, of `size` bytes, other than `own`. */
bool partition_gather(Run *run, void *array, Span own, size_t size);

bool partition_sum(Run *run, uint64_t own, uint64_t *total);
bool partition_least(Run *run, uint64_t own, uint64_t *least);

/* Numbers the items of all the runs, this one's `count` among them. */
bool partition_number(Run *run, uint64_t count, Span *own, uint64_t *total);
