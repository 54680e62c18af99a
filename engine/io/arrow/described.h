/* The columns of one part: its fields, and those that its path and its metadata add. */
#pragma once

#include "engine/io/arrow/dataset.h"

/* `columns` has room for MAX_COLUMNS. Returns how many there are, or 0 after failing. Keys are all
 * text so far, which lasts as long as the pool. */
int describe_columns(Pool *pool, const DatasetPart *part, const struct ArrowSchema *schema,
                     const char *path, DatasetColumn *columns);
