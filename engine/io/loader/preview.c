#include <stdio.h>

#include "engine/io/loader/loader.h"

void loader_name_column(const Loader *loader, const char *name) {
    Preview *preview = loader->options->preview;
    if (preview && preview->column_count < MAX_COLUMNS) {
        QuotedId *column = &preview->columns[preview->column_count++];
        snprintf(column->text, sizeof column->text, "%s", name);
    }
}

void loader_fill_preview(const Loader *loader, Type type) {
    Preview *preview = loader->options->preview;
    preview->weighted = loader->weighted;
    for (size_t i = 0; i < loader->batches.count; i++) {
        const Batch *batch = loader->batches.items[i];
        const Column *columns = batch->columns;
        for (uint64_t entry = 0; batch_has_entries(batch) && entry < batch->count &&
                                 preview->edge_count < PREVIEW_EDGES;
             entry++) {
            PreviewEdge *edge = &preview->edges[preview->edge_count++];
            edge->row = columns[SIDE_ROWS].codes[entry];
            edge->col = columns[SIDE_COLS].codes[entry];
            if (loader->weighted) {
                edge->weight = scalar_cast(batch_number(batch, WEIGHTS, entry), type);
            }
        }
    }
}
