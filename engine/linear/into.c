#include "engine/linear/into.h"

#include "engine/call/id_values.h"
#include "engine/linear/exact.h"
#include "engine/linear/frame.h"
#include "engine/linear/labels.h"

/* The entries of `into` that a write with no `accum` leaves, but for those that T replaces. */
static Matrix *spared_entries(Run *run, Matrix *into, WriteRegion region, Mask mask) {
    if (region.is_covered) {
        return matrix_retain(into);
    }
    if (region.rows || region.cols) {
        SCOPED_MATRIX *pattern = matrix_pattern(run, into);
        SCOPED_MATRIX *reached = matrix_in_region(run, pattern, region);
        SCOPED_MATRIX *erased = matrix_mask(run, reached, mask);
        return erased ? matrix_mask(run, into, (Mask){erased, true}) : NULL;
    }
    return mask.pattern ? matrix_mask(run, into, (Mask){mask.pattern, !mask.complement})
                        : matrix_empty(run, into->type, into->rows, into->cols);
}

static Matrix *matched_values(Run *run, const Frame *frame, Named named, Type written) {
    SCOPED_MATRIX *matched = frame_operand(run, frame, named, written, true);
    const Graph *graph = named.operand->graph;
    return graph && labels_are_spelled(graph->labels, graph->matrix->type)
               ? labels_spelled_out(run, matched, graph->labels)
               : matrix_retain(matched);
}

typedef struct {
    const LinearJob *job;
    Accumulation plan;
    WriteRegion region;
    Mask mask;
    bool is_vector;
} Write;

static Matrix *written_values(Run *run, const Write *write, Matrix *into, Matrix *made) {
    const Accumulation *plan = &write->plan;
    if (!plan->reads_into) {
        return check_values_survive(run, made, &plan->typing)
                   ? matrix_cast(run, made, plan->output.type)
                   : NULL;
    }
    /* What `clear` drops could not wrap, since T has no entry there. So it may go first. */
    SCOPED_MATRIX *kept =
        write->job->clear ? matrix_within(run, into, write->mask) : matrix_retain(into);
    if (kept && !accum_is_given(write->job->accum)) {
        matrix_replace(&kept, spared_entries(run, kept, write->region, write->mask));
    }
    Pairing pairing = {.multiply = plan->typing.semiring.multiply,
                       .is_union = true,
                       .function = plan->function,
                       .is_vector = write->is_vector};
    if (!plan->function && !plan->output.record) {
        return exact_pair_up(run, kept, made, pairing, &plan->typing);
    }
    return check_values_survive(run, kept, &plan->typing) &&
                   check_values_survive(run, made, &plan->typing)
               ? matrix_pair_up(run, kept, made, pairing, plan->output.type)
               : NULL;
}

/* An `accum` with no `clear` changes nothing outside T, so if T is small only that is compared. */
static bool count_changes(Run *run, const LinearJob *job, Matrix *into, Matrix *made,
                          Matrix *written, uint64_t *changed) {
    if (!into || !made) {
        return false;
    }
    bool is_local = device_is_cpu(run->device) && accum_is_given(job->accum) && !job->clear &&
                    into->type == written->type && !format_is_dense(made->format) &&
                    fills_few(made->entries, matrix_slots(into));
    Mask reach = {.pattern = is_local ? made : NULL};
    SCOPED_MATRIX *before = matrix_within(run, into, reach);
    SCOPED_MATRIX *after = matrix_within(run, written, reach);
    return matrix_count_changes(run, before, after, changed);
}

/* Brings the vertex fields of both sides' records to one set of ids, which it returns. */
static Ids *match_records(Run *run, const Write *write, const Frame *frame, const Graph *whole,
                          Matrix **into, Matrix **made) {
    const Function *function = write->plan.function;
    const Graph *graphs[] = {write->job->into.graph, whole};
    Ids *labels[] = {operand_labels(&write->job->into), whole->labels};
    PositionIds at = entry_position_ids(frame->row_ids, frame->col_ids);
    SCOPED_IDS *ids = NULL;
    if (function && function->reads & READS_POSITION) {
        bool is_clear = check_vertex_sources(function, at, "accum", &run->error);
        ids = is_clear ? ids_retain(likely_vertex_ids(function, at, graphs)) : NULL;
    } else if (labels[0] && labels[1]) {
        ids = aligned_union(run, labels[1], labels[0]);
    } else {
        return ids_retain(write->plan.labels);
    }
    Matrix **sides[] = {into, made};
    for (int side = 0; ids && side < 2; side++) {
        if (labels[side]) {
            matrix_replace(sides[side], relabel_vertex_fields(run, *sides[side], whole->record,
                                                              labels[side], ids));
        }
    }
    return ids_retain(ids);
}

/* What an absent entry meant in `into`, or else in T. Where they are added up, it is nothing. */
static Scalar written_fill(const LinearJob *job, const Graph *made, Type type) {
    Scalar own = job->into.graph ? fill_as_type(job->into.graph, type) : scalar_int64(0);
    bool adds = accum_is_given(job->accum) && job->accum.binary.name == MULTIPLY_PLUS;
    return scalar_is_zero(own) && !adds ? fill_as_type(made, type) : own;
}

bool write_into_region(Run *run, const OperationInput *input, WriteRegion region, Result *result) {
    const LinearJob *job = input->parameters;
    if (job->into.kind == OPERAND_NONE) {
        return true;
    }
    SCOPED_GRAPH *whole = result->whole;
    result->whole = NULL;
    Operand own = {.kind = OPERAND_STORED, .graph = whole};
    Named named_into = {&job->into, "into"};
    Named named_made = {&own, "result"};
    SCOPED_FRAME frame = {0};
    SCOPED_MATRIX *mask = NULL;
    Write write;
    if (!type_accumulation(job, graph_value_type(whole), whole->labels, &write.plan, &run->error) ||
        !frame_of_both(run, named_made, named_into, false, &frame)) {
        return false;
    }
    bool needs_mask =
        mask_rules_write(job) && (job->clear || !(accum_is_given(job->accum) || region.is_covered));
    if (needs_mask && !operand_mask(run, &job->mask, frame.row_ids, frame.col_ids, false, &mask)) {
        return false;
    }
    write.job = job;
    write.region = region;
    write.mask = (Mask){mask, job->mask.complement};
    write.is_vector = !frame.row_ids;

    SCOPED_MATRIX *into = matched_values(run, &frame, named_into, write.plan.typing.written[0]);
    SCOPED_MATRIX *made = into ? matched_values(run, &frame, named_made, TYPE_AUTO) : NULL;
    SCOPED_IDS *labels = made && record_has_vertices(whole->record)
                             ? match_records(run, &write, &frame, whole, &into, &made)
                             : ids_retain(write.plan.labels);
    SCOPED_MATRIX *written = failed(&run->error) ? NULL : written_values(run, &write, into, made);
    uint64_t changed = 0;
    if (!written ||
        !(input->ignores_changes || count_changes(run, job, into, made, written, &changed)) ||
        !frame_answer(run, &frame, written, write.plan.output.record, labels, result)) {
        return false;
    }
    graph_set_fill(result->whole, written_fill(job, whole, written->type));
    result_add_scalar(result, "changed", scalar_int64((int64_t)changed));
    return true;
}

bool write_into(Run *run, const OperationInput *input, Result *result) {
    return write_into_region(run, input, (WriteRegion){0}, result);
}
