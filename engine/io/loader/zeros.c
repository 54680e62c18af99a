#include "engine/device/memory.h"
#include "engine/graph/array_zeros.h"
#include "engine/io/loader/loader.h"

bool loader_seeks_zeros(const Loader *loader) {
    Choice zeros = loader->options->zeros;
    return loader_ignores_weights(loader) &&
           (zeros == CHOICE_NO || (zeros == CHOICE_AUTO && loader->is_dense_array));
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

void loader_free_weights(const Loader *loader) {
    for (size_t i = 0; i < loader->batches.count; i++) {
        Batch *batch = loader->batches.items[i];
        if (batch->column_count > WEIGHTS) {
            memory_free(batch->columns[WEIGHTS].numbers);
            batch->column_count = SIDE_COUNT;
        }
    }
}

bool loader_settle_zeros(Loader *loader) {
    Choice given = loader->options->zeros;
    bool drops = given == CHOICE_NO;
    if (!loader->weighted) {
        return !drops || !loader_ignores_weights(loader) ||
               fail(&loader->run->error, STATUS_INVALID,
                    "zeros=drop has no values to go by, since `weight` is none; give type=bool in "
                    "its place");
    }
    uint64_t zeros = 0;
    if (drops || (given == CHOICE_AUTO && loader->is_dense_array)) {
#pragma omp parallel for reduction(+ : zeros) num_threads(loader_threads(loader))
        for (size_t i = 0; i < loader->batches.count; i++) {
            Batch *batch = loader->batches.items[i];
            if (batch->column_count > WEIGHTS) {
                zeros += sift_zeros(deal_borrow(loader->deal, batch, drops), drops);
            }
        }
    }
    if (!drops && zeros > 0) {
        report_flag(&loader->report, ARRAY_ZEROS_FACT, true);
    }
    if (loader_ignores_weights(loader)) {
        loader_free_weights(loader);
        loader->weighted = false;
        loader->type = options_given_type(loader->options);
    }
    return true;
}
