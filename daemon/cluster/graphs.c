/* A graph travels as a snapshot, which both ends keep in a file in memory. */
#include "daemon/cluster/graphs.h"

#include <sys/mman.h>
#include <unistd.h>

#include "engine/comm/exchange.h"
#include "engine/device/charge.h"
#include "engine/io/snapshot.h"

enum { EVERYONE = -1 };

typedef struct {
    Charge charge;
    int descriptor; /* Or -1. */
    Bytes mapped;
} MemoryFile;

static void memory_file_close(MemoryFile *file) {
    if (file->mapped.data) {
        munmap(file->mapped.data, file->mapped.length);
    }
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    charge_free(&file->charge);
}

static bool refuse_file(Run *run) {
    return fail(&run->error, STATUS_NO_MEMORY, "the system refused memory to send a graph in: %m");
}

static bool memory_file_open(Run *run, MemoryFile *file, uint64_t bytes) {
    return charge_set(&file->charge, run->engine, bytes, &run->error) &&
           ((file->descriptor = memfd_create("graph", MFD_CLOEXEC)) >= 0 || refuse_file(run));
}

static bool memory_file_map(Run *run, MemoryFile *file) {
    uint64_t bytes = file->charge.bytes;
    if (ftruncate(file->descriptor, (off_t)bytes) != 0) {
        return refuse_file(run);
    }
    void *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor, 0);
    if (data == MAP_FAILED) {
        return refuse_file(run);
    }
    file->mapped = (Bytes){data, bytes};
    return true;
}

static bool pack(Run *run, const Graph *graph, MemoryFile *file) {
    if (matrix_is_distributed(graph->matrix)) {
        return fail(&run->error, STATUS_INTERNAL, "a distributed graph cannot be sent whole");
    }
    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    if (memory_file_open(&host, file, snapshot_bytes(graph)) &&
        snapshot_write(&host, graph, file->descriptor)) {
        memory_file_map(&host, file);
    }
    return run_end_part(&host, run);
}

static Graph *unpack(Run *run, const MemoryFile *file) {
    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    Graph *graph = snapshot_read(&host, file->descriptor, NULL, NULL);
    run_end_part(&host, run);
    return graph;
}

static bool send_graph(Run *run, int from, int to, const Graph *graph, Graph **received) {
    int own = cluster_rank();
    bool receives_it = own != from && (to == own || to == EVERYONE);
    CLEANUP(memory_file_close) MemoryFile file = {.descriptor = -1};
    if (own == from && graph) {
        pack(run, graph, &file);
    }
    uint64_t sizes[MAX_PROCESSES];
    if (!comm_exchange(run, &file.mapped.length, sizes, sizeof *sizes)) {
        return false;
    }
    if (receives_it && memory_file_open(run, &file, sizes[from])) {
        memory_file_map(run, &file);
    }
    Bytes sends[MAX_PROCESSES] = {0};
    Bytes receives[MAX_PROCESSES] = {0};
    for (int other = 0; own == from && other < cluster_size(); other++) {
        sends[other] = other != own && (to == other || to == EVERYONE) ? file.mapped : (Bytes){0};
    }
    receives[from] = receives_it ? file.mapped : (Bytes){0};
    return exchange_in_place(run, sends, receives) &&
           (!receives_it || (*received = unpack(run, &file)));
}

Graph *cluster_broadcast_graph(Run *run, Graph *graph) {
    Graph *received = NULL;
    if (!send_graph(run, LEADER, EVERYONE, graph, &received)) {
        return NULL;
    }
    return cluster_leads() ? graph_retain(graph) : received;
}

bool cluster_pass_graph(Run *run, int from, int to, Graph *graph, Graph **received) {
    if (from != to) {
        return send_graph(run, from, to, graph, received);
    }
    if (from == cluster_rank()) {
        *received = graph_retain(graph);
    }
    return !failed(&run->error);
}
