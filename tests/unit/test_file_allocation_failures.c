/* Whichever allocation fails, in a load, a patch or a snapshot, the result is a clean error and no
 * leak. */
#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/base/integer.h"
#include "engine/graph/change_list.h"
#include "engine/graph/parts.h"
#include "engine/io/load.h"
#include "engine/io/snapshot.h"
#include "engine/io/table/load.h"
#include "tests/unit/support/faults.h"

typedef struct {
    const char *data;
    size_t size;
} Bytes;

static Bytes bytes_of(const char *text) {
    return (Bytes){text, strlen(text)};
}

static int64_t read_bytes(void *context, void *destination, size_t capacity, Error *error) {
    (void)error;
    Bytes *bytes = context;
    size_t count = min_u64(capacity, bytes->size);
    memcpy(destination, bytes->data, count);
    *bytes = (Bytes){bytes->data + count, bytes->size - count};
    return (int64_t)count;
}

typedef struct {
    Bytes file;
    LoadOptions options;
} Upload;

static Upload upload_of(const char *text) {
    return (Upload){bytes_of(text), load_defaults()};
}

static Graph *load(Run *run, Upload upload) {
    return graph_load(run, (ByteSource){read_bytes, &upload.file}, &upload.options);
}

static bool released(Graph *graph) {
    graph_release(graph);
    return graph != NULL;
}

static bool attempt_load(Run *run, const void *upload) {
    faults_begin();
    return released(load(run, *(const Upload *)upload));
}

static void check_load(void **state, const char *name, Upload upload) {
    fail_each_allocation(fixture_run(state), name, attempt_load, &upload);
}

#define BANNER "%%MatrixMarket matrix "

static const char *const FILES[] = {
    BANNER "coordinate real general\n3 4 3\n1 2 0.5\n1 2 1\n3 4 2\n",
    BANNER "coordinate pattern symmetric\n5000 5000 2\n2 1\n9 9\n",
    BANNER "array integer skew-symmetric\n3 3\n1\n2\n3\n",
    "p sp 3 2\na 1 2 7\na 2 3 9\n",
    "1 2\n2 30\n",
    "1 4000000000 5\n-7 9007199254740993 0.5\n",
    "1 4000000000\n",
    "source,target,weight\nann,7,1\n7,bo,2\n",
    "% bip positive\n1 1 5\n2 tea 3\n",
};

static void each_format(void **state) {
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        check_load(state, FILES[i], upload_of(FILES[i]));
    }
}

static void each_option(void **state) {
    Upload upload = upload_of(BANNER "coordinate real general\n2 2 3\n1 2 5\n2 1 5\n1 1 6\n");
    upload.options.directed = CHOICE_NO;
    for (Format storage = 0; storage < FORMAT_FULL; storage++) {
        upload.options.storage = storage;
        check_load(state, FORMAT_NAMES[storage], upload);
    }

    upload = upload_of("1 2\n1 2\n10 9\n");
    upload.options.duplicates = DUPLICATES_SUM;
    upload.options.id_type = ID_TYPE_TEXT;
    upload.options.encoding = "latin1";
    check_load(state, "counted, decoded, as text", upload);

    Upload vertices = upload_of("id\n1\n5\nann\n");
    vertices.options.format = FILE_VERTICES;
    check_load(state, "vertices", vertices);
    SCOPED_GRAPH *start = load(fixture_run(state), vertices);
    upload = upload_of("1 2\n");
    upload.options.ids_from = start;
    check_load(state, "ids_from", upload);
}

static void add_member(struct archive *archive, const char *path, const char *text) {
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, path);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, (int64_t)strlen(text));
    assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
    assert_int_equal(archive_write_data(archive, text, strlen(text)), strlen(text));
    archive_entry_free(entry);
}

static void archives(void **state) {
    const char *const filters[] = {"gzip", "zstd"};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        char packed[4096];
        Upload upload = {{packed, 0}, load_defaults()};
        struct archive *archive = archive_write_new();
        archive_write_set_format_ustar(archive);
        archive_write_add_filter_by_name(archive, filters[i]);
        archive_write_open_memory(archive, packed, sizeof packed, &upload.file.size);
        add_member(archive, "g-BFS", "1 0\n");
        add_member(archive, "g.v", "1\n2\n9\n");
        add_member(archive, "g.e", "1 2\n");
        assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
        check_load(state, filters[i], upload);
    }
}

/* Mostly comments, which are quick to pass, so that each thread gets a block. */
static void several_blocks(void **state) {
    enum { STRETCHES = 64, STRETCH_BYTES = 1 << 16 };
    char *text = calloc(STRETCHES * STRETCH_BYTES + 1, 1);
    assert_non_null(text);
    for (size_t i = 0; i < STRETCHES; i++) {
        sprintf(text + i * STRETCH_BYTES, "%3zu 7\n#%*s\n", i, STRETCH_BYTES - 8, "");
    }
    check_load(state, "several blocks", upload_of(text));
    free(text);
}

static Id ID_LIST[] = {{.integer = 1}, {.integer = -40}, {.integer = 2}};
static Edge EDGE_LIST[] = {{.from = {.integer = 1}, .to = {.integer = -40}},
                           {.from = {.integer = 77}, .to = {.integer = 1}},
                           {.from = {.integer = 1}, .to = {.integer = 2}}};

static bool attempt_edges(Run *run, const void *options) {
    faults_begin();
    return released(graph_from_edges(run, (EdgeList){EDGE_LIST, COUNT_OF(EDGE_LIST)},
                                     (IdList){ID_LIST, COUNT_OF(ID_LIST)}, options));
}

static bool attempt_literal(Run *run, const void *literal) {
    faults_begin();
    return released(vector_from_literal(run, literal, NULL, TYPE_AUTO));
}

static bool attempt_npy(Run *run, const void *context) {
    (void)context;
    static const char FILE[] = "\x93NUMPY\1\0\x1e\0{'descr':'|i1','shape':(3,)} \n\1\2\3";
    Bytes bytes = {FILE, sizeof FILE - 1};
    faults_begin();
    return released(
        vector_from_npy(run, (ByteSource){read_bytes, &bytes}, NULL, (ValueType){TYPE_AUTO, NULL}));
}

static void requests_and_vectors(void **state) {
    Run *run = fixture_run(state);
    LoadOptions options = load_defaults();
    Scalar values[] = {scalar_int64(1), scalar_fp64(0.5), scalar_int64(3)};
    fail_each_allocation(run, "edges", attempt_edges, &options);
    fail_each_allocation(run, "array", attempt_literal,
                         &(Literal){.values = values, .count = COUNT_OF(values)});
    fail_each_allocation(run, "ids and values", attempt_literal,
                         &(Literal){values, COUNT_OF(values), .ids = ID_LIST});
    fail_each_allocation(run, "npy", attempt_npy, NULL);
}

static bool attempt_patch(Run *run, const void *graph) {
    faults_begin();
    SCOPED_CHANGE change = {0};
    return change_from_lists(run, graph, (EdgeList){EDGE_LIST, 2}, (EdgeList){EDGE_LIST + 2, 1},
                             DUPLICATES_LAST, &change) &&
           released(change_apply(run, graph, &change));
}

static bool attempt_snapshot(Run *run, const void *graph) {
    int file = memfd_create("snapshot", 0);
    assert_true(file >= 0);
    faults_begin();
    bool done = snapshot_write(run, graph, file) && released(snapshot_read(run, file, NULL, NULL));
    close(file);
    return done;
}

/* A record that there is no memory to read must not pass for a torn tail. */
static bool attempt_log(Run *run, const void *context) {
    const Graph *graph = context;
    int file = memfd_create("snapshot", 0);
    assert_true(file >= 0);
    faults_begin();
    SCOPED_CHANGE change = {0};
    SnapshotLog log;
    bool done = change_from_lists(run, graph, (EdgeList){EDGE_LIST, 2},
                                  (EdgeList){EDGE_LIST + 2, 1}, DUPLICATES_LAST, &change) &&
                snapshot_write(run, graph, file) &&
                snapshot_append(run, &change, &(Graph){.version = graph->version + 1}, file,
                                snapshot_bytes(graph)) &&
                released(snapshot_read(run, file, NULL, &log));
    close(file);
    assert_true(!done || log.records == 1);
    return done;
}

static bool attempt_uniting(Run *run, const void *context) {
    const Graph *graph = context;
    CLEANUP(held_parts_release) HeldParts held = {.count = 1};
    /* An alias, so that what is derived from it goes with it. */
    SCOPED_MATRIX *alias = matrix_alias(run, graph->matrix);
    held.parts[0] = graph_wrap(run, alias, graph->row_ids, graph->col_ids);
    assert_non_null(held.parts[0]);
    held.parts[0]->place = (PartPlace){.count = 1, .rows = {0, graph->matrix->rows}};
    faults_begin();
    SCOPED_GRAPH *outline = graph_outline(run, held.parts[0]);
    SCOPED_GRAPH *whole = outline ? graph_of_all_parts(run, outline, &held) : NULL;
    assert_true(!whole || whole->matrix->entries == graph->matrix->entries);
    return whole != NULL;
}

static bool attempt_structured_npy(Run *run, const void *context) {
    (void)context;
    static const char FILE[] = "\x93NUMPY\1\0\x42\0"
                               "{'descr':[('id','|i1'),('n','|u1'),('to','|S1')],'shape':(2,)}   \n"
                               "\1\7a\2\7b";
    Bytes bytes = {FILE, sizeof FILE - 1};
    faults_begin();
    return released(
        vector_from_npy(run, (ByteSource){read_bytes, &bytes}, NULL, (ValueType){TYPE_AUTO, NULL}));
}

static void vectors_of_records(void **state) {
    Run *run = fixture_run(state);
    RecordType record = {{{"parent", TYPE_INT32, .is_vertex = true}}, 1};
    Scalar values[COUNT_OF(ID_LIST)] = {0};
    Literal literal = {values, COUNT_OF(values), ID_LIST, &record, ID_LIST};
    fail_each_allocation(run, "literal", attempt_literal, &literal);
    fail_each_allocation(run, "npy", attempt_structured_npy, NULL);
    SCOPED_GRAPH *vector = vector_from_literal(run, &literal, NULL, TYPE_RECORD);
    assert_succeeded(run);
    fail_each_allocation(run, "snapshot", attempt_snapshot, vector);
}

static void patches_and_snapshots(void **state) {
    Run *run = fixture_run(state);
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        SCOPED_GRAPH *graph = load(run, upload_of(FILES[i]));
        assert_succeeded(run);
        fail_each_allocation(run, FILES[i], attempt_patch, graph);
        fail_each_allocation(run, FILES[i], attempt_snapshot, graph);
        fail_each_allocation(run, FILES[i], attempt_uniting, graph);
        if (i == 0) {
            fail_each_allocation(run, FILES[i], attempt_log, graph);
        }
    }
}

static Graph *load_table(Run *run, const char *text) {
    Bytes bytes = bytes_of(text);
    TableOptions options = table_load_defaults();
    return table_load(run, (ByteSource){read_bytes, &bytes}, &options);
}

static bool attempt_table(Run *run, const void *text) {
    faults_begin();
    return released(load_table(run, text));
}

static bool attempt_append(Run *run, const void *holders) {
    Graph *const *parts = holders;
    faults_begin();
    return released(change_apply(run, parts[0], &(Change){.added = parts[1]}));
}

static void tables(void **state) {
    static const char TABLE[] = "who,n,at\nann,1,2024-03-01\n,,\n7,2,\n";
    Run *run = fixture_run(state);
    fail_each_allocation(run, "table", attempt_table, TABLE);
    fail_each_allocation(run, "no rows", attempt_table, "who,n\n");
    SCOPED_GRAPH *table = load_table(run, TABLE);
    SCOPED_GRAPH *added = load_table(run, "who,n,at\nbo,3,2024-03-02\ncy,4,2024-03-03\n");
    assert_succeeded(run);
    fail_each_allocation(run, "append", attempt_append, (Graph *[]){table, added});
    fail_each_allocation(run, "snapshot", attempt_snapshot, table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(each_format),
        HOST_TEST(each_option),
        HOST_TEST(archives),
        HOST_TEST(several_blocks),
        HOST_TEST(requests_and_vectors),
        HOST_TEST(vectors_of_records),
        HOST_TEST(patches_and_snapshots),
        HOST_TEST(tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
