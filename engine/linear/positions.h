/* The ids that a product's positions stand for. */
#pragma once

#include "engine/call/vertex_fields.h"
#include "engine/linear/typing.h"

/* y = A x has one column, which has no id. */
PositionIds product_position_ids(const LinearJob *job);

/* Those that the result's values or vertex fields name, or NULL if it has none. A record's are
 * settled only when the job runs. */
Ids *product_labels(const LinearJob *job, const Typing *typing);
