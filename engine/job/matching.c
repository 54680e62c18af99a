/* Matching operands by id. */
#include <inttypes.h>

#include "engine/job/operand.h"
#include "engine/runtime/memory.h"

bool find_vertex(Run *run, const Ids *ids, Id id, const char *field, uint32_t *index) {
    *index = ids_find(ids, id);
    return *index != NO_INDEX ||
           fail(&run->error, STATUS_UNKNOWN_ID, "`%s` names %s, which is not a vertex of the graph",
                field, id_quote(id).text);
}

static bool sizes_disagree(const Ids *left, const Ids *right) {
    return left->declared && right->declared && left->count != right->count;
}

static bool share_an_id(const Ids *left, const Ids *right) {
    const Ids *fewer = left->count < right->count ? left : right;
    const Ids *more = fewer == left ? right : left;
    for (uint32_t index = 0; index < fewer->count; index++) {
        if (ids_find(more, ids_get(fewer, index)) != NO_INDEX) {
            return true;
        }
    }
    return fewer->count == 0; /* A side with no vertices fits anything. */
}

bool check_joinable(Run *run, const Ids *left, const Ids *right, const char *left_name,
                    const char *right_name) {
    if (sizes_disagree(left, right)) {
        return fail(&run->error, STATUS_MISMATCH,
                    "the shapes do not match: %s number %" PRIu32 " and %s %" PRIu32
                    "; check for a missing `transpose`",
                    left_name, left->count, right_name, right->count);
    }
    return share_an_id(left, right) ||
           fail(&run->error, STATUS_MISMATCH,
                "%s and %s share no id; check for a missing `transpose`", left_name, right_name);
}

static Buffer *map_between(Run *run, const Ids *from, const Ids *to) {
    SCOPED_MEMORY uint32_t *indices = ids_map(run, from, to);
    return indices ? buffer_from_host(run, indices, from->count, sizeof *indices) : NULL;
}

/* Leaves *map NULL where the ids already agree. */
static bool map_side(Run *run, const Ids *from, const Ids *to, const char *field, Buffer **map) {
    if (!from || ids_equal(from, to)) {
        return true;
    }
    if (sizes_disagree(from, to)) {
        return fail(&run->error, STATUS_MISMATCH,
                    "the shapes do not match: `%s` has a side of %" PRIu32 " where %" PRIu32
                    " is needed, and files declared both sizes",
                    field, from->count, to->count);
    }
    *map = map_between(run, from, to);
    return *map != NULL;
}

/* Fails, naming an id of one of the entries that matching dropped. */
static void name_stray_id(Run *run, Labelled source, Ids *row_ids, Ids *col_ids,
                          const char *field) {
    SCOPED_MATRIX *pattern = matrix_pattern(run, source.matrix);
    Entries entries = {0};
    bool known =
        pattern && run->device->backend->entries(run, pattern, 0, pattern->entries, &entries);
    for (uint64_t i = 0; known && i < entries.count; i++) {
        uint32_t index = 0;
        known =
            (!source.row_ids ||
             find_vertex(run, row_ids, ids_get(source.row_ids, entries.rows[i]), field, &index)) &&
            find_vertex(run, col_ids, ids_get(source.col_ids, entries.cols[i]), field, &index);
    }
    entries_free(&entries);
    fail(&run->error, STATUS_INTERNAL, "matching `%s` by id lost entries", field);
}

Matrix *match_by_id(Run *run, Labelled source, Ids *row_ids, Ids *col_ids, bool strict,
                    const char *field) {
    if (!source.matrix) {
        return NULL;
    }
    if (!source.col_ids && source.matrix->cols != col_ids->count) {
        fail(&run->error, STATUS_MISMATCH,
             "`%s` has %" PRIu32 " values where %" PRIu32
             " are needed, one for each vertex in id order; or give `ids` and `values`",
             field, source.matrix->cols, col_ids->count);
        return NULL;
    }
    SCOPED_BUFFER *row_map = NULL;
    SCOPED_BUFFER *col_map = NULL;
    if (!map_side(run, source.row_ids, row_ids, field, &row_map) ||
        !map_side(run, source.col_ids, col_ids, field, &col_map)) {
        return NULL;
    }
    if (!row_map && !col_map) {
        return matrix_retain(source.matrix);
    }
    Relabel relabel = {row_ids ? row_ids->count : 1, col_ids->count, row_map, col_map};
    SCOPED_MATRIX *matched = matrix_relabel(run, source.matrix, &relabel);
    if (matched && strict && matched->entries < source.matrix->entries) {
        name_stray_id(run, source, row_ids, col_ids, field);
        return NULL;
    }
    return matrix_retain(matched);
}

static Matrix *move_to_ids(Run *run, Labelled source, const Ids *row_ids, const Ids *col_ids) {
    SCOPED_BUFFER *row_map = source.matrix ? map_between(run, source.row_ids, row_ids) : NULL;
    SCOPED_BUFFER *col_map = row_map ? map_between(run, source.col_ids, col_ids) : NULL;
    Relabel relabel = {row_ids->count, col_ids->count, row_map, col_map};
    return col_map ? matrix_relabel(run, source.matrix, &relabel) : NULL;
}

Matrix *select_by_id(Run *run, Labelled source, Select select) {
    SCOPED_IDS *ids = ids_union(run, source.row_ids, source.col_ids);
    if (!ids) {
        return NULL;
    }
    SCOPED_MATRIX *square = move_to_ids(run, source, ids, ids);
    SCOPED_LABELLED selected = {matrix_filter(run, square, &(Filter){.select = select}), ids, ids};
    return move_to_ids(run, selected, source.row_ids, source.col_ids);
}
