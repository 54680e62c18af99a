/* Turning a job's operands into matrices that are matched by id. */
#pragma once

#include "engine/job/job.h"

/* A vector operand over exactly `ids`, selected. Numbers written in the request take their type
 * from `matrix_type`. `field` names the operand in messages. */
Matrix *operand_vector(Run *run, const Operand *operand, const char *field, Ids *ids,
                       Type matrix_type);

/* The index of an id, or fails with STATUS_UNKNOWN_ID, naming `field` and the id. */
bool find_vertex(Run *run, const Ids *ids, Id id, const char *field, uint32_t *index);
