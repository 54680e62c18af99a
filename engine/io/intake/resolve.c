/* Finding an intake's vertices, and turning its entries' ends into indices. */
#include <inttypes.h>

#include "engine/base/integer.h"
#include "engine/io/intake/intake.h"
#include "engine/runtime/memory.h"

/* The ends that share one set of ids: both sides of every part, or one side if bipartite. */
typedef struct {
    Intake *intake;
    Side first_side;
    size_t sides;
    size_t count; /* Of stretches: one for each side of each part. */
    int threads;
} Group;

typedef struct {
    Ends *ends;
    uint64_t count;
} Stretch;

static Stretch stretch_of(const Group *group, size_t number) {
    Part *part = group->intake->parts[number / group->sides];
    Ends *ends = &part->ends[group->first_side + number % group->sides];
    return (Stretch){ends, ends->codes ? part->count : 0};
}

static void mark_ids(Stretch stretch, uint64_t *marks) {
    for (uint64_t i = 0; i < stretch.count; i++) {
        uint64_t *word = &marks[stretch.ends->codes[i] / 64];
        uint64_t bit = (uint64_t)1 << (stretch.ends->codes[i] % 64);
        /* Most ids have been seen already, and a load keeps the cache line shared. */
        if (!(__atomic_load_n(word, __ATOMIC_RELAXED) & bit)) {
            __atomic_fetch_or(word, bit, __ATOMIC_RELAXED);
        }
    }
}

static void rank_ids(Stretch stretch, const uint64_t *marks, const uint32_t *marked_before) {
    for (uint64_t i = 0; i < stretch.count; i++) {
        uint32_t id = stretch.ends->codes[i];
        uint64_t below = marks[id / 64] & (((uint64_t)1 << (id % 64)) - 1);
        stretch.ends->codes[i] = marked_before[id / 64] + __builtin_popcountll(below);
    }
}

/* For small integers: an id's index is its rank in a bitmap of those that appear. */
static Ids *resolve_by_rank(const Group *group, uint64_t words) {
    Run *run = group->intake->run;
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
        rank_ids(stretch_of(group, i), marks, marked_before);
    }
    return ids_adopt_integers(run, integers, min_u64(count, UINT32_MAX));
}

static void encode_integers(Run *run, Dictionary *dictionary, Stretch stretch) {
    SCOPED_MEMORY Id *ids = memory_allocate(run, stretch.count, sizeof *ids);
    if (ids) {
        for (uint64_t i = 0; i < stretch.count; i++) {
            ids[i] = (Id){.integer = stretch.ends->codes[i]};
        }
        dictionary_encode(dictionary, ids, stretch.count, stretch.ends->codes);
    }
}

static Ids *resolve_by_dictionary(const Group *group) {
    Run *run = group->intake->run;
    Dictionary *dictionary = group->intake->dictionaries[group->first_side];
#pragma omp parallel for schedule(dynamic) num_threads(group->threads)
    for (size_t i = 0; i < group->count; i++) {
        Stretch stretch = stretch_of(group, i);
        if (!stretch.ends->encoded && run_continues(run)) {
            encode_integers(run, dictionary, stretch);
        }
    }
    Ids *ids = run_continues(run) ? dictionary_close(dictionary) : NULL;
    if (ids) {
#pragma omp parallel for schedule(dynamic) num_threads(group->threads)
        for (size_t i = 0; i < group->count; i++) {
            Stretch stretch = stretch_of(group, i);
            dictionary_decode(dictionary, stretch.ends->codes, stretch.count);
        }
    }
    return ids;
}

static Ids *ids_in_file(const Group *group) {
    const Intake *intake = group->intake;
    if (intake->declared) {
        return ids_range(intake->run, intake->options->ids_from_zero ? 0 : 1,
                         group->first_side == SIDE_ROWS ? intake->rows : intake->cols, true);
    }
    uint64_t words = 1;
    bool encoded = false;
    for (size_t i = 0; i < group->count; i++) {
        const Ends *ends = stretch_of(group, i).ends;
        words = max_u64(words, ends->largest / 64 + 1);
        encoded |= ends->encoded;
    }
    bool too_scattered = words > intake_entries(intake) + 1024;
    return encoded || too_scattered ? resolve_by_dictionary(group) : resolve_by_rank(group, words);
}

static bool widen(Run *run, Ids **ids, Ids *more) {
    Ids *wider = more ? ids_union(run, *ids, more) : ids_retain(*ids);
    ids_release(*ids);
    *ids = wider;
    return wider != NULL;
}

/* The file's ids, with the others that the graph is to have, and of the kind that was asked for. */
static Ids *ids_of_graph(const Group *group, Ids *in_file) {
    const Intake *intake = group->intake;
    Run *run = intake->run;
    const Graph *start = intake->options->ids_from;
    SCOPED_IDS *ids = ids_retain(in_file);
    if (!widen(run, &ids, intake->more_vertices)) {
        return NULL;
    }
    for (Side side = group->first_side; start && side < group->first_side + group->sides; side++) {
        if (!widen(run, &ids,
                   side == SIDE_ROWS && start->row_ids ? start->row_ids : start->col_ids)) {
            return NULL;
        }
    }
    if (intake->options->id_type == ID_TYPE_INTEGER && ids->kind == IDS_TEXT) {
        fail(&run->error, STATUS_INVALID, "`id_type` is integer, but some vertices have text ids");
        return NULL;
    }
    return intake->options->id_type == ID_TYPE_TEXT ? ids_as_text(run, ids) : ids_retain(ids);
}

static bool renumber(const Group *group, const Ids *from, const Ids *to) {
    if (ids_equal(from, to)) {
        return true;
    }
    SCOPED_MEMORY uint32_t *map = ids_map(group->intake->run, from, to);
    if (!map) {
        return false;
    }
#pragma omp parallel for schedule(dynamic) num_threads(group->threads)
    for (size_t i = 0; i < group->count; i++) {
        Stretch stretch = stretch_of(group, i);
        for (uint64_t entry = 0; entry < stretch.count; entry++) {
            stretch.ends->codes[entry] = map[stretch.ends->codes[entry]];
        }
    }
    return true;
}

static Ids *resolve_group(Intake *intake, Side first_side, size_t sides) {
    Group group = {intake, first_side, sides, sides * intake->part_count,
                   run_threads(intake->run, intake_entries(intake))};
    SCOPED_IDS *in_file = ids_in_file(&group);
    SCOPED_IDS *ids = in_file ? ids_of_graph(&group, in_file) : NULL;
    return ids && renumber(&group, in_file, ids) ? ids_retain(ids) : NULL;
}

bool intake_resolve_ids(Intake *intake, Ids **row_ids, Ids **col_ids) {
    *row_ids = resolve_group(intake, SIDE_ROWS, intake->bipartite ? 1 : 2);
    *col_ids =
        *row_ids && intake->bipartite ? resolve_group(intake, SIDE_COLS, 1) : ids_retain(*row_ids);
    return *col_ids != NULL;
}
