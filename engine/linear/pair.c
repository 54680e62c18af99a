#include "engine/linear/pair.h"

#include "engine/linear/region.h"

static Named side_of(const LinearJob *job, int side) {
    return side == 0 ? (Named){&job->a, "a"} : (Named){&job->b, "b"};
}

/* A number or a vector that takes the entries of the matrix beside it. */
static bool spreads_over(const Operand *operand, const Operand *other) {
    return !operand_is_vector(other) &&
           (operand->kind == OPERAND_NUMBER || operand_is_broadcast(operand));
}

static bool has_spread_operand(const LinearJob *job) {
    return spreads_over(&job->a, &job->b) || spreads_over(&job->b, &job->a);
}

/* A column beside a row: each value of one meets each of the other. */
static bool is_outer(const LinearJob *job) {
    return operand_is_broadcast(&job->a) && operand_is_broadcast(&job->b) && job->a.as != job->b.as;
}

bool check_pair(const LinearJob *job, Error *error) {
    if (is_outer(job)) {
        return job->mode != MODE_UNION ||
               fail(error, STATUS_INVALID,
                    "a column and a row meet where both have an entry, so `mode` cannot be union");
    }
    if (has_spread_operand(job)) {
        return job->mode != MODE_UNION ||
               fail(error, STATUS_INVALID,
                    "a number or a broadcast beside a matrix touches its stored entries only, so "
                    "`mode` cannot be union");
    }
    return check_not_broadcast(&job->a, "a", error) && check_not_broadcast(&job->b, "b", error) &&
           (operand_is_vector(&job->a) == operand_is_vector(&job->b) ||
            fail(error, STATUS_MISMATCH,
                 "`a` and `b` must be two graphs or two vectors; beside a graph, give a "
                 "number, or a vector `as` a row, a column or a diagonal"));
}

/* The operand whose kind and ids the result takes. */
static const Operand *shaping_operand(const LinearJob *job) {
    bool b_says_more = (operand_is_vector(&job->a) && !operand_is_vector(&job->b)) ||
                       (!job->a.graph && job->b.graph) ||
                       (job->a.kind == OPERAND_NUMBER && job->b.kind == OPERAND_LITERAL);
    return b_says_more ? &job->b : &job->a;
}

static Foresight foresee_outer(const LinearJob *job) {
    int across = job->b.as == AS_ROW;
    Foresight column = foresee_like(side_of(job, !across).operand, job->type);
    Foresight row = foresee_like(side_of(job, across).operand, job->type);
    Extent extent = {FORMAT_FULL, column.extent.cols, row.extent.cols,
                     column.extent.entries * row.extent.entries};
    if (job->mask.kind != OPERAND_NONE && !job->mask.complement) {
        extent.entries = fmin(extent.entries, operand_extent(&job->mask, 0).entries);
    }
    extent.format = extent.entries < extent.rows * extent.cols ? FORMAT_SPARSE : FORMAT_FULL;
    return (Foresight){
        .kind = RESULT_MATRIX, .extent = extent, .row_ids = column.col_ids, .col_ids = row.col_ids};
}

Foresight foresee_pair(const LinearJob *job) {
    return is_outer(job) ? foresee_outer(job) : foresee_like(shaping_operand(job), job->type);
}

double pair_entries(const LinearJob *job) {
    if (is_outer(job)) {
        /* Both sides are spread out as large as the result. */
        return 3 * foresee_outer(job).extent.entries;
    }
    const Operand *shape = shaping_operand(job);
    Extent first = operand_extent(shape, 0);
    /* How many slots a number beside it stands in. */
    double reach = job->mode == MODE_UNION ? first.cols : first.entries;
    if (job->mask.kind != OPERAND_NONE && !job->mask.complement) {
        reach = fmin(reach, operand_extent(&job->mask, first.cols).entries);
    }
    const Operand *other = shape == &job->a ? &job->b : &job->a;
    return first.entries +
           (operand_is_broadcast(other) ? reach : operand_extent(other, reach).entries);
}

static bool match_side(Run *run, const LinearJob *job, const Typing *typing, const Frame *frame,
                       int side, MatchedPair *pair) {
    Named named = side_of(job, side);
    pair->sides[side] = frame_operand(run, frame, named, typing->written[side],
                                      job_reads_values(job, named.operand));
    return pair->sides[side] != NULL;
}

static bool mask_side(Run *run, Mask mask, int side, MatchedPair *pair) {
    return matrix_replace(&pair->sides[side], matrix_within(run, pair->sides[side], mask));
}

static bool match_spread(Run *run, const LinearJob *job, const Typing *typing, const Frame *frame,
                         Mask mask, MatchedPair *pair) {
    int spread = spreads_over(&job->b, &job->a);
    int whole = !spread;
    if (!match_side(run, job, typing, frame, whole, pair) || !mask_side(run, mask, whole, pair)) {
        return false;
    }
    Named named = side_of(job, spread);
    bool is_column = named.operand->as == AS_COLUMN;
    SCOPED_MATRIX *vector =
        operand_vector(run, named.operand, named.field, is_column ? frame->row_ids : frame->col_ids,
                       typing->written[spread]);
    pair->sides[spread] =
        matrix_broadcast(run, pair->sides[whole], vector, is_column ? LOOKUP_ROW : LOOKUP_COL);
    return pair->sides[spread] != NULL;
}

/* The mask goes first, so that nothing is computed, or refused, that it would drop. */
static bool match_alike(Run *run, const LinearJob *job, const Typing *typing, const Frame *frame,
                        Mask mask, MatchedPair *pair) {
    if (!match_side(run, job, typing, frame, 0, pair) ||
        !match_side(run, job, typing, frame, 1, pair)) {
        return false;
    }
    int smaller = matrix_slots(pair->sides[1]) < matrix_slots(pair->sides[0]);
    return mask_side(run, mask, smaller, pair) &&
           (job->mode != MODE_UNION || mask_side(run, mask, !smaller, pair));
}

static bool match_outer(Run *run, const LinearJob *job, const Typing *typing, Frame *frame,
                        MatchedPair *pair) {
    int across = job->b.as == AS_ROW;
    Named down = side_of(job, !across);
    Named along = side_of(job, across);
    SCOPED_MATRIX *pattern = NULL;
    if (!frame_of_sides(run, down, along, frame) || !frame_mask(run, frame, &job->mask, &pattern)) {
        return false;
    }
    SCOPED_MATRIX *column =
        operand_vector(run, down.operand, down.field, frame->row_ids, typing->written[!across]);
    SCOPED_MATRIX *row = column ? operand_vector(run, along.operand, along.field, frame->col_ids,
                                                 typing->written[across])
                                : NULL;
    if (!row) {
        return false;
    }
    SCOPED_REGION region = {.rows = has_every_entry(column) ? NULL : matrix_pattern(run, column),
                            .cols = has_every_entry(row) ? NULL : matrix_pattern(run, row)};
    Mask mask = {pattern, job->mask.complement};
    SCOPED_MATRIX *places =
        failed(&run->error) ? NULL : number_in_region(run, frame, scalar_bool(true), region, mask);
    pair->sides[!across] = matrix_broadcast(run, places, column, LOOKUP_ROW);
    pair->sides[across] = matrix_broadcast(run, places, row, LOOKUP_COL);
    return pair->sides[0] && pair->sides[1];
}

bool match_pair(Run *run, const LinearJob *job, const Typing *typing, Frame *frame,
                MatchedPair *pair) {
    if (is_outer(job)) {
        return match_outer(run, job, typing, frame, pair);
    }
    bool is_spread = has_spread_operand(job);
    bool has_frame = is_spread ? frame_of(run, side_of(job, operand_is_vector(&job->a)), frame)
                               : frame_of_both(run, side_of(job, 0), side_of(job, 1),
                                               job->mode != MODE_UNION, frame);
    SCOPED_MATRIX *pattern = NULL;
    if (!has_frame || !frame_mask(run, frame, &job->mask, &pattern)) {
        return false;
    }
    Mask mask = {pattern, job->mask.complement};
    return (is_spread ? match_spread : match_alike)(run, job, typing, frame, mask, pair);
}
