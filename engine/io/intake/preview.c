#include <stdio.h>

#include "engine/io/intake/intake.h"

void intake_name_column(const Intake *intake, const char *name) {
    Preview *preview = intake->options->preview;
    if (preview && preview->column_count < MAX_COLUMNS) {
        QuotedId *column = &preview->columns[preview->column_count++];
        snprintf(column->text, sizeof column->text, "%s", name);
    }
}

void intake_fill_preview(const Intake *intake, Type type) {
    Preview *preview = intake->options->preview;
    preview->weighted = intake->weighted;
    for (size_t i = 0; i < intake->batches.count; i++) {
        const Batch *batch = intake->batches.items[i];
        const Column *columns = batch->columns;
        for (uint64_t entry = 0; batch_has_entries(batch) && entry < batch->count &&
                                 preview->edge_count < PREVIEW_EDGES;
             entry++) {
            PreviewEdge *edge = &preview->edges[preview->edge_count++];
            edge->row = columns[SIDE_ROWS].codes[entry];
            edge->col = columns[SIDE_COLS].codes[entry];
            if (intake->weighted) {
                edge->weight = scalar_cast(batch_number(batch, WEIGHTS, entry), type);
            }
        }
    }
}
