/* Parts have consecutive rows, so in id order their entries follow one another. For any other
 * selection than a range, each process selects from its part, and keeps that until the listing
 * closes. In the order of `top`, the leader merges those. */
#include "daemon/service/part_entries.h"

#include "daemon/cluster/graphs.h"
#include "engine/comm/exchange.h"
#include "engine/device/memory.h"
#include "engine/matrix/distribution.h"

enum { PAGE_ENTRIES = 1 << 18 };

typedef struct KeptSelection {
    struct KeptSelection *next;
    uint64_t key;
    Entries entries;
} KeptSelection;

static KeptSelection *kept_selections; /* A follower's. Tasks run one at a time. */

static KeptSelection **link_to_kept(uint64_t key) {
    KeptSelection **link = &kept_selections;
    while (*link && (*link)->key != key) {
        link = &(*link)->next;
    }
    return link;
}

typedef struct {
    uint64_t graph_key;
    uint64_t selection_key;
    Selection selection; /* For one part. The followers find its `vertices` in `rows`. */
    size_t row_count;
    uint32_t rows[];
} SelectOrder;

static void select_from_part(Run *run, const Graph *graph, const Selection *selection,
                             Entries *entries) {
    Graph part = *graph;
    part.matrix = matrix_part(graph->matrix);
    run->local_depth++;
    result_select(run, &(Result){.whole = &part}, selection, entries);
    run->local_depth--;
}

static const Entries *select_and_keep(Run *run, const SelectOrder *order) {
    SCOPED_GRAPH *graph = cluster_find(run, order->graph_key);
    SCOPED_MEMORY Id *ids = graph ? memory_allocate(run, order->row_count, sizeof *ids) : NULL;
    KeptSelection *kept = ids ? memory_zeroed(run, 1, sizeof *kept) : NULL;
    if (!kept) {
        return NULL;
    }
    *kept = (KeptSelection){.next = kept_selections, .key = order->selection_key};
    kept_selections = kept;
    for (size_t i = 0; i < order->row_count; i++) {
        ids[i] = ids_get(graph->row_ids, order->rows[i]);
    }
    Selection selection = order->selection;
    selection.vertices = (IdList){ids, order->row_count};
    select_from_part(run, graph, &selection, &kept->entries);
    return &kept->entries;
}

static void select_entries(Run *run, const TaskInput *input) {
    const SelectOrder *order = input->message;
    PartEntries *leader = input->context;
    if (leader) {
        select_from_part(run, leader->graph, &order->selection, &leader->selected);
    }
    const Entries *own = leader ? &leader->selected : select_and_keep(run, order);
    uint64_t unused[MAX_PROCESSES];
    if (own) {
        comm_exchange(run, &own->count, leader ? leader->counts : unused, sizeof own->count);
    }
}

const ClusterTask SELECT_ENTRIES_TASK = {"select entries", select_entries};

static void drop_entries(Run *run, const TaskInput *input) {
    (void)run;
    KeptSelection **link = link_to_kept(*(const uint64_t *)input->message);
    KeptSelection *kept = *link;
    if (kept) {
        *link = kept->next;
        entries_free(&kept->entries);
        memory_free(kept);
    }
}

const ClusterTask DROP_ENTRIES_TASK = {"drop entries", drop_entries};

typedef struct {
    uint64_t graph_key;
    uint64_t selection_key;
    Span wanted[MAX_PROCESSES]; /* Of each process's entries. */
} SendOrder;

typedef struct {
    const PartEntries *entries;
    Entries *received; /* One process's after another's. */
} Fetch;

static uint64_t span_length(Span span) {
    return span.end - span.begin;
}

static bool gather_array(Run *run, const SendOrder *order, char *own, char *received, size_t size) {
    Bytes sends[MAX_PROCESSES] = {0};
    Bytes receives[MAX_PROCESSES] = {0};
    sends[LEADER] = (Bytes){own, span_length(order->wanted[cluster_rank()]) * size};
    for (int process = 0; received && process < cluster_size(); process++) {
        receives[process] = (Bytes){received, span_length(order->wanted[process]) * size};
        received += receives[process].length;
    }
    return exchange_in_place(run, sends, receives);
}

static void gather_entries(Run *run, const SendOrder *order, const Entries *own, uint64_t first,
                           const Entries *received) {
    size_t size = type_size(own->type);
    gather_array(run, order, (char *)(own->rows + first), (char *)received->rows, sizeof(uint32_t));
    gather_array(run, order, (char *)(own->cols + first), (char *)received->cols, sizeof(uint32_t));
    gather_array(run, order, (char *)own->values + first * size, received->values, size);
}

static void send_entries(Run *run, const TaskInput *input) {
    const SendOrder *order = input->message;
    const Fetch *fetch = input->context;
    const Entries *received = fetch ? fetch->received : &(Entries){0};
    Span wanted = order->wanted[cluster_rank()];
    const KeptSelection *kept = *link_to_kept(order->selection_key);
    if (kept || (fetch && order->selection_key != 0)) {
        const Entries *own = kept ? &kept->entries : &fetch->entries->selected;
        gather_entries(run, order, own, wanted.begin, received);
        return;
    }
    SCOPED_GRAPH *graph = cluster_find(run, order->graph_key);
    Selection range = selection_of_all();
    range.offset = wanted.begin;
    range.limit = span_length(wanted);
    CLEANUP(entries_free) Entries own = {0};
    if (graph) {
        select_from_part(run, graph, &range, &own);
    }
    if (!failed(&run->error)) {
        gather_entries(run, order, &own, 0, received);
    }
}

const ClusterTask SEND_ENTRIES_TASK = {"send entries", send_entries};

static bool fetch_spans(const PartEntries *entries, const Span *wanted, Entries *received) {
    Run *run = entries->run;
    SendOrder order = {.graph_key = entries->graph->cluster_key,
                       .selection_key = entries->selection_key};
    uint64_t count = 0;
    for (int process = 0; process < cluster_size(); process++) {
        order.wanted[process] = wanted[process];
        count += span_length(wanted[process]);
    }
    SCOPED_PINS(run);
    return entries_allocate(run, received, count, entries->graph->matrix->type) &&
           cluster_run(run, &SEND_ENTRIES_TASK, &order, sizeof order, &(Fetch){entries, received});
}

static bool fetch_in_id_order(const PartEntries *entries, Span span, Entries *page) {
    Span wanted[MAX_PROCESSES] = {0};
    uint64_t passed = 0;
    for (int process = 0; process < cluster_size(); passed += entries->counts[process++]) {
        uint64_t count = entries->counts[process];
        wanted[process] = (Span){min_u64(max_u64(span.begin, passed) - passed, count),
                                 min_u64(max_u64(span.end, passed) - passed, count)};
    }
    return fetch_spans(entries, wanted, page);
}

/* Ties go to the lower process, which has the lower rows. */
static int best_of(const PartEntries *entries, const Entries *heads, const Span *unread) {
    int best = 0;
    bool has_best = false;
    uint64_t best_key = 0;
    for (int process = 0; process < cluster_size(); process++) {
        if (span_length(unread[process]) == 0) {
            continue;
        }
        Scalar value = scalar_load(heads->type, heads->values, unread[process].begin);
        uint64_t key = scalar_sort_key(value, entries->ascending);
        if (!has_best || key < best_key) {
            has_best = true;
            best = process;
            best_key = key;
        }
    }
    return best;
}

/* Passes the next `count` entries, and writes them from `place` on unless `page` is NULL. */
static bool merge_next(PartEntries *entries, uint64_t count, Entries *page, uint64_t place) {
    Span wanted[MAX_PROCESSES] = {0};
    Span unread[MAX_PROCESSES] = {0};
    uint64_t fetched = 0;
    for (int process = 0; process < cluster_size(); process++) {
        uint64_t first = entries->merged[process];
        wanted[process] = (Span){first, min_u64(first + count, entries->counts[process])};
        unread[process] = (Span){fetched, fetched + span_length(wanted[process])};
        fetched = unread[process].end;
    }
    CLEANUP(entries_free) Entries heads = {0};
    if (!fetch_spans(entries, wanted, &heads)) {
        return false;
    }
    for (uint64_t i = place; i < place + count; i++) {
        int best = best_of(entries, &heads, unread);
        uint64_t from = unread[best].begin++;
        entries->merged[best]++;
        if (page) {
            page->rows[i] = heads.rows[from];
            page->cols[i] = heads.cols[from];
            value_copy(page->values, i, heads.values, from, type_size(heads.type));
        }
    }
    return true;
}

static bool fetch_by_value(PartEntries *entries, Span span, Entries *page) {
    uint64_t passed = 0;
    for (int process = 0; process < cluster_size(); process++) {
        passed += entries->merged[process];
    }
    if (passed > span.begin) {
        memset(entries->merged, 0, sizeof entries->merged);
        passed = 0;
    }
    bool goes_on =
        entries_allocate(entries->run, page, span_length(span), entries->graph->matrix->type);
    while (goes_on && passed < span.end) {
        bool skips = passed < span.begin;
        uint64_t count = min_u64(PAGE_ENTRIES, (skips ? span.begin : span.end) - passed);
        goes_on = merge_next(entries, count, skips ? NULL : page, skips ? 0 : passed - span.begin);
        passed += count;
    }
    return goes_on;
}

static bool fill_page(PartEntries *entries, uint64_t first, uint64_t count) {
    EntryPages *pages = &entries->pages;
    Span span = {entries->offset + first, entries->offset + first + count};
    entries_free(&pages->page);
    pages->first = first;
    if (run_continues(entries->run) &&
        (entries->is_by_value ? fetch_by_value(entries, span, &pages->page)
                              : fetch_in_id_order(entries, span, &pages->page))) {
        return true;
    }
    entries_free(&pages->page);
    return false;
}

static bool turn_page(void *context, uint64_t first) {
    PartEntries *entries = context;
    return fill_page(entries, first, min_u64(PAGE_ENTRIES, entries->count - first));
}

/* No part can have more of what is listed than comes up to the listing's end. */
static Selection selection_for_part(const Selection *selection) {
    Selection own = *selection;
    own.offset = 0;
    own.limit = selection->offset + min_u64(selection->limit, NO_LIMIT - selection->offset);
    return own;
}

static bool select_in_all(PartEntries *entries, const Selection *selection) {
    static uint64_t last_key; /* Atomic. */
    Run *run = entries->run;
    size_t named = selection->has_vertices ? selection->vertices.count : 0;
    size_t bytes = sizeof(SelectOrder) + named * sizeof(uint32_t);
    SCOPED_MEMORY SelectOrder *order = memory_zeroed(run, bytes, 1);
    if (!order) {
        return false;
    }
    entries->selection_key = __atomic_add_fetch(&last_key, 1, __ATOMIC_RELAXED);
    *order = (SelectOrder){entries->graph->cluster_key, entries->selection_key,
                           .selection = selection_for_part(selection)};
    for (size_t i = 0; i < named; i++) {
        uint32_t row = ids_find(entries->graph->row_ids, selection->vertices.items[i]);
        order->rows[order->row_count] = row;
        order->row_count += row != NO_INDEX;
    }
    return cluster_run(run, &SELECT_ENTRIES_TASK, order, bytes, entries);
}

bool part_entries_open(Run *run, const Result *result, const Selection *selection,
                       PartEntries *entries, Listing *listing) {
    const Graph *graph = result->whole;
    bool is_range = selection_is_range(selection);
    *entries =
        (PartEntries){.pages = {.turn = turn_page, .context = entries, .are_selected = !is_range},
                      .run = run,
                      .graph = graph,
                      .is_by_value = selection->top != NO_LIMIT,
                      .ascending = selection->ascending};
    memcpy(entries->counts, graph->matrix->distribution->part_entries, sizeof entries->counts);
    if (!is_range && !select_in_all(entries, selection)) {
        return false;
    }
    uint64_t available = 0;
    for (int process = 0; process < cluster_size(); process++) {
        available += entries->counts[process];
    }
    available = min_u64(available, selection->top);
    entries->offset = min_u64(selection->offset, available);
    entries->count = min_u64(selection->limit, available - entries->offset);
    *listing = listing_of_pages(result, selection, &entries->pages, entries->count);
    return true;
}

bool part_entries_gather(PartEntries *entries, Listing *listing) {
    listing->pages = NULL;
    listing->selected = &entries->pages.page;
    return fill_page(entries, 0, entries->count);
}

void part_entries_close(PartEntries *entries) {
    entries_free(&entries->pages.page);
    entries_free(&entries->selected);
    if (entries->selection_key != 0) {
        /* A run of its own, since the listing's may have failed or been cancelled. */
        Run run;
        run_begin_on_host(&run, entries->run->engine);
        cluster_run(&run, &DROP_ENTRIES_TASK, &entries->selection_key, sizeof(uint64_t), NULL);
        run_end(&run);
    }
}
