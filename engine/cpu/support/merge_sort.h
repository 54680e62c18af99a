#pragma once

#include "engine/device/run.h"

typedef int ItemOrder(const void *left, const void *right);

/* Like qsort, but on the run's threads, and it stops when the run does. The items are then lost. */
bool merge_sort(Run *run, void *items, uint64_t count, size_t size, ItemOrder *compare);
