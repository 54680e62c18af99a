#include "engine/io/records.h"
#include "proto/export/export.h"

static void write_cell(Writer *writer, const char *key, ListingCell cell, bool as_string) {
    if (cell.is_null) {
        write_key(writer, key);
        text_add(writer->text, "null");
        return;
    }
    if (!as_string) {
        write_scalar(writer, key, cell.number);
        return;
    }
    write_key(writer, key);
    if (cell.text) {
        text_quoted(writer->text, cell.text, cell.length);
        return;
    }
    text_char(writer->text, '"');
    text_number(writer->text, cell.number);
    text_char(writer->text, '"');
}

void write_id(Writer *writer, const Ids *ids, uint32_t index) {
    write_cell(writer, NULL, cell_of_id(ids, index), ids_need_strings(ids));
}

/* The rows may be a few of the columns' ids, as a search's sources are, and must read the same. */
static bool writes_strings(const Graph *whole, const Ids *ids) {
    if (!ids) {
        return false;
    }
    const Ids *other = ids == whole->row_ids ? whole->col_ids : whole->row_ids;
    return ids_need_strings(ids) || (other && other->kind != IDS_TEXT && ids_need_strings(other));
}

static void write_column(Writer *writer, const Listing *listing, const ListingColumn *column) {
    bool as_strings = writes_strings(listing->result->whole, column->ids);
    begin_array(writer, column->plural);
    for (ListingCursor cursor = listing_cursor(listing);
         !writer->text->failed && cursor_next(&cursor);) {
        write_cell(writer, NULL, cursor_cell(&cursor, column), as_strings);
    }
    end_array(writer);
}

static void write_columns(Writer *writer, const Listing *listing) {
    const RecordType *record = listing->result->whole->record;
    for (int i = 0; i < listing->column_count; i++) {
        const ListingColumn *column = &listing->columns[i];
        if (record && column->field == &record->fields[0]) {
            begin_object(writer, "values");
        }
        write_column(writer, listing, column);
        if (record && column->field == &record->fields[record->count - 1]) {
            end_object(writer);
        }
    }
}

void write_value_type(Writer *writer, const char *key, ValueType type) {
    if (!type.record) {
        write_string(writer, key, TYPE_NAMES[type.type]);
        return;
    }
    begin_object(writer, key);
    begin_array(writer, "record");
    for (int i = 0; i < type.record->count; i++) {
        begin_array(writer, NULL);
        write_string(writer, NULL, type.record->fields[i].name);
        write_string(writer, NULL, field_type_name(&type.record->fields[i]));
        end_array(writer);
    }
    end_array(writer);
    end_object(writer);
}

static void write_list(Writer *writer, const Result *result) {
    begin_array(writer, result->list.name);
    for (uint64_t i = 0; i < result->list.count && !writer->text->failed; i++) {
        write_id(writer, result->whole->col_ids, result->list.indices[i]);
    }
    end_array(writer);
}

void write_result_members(Writer *writer, const Listing *listing) {
    const Result *result = listing->result;
    for (int i = 0; i < result->scalar_count; i++) {
        write_scalar(writer, result->scalars[i].name, result->scalars[i].value);
    }
    if (!result->whole) {
        return;
    }
    if (result->list.name) {
        write_list(writer, result);
    }
    const Matrix *matrix = result->whole->matrix;
    write_count(writer, "count", matrix->entries);
    if (!result->whole->labels || result->whole->record) {
        write_value_type(writer, "type", graph_value_type(result->whole));
    }
    write_columns(writer, listing);
    write_flag(writer, "truncated", !listing_is_whole(listing));
}

void export_json(Text *text, const Listing *listing, const ExportOptions *options) {
    Writer writer = begin_document(text);
    if (options->is_stored) {
        write_string(&writer, "name", listing->result->whole->name);
        write_integer(&writer, "version", listing->result->whole->version);
    }
    write_result_members(&writer, listing);
    end_document(&writer);
}

void export_ndjson(Text *text, const Listing *listing, const ExportOptions *options) {
    (void)options;
    const Result *result = listing->result;
    if (!result->whole) {
        Writer writer = begin_document(text);
        write_scalar(&writer, "value", result_number(result));
        end_document(&writer);
        return;
    }
    const ListingColumn *columns = listing->columns;
    int column_count = listing->column_count;
    bool as_strings[MAX_LISTED_COLUMNS];
    for (int i = 0; i < column_count; i++) {
        as_strings[i] = writes_strings(result->whole, columns[i].ids);
    }
    for (ListingCursor cursor = listing_cursor(listing); !text->failed && cursor_next(&cursor);) {
        Writer writer = begin_document(text);
        for (int i = 0; i < column_count; i++) {
            write_cell(&writer, columns[i].name, cursor_cell(&cursor, &columns[i]), as_strings[i]);
        }
        end_document(&writer);
    }
}
