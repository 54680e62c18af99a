/* Finding a loader's vertices, and turning its entries' ends into indices. */

#include "engine/base/integer.h"
#include "engine/device/memory.h"
#include "engine/io/loader/loader.h"

/* The ends that share one set of ids: both sides of every batch, or one side if bipartite. */
typedef struct {
    Loader *loader;
    Side first_side;
    size_t sides;
    int rank;     /* Of this process, if the batches are dealt out. */
    size_t count; /* Of stretches: one for each side of each batch. */
    int threads;
} IdGroup;

typedef struct {
    Batch *batch;
    Side side;
    uint32_t *codes;
    uint64_t count;  /* 0 if the batch has no such side, or it is not for this process to decode. */
    bool is_foreign; /* It is here, but has the codes of the leader's dictionary. */
} Stretch;

static Stretch stretch_of(const IdGroup *group, size_t number) {
    Batch *batch = group->loader->batches.items[number / group->sides];
    Side side = group->first_side + number % group->sides;
    if ((int)side >= batch->column_count) {
        return (Stretch){0};
    }
    const Column *ids = &batch->columns[side];
    bool is_here = !batch_is_away(batch);
    bool is_foreign = is_here && ids->encoded && ids->coder != group->rank;
    return (Stretch){batch, side, ids->codes, is_here && !is_foreign ? batch->count : 0,
                     is_foreign};
}

static void mark_ids(Stretch stretch, uint64_t *marks) {
    for (uint64_t i = 0; i < stretch.count; i++) {
        uint64_t *word = &marks[stretch.codes[i] / 64];
        uint64_t bit = (uint64_t)1 << (stretch.codes[i] % 64);
        /* Most ids have been seen already, and a load keeps the cache line shared. */
        if (!(__atomic_load_n(word, __ATOMIC_RELAXED) & bit)) {
            __atomic_fetch_or(word, bit, __ATOMIC_RELAXED);
        }
    }
}

__attribute__((always_inline)) static inline void rank_ids(Stretch stretch, const uint64_t *marks,
                                                           const uint32_t *marked_before) {
    for (uint64_t i = 0; i < stretch.count; i++) {
        uint32_t id = stretch.codes[i];
        uint64_t below = marks[id / 64] & (((uint64_t)1 << (id % 64)) - 1);
        stretch.codes[i] = marked_before[id / 64] + __builtin_popcountll(below);
    }
}

#ifdef __x86_64__
/* The baseline x86-64 lacks the instruction, so there each count is a call. */
__attribute__((target("popcnt"))) static void
rank_ids_by_popcnt(Stretch stretch, const uint64_t *marks, const uint32_t *marked_before) {
    rank_ids(stretch, marks, marked_before);
}
#endif

static void index_ids(Stretch stretch, const uint64_t *marks, const uint32_t *marked_before) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("popcnt")) {
        rank_ids_by_popcnt(stretch, marks, marked_before);
        return;
    }
#endif
    rank_ids(stretch, marks, marked_before);
}

/* For small integers: an id's index is its place in a bitmap of those that appear. */
static Ids *resolve_by_bitmap(const IdGroup *group, uint64_t words) {
    Run *run = group->loader->run;
    SCOPED_MEMORY uint64_t *marks = memory_zeroed(run, words, sizeof *marks);
    SCOPED_MEMORY uint32_t *marked_before = memory_allocate(run, words, sizeof *marked_before);
    if (!marks || !marked_before) {
        return NULL;
    }
#pragma omp parallel for schedule(dynamic) num_threads(group->threads)
    for (size_t i = 0; i < group->count; i++) {
        mark_ids(stretch_of(group, i), marks);
    }
    uint64_t count = 0;
    for (uint64_t word = 0; word < words; word++) {
        marked_before[word] = count;
        count += __builtin_popcountll(marks[word]);
    }
    int64_t *integers = memory_allocate(run, count, sizeof *integers);
    if (!integers) {
        return NULL;
    }
#pragma omp parallel for num_threads(group->threads)
    for (uint64_t word = 0; word < words; word++) {
        int64_t *next = integers + marked_before[word];
        for (uint64_t bits = marks[word]; bits != 0; bits &= bits - 1) {
            *next++ = (int64_t)(word * 64) + __builtin_ctzll(bits);
        }
    }
#pragma omp parallel for schedule(dynamic) num_threads(group->threads)
    for (size_t i = 0; i < group->count; i++) {
        index_ids(stretch_of(group, i), marks, marked_before);
    }
    return ids_adopt_integers(run, integers, min_u64(count, UINT32_MAX));
}

static Ids *resolve_by_dictionary(const IdGroup *group) {
    Run *run = group->loader->run;
    Dictionary *dictionary = group->loader->dictionaries[group->first_side];
#pragma omp parallel for schedule(dynamic) num_threads(group->threads)
    for (size_t i = 0; i < group->count; i++) {
        Stretch stretch = stretch_of(group, i);
        if (stretch.count > 0 && run_continues(run)) {
            stretch.batch->columns[stretch.side].coder = group->rank;
            batch_encode_ids(stretch.batch, stretch.side);
        }
    }
    Ids *ids = run_continues(run) ? dictionary_close(dictionary) : NULL;
    if (ids) {
#pragma omp parallel for schedule(dynamic) num_threads(group->threads)
        for (size_t i = 0; i < group->count; i++) {
            Stretch stretch = stretch_of(group, i);
            dictionary_decode(dictionary, stretch.codes, stretch.count);
        }
    }
    return ids;
}

static Ids *ids_in_file(const IdGroup *group) {
    const Loader *loader = group->loader;
    if (loader->declared) {
        return ids_range(loader->run, loader_first_id(loader),
                         group->first_side == SIDE_ROWS ? loader->rows : loader->cols, true);
    }
    uint64_t words = 1;
    uint64_t total = 0;
    bool encoded = false;
    for (size_t i = 0; i < group->count; i++) {
        Stretch stretch = stretch_of(group, i);
        if (stretch.batch) {
            const Column *ids = &stretch.batch->columns[stretch.side];
            words = max_u64(words, stretch.count > 0 ? ids->largest / 64 + 1 : 0);
            encoded |= ids->encoded && ids->coder == group->rank;
            total += stretch.count;
        }
    }
    bool too_scattered = words > total / group->sides + 1024;
    return encoded || too_scattered ? resolve_by_dictionary(group)
                                    : resolve_by_bitmap(group, words);
}

static bool widen(Run *run, Ids **ids, Ids *more) {
    Ids *wider = more ? ids_union(run, *ids, more) : ids_retain(*ids);
    ids_release(*ids);
    *ids = wider;
    return wider != NULL;
}

/* The file's ids, with the others that the graph is to have, and of the kind that was asked for. */
static Ids *ids_of_graph(const IdGroup *group, Ids *in_file) {
    const Loader *loader = group->loader;
    Run *run = loader->run;
    const Graph *start = loader->options->ids_from;
    SCOPED_IDS *ids = ids_retain(in_file);
    if (!widen(run, &ids, loader->more_vertices)) {
        return NULL;
    }
    for (Side side = group->first_side; start && side < group->first_side + group->sides; side++) {
        if (!widen(run, &ids,
                   side == SIDE_ROWS && start->row_ids ? start->row_ids : start->col_ids)) {
            return NULL;
        }
    }
    if (loader->options->id_type == ID_TYPE_INTEGER && ids->kind == IDS_TEXT) {
        fail(&run->error, STATUS_INVALID, "`id_type` is integer, but some vertices have text ids");
        return NULL;
    }
    IdType given = loader->options->id_type;
    bool as_text =
        given == ID_TYPE_AUTO ? loader->text_ids[group->first_side] : given == ID_TYPE_TEXT;
    return as_text ? ids_as_text(run, ids) : ids_retain(ids);
}

static bool renumber(const IdGroup *group, const Ids *from, const Ids *to) {
    if (ids_equal(from, to)) {
        return true;
    }
    SCOPED_MEMORY uint32_t *map = ids_map(group->loader->run, from, to);
    if (!map) {
        return false;
    }
#pragma omp parallel for schedule(dynamic) num_threads(group->threads)
    for (size_t i = 0; i < group->count; i++) {
        Stretch stretch = stretch_of(group, i);
        for (uint64_t entry = 0; entry < stretch.count; entry++) {
            stretch.codes[entry] = map[stretch.codes[entry]];
        }
    }
    return true;
}

/* Ids travel as those of a vector with no entries. */
static Graph *wrap_ids(Run *run, Ids *ids) {
    SCOPED_MATRIX *empty = ids ? matrix_empty(run, TYPE_BOOL, 1, ids->count) : NULL;
    return graph_wrap(run, empty, NULL, ids);
}

/* The leader unites the processes' ids, and gives all of them the graph's. */
static Ids *agree_on_ids(const IdGroup *group, const Dealer *dealer, Ids *own) {
    Run *run = group->loader->run;
    SCOPED_IDS *united = ids_retain(own);
    for (int rank = 1; !group->loader->declared && rank < run->comm->size; rank++) {
        SCOPED_GRAPH *sent = rank == group->rank ? wrap_ids(run, own) : NULL;
        SCOPED_GRAPH *received = NULL;
        if (failed(&run->error) || !dealer->pass(run, rank, DEALING_RANK, sent, &received) ||
            (run_leads(run) && !widen(run, &united, received->col_ids))) {
            return NULL;
        }
    }
    SCOPED_IDS *ids = run_leads(run) ? ids_of_graph(group, united) : NULL;
    SCOPED_GRAPH *sent = wrap_ids(run, ids);
    SCOPED_GRAPH *received = failed(&run->error) ? NULL : dealer->broadcast(run, sent);
    return received ? ids_retain(received->col_ids) : NULL;
}

/* The index in `ids` of each code of the leader's dictionary, whose own ids are `coded`. */
static uint32_t *map_codes(const IdGroup *group, const Ids *coded, const Ids *ids, uint64_t *size) {
    const Dictionary *dictionary = group->loader->dictionaries[group->first_side];
    SCOPED_MEMORY uint32_t *map = ids_map(group->loader->run, coded, ids);
    uint32_t *table = map ? dictionary_table(dictionary, size) : NULL;
    for (uint64_t code = 0; table && code < *size; code++) {
        table[code] = map[table[code]];
    }
    return table;
}

static bool decode_foreign(const IdGroup *group, const Ids *own, const Ids *ids) {
    Run *run = group->loader->run;
    uint64_t foreign = 0;
    for (size_t i = 0; i < group->count; i++) {
        foreign += stretch_of(group, i).is_foreign;
    }
    if (!comm_sum(run, foreign, &foreign, NULL) || foreign == 0) {
        return !failed(&run->error);
    }
    uint64_t size = 0;
    Bytes bytes = {.data = run_leads(run) ? map_codes(group, own, ids, &size) : NULL};
    bytes.length = size * sizeof(uint32_t);
    bool has_table = exchange_broadcast(run, DEALING_RANK, &bytes);
    SCOPED_MEMORY uint32_t *table = bytes.data;
    if (!has_table) {
        return false;
    }
#pragma omp parallel for schedule(dynamic) num_threads(group->threads)
    for (size_t i = 0; i < group->count; i++) {
        Stretch stretch = stretch_of(group, i);
        for (uint64_t entry = 0; stretch.is_foreign && entry < stretch.batch->count; entry++) {
            stretch.codes[entry] = table[stretch.codes[entry]];
        }
    }
    return true;
}

/* With a dealer, it is collective. */
static Ids *resolve_group(Loader *loader, const Dealer *dealer, Side first_side, size_t sides) {
    uint64_t rows = 0;
    for (size_t i = 0; i < loader->batches.count; i++) {
        rows += loader->batches.items[i]->count;
    }
    IdGroup group = {loader,
                     first_side,
                     sides,
                     dealer ? loader->run->comm->rank : 0,
                     sides * loader->batches.count,
                     run_threads(loader->run, rows)};
    SCOPED_IDS *own = ids_in_file(&group);
    if (!own) {
        return NULL;
    }
    SCOPED_IDS *ids = dealer ? agree_on_ids(&group, dealer, own) : ids_of_graph(&group, own);
    return ids && renumber(&group, own, ids) && (!dealer || decode_foreign(&group, own, ids))
               ? ids_retain(ids)
               : NULL;
}

static bool resolve_sides(Loader *loader, const Dealer *dealer, Ids **row_ids, Ids **col_ids) {
    *row_ids = resolve_group(loader, dealer, SIDE_ROWS, loader->bipartite ? 1 : 2);
    *col_ids = *row_ids && loader->bipartite ? resolve_group(loader, dealer, SIDE_COLS, 1)
                                             : ids_retain(*row_ids);
    return *col_ids != NULL;
}

/* What a follower must know of the file. */
typedef struct {
    bool declared;
    bool bipartite;
    int first_id;
    uint32_t rows;
    uint32_t cols;
} IdFacts;

bool loader_follow_resolving(Loader *loader, Ids **row_ids, Ids **col_ids) {
    IdFacts facts = {0};
    if (!comm_agree(loader->run, &facts, sizeof facts)) {
        return false;
    }
    loader->declared = facts.declared;
    loader->bipartite = facts.bipartite;
    loader->first_id = facts.first_id;
    loader->rows = facts.rows;
    loader->cols = facts.cols;
    return loader_attach_batches(loader) &&
           resolve_sides(loader, loader->options->dealer, row_ids, col_ids);
}

typedef struct {
    Loader *loader;
    Ids **row_ids;
    Ids **col_ids;
} Resolving;

static void lead_resolving(Run *run, const DealRequest *request, void *context) {
    (void)request;
    const Resolving *resolving = context;
    Loader *loader = resolving->loader;
    IdFacts facts = {loader->declared, loader->bipartite, (int)loader_first_id(loader),
                     loader->rows, loader->cols};
    if (comm_agree(run, &facts, sizeof facts)) {
        resolve_sides(loader, loader->options->dealer, resolving->row_ids, resolving->col_ids);
    }
}

bool loader_resolve_ids(Loader *loader, Ids **row_ids, Ids **col_ids) {
    if (!deal_closed_batches(loader->deal)) {
        return false;
    }
    return deal_has_begun(loader->deal) ? deal_step(loader->deal, DEAL_RESOLVE, lead_resolving,
                                                    &(Resolving){loader, row_ids, col_ids})
                                        : resolve_sides(loader, NULL, row_ids, col_ids);
}
