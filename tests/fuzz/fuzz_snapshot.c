/* A snapshot and its log. A fuzzing build passes over the checksums, to reach the checks behind
 * them. */
#include <sys/mman.h>
#include <unistd.h>

#include "engine/io/snapshot.h"
#include "tests/fuzz/harness.h"

static void require_read_as(Run *run, int file, const Graph *graph, uint64_t records) {
    SnapshotLog log;
    SCOPED_GRAPH *again = snapshot_read(run, file, NULL, &log);
    REQUIRE(again && again->matrix->entries == graph->matrix->entries);
    REQUIRE(again->version == graph->version && log.records == records && log.tail == TAIL_NONE);
}

static void require_rewritable(Run *run, const Graph *graph, int file) {
    REQUIRE(ftruncate(file, 0) == 0 && snapshot_write(run, graph, file));
    REQUIRE((uint64_t)lseek(file, 0, SEEK_END) == snapshot_bytes(graph));
    require_read_as(run, file, graph, 0);
}

void fuzz(Run *run, FuzzBytes input) {
    int file = memfd_create("snapshot", 0);
    REQUIRE(file >= 0 && write(file, input.data, input.size) == (ssize_t)input.size);
    SnapshotLog log;
    Graph *graph = snapshot_read(run, file, NULL, &log);
    if (graph) {
        REQUIRE(log.end <= input.size && (log.end == input.size) == (log.tail == TAIL_NONE));
        REQUIRE(ftruncate(file, (off_t)log.end) == 0);
        require_read_as(run, file, graph, log.records);
        require_rewritable(run, graph, file);
    }
    examine(run, graph);
    close(file);
}
