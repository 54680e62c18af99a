#include "proto/request/selection.h"

#include "proto/request/values.h"

/* So that each of a vector's `vertices` is shown, unless `limit` says otherwise. */
static bool read_vertices(const Input *input, void *target) {
    Selection *selection = target;
    selection->has_vertices = true;
    bool is_read = read_ids(input, &selection->vertices);
    selection->limit = max_u64(selection->limit, selection->vertices.count);
    return is_read;
}

static const char *const ORDER_NAMES[] = {[false] = "desc", [true] = "asc"};

/* With neither `top` nor `top_per_row` to apply to, it ranks every entry. */
static bool read_order(const Input *input, void *target) {
    Selection *selection = target;
    if (selection->top == NO_LIMIT && selection->top_per_row == NO_LIMIT) {
        selection->top = ALL_SORTED;
    }
    return read_either(input, &selection->ascending);
}

/* So that all of `top` is shown, unless `limit` says otherwise. */
static bool read_top(const Input *input, void *target) {
    Selection *selection = target;
    bool is_read = read_count(input, &selection->top);
    selection->limit = max_u64(selection->limit, selection->top);
    return is_read;
}

/* They are read in this order, which those above rely on. */
const Field SELECTION_FIELDS[] = {
    {"top", read_top, .offset = 0},
    {"top_per_row", read_positive, .offset = offsetof(Selection, top_per_row)},
    {"order", read_order, .offset = 0, CHOICES(ORDER_NAMES)},
    {"vertices", read_vertices, .offset = 0},
    {"missing", read_choice, .offset = offsetof(Selection, missing), CHOICES(MISSING_NAMES)},
    {"offset", read_count, .offset = offsetof(Selection, offset)},
    {"limit", read_count, .offset = offsetof(Selection, limit)},
    {0},
};

static const Field EXPORT_FIELDS[] = {
    {"format", read_choice, .offset = offsetof(ExportOptions, format), CHOICES(EXPORT_NAMES)},
    {"fill", read_scalar, .offset = offsetof(ExportOptions, fill)},
    {"verbatim", read_flag, .offset = offsetof(ExportOptions, verbatim)},
    {"records", read_flag, .offset = offsetof(ExportOptions, records)},
    {"dense", read_flag, .offset = offsetof(ExportOptions, dense)},
    {0},
};

static ExportOptions export_defaults(void) {
    return (ExportOptions){.format = EXPORT_JSON, .fill = scalar_zero(TYPE_AUTO)};
}

static bool check_dense(const ExportOptions *options, Error *error) {
    return !options->dense || (options->format == EXPORT_NPY && !options->records) ||
           fail(error, STATUS_BAD_FIELD, "`dense` is for format=npy, without `records`");
}

bool read_format_query(Request *request, json_t *query, ExportOptions *options, FieldGroup more) {
    Input input = query_input(request, query);
    *options = export_defaults();
    if (!read_object(&input, (FieldGroup[]){more, {EXPORT_FIELDS, options}, {0}})) {
        return false;
    }
    for (const Field *field = EXPORT_FIELDS; field->name; field++) {
        if (input_has(&input, field->name) && !input_has(&input, "format")) {
            return fail(request->error, STATUS_BAD_FIELD,
                        "`%s` is for an export; give `format` too", field->name);
        }
    }
    return check_dense(options, request->error);
}

bool read_export(Input input, Selection *selection, ExportOptions *options, FieldGroup more) {
    *selection = selection_of_all();
    *options = export_defaults();
    options->format = input.request->accepted;
    return read_object(&input,
                       (FieldGroup[]){
                           {EXPORT_FIELDS, options}, {SELECTION_FIELDS, selection}, more, {0}}) &&
           check_dense(options, input.request->error);
}

bool read_vertices_query(Request *request, json_t *query, Selection *selection,
                         ExportOptions *options, bool *by_col) {
    static const char *const SIDE_NAMES[] = {[false] = "rows", [true] = "cols"};
    static const Field SIDE_FIELDS[] = {{"side", read_either, CHOICES(SIDE_NAMES)}, {0}};
    return read_export(query_input(request, query), selection, options,
                       (FieldGroup){SIDE_FIELDS, by_col});
}
