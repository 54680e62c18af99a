/* Finding a loader's vertices, and turning its entries' ends into indices. */

#include "engine/base/integer.h"
#include "engine/device/memory.h"
#include "engine/io/loader/loader.h"

/* The ends that share one set of ids: both sides of every batch, or one side if bipartite. */
typedef struct {
    Loader *loader;
    Side first_side;
    size_t sides;
    size_t count; /* Of stretches: one for each side of each batch. */
    int threads;
} IdGroup;

typedef struct {
    Batch *batch;
    Side side;
    uint32_t *codes;
    uint64_t count; /* 0 if the batch has no such side. */
} Stretch;

static Stretch stretch_of(const IdGroup *group, size_t number) {
    Batch *batch = group->loader->batches.items[number / group->sides];
    Side side = group->first_side + number % group->sides;
    return (int)side < batch->column_count
               ? (Stretch){batch, side, batch->columns[side].codes, batch->count}
               : (Stretch){0};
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

static void index_ids(Stretch stretch, const uint64_t *marks, const uint32_t *marked_before) {
    for (uint64_t i = 0; i < stretch.count; i++) {
        uint32_t id = stretch.codes[i];
        uint64_t below = marks[id / 64] & (((uint64_t)1 << (id % 64)) - 1);
        stretch.codes[i] = marked_before[id / 64] + __builtin_popcountll(below);
    }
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
            words = max_u64(words, ids->largest / 64 + 1);
            encoded |= ids->encoded;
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

static Ids *resolve_group(Loader *loader, Side first_side, size_t sides) {
    uint64_t rows = 0;
    for (size_t i = 0; i < loader->batches.count; i++) {
        rows += loader->batches.items[i]->count;
    }
    IdGroup group = {loader, first_side, sides, sides * loader->batches.count,
                     run_threads(loader->run, rows)};
    SCOPED_IDS *in_file = ids_in_file(&group);
    SCOPED_IDS *ids = in_file ? ids_of_graph(&group, in_file) : NULL;
    return ids && renumber(&group, in_file, ids) ? ids_retain(ids) : NULL;
}

bool loader_resolve_ids(Loader *loader, Ids **row_ids, Ids **col_ids) {
    *row_ids = resolve_group(loader, SIDE_ROWS, loader->bipartite ? 1 : 2);
    *col_ids =
        *row_ids && loader->bipartite ? resolve_group(loader, SIDE_COLS, 1) : ids_retain(*row_ids);
    return *col_ids != NULL;
}
