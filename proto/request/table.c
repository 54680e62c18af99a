#include "proto/request/table.h"

#include "proto/request/values.h"

#define IN_REQUEST(member) .offset = offsetof(TableRequest, member)
#define IN_FILE(member) IN_REQUEST(options.file.member)

static bool add_type(const Input *input, GivenTypes *types, const char *name, size_t length,
                     const char *type) {
    Error *error = input->request->error;
    if (length > MAX_COLUMN_NAME_BYTES ||
        schema_find_column(types->items, types->count, name, length) >= 0) {
        return fail(error, STATUS_BAD_FIELD,
                    "`%s` has a name that is repeated, or longer than any column's", input->name);
    }
    ColumnSchema *column = &types->items[types->count++];
    memcpy(column->name, name, length);
    return (type && column_set_type(column, type) && !type_is_complex(column->type)) ||
           fail(error, STATUS_BAD_FIELD,
                "`%s`: the type of \"%s\" must be text, timestamp, bool, int8 to int64, uint8 to "
                "uint64, fp32 or fp64",
                input->name, column->name);
}

static bool make_room_for_types(const Input *input, GivenTypes *types, size_t count) {
    if (count > MAX_COLUMNS) {
        return fail(input->request->error, STATUS_BAD_FIELD, "`%s` names more than %d columns",
                    input->name, MAX_COLUMNS);
    }
    types->items = request_allocate(input->request, count, sizeof *types->items);
    return types->items != NULL;
}

static size_t count_items(const char *list) {
    size_t count = 1;
    for (; *list; list++) {
        count += *list == ',';
    }
    return count;
}

static const char TYPES_FORM[] = "NAME:TYPE pairs with commas between them, or a JSON object";

static bool read_type_pairs(const Input *input, const char *list, GivenTypes *types) {
    char *rest = request_allocate(input->request, strlen(list) + 1, 1);
    if (!rest || !make_room_for_types(input, types, count_items(list))) {
        return false;
    }
    memcpy(rest, list, strlen(list) + 1);
    while (rest) {
        const char *pair = strsep(&rest, ",");
        const char *colon = strrchr(pair, ':');
        if (!colon) {
            return input_reject(input, TYPES_FORM);
        }
        pair += strspn(pair, " ");
        if (!add_type(input, types, pair, colon - pair, colon + 1 + strspn(colon + 1, " "))) {
            return false;
        }
    }
    return true;
}

static bool read_types(const Input *input, void *target) {
    const char *list = json_string_value(input->json);
    if (list && *list != '{') {
        return read_type_pairs(input, list, target);
    }
    SCOPED_CHARGE charge = {0};
    json_auto_t *parsed = NULL;
    json_t *object = input_as_json(input, &parsed, &charge).json;
    bool done = json_is_object(object)
                    ? make_room_for_types(input, target, json_object_size(object))
                    : input_reject(input, TYPES_FORM);
    for (void *item = json_object_iter(object); done && item;
         item = json_object_iter_next(object, item)) {
        const char *name = json_object_iter_key(item);
        done = add_type(input, target, name, strlen(name),
                        json_string_value(json_object_iter_value(item)));
    }
    return done;
}

/* Names with commas between them. An array of names becomes such a list. */
static bool read_column_list(const Input *input, void *target) {
    size_t count = json_array_size(input->json);
    if (count == 0) {
        return read_string(input, target);
    }
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = json_string_value(json_array_get(input->json, i));
        if (!name) {
            return input_reject(input, "the names of columns");
        }
        bytes += strlen(name) + 1;
    }
    char *end = request_allocate(input->request, bytes, 1);
    *(const char **)target = end;
    for (size_t i = 0; end && i < count; i++) {
        end = stpcpy(end, json_string_value(json_array_get(input->json, i)));
        *end++ = i + 1 < count ? ',' : '\0';
    }
    return end != NULL;
}

static const char *const USUAL_NAMES[] = {[CHOICE_NO] = "none", [CHOICE_YES] = "usual"};

static const Field FILE_FIELDS[] = {
    {"format", read_choice, IN_REQUEST(options.format), CHOICES(TABLE_FORMAT_NAMES)},
    {"header", read_yes_no, IN_FILE(header)},
    {"delimiter", read_string, IN_FILE(delimiter)},
    {"comments", read_choice, IN_FILE(comments), CHOICES(USUAL_NAMES)},
    {"quotes", read_choice, IN_FILE(quotes), CHOICES(USUAL_NAMES)},
    {"encoding", read_string, IN_FILE(encoding)},
    {"decimal", read_string, IN_FILE(decimal)},
    {"member", read_string, IN_FILE(member)},
    {"columns", read_column_list, IN_REQUEST(options.columns)},
    {"skip_lines", read_count, IN_REQUEST(options.skip_lines)},
    {"date_order", read_choice, IN_REQUEST(options.date_order), CHOICES(DATE_ORDER_NAMES)},
    {"null", read_string, IN_REQUEST(options.null)},
    {0},
};

static const Field REPLACE_FIELDS[] = {
    {"replace", read_flag, IN_REQUEST(replace)},
    {"if_version", read_count, IN_REQUEST(if_version)},
    {0},
};

static const Field TYPES_FIELDS[] = {{"types", read_types, IN_REQUEST(options.types)}, {0}};

static const Field IMPORT_FIELDS[] = {
    {"name", read_name, IN_REQUEST(name), .required = true},
    {"path", read_string, IN_REQUEST(path), .required = true},
    {0},
};

static const Field APPEND_FIELDS[] = {
    {"if_version", read_count, IN_REQUEST(if_version)},
    {"path", read_string, IN_REQUEST(path)},
    {0},
};

static TableRequest request_defaults(void) {
    return (TableRequest){.if_version = NOT_GIVEN, .options = table_load_defaults()};
}

bool read_table_query(Request *request, json_t *query, TableRequest *parsed) {
    Input input = query_input(request, query);
    *parsed = request_defaults();
    return read_object(
        &input, (FieldGroup[]){
                    {REPLACE_FIELDS, parsed}, {TYPES_FIELDS, parsed}, {FILE_FIELDS, parsed}, {0}});
}

bool read_table_request(Request *request, json_t *query, TableRequest *parsed) {
    Input parameters = query_input(request, query);
    Input body = body_input(request);
    *parsed = request_defaults();
    return read_object(&parameters, (FieldGroup[]){{REPLACE_FIELDS, parsed}, {0}}) &&
           read_object(&body, (FieldGroup[]){{IMPORT_FIELDS, parsed},
                                             {REPLACE_FIELDS, parsed},
                                             {TYPES_FIELDS, parsed},
                                             {FILE_FIELDS, parsed},
                                             {0}});
}

bool read_append_query(Request *request, json_t *query, TableRequest *parsed) {
    Input input = query_input(request, query);
    *parsed = request_defaults();
    return read_object(&input, (FieldGroup[]){{APPEND_FIELDS, parsed}, {FILE_FIELDS, parsed}, {0}});
}

static const char *const ROWS_FORMAT_NAMES[EXPORT_COUNT] = {[EXPORT_JSON] = "json",
                                                            [EXPORT_NDJSON] = "ndjson",
                                                            [EXPORT_CSV] = "csv",
                                                            [EXPORT_TSV] = "tsv",
                                                            [EXPORT_PARQUET] = "parquet",
                                                            [EXPORT_ARROW] = "arrow",
                                                            [EXPORT_ARROW_STREAM] = "arrows"};

static const Field ROWS_FIELDS[] = {
    {"format", read_choice, .offset = offsetof(RowsRequest, options.format),
     CHOICES(ROWS_FORMAT_NAMES)},
    {"verbatim", read_flag, .offset = offsetof(RowsRequest, options.verbatim)},
    {"offset", read_count, .offset = offsetof(RowsRequest, offset)},
    {"limit", read_count, .offset = offsetof(RowsRequest, limit)},
    {"columns", read_string, .offset = offsetof(RowsRequest, columns)},
    {0},
};

bool read_rows_query(Request *request, json_t *query, RowsRequest *parsed) {
    Input input = query_input(request, query);
    *parsed = (RowsRequest){.options = {.format = request->accepted, .is_stored = true},
                            .limit = UINT64_MAX};
    return read_object(&input, (FieldGroup[]){{ROWS_FIELDS, parsed}, {0}});
}

bool choose_page(Request *request, const RowsRequest *parsed, const Graph *holder,
                 TablePage *page) {
    const Table *table = holder->table;
    uint64_t offset = min_u64(parsed->offset, table->rows);
    *page = (TablePage){.holder = holder,
                        .table = table,
                        .offset = offset,
                        .count = min_u64(parsed->limit, table->rows - offset)};
    if (parsed->columns) {
        page->column_count = schema_choose_columns(table->schema, table->column_count, "table",
                                                   parsed->columns, page->columns, request->error);
        return page->column_count > 0;
    }
    for (; page->column_count < table->column_count; page->column_count++) {
        page->columns[page->column_count] = page->column_count;
    }
    return true;
}
