#include "engine/io/table/csv.h"

#include "engine/device/memory.h"

static void csv_free(Csv *csv) {
    for (size_t i = 0; i < csv->block_count; i++) {
        memory_free(csv->blocks[i]->text);
        memory_free(csv->blocks[i]);
    }
    memory_free(csv->blocks);
    memory_free(csv->columns);
    memory_free(csv->schema);
    memory_free(csv->first_row);
}

Table *csv_read(InputStream *stream, const TableOptions *options, LoadReport *report) {
    Run *run = stream->run;
    SCOPED_LOADER loader;
    CLEANUP(text_file_close) TextFile file = {0};
    CLEANUP(csv_free)
    Csv csv = {.run = run, .options = options, .loader = &loader, .report = report};
    if (!loader_begin(&loader, run, &options->file) || !text_file_open(&file, &loader, stream) ||
        !csv_read_head(&csv, &file)) {
        if (file.fault.error.status != STATUS_OK) {
            fault_raise(run, &file.fault, 0);
        }
        return NULL;
    }
    return csv_survey(&csv, &file) && csv_settle_types(&csv) ? csv_build(&csv) : NULL;
}
