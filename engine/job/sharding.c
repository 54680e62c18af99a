#include "engine/job/sharding.h"

Sharding job_sharding(const Job *job) {
    (void)job;
    return SHARDING_NONE;
}
