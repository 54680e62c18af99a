/* Where a job goes, given what the workers already have to do. */
#pragma once

#include "daemon/work/workers.h"

/* job_place, with the work that stands in the way of a job of this priority. */
bool workers_place(Workers *workers, const Job *job, int64_t priority, Placement *placement,
                   Error *error);
