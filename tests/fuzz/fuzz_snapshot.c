/* A snapshot. A fuzzing build passes over the checksums, to reach the checks behind them. */
#include <sys/mman.h>
#include <unistd.h>

#include "engine/io/snapshot.h"
#include "tests/fuzz/harness.h"

static void require_rewritable(Run *run, const Graph *graph, int file) {
    REQUIRE(ftruncate(file, 0) == 0 && snapshot_write(run, graph, file));
    REQUIRE((uint64_t)lseek(file, 0, SEEK_END) == snapshot_bytes(graph));
    SCOPED_GRAPH *again = snapshot_read(run, file, NULL);
    REQUIRE(again && again->matrix->entries == graph->matrix->entries);
}

void fuzz(Run *run, Bytes input) {
    int file = memfd_create("snapshot", 0);
    REQUIRE(file >= 0 && write(file, input.data, input.size) == (ssize_t)input.size);
    Graph *graph = snapshot_read(run, file, NULL);
    if (graph) {
        require_rewritable(run, graph, file);
    }
    examine(run, graph);
    close(file);
}
