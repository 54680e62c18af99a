/* Keeps what malloc holds beyond the budget small. Freed memory makes the next job faster, so it is
 * given back only as the process nears its budget. */
#pragma once

#include <stdint.h>

/* Once, before there is work: it sets the whole process's allocator. */
void heap_suit_budget(uint64_t budget);

/* Before this many bytes of the budget are allocated. */
void heap_make_room(uint64_t budget, uint64_t bytes);
