/* Which jobs can run on several devices at once. */
#pragma once

#include "engine/job/job.h"

typedef enum {
    SHARDING_NONE,       /* One device does it all. */
    SHARDING_SPLIT,      /* Each device holds its share of the rows of `a`. */
    SHARDING_REPLICATED, /* Each device holds all the inputs, and does its share of the work. */
} Sharding;

Sharding job_sharding(const Job *job);
