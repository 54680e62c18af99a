#include "proto/request/columns.h"

#include "proto/request/operator.h"
#include "proto/request/values.h"

static const Graph *table_of(const Input *input) {
    return request_found(input->request, json_string_value(json_object_get(input->call, "table")));
}

static bool read_text_as_column(const Input *input, RowFormula *formula) {
    if (!read_string(input, &formula->text)) {
        return false;
    }
    formula->column =
        table_find_column(table_of(input)->table, formula->text, json_string_length(input->json));
    return true;
}

bool read_column(const Input *input, void *target) {
    RowFormula *formula = target;
    const Graph *graph = table_of(input);
    return read_text_as_column(input, formula) &&
           (formula->column >= 0 ||
            fail(input->request->error, STATUS_INVALID, "`%s`: \"%s\" has no column '%.64s' (%s)",
                 input->name, graph->name, formula->text, column_names(graph->table).text));
}

bool read_columns(const Input *input, void *target) {
    ListedColumns *list = target;
    size_t count = json_array_size(input->json);
    if (count < 1 || count > MAX_COLUMNS) {
        return input_reject(input, "a list of 1 to 1024 columns' names");
    }
    list->items = read_array(input, read_column, sizeof *list->items, &list->count);
    return list->items != NULL;
}

/* A name that stands alone needs no backquotes. */
bool read_row_formula(const Input *input, void *target) {
    RowFormula *formula = target;
    return read_text_as_column(input, formula) &&
           (formula->column >= 0 || read_expression_text(input, &formula->expression));
}
