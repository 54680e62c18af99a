/* The record of project. */
#include "engine/project/project.h"

#include "engine/project/method.h"
#include "engine/project/sample.h"

static bool check_fields(const Projection *job, Error *error) {
    const char *of_graph = job->source.text   ? "source"
                           : job->target.text ? "target"
                           : job->weight.text ? "weight"
                           : !job->directed   ? "directed"
                           : job->bipartite   ? "bipartite"
                                              : NULL;
    const char *of_vector = job->id.text        ? "id"
                            : job->value.text   ? "value"
                            : job->values.items ? "values"
                                                : NULL;
    if (of_graph && of_vector) {
        return fail(error, STATUS_BAD_FIELD,
                    "`%s` is for a graph, and `%s` for a vector or a dense matrix; give the fields "
                    "of one of them",
                    of_graph, of_vector);
    }
    if (!job->id.text && !(job->source.text && job->target.text)) {
        return fail(error, STATUS_BAD_FIELD,
                    "project needs `source` and `target` for a graph, or `id` for a vector or a "
                    "dense matrix");
    }
    return !job->value.text || !job->values.items ||
           fail(error, STATUS_BAD_FIELD,
                "give `value` for a vector or `values` for a dense matrix, and not both");
}

static bool check_end(const Projection *job, const RowFormula *end, const char *field,
                      Error *error) {
    const ColumnSchema *column = &job->table.graph->table->schema[end->column];
    return !end->text || column->content == HOLDS_TEXT ||
           (column->content == HOLDS_NUMBERS && type_is_integer(column->type)) ||
           fail(error, STATUS_MISMATCH, "%s: ids are integers or text, but the column '%s' is %s%s",
                field, column->name, column_type_name(column),
                type_is_float(column->type)
                    ? "; if its numbers are whole, load the table with `types` making it int64"
                    : "");
}

static bool has_ids(const Ids *side) {
    return side && !side->by_position;
}

static bool check_projection(const void *parameters, Error *error) {
    const Projection *job = parameters;
    const Graph *start = job->ids_from.graph;
    if (start && !has_ids(start->row_ids) && !has_ids(start->col_ids)) {
        return fail(error, STATUS_MISMATCH,
                    "ids_from: '%s' is an array that matches by position, so it has no ids",
                    start->name);
    }
    if (type_is_complex(job->type)) {
        return fail(error, STATUS_INVALID, "type: a table's numbers are real, so it cannot be %s",
                    TYPE_NAMES[job->type]);
    }
    RowFunction where;
    Type type;
    return check_fields(job, error) && check_end(job, &job->source, "source", error) &&
           check_end(job, &job->target, "target", error) && check_end(job, &job->id, "id", error) &&
           (!job->where.text || compile_where(job, &where, error)) &&
           projection_type(job, &type, error);
}

/* Ids of the kind that a side will have, and if possible about as many. NULL for integers of which
 * nothing is known. */
static Ids *likely_ids(const Projection *job, int side) {
    const Table *table = job->table.graph->table;
    const Graph *start = job->ids_from.graph;
    Ids *likely = NULL;
    if (start) {
        likely = side == 0 && has_ids(start->row_ids) ? start->row_ids : start->col_ids;
        likely = has_ids(likely) ? likely : NULL;
    }
    for (int own = 0; own < 2; own++) {
        const RowFormula *end = end_of(job, own);
        for (int i = 0; end && (own == side || !job->bipartite) && i < table->segment_count; i++) {
            Ids *texts = table->segments[i].columns[end->column].dictionary;
            if (texts && (!likely || likely->kind != IDS_TEXT || texts->count > likely->count)) {
                likely = texts;
            }
        }
    }
    return likely;
}

static Foresight foresee_of_rows(const Projection *job, double rows) {
    const double usual_rows_per_vertex = 16;
    Error ignored = {0};
    Type type = TYPE_FP64;
    projection_type(job, &type, &ignored);
    Ids *ids[2] = {likely_ids(job, 0), likely_ids(job, job->bipartite)};
    double unknown =
        fmin(makes_graph(job) ? ceil(rows / usual_rows_per_vertex) : rows, MAX_DIMENSION);
    double counts[2] = {ids[0] ? ids[0]->count : unknown, ids[1] ? ids[1]->count : unknown};
    Foresight made = {RESULT_MATRIX, {type, NULL}, .row_ids = ids[0]};
    if (makes_graph(job)) {
        double entries = makes_undirected(job) ? 2 * rows : rows;
        made.extent = (Extent){FORMAT_SPARSE, counts[0], counts[1], entries};
        made.col_ids = ids[1];
    } else if (job->values.items) {
        double width = (double)job->values.count;
        made.extent = (Extent){FORMAT_FULL, counts[0], width, counts[0] * width};
    } else {
        made = (Foresight){
            RESULT_VECTOR, {type, NULL}, {FORMAT_FULL, 1, counts[0], counts[0]}, .col_ids = ids[0]};
    }
    return made;
}

static Foresight foresee_projection(const void *parameters) {
    return foresee_of_rows(parameters, estimate_chosen_rows(parameters));
}

static Cost projection_cost(const void *parameters) {
    /* Assumed, not measured: a chosen row's sort and merge, against an entry of an SpMV. Testing a
     * row counts as one. */
    const double effort_per_row = 16;
    const double waits = 6;
    /* A row's verdict, and its share of the marks. */
    const double bytes_per_test = 1.5;
    /* At the peak: the row's number, and for each end its id and the four words of a sort. */
    const double bytes_per_row = 8;
    const double bytes_per_end = 40;
    const Projection *job = parameters;
    double tested = job->where.text ? (double)job->table.graph->table->rows : 0;
    double rows = estimate_chosen_rows(job);
    double effort = tested + rows * (effort_per_row + (double)job->values.count);
    double row_bytes = bytes_per_row + bytes_per_end * (makes_graph(job) ? 2 : 1);
    double slots = job->values.items ? foresee_of_rows(job, rows).extent.entries : 0;
    double bytes = tested * bytes_per_test + rows * row_bytes + slots * VECTOR_SLOT_BYTES;
    return (Cost){
        .work = effort,
        .workload = WORKLOAD_SPMV,
        .cpu_effort = effort,
        .gpu_effort = effort,
        .steps = waits,
        .scratch_bytes = estimated_bytes(bytes),
    };
}

static void mark_columns(const void *parameters, const Graph *table, ColumnSet *columns) {
    const Projection *job = parameters;
    if (table == job->table.graph) {
        projection_columns(job, columns);
    }
}

static void annotate_projection(const void *parameters, Graph *stored) {
    const Projection *job = parameters;
    stored->directed = !makes_undirected(job);
    if (job->bipartite || job->values.items) {
        report_flag(&stored->load, "bipartite", true);
    }
}

static const Parameter PARAMETERS[] = {
    PARAMETER(Projection, table, PARAMETER_TABLE, "The table.", .required = true),
    PARAMETER(Projection, source, PARAMETER_COLUMN,
              "For a graph: the column of each edge's source.", .positional = true),
    PARAMETER(Projection, target, PARAMETER_COLUMN,
              "For a graph: the column of each edge's target.", .positional = true),
    PARAMETER(Projection, weight, PARAMETER_ROW_FORMULA,
              "For a graph: a column, or an expression over the columns.", .positional = true),
    PARAMETER(Projection, id, PARAMETER_COLUMN,
              "For a vector or a dense matrix: the column of ids."),
    PARAMETER(Projection, value, PARAMETER_ROW_FORMULA,
              "For a vector: a column, or an expression over the columns."),
    PARAMETER(Projection, values, PARAMETER_COLUMNS, "For a dense matrix: its columns, in order."),
    PARAMETER(Projection, where, PARAMETER_ROW_FORMULA,
              "An expression over the columns, which chooses the rows."),
    PARAMETER(Projection, duplicates, PARAMETER_CHOICE,
              "How the rows of one edge or id merge. With no weight or value, `sum` counts them.",
              CHOICES(DUPLICATES_NAMES)),
    PARAMETER(Projection, directed, PARAMETER_FLAG, "If false, u-v and v-u are one edge.",
              DEFAULT(true)),
    PARAMETER(Projection, bipartite, PARAMETER_FLAG,
              "Sources and targets have their own ids, as users and items do."),
    PARAMETER(Projection, ids_from, PARAMETER_VERTEX_SOURCE,
              "A graph or a vector, whose vertices the result has too."),
    PARAMETER(Projection, type, PARAMETER_TYPE,
              "The type to compute in. By default it is chosen to keep the answer right."),
    PARAMETER(Projection, args, PARAMETER_ARGUMENTS, "Named numbers, for expressions."),
    {0},
};

const Operation OP_PROJECT = {
    .name = "project",
    .summary = "A table's chosen rows as a graph, a vector or a dense matrix.",
    .gives = "a matrix or a vector",
    .gives_scores = true,
    .parameters = PARAMETERS,
    .size = sizeof(Projection),
    .check = check_projection,
    .foresee = foresee_projection,
    .cost = projection_cost,
    .mark_columns = mark_columns,
    .run = run_projection,
    .annotate = annotate_projection,
};
