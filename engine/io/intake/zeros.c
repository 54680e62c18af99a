#include "engine/graph/array_zeros.h"
#include "engine/io/intake/intake.h"
#include "engine/runtime/memory.h"

bool intake_seeks_zeros(const Intake *intake) {
    Choice zeros = intake->options->zeros;
    return intake_ignores_weights(intake) &&
           (zeros == CHOICE_NO || (zeros == CHOICE_AUTO && intake->is_dense_array));
}

/* Returns how many the batch has, and leaves them out if `drops`. */
static uint64_t sift_zeros(Batch *batch, bool drops) {
    Column *columns = batch->columns;
    uint64_t kept = 0;
    for (uint64_t entry = 0; entry < batch->count; entry++) {
        Scalar weight = batch_number(batch, WEIGHTS, entry);
        if (drops) {
            columns[SIDE_ROWS].codes[kept] = columns[SIDE_ROWS].codes[entry];
            columns[SIDE_COLS].codes[kept] = columns[SIDE_COLS].codes[entry];
            scalar_store(weight, columns[WEIGHTS].numbers, kept);
        }
        kept += !scalar_is_zero(weight);
    }
    uint64_t zeros = batch->count - kept;
    batch->count -= drops ? zeros : 0;
    return zeros;
}

static void drop_weights(Intake *intake) {
    for (size_t i = 0; i < intake->batches.count; i++) {
        Batch *batch = intake->batches.items[i];
        if (batch->column_count > WEIGHTS) {
            memory_free(batch->columns[WEIGHTS].numbers);
            batch->column_count = SIDE_COUNT;
        }
    }
    intake->weighted = false;
    intake->type = intake->options->type;
}

bool intake_settle_zeros(Intake *intake) {
    Choice given = intake->options->zeros;
    bool drops = given == CHOICE_NO;
    if (!intake->weighted) {
        return !drops || !intake_ignores_weights(intake) ||
               fail(&intake->run->error, STATUS_INVALID,
                    "zeros=drop has no values to go by, since `weight` is none; give type=bool in "
                    "its place");
    }
    uint64_t zeros = 0;
    if (drops || (given == CHOICE_AUTO && intake->is_dense_array)) {
#pragma omp parallel for reduction(+ : zeros) num_threads(run_threads(intake->run, intake_entries(intake)))
        for (size_t i = 0; i < intake->batches.count; i++) {
            Batch *batch = intake->batches.items[i];
            zeros += batch->column_count > WEIGHTS ? sift_zeros(batch, drops) : 0;
        }
    }
    if (!drops && zeros > 0) {
        report_flag(&intake->report, ARRAY_ZEROS_FACT, true);
    }
    if (intake_ignores_weights(intake)) {
        drop_weights(intake);
    }
    return true;
}
