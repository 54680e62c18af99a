/* Row functions over the rows of a table, on the run's device. */
#pragma once

#include "engine/project/rows_steps.h"

static inline void row_list_cleanup(RowList *rows) {
    buffer_release(rows->numbers);
}

#define SCOPED_ROW_LIST CLEANUP(row_list_cleanup) RowList

/* `graph` holds the table. These are as their steps. */
bool rows_evaluate(Run *run, Graph *graph, const RowFunction *function, RowList rows,
                   uint64_t *words);
bool rows_keep(Run *run, Graph *graph, const RowFunction *function, RowList *rows);
