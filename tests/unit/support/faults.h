/* Failing each allocation in turn. The linker routes the project's own calls of malloc, calloc and
 * realloc through here; those made inside shared libraries are not touched. */
#pragma once

#include "tests/unit/support/fixture.h"

/* Makes its inputs, calls faults_begin, does the work, and releases everything. Returns whether
 * the work succeeded. */
typedef bool Attempt(Run *run, const void *context);

/* Allocations count from here. */
void faults_begin(void);

/* Repeats the attempt on `run`, restarted each time, failing its first allocation, then its
 * second, and so on until one gets through. Each failure must end in STATUS_NO_MEMORY with a
 * message, and leave the host and the rank charged as they were. */
void fail_each_allocation(Run *run, const char *name, Attempt *attempt, const void *context);
