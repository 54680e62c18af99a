/* Matching operands by id. */
#include <inttypes.h>
#include <stdio.h>

#include "engine/call/operand.h"
#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"
#include "engine/matrix/derived.h"
#include "engine/ops/distributed.h"

static bool meet_by_position(const Ids *left, const Ids *right) {
    return (left->by_position || right->by_position) && left->count == right->count;
}

bool check_same_range(Run *run, const Ids *left, const Ids *right, const char *left_name,
                      const char *right_name) {
    if (left->by_position || right->by_position) {
        return left->count == right->count ||
               fail(&run->error, STATUS_MISMATCH,
                    "the shapes do not match: %s number %" PRIu32 " and %s %" PRIu32
                    ", and an array's rows match by position, one for each vertex in id order",
                    left_name, left->count, right_name, right->count);
    }
    if (!left->declared || !right->declared || ids_equal(left, right)) {
        return true;
    }
    if (left->count != right->count) {
        return fail(&run->error, STATUS_MISMATCH,
                    "the shapes do not match: %s number %" PRIu32 " and %s %" PRIu32
                    ", and files declared both sizes; check for a missing `transpose`",
                    left_name, left->count, right_name, right->count);
    }
    return fail(&run->error, STATUS_MISMATCH,
                "%s are numbered from %" PRId64 " and %s from %" PRId64
                ", so they would meet out of step; load one again with the other's `first_id`",
                left_name, left->first, right_name, right->first);
}

static bool share_an_id(Run *run, const Ids *left, const Ids *right) {
    const Ids *fewer = left->count < right->count ? left : right;
    const Ids *more = fewer == left ? right : left;
    uint64_t steps = ids_search_steps(more);
    Pacer pacer = {run, 0};
    for (uint32_t index = 0; index < fewer->count && pacer_continues(&pacer, steps); index++) {
        if (ids_find(more, ids_get(fewer, index)) != NO_INDEX) {
            return true;
        }
    }
    return fewer->count == 0; /* A side with no vertices fits anything. */
}

bool check_joinable(Run *run, const Ids *left, const Ids *right, const char *left_name,
                    const char *right_name) {
    return check_same_range(run, left, right, left_name, right_name) &&
           (meet_by_position(left, right) || share_an_id(run, left, right) ||
            fail(&run->error, STATUS_MISMATCH,
                 "%s and %s share no id; check for a missing `transpose`", left_name, right_name));
}

typedef struct {
    const Ids *from;
    const Ids *to;
} Alignment;

static bool build_alignment(Run *run, Matrix *anchor, const void *argument, Derived *derived) {
    (void)anchor;
    const Alignment *alignment = argument;
    uint32_t count = alignment->from->count;
    SCOPED_MEMORY uint32_t *indices = ids_map(run, alignment->from, alignment->to);
    for (uint32_t i = 0; indices && i < count; i++) {
        derived->numbers[0] += indices[i] == NO_INDEX;
    }
    derived->parts[0] = indices ? buffer_from_host(run, indices, count, sizeof *indices) : NULL;
    return derived->parts[0] != NULL;
}

static bool is_lasting(Alignment alignment) {
    return ids_serial(alignment.from) != 0 && ids_serial(alignment.to) != 0;
}

/* Its part is each id's index in the other set, and its number counts those that have none. */
static const Derived *derive_alignment(Run *run, Alignment alignment) {
    DerivedKey key = {"alignment", {ids_serial(alignment.to)}};
    return derive(run, alignment.from->anchor, key, build_alignment, &alignment);
}

Buffer *ids_alignment(Run *run, const Ids *from, const Ids *to) {
    Alignment alignment = {from, to};
    if (is_lasting(alignment)) {
        const Derived *cached = derive_alignment(run, alignment);
        return cached ? buffer_retain(cached->parts[0]) : NULL;
    }
    Derived once = {0};
    return build_alignment(run, NULL, &alignment, &once) ? once.parts[0] : NULL;
}

Ids *aligned_union(Run *run, Ids *a, Ids *b) {
    if (meet_by_position(a, b)) {
        return ids_retain(named_side(a, b));
    }
    Ids *larger = a->count >= b->count ? a : b;
    Alignment alignment = {larger == a ? b : a, larger};
    if (ids_equal(a, b) || !is_lasting(alignment) ||
        (a->kind == IDS_TEXT) != (b->kind == IDS_TEXT)) {
        return ids_union(run, a, b);
    }
    const Derived *cached = derive_alignment(run, alignment);
    if (!cached) {
        return NULL;
    }
    return cached->numbers[0] == 0 ? ids_retain(larger) : ids_union(run, a, b);
}

static bool moves(Alignment side) {
    return side.from && side.to && !ids_equal(side.from, side.to) &&
           !meet_by_position(side.from, side.to);
}

typedef struct {
    Alignment rows; /* A vector's has no ids. */
    Alignment cols;
} Move;

static bool build_moved(Run *run, Matrix *source, const void *argument, Derived *derived) {
    const Move *move = argument;
    SCOPED_BUFFER *row_map =
        moves(move->rows) ? ids_alignment(run, move->rows.from, move->rows.to) : NULL;
    SCOPED_BUFFER *col_map =
        moves(move->cols) ? ids_alignment(run, move->cols.from, move->cols.to) : NULL;
    Relabel relabel = {move->rows.to ? move->rows.to->count : 1, move->cols.to->count, row_map,
                       col_map};
    derived->matrix = failed(&run->error) ? NULL : matrix_relabel(run, source, &relabel);
    return derived->matrix != NULL;
}

static Matrix *move_to_ids(Run *run, Labelled source, const Ids *row_ids, const Ids *col_ids) {
    Move move = {{source.row_ids, row_ids}, {source.col_ids, col_ids}};
    if (!source.matrix || (!moves(move.rows) && !moves(move.cols))) {
        return matrix_retain(source.matrix);
    }
    if ((!moves(move.rows) || is_lasting(move.rows)) &&
        (!moves(move.cols) || is_lasting(move.cols))) {
        DerivedKey key = {"aligned",
                          {ids_serial(source.row_ids), ids_serial(row_ids),
                           ids_serial(source.col_ids), ids_serial(col_ids)}};
        return derive_structure(run, source.matrix, key, build_moved, &move);
    }
    Derived once = {0};
    return build_moved(run, source.matrix, &move, &once) ? once.matrix : NULL;
}

static bool check_side(Run *run, const Ids *from, const Ids *to, const char *field) {
    if (!moves((Alignment){from, to})) {
        return true;
    }
    char name[48];
    (void)snprintf(name, sizeof name, "the ids of `%s`", field);
    return check_same_range(run, from, to, name, "those that it must match");
}

/* Fails, naming an id of one of the entries that matching dropped. */
static void name_stray_id(Run *run, Labelled source, Ids *row_ids, Ids *col_ids,
                          const char *field) {
    SCOPED_MATRIX *pattern = matrix_pattern(run, matrix_part(source.matrix));
    Entries entries = {0};
    bool known =
        pattern && run->device->backend->entries(run, pattern, 0, pattern->entries, &entries);
    uint64_t steps = ids_search_steps(col_ids);
    Pacer pacer = {run, 0};
    for (uint64_t i = 0; known && i < entries.count && pacer_continues(&pacer, steps); i++) {
        uint32_t index = 0;
        known =
            (!source.row_ids ||
             find_vertex(run, row_ids, ids_get(source.row_ids, entries.rows[i]), field, &index)) &&
            find_vertex(run, col_ids, ids_get(source.col_ids, entries.cols[i]), field, &index);
    }
    entries_free(&entries);
    if (source.matrix->distribution) { /* Another process may have found one. */
        comm_exchange(run, NULL, NULL, 0);
    }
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
    /* A vector may name a few of an array's rows by their numbers. */
    bool names_positions =
        !row_ids && col_ids->by_position && source.col_ids && !source.col_ids->declared;
    if (!check_side(run, source.row_ids, row_ids, field) ||
        (!names_positions && !check_side(run, source.col_ids, col_ids, field))) {
        return NULL;
    }
    SCOPED_MATRIX *matched = move_to_ids(run, source, row_ids, col_ids);
    if (matched && strict && matched->entries < source.matrix->entries) {
        name_stray_id(run, source, row_ids, col_ids, field);
        return NULL;
    }
    return matrix_retain(matched);
}

typedef struct {
    Labelled source;
    Select select;
} Triangle;

static bool build_triangle_by_id(Run *run, Matrix *matrix, const void *argument, Derived *derived) {
    const Triangle *triangle = argument;
    Labelled source = {matrix, triangle->source.row_ids, triangle->source.col_ids};
    SCOPED_IDS *ids = ids_union(run, source.row_ids, source.col_ids);
    SCOPED_MATRIX *square = ids ? move_to_ids(run, source, ids, ids) : NULL;
    SCOPED_LABELLED selected = {matrix_filter(run, square, &(Filter){.select = triangle->select}),
                                ids, ids};
    derived->matrix = ids ? move_to_ids(run, selected, source.row_ids, source.col_ids) : NULL;
    return derived->matrix != NULL;
}

Matrix *select_by_id(Run *run, Labelled source, Select select) {
    DerivedKey key = {"select_by_id",
                      {select.kind, ids_serial(source.row_ids), ids_serial(source.col_ids)}};
    return source.matrix ? derive_structure(run, source.matrix, key, build_triangle_by_id,
                                            &(Triangle){source, select})
                         : NULL;
}
