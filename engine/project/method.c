/* Chooses rows, numbers their ends, sorts them, and merges each pair's values. Only the vertices'
 * ids and a few counts come to the host. */
#include "engine/project/method.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/matrix/view.h"
#include "engine/project/ends.h"

/* The job's progress after each stage. */
static const double CHOSEN = 0.2;
static const double NUMBERED = 0.4;
static const double GROUPED = 0.8;

static bool reach(Run *run, double progress) {
    run_progress(run, progress);
    return run_continues(run);
}

/* All that the job was priced for, also if no row turns out to need it. */
static bool prefetch_columns(Run *run, const Projection *job) {
    const Table *table = job->table.graph->table;
    ColumnSet columns = {0};
    projection_columns(job, &columns);
    for (int column = 0; column < table->column_count; column++) {
        for (int segment = 0; columns.has[column] && segment < table->segment_count; segment++) {
            View view;
            Matrix *values = table->segments[segment].columns[column].values;
            if (!run_continues(run) || !matrix_view(run, values, READ_ENTRIES, &view)) {
                return false;
            }
        }
    }
    return true;
}

static bool drop_nulls(Run *run, const Projection *job, RowList *rows) {
    Graph *graph = job->table.graph;
    RowFunction function;
    for (int side = 0; side < 2; side++) {
        const RowFormula *end = end_of(job, side);
        if (!end || !column_has_nulls(graph->table, end->column)) {
            continue;
        }
        RowInput presence = {ROW_INPUT_PRESENCE, .column = end->column};
        row_function_of_input(presence, TYPE_BOOL, &function);
        if (!rows_keep(run, graph, &function, rows)) {
            return false;
        }
    }
    for (size_t i = 0; i < value_formulas(job).count; i++) {
        if (!compile_value(job, i, ASK_PRESENCE, &function, &run->error) ||
            !rows_keep(run, graph, &function, rows)) {
            return false;
        }
    }
    return true;
}

static bool choose_rows(Run *run, const Projection *job, RowList *rows, Result *result) {
    RowFunction where;
    if (job->where.text && !(compile_where(job, &where, &run->error) &&
                             rows_keep(run, job->table.graph, &where, rows))) {
        return false;
    }
    uint64_t chosen = rows->count;
    if (!drop_nulls(run, job, rows)) {
        return false;
    }
    uint64_t nulls = chosen - rows->count;
    return nulls == 0 || result_warn(run, result, "%" PRIu64 " %s left out for a null %s", nulls,
                                     nulls == 1 ? "row was" : "rows were",
                                     makes_graph(job) ? "end or weight" : "id or value");
}

static void groups_free(RowGroups *groups) {
    buffer_release(groups->keys);
    buffer_release(groups->order);
    buffer_release(groups->starts);
}

/* All that is known once the rows are grouped. */
typedef struct {
    const Projection *job;
    RowList rows;
    const ChosenEnds *ends;
    const RowGroups *groups;
    Content content;
} Grouping;

static bool refuse_group(Run *run, const Grouping *grouping, const MergeRule *rule) {
    const Projection *job = grouping->job;
    Ids *const *ids = grouping->ends->ids;
    int col_bits = grouping->groups->col_bits;
    uint64_t source = rule->key >> col_bits;
    QuotedId first = id_quote(ids_get(ids[0], (uint32_t)source));
    char entry[2 * sizeof first.text + 16];
    if (makes_graph(job)) {
        Id target = ids_get(ids[1], (uint32_t)(rule->key - (source << col_bits)));
        snprintf(entry, sizeof entry, "edge %s %s %s", first.text,
                 makes_undirected(job) ? "-" : "->", id_quote(target).text);
    } else {
        snprintf(entry, sizeof entry, "id %s", first.text);
    }
    if (rule->rule == DUPLICATES_ERROR) {
        return fail(&run->error, STATUS_INVALID,
                    "the %s is in more than one chosen row, and `duplicates` is error", entry);
    }
    return fail(&run->error, STATUS_OVERFLOW,
                "%s: the sum for the %s does not fit %s; give `type`: fp64 rounds it, and an "
                "integer type wraps it",
                value_formulas(job).field, entry,
                TYPE_NAMES[rule->type == TYPE_UINT64 ? TYPE_UINT64 : TYPE_INT64]);
}

/* A word of `*type` for each group: its merged values of one formula, or with none its rows. */
static Buffer *merge_values(Run *run, const Grouping *grouping, size_t index, Type *type) {
    const Projection *job = grouping->job;
    MergeRule rule = {job->duplicates, TYPE_INT64, .wraps = job->type != TYPE_AUTO};
    SCOPED_BUFFER *values = NULL;
    if (value_formulas(job).count > 0) {
        RowFunction function;
        values = buffer_create(run, grouping->rows.count, sizeof(uint64_t));
        if (!values || !compile_value(job, index, ASK_VALUE, &function, &run->error) ||
            !rows_evaluate(run, job->table.graph, &function, grouping->rows, buffer_data(values))) {
            return NULL;
        }
        rule.type = function.function.output.type;
    }
    SCOPED_BUFFER *merged = buffer_create(run, grouping->groups->count, sizeof(uint64_t));
    if (!merged ||
        !RUN_STEP(merge_groups, run, grouping->groups, values ? buffer_data(values) : NULL, &rule,
                  buffer_data(merged)) ||
        (rule.key != NO_KEY && !refuse_group(run, grouping, &rule))) {
        return NULL;
    }
    *type = rule.type;
    return buffer_retain(merged);
}

static Matrix *make_sparse(Run *run, const Grouping *grouping) {
    Type type = TYPE_AUTO;
    Matrix *matrix = NULL;
    SCOPED_BUFFER *merged = merge_values(run, grouping, 0, &type);
    if (merged) {
        RUN_STEP(assemble_groups, run, grouping->groups, buffer_data(merged), type,
                 grouping->content, &matrix);
    }
    return matrix;
}

/* Integers become floats beside a column of those, or as uint64 beside int64. */
static bool check_not_rounded(Run *run, const Grouping *grouping, uint32_t column, Type type,
                              Type stored, Buffer *merged) {
    const Projection *job = grouping->job;
    if (job->type != TYPE_AUTO || !type_is_integer(type) || !type_is_float(stored)) {
        return true;
    }
    uint64_t count = 0;
    return RUN_STEP(count_long_words, run, buffer_data(merged), grouping->groups->count,
                    type != TYPE_UINT64, &count) &&
           (count == 0 ||
            fail(&run->error, STATUS_OVERFLOW,
                 "values: '%.64s' has an integer past 2^53, which the matrix's floats may round; "
                 "leave the column out, or give `type` fp64 to round it",
                 value_formulas(job).items[column].text));
}

/* An id that only `ids_from` has gets no entries. */
static Matrix *make_dense(Run *run, const Grouping *grouping) {
    const Projection *job = grouping->job;
    const RowGroups *groups = grouping->groups;
    uint32_t ids = groups->pairs.rows;
    uint32_t width = job->values.items ? (uint32_t)job->values.count : 1;
    Format format = groups->count == ids ? FORMAT_FULL : FORMAT_BITMAP;
    SCOPED_DRAFT draft = {0};
    if (!draft_dense(run, &draft, format, job->values.items ? ids : 1,
                     job->values.items ? width : ids, grouping->content)) {
        return NULL;
    }
    uint64_t slots = matrix_slots(draft.matrix);
    uint64_t value_bytes = draft.values ? slots * type_size(draft.matrix->type) : 0;
    const Backend *backend = run->device->backend;
    if (format == FORMAT_BITMAP &&
        !(backend->fill(run, draft.bitmap, 0, slots) &&
          (value_bytes == 0 || backend->fill(run, draft.values, 0, value_bytes)))) {
        return NULL;
    }
    for (uint32_t column = 0; column < width; column++) {
        Type type = TYPE_AUTO;
        SCOPED_BUFFER *merged = merge_values(run, grouping, column, &type);
        if (!merged ||
            !check_not_rounded(run, grouping, column, type, draft.matrix->type, merged) ||
            !RUN_STEP(scatter_groups, run, groups, buffer_data(merged), type, &draft, width,
                      column) ||
            !reach(run, GROUPED + (1 - GROUPED) * column / width)) {
            return NULL;
        }
    }
    return draft_finish_bitmap(&draft, groups->count * width);
}

static Graph *wrap_result(Run *run, const Projection *job, Matrix *matrix, const ChosenEnds *ends) {
    if (makes_graph(job)) {
        return graph_wrap(run, matrix, ends->ids[0], ends->ids[1]);
    }
    if (!job->values.items) {
        return graph_wrap(run, matrix, NULL, ends->ids[0]);
    }
    SCOPED_IDS *positions = ids_by_position(run, (uint32_t)job->values.count);
    return positions ? graph_wrap(run, matrix, ends->ids[0], positions) : NULL;
}

bool run_projection(Run *run, const OperationInput *input, Result *result) {
    const Projection *job = input->parameters;
    Type type = TYPE_AUTO;
    bool has_values = value_formulas(job).count > 0;
    SCOPED_ROW_LIST rows = {job->table.graph->table->rows, NULL};
    SCOPED_CHOSEN_ENDS ends = {0};
    CLEANUP(groups_free) RowGroups groups = {0};
    run_note_kernel(run, "project");
    if (!projection_type(job, &type, &run->error) || !prefetch_columns(run, job) ||
        !choose_rows(run, job, &rows, result) || !reach(run, CHOSEN) ||
        !ends_find(run, job, rows, &ends) || !reach(run, NUMBERED) ||
        !RUN_STEP(group_pairs, run, ends.pairs, has_values, &groups) || !reach(run, GROUPED)) {
        return false;
    }
    buffer_release(ends.indices);
    ends.indices = NULL;
    Grouping grouping = {job, rows, &ends, &groups, content_valued(type)};
    grouping.content.valued = has_values || job->duplicates == DUPLICATES_SUM;
    SCOPED_MATRIX *matrix = (makes_graph(job) ? make_sparse : make_dense)(run, &grouping);
    result->whole = matrix ? wrap_result(run, job, matrix, &ends) : NULL;
    return result->whole &&
           (job->directed || !job->bipartite ||
            result_warn(run, result,
                        "a bipartite graph keeps each edge once, from source to target; use "
                        "`transpose` to go the other way"));
}
