/* A table as Parquet or Arrow. Its numbers are written from where they lie. */
#include "engine/matrix/view.h"
#include "proto/export/columnar.h"
#include "proto/export/table.h"

typedef struct {
    Run *run;
    const TablePage *page;
    PagePart part; /* Its `begin` moves on with each batch. */
} PageCursor;

static bool set_cells(Run *run, Pool *scratch, const TableColumn *column, uint32_t first,
                      ColumnCells *cells) {
    View view;
    if (!matrix_require_host_view(run, column->values, &view)) {
        return false;
    }
    cells->present = view.format == FORMAT_BITMAP ? view.bitmap + first : NULL;
    cells->numbers = (const char *)view.values + first * type_size(view.type);
    if (cells->column->content != HOLDS_TEXT) {
        return true;
    }
    const uint32_t *indices = cells->numbers;
    cells->texts = pool_allocate(scratch, cells->count, sizeof *cells->texts);
    for (uint64_t row = 0; cells->texts && row < cells->count; row++) {
        bool is_present = !cells->present || cells->present[row];
        cells->texts[row] =
            is_present ? ids_get(column->dictionary, indices[row]) : (Id){.text = ""};
    }
    return cells->texts != NULL;
}

static bool next_rows(void *context, Pool *scratch, ColumnCells *cells) {
    PageCursor *cursor = context;
    const TablePage *page = cursor->page;
    PagePart *part = &cursor->part;
    if (part->begin == part->end && !page_next_part(page, part)) {
        return true;
    }
    uint32_t count = min_u64(part->end - part->begin, EXPORT_BATCH_ROWS);
    for (int i = 0; i < page->column_count; i++) {
        cells[i].count = count;
        if (!set_cells(cursor->run, scratch, &part->segment->columns[page->columns[i]], part->begin,
                       &cells[i])) {
            return false;
        }
    }
    part->begin += count;
    return true;
}

bool export_table_columnar(Run *run, Text *text, const TablePage *page, ExportFormat format) {
    SCOPED_MEMORY ColumnSchema *schema = memory_allocate(run, page->column_count, sizeof *schema);
    for (int i = 0; schema && i < page->column_count; i++) {
        schema[i] = page->table->schema[page->columns[i]];
    }
    PageCursor cursor = {.run = run, .page = page};
    return schema &&
           export_cells(run, text, format, schema, page->column_count, next_rows, &cursor);
}
