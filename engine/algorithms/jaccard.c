/* Jaccard similarity on the simple graph: the neighbours that two vertices share, over those that
 * either has. A product counts the shared ones, and the degrees give the rest. Every pair that was
 * asked for has an entry, even if it shares none. */
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/device/memory.h"
#include "engine/job/operand.h"
#include "engine/matrix/build.h"

static Matrix *build_pairs(Run *host, Ids *ids, IdList pairs, const char *field) {
    Triples triples = {.rows = ids->count,
                       .cols = ids->count,
                       .count = pairs.count / 2,
                       .type = TYPE_BOOL,
                       .duplicates = DUPLICATES_FIRST};
    triples.row_of = memory_allocate(host, triples.count, sizeof *triples.row_of);
    triples.col_of = memory_allocate(host, triples.count, sizeof *triples.col_of);
    bool found = triples.row_of && triples.col_of;
    for (uint64_t i = 0; found && i < triples.count; i++) {
        found = find_vertex(host, ids, pairs.items[2 * i], field, &triples.row_of[i]) &&
                find_vertex(host, ids, pairs.items[2 * i + 1], field, &triples.col_of[i]);
    }
    if (!found) {
        memory_free(triples.row_of);
        memory_free(triples.col_of);
        return NULL;
    }
    SCOPED_MATRIX *matrix = matrix_build(host, &triples, NULL);
    return matrix && matrix_share(host, matrix) ? matrix_retain(matrix) : NULL;
}

/* A pattern with an entry for each pair of ids, built on the host whatever the run's device. */
static Matrix *pattern_of_pairs(Run *run, Ids *ids, IdList pairs, const char *field) {
    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    SCOPED_MATRIX *matrix = build_pairs(&host, ids, pairs, field);
    return run_end_part(&host, run) ? matrix_retain(matrix) : NULL;
}

/* In the source's row: how many neighbours it shares with each other vertex. */
static Matrix *two_hops_from(Run *run, const Question *question, Matrix *simple) {
    Id ends[] = {question->options->source, question->options->source};
    MxmOptions options = {.semiring = {MONOID_PLUS, MULTIPLY_PAIR}, .type = TYPE_INT32};
    SCOPED_MATRIX *start = pattern_of_pairs(run, question->ids, (IdList){ends, 2}, "source");
    SCOPED_MATRIX *one_hop = matrix_mxm(run, start, simple, &options);
    SCOPED_MATRIX *two_hops = matrix_mxm(run, one_hop, simple, &options);
    SCOPED_MATRIX *others = matrix_filter(run, two_hops, &(Filter){.select.kind = SELECT_OFFDIAG});
    return matrix_as_compressed(run, others);
}

static Matrix *similarities(Run *run, Matrix *simple, Matrix *pairs, Matrix *common) {
    Overlap overlap = {.common_is_lower = pairs == simple};
    SCOPED_BUFFER *values = common ? buffer_create(run, pairs->entries, sizeof(double)) : NULL;
    if (!values || !matrix_view(run, common, READ_ENTRIES | READ_LOOKUP, &overlap.common) ||
        !matrix_view(run, simple, READ_ROWS, &overlap.simple) ||
        !graph_kernels(run)->jaccard(run, pairs, &overlap, buffer_data(values))) {
        return NULL;
    }
    Matrix *matrix = matrix_with_values(run, pairs, TYPE_FP64, values);
    if (matrix) {
        matrix->symmetric = pairs == simple;
    }
    return matrix;
}

bool run_jaccard(Run *run, const Question *question, Result *result) {
    const AlgorithmOptions *options = question->options;
    if (options->has_pairs && options->has_source) {
        return fail(&run->error, STATUS_BAD_FIELD, "pairs: give `pairs` or `source`, not both");
    }
    SCOPED_MATRIX *simple = simple_form(run, question->matrix);
    SCOPED_MATRIX *pairs = NULL;
    SCOPED_MATRIX *common = NULL;
    if (!simple) {
        return false;
    }
    if (options->has_source) {
        common = two_hops_from(run, question, simple);
        pairs = matrix_retain(common);
    } else if (options->has_pairs) {
        pairs = pattern_of_pairs(run, question->ids, options->pairs, "pairs");
        common = common_neighbours(run, simple, pairs);
    } else {
        SCOPED_MATRIX *lower = matrix_select(run, simple, (Select){.kind = SELECT_LOWER});
        pairs = matrix_retain(simple);
        common = common_neighbours(run, simple, lower);
    }
    SCOPED_MATRIX *coefficients = similarities(run, simple, pairs, common);
    return answer_by_pair(run, question, coefficients, result);
}
