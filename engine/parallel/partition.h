/* A job on several devices runs each step on all of them. These let a step keep to its own part of
 * the work, and then learn the others' results. On one device the part is the whole. */
#pragma once

#include "engine/matrix/view.h"

/* An even share of some tasks, each of which reads about `work` entries. */
Span partition_tasks(Run *run, uint64_t count, uint64_t work);

/* Of a matrix that is FORMAT_SPARSE and that matrix_is_split: the rows which this device holds. */
Matrix *partition_rows(Run *run, Matrix *matrix, uint32_t *first_row);

/* These two must be called on all the devices, in the same order. The first fills in an array's
 * items, of `size` bytes, other than `own`. */
bool partition_gather(Run *run, void *array, Span own, size_t size);
bool partition_sum(Run *run, uint64_t own, uint64_t *total);
