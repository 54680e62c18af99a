#include "daemon/catalog/folding.h"

#include "engine/base/integer.h"

enum { RECORD_DEBT = 16 << 10, LEAST_DEBT_TO_FOLD = 512 << 10, MOST_REBUILDS = 256 };

/* In proportion to the graph, so that folds write a bounded multiple of what changes do. */
static uint64_t debt_to_fold(const Graph *graph) {
    return max_u64(graph_bytes(graph) / 2, LEAST_DEBT_TO_FOLD);
}

/* A record takes some time to replay however small it is. One that rebuilds the graph takes time in
 * proportion to that, so their number is bounded, or a start would take quadratic time. */
static uint64_t debt_of(LogGrowth growth, const Graph *graph) {
    return growth.bytes + growth.records * RECORD_DEBT +
           growth.rebuilds * (debt_to_fold(graph) / MOST_REBUILDS);
}

void folding_init(Folding *folding) {
    *folding = (Folding){0};
    pthread_mutex_init(&folding->lock, NULL);
    pthread_cond_init(&folding->changed, NULL);
    TAILQ_INIT(&folding->queue);
}

void folding_destroy(Folding *folding) {
    pthread_cond_destroy(&folding->changed);
    pthread_mutex_destroy(&folding->lock);
}

/* Needs the lock. The ticket's graph, if it was queued, passes to the caller. */
static Graph *withdraw(Folding *folding, FoldTicket *ticket) {
    Graph *graph = ticket->graph;
    if (graph) {
        TAILQ_REMOVE(&folding->queue, ticket, link);
    }
    ticket->graph = NULL;
    ticket->debt = 0;
    return graph;
}

/* One that fails is tried again when the log has grown by as much once more. */
static void fold(Folding *folding, LoggedFile *file, const Graph *graph, uint64_t position) {
    Run run;
    run_begin_on_host(&run, folding->engine);
    run.control = &folding->control;
    bool is_folded = logged_file_fold(file, &run, graph, position);
    run_end(&run);
    if (is_folded) {
        __atomic_add_fetch(&folding->folds, 1, __ATOMIC_RELAXED);
    } else if (run.error.status != STATUS_CANCELLED) {
        log_warning(folding->log, "the log of %s/%s was not folded in, and goes on growing: %s",
                    directory_folder_name(file->directory, file->kind), file->name.text,
                    run.error.message);
        __atomic_add_fetch(&folding->failures, 1, __ATOMIC_RELAXED);
    }
}

static void *fold_in_turn(void *context) {
    Folding *folding = context;
    pthread_mutex_lock(&folding->lock);
    while (!folding->is_stopping) {
        FoldTicket *ticket = TAILQ_FIRST(&folding->queue);
        if (!ticket) {
            pthread_cond_wait(&folding->changed, &folding->lock);
            continue;
        }
        Graph *graph = withdraw(folding, ticket);
        uint64_t position = ticket->position;
        folding->under_way = ticket;
        folding->control = (RunControl){0};
        pthread_mutex_unlock(&folding->lock);

        fold(folding, ticket->file, graph, position);
        graph_release(graph);

        pthread_mutex_lock(&folding->lock);
        folding->under_way = NULL;
        pthread_cond_broadcast(&folding->changed);
    }
    pthread_mutex_unlock(&folding->lock);
    return NULL;
}

bool folding_start(Folding *folding, Engine *engine, const Log *log, Error *error) {
    folding->engine = engine;
    folding->log = log;
    folding->is_running = pthread_create(&folding->thread, NULL, fold_in_turn, folding) == 0;
    return folding->is_running || fail(error, STATUS_NO_MEMORY, "the system refused a thread");
}

void folding_stop(Folding *folding) {
    pthread_mutex_lock(&folding->lock);
    folding->is_stopping = true;
    __atomic_store_n(&folding->control.cancelled, true, __ATOMIC_RELAXED);
    pthread_cond_broadcast(&folding->changed);
    pthread_mutex_unlock(&folding->lock);
    if (folding->is_running) {
        pthread_join(folding->thread, NULL);
        folding->is_running = false;
    }
}

void folding_count(Folding *folding, FoldTicket *ticket, Graph *graph, LogGrowth growth) {
    pthread_mutex_lock(&folding->lock);
    ticket->debt += debt_of(growth, graph);
    Graph *earlier = ticket->graph;
    if (earlier || ticket->debt >= debt_to_fold(graph)) {
        ticket->graph = graph_retain(graph);
        ticket->position = ticket->file->appended;
    }
    if (ticket->graph && !earlier) {
        TAILQ_INSERT_TAIL(&folding->queue, ticket, link);
        pthread_cond_broadcast(&folding->changed);
    }
    pthread_mutex_unlock(&folding->lock);
    graph_release(earlier);
}

void folding_cancel(Folding *folding, FoldTicket *ticket) {
    pthread_mutex_lock(&folding->lock);
    Graph *queued = withdraw(folding, ticket);
    while (folding->under_way == ticket) {
        __atomic_store_n(&folding->control.cancelled, true, __ATOMIC_RELAXED);
        pthread_cond_wait(&folding->changed, &folding->lock);
    }
    pthread_mutex_unlock(&folding->lock);
    graph_release(queued);
}
