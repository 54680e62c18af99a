#include "proto/export/table.h"

#include "engine/device/memory.h"
#include "engine/io/table/spelling.h"
#include "engine/io/text/formula.h"
#include "engine/matrix/view.h"

typedef struct {
    const ColumnSchema *schema;
    bool has_fractions; /* Of times. Readers expect one form all down a column. */
    View view;          /* These two are of the segment at hand. */
    const Ids *texts;
} ShownColumn;

typedef struct {
    Run *run;
    Text *text;
    const TablePage *page;
    const ExportOptions *options;
    ShownColumn *columns;
} RowWriter;

bool page_next_part(const TablePage *page, PagePart *part) {
    uint64_t end = page->offset + page->count;
    while (page->count > 0 && part->passed < end) {
        uint64_t first = part->passed;
        part->segment = part->segment ? part->segment + 1 : page->table->segments;
        part->passed += part->segment->rows;
        if (part->passed > page->offset) {
            part->begin = max_u64(first, page->offset) - first;
            part->end = min_u64(part->passed, end) - first;
            return true;
        }
    }
    return false;
}

static bool open_next_part(const RowWriter *rows, PagePart *part) {
    if (rows->text->failed || !page_next_part(rows->page, part)) {
        return false;
    }
    for (int i = 0; i < rows->page->column_count; i++) {
        const TableColumn *column = &part->segment->columns[rows->page->columns[i]];
        if (!matrix_require_host_view(rows->run, column->values, &rows->columns[i].view)) {
            return false;
        }
        rows->columns[i].texts = column->dictionary;
    }
    return true;
}

static int64_t ticks_at(const ShownColumn *column, uint32_t row) {
    return ((const int64_t *)column->view.values)[row];
}

static ListingCell text_at(const ShownColumn *column, uint32_t row) {
    return cell_of_id(column->texts, ((const uint32_t *)column->view.values)[row]);
}

static void find_fractions(const RowWriter *rows) {
    for (PagePart part = {0}; open_next_part(rows, &part);) {
        for (int i = 0; i < rows->page->column_count; i++) {
            ShownColumn *column = &rows->columns[i];
            bool is_time = column->schema->content == HOLDS_TIMES;
            for (uint32_t row = part.begin; is_time && !column->has_fractions && row < part.end;
                 row++) {
                column->has_fractions =
                    view_present(&column->view, row) &&
                    ticks_at(column, row) % column->schema->ticks_per_second != 0;
            }
        }
    }
}

static void add_time(Text *text, const ShownColumn *column, uint32_t row) {
    char time[MAX_TIME_LENGTH];
    text_bytes(text, time,
               format_time(time, ticks_at(column, row), column->schema->ticks_per_second,
                           column->has_fractions));
    if (column->schema->has_zone) {
        text_char(text, 'Z');
    }
}

static void write_json_cell(Writer *writer, const ShownColumn *column, uint32_t row) {
    bool is_present = view_present(&column->view, row);
    if (is_present && column->schema->content == HOLDS_NUMBERS) {
        write_scalar(writer, NULL, view_value(&column->view, row));
        return;
    }
    write_key(writer, NULL);
    if (!is_present) {
        text_add(writer->text, "null");
    } else if (column->schema->content == HOLDS_TEXT) {
        ListingCell cell = text_at(column, row);
        text_quoted(writer->text, cell.text, cell.length);
    } else {
        text_char(writer->text, '"');
        add_time(writer->text, column, row);
        text_char(writer->text, '"');
    }
}

void write_column_members(Writer *writer, const ColumnSchema *column) {
    write_string(writer, "name", column->name);
    write_string(writer, "type", column_type_name(column));
    if (column->content == HOLDS_TIMES) {
        write_string(writer, "unit", column_unit_name(column));
        if (column->has_zone) {
            write_string(writer, "zone", "UTC");
        }
    }
}

static void write_json(const RowWriter *rows) {
    const TablePage *page = rows->page;
    Writer writer = begin_document(rows->text);
    write_string(&writer, "name", page->holder->name);
    write_integer(&writer, "version", page->holder->version);
    write_count(&writer, "count", page->table->rows);
    write_flag(&writer, "truncated", page->offset + page->count < page->table->rows);
    begin_array(&writer, "columns");
    for (int i = 0; i < page->column_count; i++) {
        begin_object(&writer, NULL);
        write_column_members(&writer, rows->columns[i].schema);
        end_object(&writer);
    }
    end_array(&writer);
    begin_array(&writer, "rows");
    for (PagePart part = {0}; open_next_part(rows, &part);) {
        for (uint32_t row = part.begin; row < part.end && !rows->text->failed; row++) {
            begin_array(&writer, NULL);
            for (int i = 0; i < page->column_count; i++) {
                write_json_cell(&writer, &rows->columns[i], row);
            }
            end_array(&writer);
        }
    }
    end_array(&writer);
    end_document(&writer);
}

static void write_ndjson(const RowWriter *rows) {
    for (PagePart part = {0}; open_next_part(rows, &part);) {
        for (uint32_t row = part.begin; row < part.end && !rows->text->failed; row++) {
            for (int i = 0; i < rows->page->column_count; i++) {
                const char *name = rows->columns[i].schema->name;
                text_char(rows->text, i == 0 ? '{' : ',');
                text_quoted(rows->text, name, strlen(name));
                text_char(rows->text, ':');
                write_json_cell(&(Writer){.text = rows->text}, &rows->columns[i], row);
            }
            text_add(rows->text, "}\n");
        }
    }
}

/* As a number, a time, a bool or a null. */
static bool passes_for_no_text(ListingCell cell) {
    return spelling_of((TextField){(char *)cell.text, min_u64(cell.length, MAX_LINE_BYTES), BARE})
               .fits != 0;
}

static ListingCell name_of(const ShownColumn *column) {
    return (ListingCell){.text = column->schema->name, .length = strlen(column->schema->name)};
}

/* A load leaves out a row that repeats the header. */
static bool would_be_misread(const ShownColumn *column, ListingCell cell) {
    ListingCell name = name_of(column);
    return csv_needs_vouching(cell) || passes_for_no_text(cell) ||
           (cell.length == name.length && memcmp(cell.text, name.text, name.length) == 0);
}

/* Goes through the rows or the dictionary, whichever is shorter. */
static bool has_text_to_vouch_for(const ShownColumn *column, PagePart part) {
    bool is_found = false;
    if (column->texts->count < part.end - part.begin) {
        for (uint32_t index = 0; !is_found && index < column->texts->count; index++) {
            is_found = would_be_misread(column, cell_of_id(column->texts, index));
        }
        return is_found;
    }
    for (uint32_t row = part.begin; !is_found && row < part.end; row++) {
        is_found =
            view_present(&column->view, row) && would_be_misread(column, text_at(column, row));
    }
    return is_found;
}

/* Whether the header must vouch for the file, as formula.h has it. That also tells a load that what
 * is quoted is text. */
static bool needs_marked_header(const RowWriter *rows) {
    for (int i = 0; i < rows->page->column_count; i++) {
        ListingCell name = name_of(&rows->columns[i]);
        if (csv_needs_vouching(name) || passes_for_no_text(name)) {
            return true;
        }
    }
    bool ends_in_nulls = false; /* Which a load would take for a spreadsheet's empty rows. */
    for (PagePart part = {0}; open_next_part(rows, &part);) {
        ends_in_nulls = true;
        for (int i = 0; i < rows->page->column_count; i++) {
            ends_in_nulls &= !view_present(&rows->columns[i].view, part.end - 1);
            if (rows->columns[i].texts && has_text_to_vouch_for(&rows->columns[i], part)) {
                return true;
            }
        }
    }
    return ends_in_nulls;
}

static void add_csv_header(const RowWriter *rows, char delimiter) {
    bool verbatim = rows->options->verbatim;
    bool is_marked = !verbatim && needs_marked_header(rows);
    for (int i = 0; i < rows->page->column_count; i++) {
        ListingCell name = name_of(&rows->columns[i]);
        csv_add_text(rows->text, name, verbatim,
                     (i == 0 && is_marked) || name_needs_quotes(name.text, name.length));
        text_char(rows->text, i + 1 < rows->page->column_count ? delimiter : '\n');
    }
}

static void add_csv_cell(const RowWriter *rows, const ShownColumn *column, uint32_t row) {
    Text *text = rows->text;
    if (!view_present(&column->view, row)) {
        text_add(text,
                 rows->page->column_count == 1 ? "\"\"" : ""); /* Readers skip a blank line. */
    } else if (column->schema->content == HOLDS_TEXT) {
        ListingCell cell = text_at(column, row);
        csv_add_text(text, cell, rows->options->verbatim,
                     csv_needs_quotes(cell) || passes_for_no_text(cell));
    } else if (column->schema->content == HOLDS_TIMES) {
        add_time(text, column, row);
    } else if (column->schema->type == TYPE_BOOL) {
        text_add(text, view_value(&column->view, row).as.boolean ? "true" : "false");
    } else {
        text_number(text, view_value(&column->view, row));
    }
}

static void write_csv(const RowWriter *rows, char delimiter) {
    add_csv_header(rows, delimiter);
    for (PagePart part = {0}; open_next_part(rows, &part);) {
        for (uint32_t row = part.begin; row < part.end && !rows->text->failed; row++) {
            for (int i = 0; i < rows->page->column_count; i++) {
                add_csv_cell(rows, &rows->columns[i], row);
                text_char(rows->text, i + 1 < rows->page->column_count ? delimiter : '\n');
            }
        }
    }
}

bool export_table(Run *run, Text *text, const TablePage *page, const ExportOptions *options) {
    SCOPED_MEMORY ShownColumn *columns = memory_zeroed(run, page->column_count, sizeof *columns);
    if (!columns) {
        return false;
    }
    for (int i = 0; i < page->column_count; i++) {
        columns[i].schema = &page->table->schema[page->columns[i]];
    }
    RowWriter rows = {run, text, page, options, columns};
    find_fractions(&rows);
    if (options->format == EXPORT_JSON) {
        write_json(&rows);
    } else if (options->format == EXPORT_NDJSON) {
        write_ndjson(&rows);
    } else {
        write_csv(&rows, options->format == EXPORT_TSV ? '\t' : ',');
    }
    return !failed(&run->error);
}
