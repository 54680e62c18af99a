/* A table's rows as a file, streamed as export.h has it. */
#pragma once

#include "engine/graph/table.h"
#include "engine/io/load.h"
#include "proto/export/export.h"

/* Some rows and columns, all of which the table has. */
typedef struct {
    const Graph *holder;
    const Table *table;
    uint64_t offset;
    uint64_t count;
    int column_count;
    int columns[MAX_COLUMNS];
} TablePage;

/* The rows of a page that lie in one segment. */
typedef struct {
    const TableSegment *segment;
    uint32_t begin;
    uint32_t end;
    uint64_t passed; /* The table's rows up to the segment's end. */
} PagePart;

/* for (PagePart part = {0}; page_next_part(page, &part);) */
bool page_next_part(const TablePage *page, PagePart *part);

/* As JSON, NDJSON, CSV or TSV. It fails only before it has written anything. */
bool export_table(Run *run, Text *text, const TablePage *page, const ExportOptions *options);

bool export_table_columnar(Run *run, Text *text, const TablePage *page, ExportFormat format);

/* The members that describe a column. */
void write_column_members(Writer *writer, const ColumnSchema *column);
