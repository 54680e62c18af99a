#include "daemon/catalog/part_store.h"

#include "daemon/catalog/part_change.h"
#include "daemon/cluster/graphs.h"
#include "engine/graph/array_zeros.h"
#include "engine/graph/parts.h"

bool run_in_every_process(Run *run, const ClusterTask *task, const void *message, size_t bytes,
                          void *context) {
    if (cluster_size() > 1) {
        return cluster_run(run, task, message, bytes, context);
    }
    task->perform(run, &(TaskInput){message, bytes, .context = context});
    return !failed(&run->error);
}

typedef struct {
    uint64_t key;
    uint64_t current_key; /* For a record: the version before. */
    int64_t version;
    uint64_t stamp;
    PartSet set;
} Naming;

static Naming naming_of(const Graph *graph) {
    return (Naming){.key = graph->cluster_key,
                    .version = graph->version,
                    .stamp = graph->stamp,
                    .set = part_set_of(graph)};
}

static void name_graph(Graph *graph, const Naming *naming) {
    memcpy(graph->name, naming->set.name, sizeof graph->name);
    graph->version = naming->version;
    graph->stamp = naming->stamp;
    graph->stored_set = naming->set.number;
}

/* Gives this process what the catalog has given the leader's graph, and lends its part. */
static Graph *named_part(Graph *graph, const Naming *naming) {
    if (!cluster_leads()) {
        name_graph(graph, naming);
    }
    name_graph(graph->part, naming);
    return graph->part;
}

typedef struct {
    Naming naming;
    LoadReport report;
} Publication;

static void publish_part(Run *run, const TaskInput *input) {
    const Publication *publication = input->message;
    SCOPED_GRAPH *graph = cluster_find(run, publication->naming.key);
    if (!graph) {
        return;
    }
    Graph *part = named_part(graph, &publication->naming);
    part->load = publication->report;
    if (cluster_leads()) {
        return;
    }
    graph->load = publication->report;
    report_set_edits(&part->load, (EditCounts){0}); /* The parts' counts must add up. */
    if (part->stored_set) {
        disk_save(catalog_part_store(input->catalog)->disk, run, part, false);
    }
}

const ClusterTask PUBLISH_PARTS_TASK = {"publish parts", publish_part};

/* With a set, the followers also write their parts. */
static bool publish_parts(Run *run, const Graph *graph) {
    Publication publication = {naming_of(graph), graph->load};
    return !graph->part ||
           cluster_run(run, &PUBLISH_PARTS_TASK, &publication, sizeof publication, NULL);
}

/* The graph may also be whole, in the place of one that was stored in parts. */
static bool save_anew(PartStore *store, Run *run, Graph *graph, const Graph *current) {
    const Directory *directory = disk_directory(store->disk);
    graph->stored_set = graph->part ? graph->stamp : 0;
    PartSet set = part_set_of(graph);
    PartSet old = part_set_of(current);
    bool is_saved =
        (current ||
         directory_check_absent(directory, file_name(graph->name, SNAPSHOT).text, &run->error)) &&
        part_set_doubt(directory, &set, &run->error) &&
        part_set_doubt(directory, &old, &run->error) && publish_parts(run, graph) &&
        disk_save(store->disk, run, graph->part ? graph->part : graph, current != NULL);
    part_set_settle(store, &set);
    part_set_settle(store, &old);
    return is_saved;
}

typedef struct {
    PartStore *store;
    const Change *change;
    bool is_committed;
} Logging;

/* Collective. The steps fail `step` and not the run, so that every process hears the outcome. If
 * the run fails all the same, a process is lost and the next start decides. */
static void log_in_turn(Run *run, Run *step, Disk *disk, const Graph *current, Graph *next,
                        const Change *change, Logging *logging) {
    bool is_prepared = !logging && disk_prepare_change(disk, step, current, next, change);
    uint64_t prepared = 0;
    if (!comm_sum(run, is_prepared, &prepared, NULL)) {
        return;
    }
    bool is_committed = logging && prepared + 1 == (uint64_t)cluster_size() &&
                        disk_save_change(disk, step, next, change);
    if (logging) {
        logging->is_committed = is_committed;
    }
    if (!comm_agree(run, &is_committed, sizeof is_committed) || !is_prepared) {
        return;
    }
    if (is_committed) {
        disk_confirm_change(disk, next, change);
    } else {
        disk_withdraw_change(disk, next, change);
    }
}

static void log_part(Run *run, const TaskInput *input) {
    const Naming *naming = input->message;
    Logging *logging = input->context;
    SCOPED_GRAPH *current = cluster_find(run, naming->current_key);
    SCOPED_GRAPH *next = current ? cluster_find(run, naming->key) : NULL;
    SCOPED_CHANGE change = {0};
    if (!next || !change_broadcast(run, logging ? logging->change : NULL, &change)) {
        return;
    }
    Run step;
    run_begin_part(&step, run, run->stream);
    run->control = NULL;
    run->deadline_ms = 0;
    /* After this meeting only a lost process can fail the run. */
    if (comm_agree(run, &(char){0}, 1)) {
        PartStore *store = logging ? logging->store : catalog_part_store(input->catalog);
        log_in_turn(run, &step, store->disk, current->part, named_part(next, naming), &change,
                    logging);
    }
    run_end_part(&step, run);
}

const ClusterTask LOG_PARTS_TASK = {"log a patch", log_part};

bool part_store_save(PartStore *store, Run *run, Graph *graph, const Graph *current,
                     const Change *change) {
    if (!store->disk) {
        return change || publish_parts(run, graph);
    }
    if (!graph->part && !(current && current->stored_set)) {
        return change ? disk_save_change(store->disk, run, graph, change)
                      : disk_save(store->disk, run, graph, current != NULL);
    }
    /* A part replays its log alone, and so could not tell that the graph's last zero is gone. */
    if (!change || current->is_regrouped ||
        graph_has_array_zeros(graph) != graph_has_array_zeros(current)) {
        return save_anew(store, run, graph, current);
    }
    graph->stored_set = current->stored_set;
    Naming naming = naming_of(graph);
    naming.current_key = current->cluster_key;
    Logging logging = {store, .change = change};
    cluster_run(run, &LOG_PARTS_TASK, &naming, sizeof naming, &logging);
    if (logging.is_committed) {
        error_clear(&run->error); /* It is on every disk, whatever has happened since. */
    }
    return logging.is_committed;
}

bool part_store_remove(PartStore *store, const Graph *graph, Error *error) {
    if (!store->disk) {
        return true;
    }
    PartSet set = part_set_of(graph);
    bool is_removed = part_set_doubt(disk_directory(store->disk), &set, error) &&
                      disk_remove(store->disk, kind_of(graph), graph->name, error);
    part_set_settle(store, &set);
    return is_removed;
}
