#include "daemon/catalog/dealing.h"

#include "daemon/catalog/import.h"
#include "daemon/cluster/graphs.h"
#include "engine/io/loader/follow.h"

/* A graph is large if it has so many edges, or would take a good part of the leader's memory to
 * load. */
enum { LARGE_EDGES = 10 * 1000 * 1000, BUDGET_PER_EDGE = 128 };

static bool has_dense_storage(const LoadOptions *options) {
    return options->storage != FORMAT_AUTO && format_is_dense(options->storage);
}

bool check_distributed(const Config *config, const LoadOptions *options, Error *error) {
    if (options->distributed != CHOICE_YES) {
        return true;
    }
    if (!config->is_cluster) {
        return fail(error, STATUS_INVALID,
                    "`distributed` needs a daemon of several processes, started as `mpirun -n N "
                    "sparsed --cluster`; leave it out to load the graph in this one");
    }
    return !has_dense_storage(options) ||
           fail(error, STATUS_INVALID,
                "a `distributed` graph is sparse or hypersparse, so its `storage` cannot be %s",
                FORMAT_NAMES[options->storage]);
}

/* UINT64_MAX if the graph stays whole at any size. */
static uint64_t least_distributed_edges(const Config *config, const Engine *engine,
                                        const LoadOptions *options) {
    if (options->preview || options->distributed == CHOICE_NO) {
        return UINT64_MAX;
    }
    if (options->distributed == CHOICE_YES) {
        return 0;
    }
    if (cluster_size() == 1 || has_dense_storage(options)) {
        return UINT64_MAX;
    }
    return config->distributes_all ? 0
                                   : min_u64(LARGE_EDGES, engine->host.budget / BUDGET_PER_EDGE);
}

typedef struct {
    DealLead *lead;
    void *context;
} Leading;

static bool ask_all(Run *run, const DealRequest *request, DealLead *lead, void *context) {
    return cluster_run(run, &DEAL_TASK, request, sizeof *request, &(Leading){lead, context});
}

static const Dealer CLUSTER_DEALER = {.ask = ask_all,
                                      .pass = cluster_pass_graph,
                                      .broadcast = cluster_broadcast_graph,
                                      .adopt = cluster_adopt,
                                      .import = import_file};

static void perform_step(Run *run, const TaskInput *input) {
    static Hand *hands; /* A follower's. Tasks run one at a time. */
    const Leading *leading = input->context;
    if (leading) {
        leading->lead(run, input->message, leading->context);
    } else {
        deal_follow(run, &CLUSTER_DEALER, input->message, &hands);
    }
}

const ClusterTask DEAL_TASK = {"deal", perform_step};

void offer_dealer(const Config *config, const Engine *engine, LoadOptions *options,
                  Dealer *dealer) {
    *dealer = CLUSTER_DEALER;
    dealer->processes = cluster_size();
    dealer->least_entries = least_distributed_edges(config, engine, options);
    options->dealer = dealer->least_entries == UINT64_MAX ? NULL : dealer;
}
