/* Writing Parquet or Arrow, a batch of rows at a time. */
#pragma once

#include "engine/io/arrow/cells.h"
#include "engine/io/arrow/library.h"

/* Sets `count` and then `numbers` or `texts`, and perhaps `present`, in the cells of each column:
 * those of the next rows, or of none at the end. What they point to is the caller's, or from the
 * pool, which is freed after each batch. */
typedef bool NextCells(void *context, Pool *scratch, ColumnCells *columns);

/* No column is complex. A file that fails part way gets no footer, so it cannot pass for whole. */
bool write_columnar(Run *run, ArrowContainer container, ArrowOutput output,
                    const ColumnSchema *columns, int column_count, NextCells *next, void *context);
