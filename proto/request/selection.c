#include "proto/request/selection.h"

#include "proto/request/values.h"

static bool read_vertices(const Input *input, void *target) {
    Selection *selection = target;
    selection->has_vertices = true;
    return read_ids(input, &selection->vertices);
}

static const char *const ORDER_NAMES[] = {[false] = "desc", [true] = "asc"};

const Field SELECTION_FIELDS[] = {
    {"top", read_count, .offset = offsetof(Selection, top)},
    {"top_per_row", read_positive, .offset = offsetof(Selection, top_per_row)},
    {"order", read_either, .offset = offsetof(Selection, ascending), CHOICES(ORDER_NAMES)},
    {"vertices", read_vertices, .offset = 0},
    {"offset", read_count, .offset = offsetof(Selection, offset)},
    {"limit", read_count, .offset = offsetof(Selection, limit)},
    {0},
};

static const Field EXPORT_FIELDS[] = {
    {"format", read_choice, .offset = offsetof(ExportOptions, format), CHOICES(EXPORT_NAMES)},
    {"fill", read_scalar, .offset = offsetof(ExportOptions, fill)},
    {"verbatim", read_flag, .offset = offsetof(ExportOptions, verbatim)},
    {0},
};

bool read_export_query(Request *request, json_t *query, Selection *selection,
                       ExportOptions *options) {
    *selection = selection_of_all();
    *options = (ExportOptions){.format = EXPORT_JSON, .fill = scalar_int64(0)};
    Input input = query_input(request, query);
    return read_object(
        &input, (FieldGroup[]){{EXPORT_FIELDS, options}, {SELECTION_FIELDS, selection}, {0}});
}
