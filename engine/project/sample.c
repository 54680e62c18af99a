#include "engine/project/sample.h"

#include <math.h>

#include "engine/base/integer.h"
#include "engine/project/rows.h"

/* A smaller table takes too little memory to be worth a sample. */
enum { SAMPLED_ROWS = 1024, LEAST_TABLE_ROWS = 64 * SAMPLED_ROWS };

/* A program's locals, which are typed, have no values yet, and two columns of text have no order
 * yet. */
static bool can_sample(const Projection *job, const RowFunction *where) {
    for (size_t i = 0; i < job->args.count; i++) {
        if (job->args.items[i].is_typed) {
            return false;
        }
    }
    for (int i = 0; i < where->input_count; i++) {
        if (where->inputs[i].kind == ROW_INPUT_RANK) {
            return false;
        }
    }
    return true;
}

/* One row from each stretch of the table, at a place that keeps step with no pattern in it. */
static bool count_in_sample(Run *run, const Projection *job, const RowFunction *where,
                            double *chosen) {
    uint64_t rows = job->table.graph->table->rows;
    SCOPED_ROW_LIST sample = {SAMPLED_ROWS, buffer_create(run, SAMPLED_ROWS, sizeof(uint64_t))};
    if (!sample.numbers) {
        return false;
    }
    uint64_t *numbers = buffer_data(sample.numbers);
    for (uint64_t i = 0; i < SAMPLED_ROWS; i++) {
        numbers[i] = i * rows / SAMPLED_ROWS + scramble(i) % (rows / SAMPLED_ROWS);
    }
    bool is_counted = rows_keep(run, job->table.graph, where, &sample);
    *chosen = (double)sample.count;
    return is_counted;
}

double estimate_chosen_rows(const Projection *job) {
    double rows = (double)job->table.graph->table->rows;
    RowFunction where;
    Error ignored = {0};
    if (!job->where.text || rows < LEAST_TABLE_ROWS || !compile_where(job, &where, &ignored) ||
        !can_sample(job, &where)) {
        return rows;
    }
    Run run;
    double chosen = 0;
    run_begin_on_host(&run, job->table.graph->matrix->engine);
    bool is_counted = count_in_sample(&run, job, &where, &chosen);
    run_end(&run);
    double margin = 3 * sqrt(chosen + 1); /* Three standard deviations. */
    return is_counted ? fmin(ceil(rows * (chosen + margin) / SAMPLED_ROWS), rows) : rows;
}
