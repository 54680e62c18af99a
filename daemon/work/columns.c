#include "daemon/work/columns.h"

#include "engine/runtime/memory.h"
#include "proto/request/array.h"

static void copy_strided(char *to, uint64_t to_stride, const char *from, uint64_t from_stride,
                         uint64_t count, size_t size) {
    for (uint64_t i = 0; i < count; i++) {
        memcpy(to + i * to_stride * size, from + i * from_stride * size, size);
    }
}

static Graph *take_column(Run *run, const Matrix *array, ArrayShape shape, uint64_t column) {
    Run host;
    run_begin_part(&host, run, &run->engine->host_lane);
    uint64_t rows = array->cols / shape.columns;
    size_t size = type_size(array->type);
    const char *values = buffer_read(&host, array->components[COMPONENT_VALUES]);
    SCOPED_BUFFER *buffer = values ? buffer_create(&host, rows, size) : NULL;
    if (buffer) {
        uint64_t first = shape.is_by_column ? column * rows : column;
        uint64_t stride = shape.is_by_column ? 1 : shape.columns;
        copy_strided(buffer_data(buffer), 1, values + first * size, stride, rows, size);
    }
    Graph *vector = vector_of_buffer(&host, buffer, array->type, rows);
    run_end_part(&host, run);
    return vector;
}

static bool execute_dense(Run *run, const Job *job, Scalar fill, Outcome *outcome, Dense *dense) {
    return job_execute(run, job, outcome) &&
           vector_to_dense(run, outcome->result.whole, fill, dense);
}

static bool put_column(Run *run, const Dense *part, uint64_t column, uint64_t columns,
                       Dense *whole) {
    size_t size = type_size(part->type);
    if (column == 0) {
        *whole = (Dense){memory_allocate(run, part->count * columns, size), part->type,
                         part->count * columns};
    }
    if (whole->values) {
        copy_strided((char *)whole->values + column * size, columns, part->values, 1, part->count,
                     size);
    }
    return whole->values != NULL;
}

/* A run of its own, so that each column's x and result are let go before the next. */
static bool execute_column(Run *run, const JobRequest *parsed, uint64_t column, Outcome *total,
                           Dense *whole) {
    SCOPED_GRAPH *x = take_column(run, parsed->job.b.graph->matrix, parsed->array, column);
    if (!x) {
        return false;
    }
    Job job = parsed->job;
    job.b.graph = x;
    Run part;
    run_begin_part(&part, run, run->lane);
    part.is_rehearsal = run->is_rehearsal;
    part.lanes = run->lanes;
    part.lane_count = run->lane_count;
    part.progress_depth = 1;
    Outcome outcome;
    Dense dense = {0};
    if (execute_dense(&part, &job, parsed->export.fill, &outcome, &dense)) {
        put_column(&part, &dense, column, parsed->array.columns, whole);
    }
    memory_free(dense.values);
    memcpy(total->kernel, outcome.kernel, sizeof total->kernel);
    total->prefetch_ms += outcome.prefetch_ms;
    total->plan_ms += outcome.plan_ms;
    total->compute_ms += outcome.compute_ms;
    outcome_free(&outcome);
    run->missed_plan |= part.missed_plan;
    return run_end_part(&part, run);
}

bool execute_by_column(Run *run, const JobRequest *parsed, Outcome *outcome, Dense *dense) {
    uint64_t columns = parsed->array.columns;
    if (columns == 1) {
        return execute_dense(run, &parsed->job, parsed->export.fill, outcome, dense);
    }
    *outcome = (Outcome){0};
    for (uint64_t column = 0; column < columns; column++) {
        if (!execute_column(run, parsed, column, outcome, dense)) {
            return false;
        }
        run_progress(run, (double)(column + 1) / (double)columns);
    }
    return true;
}
