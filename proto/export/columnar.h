/* Exports as Parquet and Arrow, which take memory for a batch of rows, and so need a run. */
#pragma once

#include "engine/io/arrow/writer.h"
#include "proto/export/export.h"

enum { EXPORT_BATCH_ROWS = 1 << 16 };

/* Refuses the format if the module is not installed. */
bool check_columnar_export(ExportFormat format, Error *error);

/* Writes what `next` gives. A reader that leaves fails the text, and not the run. */
bool export_cells(Run *run, Text *text, ExportFormat format, const ColumnSchema *columns,
                  int column_count, NextCells *next, void *context);

bool export_columnar(Run *run, Text *text, const Listing *listing, const ExportOptions *options);
