#include "daemon/catalog/part_restore.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "daemon/cluster/graphs.h"
#include "engine/graph/parts.h"
#include "engine/graph/patch.h"

/* What the first part says that the others must be. */
typedef struct {
    PartSet set;
    int count;
    int64_t version;
    uint64_t stamp;
    uint32_t rows;
    uint32_t cols;
    Type type;
} Wanted;

typedef struct {
    PartStore *store;
    Graph *first; /* These two are the leader's. */
    Graph *graph;
} PartReading;

/* Collective, also in a daemon of one process. */
static bool tell_all(Run *run, const void *own, void *all, size_t bytes) {
    memcpy(all, own, bytes);
    return !run->comm || comm_exchange(run, own, all, bytes);
}

static bool refuse_missing(Run *run, const Wanted *wanted, int part) {
    return fail(&run->error, STATUS_NOT_FOUND,
                "a graph is stored in %d parts, and no process finds %s in its data directory; "
                "start where it is, copy it here, or move graphs/%s" SNAPSHOT
                " away to start without the graph",
                wanted->count, part_set_path(&wanted->set, part, SNAPSHOT).text, wanted->set.name);
}

/* Collective. A part is read by the process of its number, or else by the next that sees it. */
static bool choose_readers(Run *run, const Directory *directory, const Wanted *wanted,
                           int readers[MAX_PROCESSES]) {
    bool own[MAX_PROCESSES] = {cluster_leads()};
    bool sees[MAX_PROCESSES][MAX_PROCESSES];
    for (int part = 1; part < wanted->count; part++) {
        FileName path = part_set_path(&wanted->set, part, SNAPSHOT);
        own[part] = faccessat(directory->root, path.text, F_OK, 0) == 0 || errno != ENOENT;
    }
    if (!tell_all(run, own, sees, sizeof own)) {
        return false;
    }
    int size = cluster_size();
    for (int part = 0; part < wanted->count; part++) {
        int skipped = 0;
        while (skipped < size && !sees[(part + skipped) % size][part]) {
            skipped++;
        }
        if (skipped == size) {
            return refuse_missing(run, wanted, part);
        }
        readers[part] = (part + skipped) % size;
    }
    return true;
}

static bool check_is_wanted(Run *run, const Graph *part, const Wanted *wanted, int index) {
    if (part->version != wanted->version) {
        return fail(&run->error, STATUS_CONFLICT,
                    "it gives version %" PRId64 ", and the graph is at version %" PRId64
                    "; restore all of the graph's files from one backup",
                    part->version, wanted->version);
    }
    const Matrix *matrix = part->matrix;
    return (part->stamp == wanted->stamp && part->stored_set == wanted->set.number &&
            part->place.index == index && part->place.count == wanted->count &&
            matrix->rows == wanted->rows && matrix->cols == wanted->cols &&
            matrix->type == wanted->type) ||
           fail(&run->error, STATUS_CONFLICT,
                "it is not that part of that graph; restore all of the graph's files from one "
                "backup");
}

static Graph *read_part(Run *run, const Directory *directory, const Wanted *wanted, int index,
                        SnapshotLog *log) {
    FileName path = part_set_path(&wanted->set, index, SNAPSHOT);
    int descriptor = openat(directory->root, path.text, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        directory_fail(directory, "open", path.text, &run->error);
        return NULL;
    }
    SCOPED_GRAPH *part = snapshot_read_until(run, descriptor, wanted->version, log);
    close(descriptor);
    if (!part || !check_is_wanted(run, part, wanted, index)) {
        Error cause = run->error;
        error_clear(&run->error);
        fail(&run->error, STATUS_CONFLICT, "%s cannot be used: %s", path.text, cause.message);
        return NULL;
    }
    memcpy(part->name, wanted->set.name, sizeof part->name);
    graph_merge_if_there_is_room(run->engine, part);
    return graph_retain(part);
}

/* Collective. That each row is in exactly one part. */
static bool check_rows_covered(Run *run, const Wanted *wanted, const int *readers,
                               const HeldParts *held) {
    Span own[MAX_PROCESSES] = {0};
    Span all[MAX_PROCESSES][MAX_PROCESSES];
    for (int i = 0; i < held->count; i++) {
        own[held->parts[i]->place.index] = held->parts[i]->place.rows;
    }
    if (!tell_all(run, own, all, sizeof own)) {
        return false;
    }
    uint64_t next_row = 0;
    int part = 0;
    for (; part < wanted->count && all[readers[part]][part].begin == next_row; part++) {
        next_row = all[readers[part]][part].end;
    }
    return (part == wanted->count && next_row == wanted->rows) ||
           fail(&run->error, STATUS_CONFLICT, "its parts' rows do not follow one another");
}

static bool are_own_parts(const Wanted *wanted, const int *readers) {
    bool are_own = wanted->count == cluster_size() && cluster_size() > 1;
    for (int part = 0; are_own && part < wanted->count; part++) {
        are_own = readers[part] == part;
    }
    return are_own;
}

static Graph *regroup(Run *run, const Graph *first, HeldParts *held) {
    SCOPED_GRAPH *outline = first ? graph_outline(run, first) : NULL;
    if (failed(&run->error)) {
        return NULL;
    }
    if (!run->comm) {
        return graph_of_all_parts(run, outline, held);
    }
    SCOPED_GRAPH *shared = cluster_broadcast_graph(run, outline);
    return shared ? graph_regroup(run, shared, held) : NULL;
}

static void read_parts(Run *run, const TaskInput *input) {
    const Wanted *wanted = input->message;
    PartReading *reading = input->context;
    Disk *disk = (reading ? reading->store : catalog_part_store(input->catalog))->disk;
    Graph *first = reading ? reading->first : NULL;
    int readers[MAX_PROCESSES] = {0};
    if (!choose_readers(run, disk_directory(disk), wanted, readers)) {
        return;
    }
    CLEANUP(held_parts_release) HeldParts held = {0};
    SnapshotLog log = {0};
    for (int index = 0; index < wanted->count; index++) {
        if (readers[index] == cluster_rank()) {
            Graph *part = index == 0 ? graph_retain(first)
                                     : read_part(run, disk_directory(disk), wanted, index, &log);
            if (!part) {
                return;
            }
            held.parts[held.count++] = part;
        }
    }
    if (!check_rows_covered(run, wanted, readers, &held)) {
        return;
    }
    bool are_own = are_own_parts(wanted, readers);
    SCOPED_GRAPH *graph =
        are_own ? graph_of_own_parts(run, held.parts[0]) : regroup(run, first, &held);
    if (!graph || (run->comm && !cluster_adopt(run, graph))) {
        return;
    }
    if (reading) {
        graph->stored_set = wanted->set.number;
        graph->is_regrouped = !are_own;
        reading->graph = graph_retain(graph);
    } else if (are_own) {
        disk_adopt(disk, graph->part, &log); /* This cuts off a record that was not committed. */
    }
}

const ClusterTask READ_PARTS_TASK = {"read parts", read_parts};

Graph *parts_restore(PartStore *store, Run *run, Graph *first) {
    if (first->place.index != 0) {
        fail(&run->error, STATUS_CONFLICT, "it is only a part of a graph, and belongs in %s/",
             parts_folder_name(first->place.index).text);
        return NULL;
    }
    const Matrix *matrix = first->matrix;
    Wanted wanted = {part_set_of(first), first->place.count, first->version, first->stamp,
                     matrix->rows,       matrix->cols,       matrix->type};
    PartReading reading = {store, .first = first};
    bool is_read = run_in_every_process(run, &READ_PARTS_TASK, &wanted, sizeof wanted, &reading);
    SCOPED_GRAPH *graph = reading.graph;
    return is_read ? graph_retain(graph) : NULL;
}
