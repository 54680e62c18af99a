#pragma once

#include "engine/job/job.h"

/* Refuses a job that its fields and its operands' kinds make impossible. It reads no entries. */
bool job_check(const Job *job, Error *error);
