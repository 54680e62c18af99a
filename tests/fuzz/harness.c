#include "tests/fuzz/harness.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/cpu/driver.h"
#include "engine/io/snapshot/format.h"
#include "engine/io/table/load.h"
#include "proto/export/table.h"

enum { HOST_BYTES = 32 << 20, READ_BYTES = 300, MOST_EXPORTED_ENTRIES = 64 };

_Noreturn void report_breach(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
    abort();
}

static int64_t read_bytes(void *context, void *destination, size_t capacity, Error *error) {
    (void)error;
    FuzzBytes *bytes = context;
    size_t count = min_u64(min_u64(capacity, READ_BYTES), bytes->size);
    memcpy(destination, bytes->data, count);
    *bytes = (FuzzBytes){bytes->data + count, bytes->size - count};
    return (int64_t)count;
}

ByteSource source_of(FuzzBytes *bytes) {
    return (ByteSource){read_bytes, bytes};
}

json_t *take_query(FuzzBytes *input) {
    json_t *query = json_object();
    const uint8_t *end = memchr(input->data, '\n', input->size);
    if (!end) {
        return query;
    }
    size_t length = end - input->data;
    char *line = strndup((const char *)input->data, length);
    for (char *rest = line; rest;) {
        char *value = strsep(&rest, "&");
        const char *key = strsep(&value, "=");
        if (value) {
            json_object_set_new(query, key, json_string(value));
        }
    }
    free(line);
    *input = (FuzzBytes){end + 1, input->size - length - 1};
    return query;
}

Graph *load_text(Run *run, const char *text, const LoadOptions *options) {
    FuzzBytes bytes = {(const uint8_t *)text, strlen(text)};
    Graph *graph = graph_load(run, source_of(&bytes), options);
    REQUIRE_SAYING(graph != NULL, run->error.message);
    return graph;
}

static Graph *example_table(Run *run) {
    static const char ROWS[] = "from,to,n,unit price,ok,ts\n"
                               "a,b,1,0.5,true,2024-03-01T09:30:00.250\n"
                               "b,,-9223372036854775808,,false,1969-12-31\n"
                               "a,b,,-2,,\n";
    FuzzBytes bytes = {(const uint8_t *)ROWS, sizeof ROWS - 1};
    TableOptions options = table_load_defaults();
    Graph *table = table_load(run, source_of(&bytes), &options);
    REQUIRE(table != NULL);
    memcpy(table->name, "tx", sizeof "tx");
    return table;
}

static Graph *find_example(void *run, const char *name) {
    if (strcmp(name, "tx") == 0) {
        return example_table(run);
    }
    LoadOptions options = load_defaults();
    if (strcmp(name, "g") == 0) {
        return load_text(run, "1 2 5\n2 3 6\n3 1 7\n9 9 8\n", &options);
    }
    if (strcmp(name, "t") == 0) {
        options.directed = CHOICE_NO;
        return load_text(run, "source,target\na,b\nb,c\n", &options);
    }
    Scalar values[] = {scalar_fp64(0.5), scalar_fp64(2), scalar_fp64(0), scalar_fp64(-1)};
    Literal literal = {.values = values, .count = COUNT_OF(values)};
    return strcmp(name, "v") == 0 ? vector_from_literal(run, &literal, NULL, TYPE_AUTO) : NULL;
}

Request request_on(Run *run) {
    return (Request){
        .engine = run->engine, .names = {find_example, run, NULL}, .error = &run->error};
}

static void export_start(Run *run, Graph *graph, const ExportOptions *options, Text *text) {
    Result result = {.whole = graph};
    Listing listing;
    REQUIRE(listing_of_range(run, &result, 0, MOST_EXPORTED_ENTRIES, &listing));
    if (export_check(&listing, options, &(Error){0})) {
        export_listing(text, &listing, options);
    }
    REQUIRE(!text->failed);
}

void export_rows(Run *run, const Graph *holder, ExportFormat format, Text *text) {
    const Table *table = holder->table;
    TablePage page = {holder, table, .count = table->rows, .column_count = table->column_count};
    for (int column = 0; column < table->column_count; column++) {
        page.columns[column] = column;
    }
    REQUIRE(export_table(run, text, &page, &(ExportOptions){.format = format}) && !text->failed);
}

static void examine_table(Run *run, const Graph *holder) {
    const Table *table = holder->table;
    uint64_t rows = 0;
    for (int i = 0; i < table->segment_count; i++) {
        const TableSegment *segment = &table->segments[i];
        rows += segment->rows;
        for (int place = 0; place < table->column_count; place++) {
            TableColumn column = segment->columns[place];
            REQUIRE(column.values->cols == segment->rows && segment->rows > 0);
            REQUIRE(!column.dictionary || check_stored_ids(run, column.dictionary));
            REQUIRE(check_stored_matrix(run, column.values, column.dictionary));
        }
    }
    REQUIRE(rows == table->rows);
    for (ExportFormat format = EXPORT_JSON; format <= EXPORT_TSV; format++) {
        SCOPED_TEXT text = {0};
        export_rows(run, holder, format, &text);
    }
}

void examine(Run *run, Graph *graph) {
    SCOPED_GRAPH *owned = graph;
    REQUIRE(!owned == failed(&run->error));
    if (!owned) {
        REQUIRE(run->error.message[0] && run->error.status != STATUS_INTERNAL);
        return;
    }
    if (graph_is_table(owned)) {
        examine_table(run, owned);
        return;
    }
    Matrix *matrix = owned->matrix;
    REQUIRE(!owned->row_ids || owned->row_ids->count == matrix->rows);
    REQUIRE(!owned->col_ids || owned->col_ids->count == matrix->cols);
    REQUIRE(!owned->row_ids || check_stored_ids(run, owned->row_ids));
    REQUIRE(!owned->col_ids || check_stored_ids(run, owned->col_ids));
    REQUIRE(check_stored_matrix(run, matrix, owned->labels));
    for (ExportFormat format = 0; !export_is_columnar(format); format++) {
        ExportOptions options = {.format = format,
                                 .fill = scalar_int64(0),
                                 .records =
                                     max_u64(matrix->rows, matrix->cols) > MOST_EXPORTED_ENTRIES,
                                 .is_stored = true};
        SCOPED_TEXT text = {0};
        export_start(run, owned, &options, &text);
    }
}

/* Verbatim exports are compared, since another's quotes depend on vertices that have no edge, and
 * those are not in the file. */
void require_round_trip(Run *run, Graph *graph) {
    ExportOptions csv = {.format = EXPORT_CSV, .is_stored = true};
    ExportOptions verbatim = {.format = EXPORT_CSV, .is_stored = true, .verbatim = true};
    SCOPED_TEXT file = {0};
    SCOPED_TEXT before = {0};
    SCOPED_TEXT after = {0};
    if (graph->matrix->entries == 0 || graph->matrix->entries > MOST_EXPORTED_ENTRIES ||
        graph->row_ids->kind != graph->col_ids->kind) {
        return;
    }
    export_start(run, graph, &csv, &file);
    if (file.length > MAX_LINE_BYTES) {
        return;
    }
    LoadOptions options = load_defaults();
    options.type = graph->matrix->type;
    options.id_type = graph->row_ids->kind == IDS_TEXT ? ID_TYPE_TEXT : ID_TYPE_AUTO;
    text_char(&file, '\0');
    SCOPED_GRAPH *again = load_text(run, file.data, &options);
    export_start(run, graph, &verbatim, &before);
    export_start(run, again, &verbatim, &after);
    text_char(&before, '\0');
    text_char(&after, '\0');
    REQUIRE(before.length == after.length && memcmp(before.data, after.data, after.length) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Engine *engine = engine_create(
        &(EngineConfig){.host_driver = cpu_driver(), .threads = 1, .host_memory = HOST_BYTES},
        &(Error){0});
    REQUIRE(engine != NULL);
    Run run;
    run_begin_on_host(&run, engine);
    fuzz(&run, (FuzzBytes){data, size});
    run_end(&run);
    REQUIRE(engine->host.used == 0);
    engine_destroy(engine);
    return 0;
}
