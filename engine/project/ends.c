#include "engine/project/ends.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"
#include "engine/graph/ids_lookup.h"
#include "engine/project/text_order.h"

/* Ends that are numbered together, one after the other: both sides, or one. */
typedef struct {
    int columns[2]; /* The same twice for one side. */
    int sides;
    uint64_t *words;
    uint64_t count; /* Of the words. */
} EndGroup;

static const ColumnSchema *schema_of(const Projection *job, int column) {
    return &job->table.graph->table->schema[column];
}

static bool renumber(Run *run, const EndGroup *group, Buffer *map) {
    const uint32_t *items = map ? buffer_read(run, map) : NULL;
    return !failed(&run->error) && RUN_STEP(look_up_words, run, group->words, group->count, items);
}

static bool refuse_text(Run *run, const Projection *job, const EndGroup *group, Id text) {
    const char *first = schema_of(job, group->columns[0])->name;
    const char *second = schema_of(job, group->columns[1])->name;
    return fail(&run->error, STATUS_INVALID,
                "a chosen row has %s in the column '%.64s%s%.64s', but an id has 1 to %d bytes; "
                "leave such rows out with `where`",
                text.length == 0 ? "an empty text" : "too long a text", first,
                group->sides == 2 ? "' or '" : "", group->sides == 2 ? second : "", MAX_ID_BYTES);
}

typedef struct {
    Run *run;
    const Projection *job;
    const EndGroup *group;
    const TextOrder *order;
    const uint64_t *positions;
    Id *texts;
} TextLookup;

static uint64_t look_up_texts(void *context, Part part) {
    const TextLookup *lookup = context;
    for (uint64_t i = part.begin; i < part.end; i++) {
        Id text = lookup->texts[i] = text_order_get(lookup->order, lookup->positions[i]);
        if (text.length == 0 || text.length > MAX_ID_BYTES) {
            refuse_text(lookup->run, lookup->job, lookup->group, text);
        }
    }
    return 0;
}

static Ids *ids_of_ranks(Run *run, const Projection *job, const EndGroup *group, Buffer *distinct,
                         uint32_t count) {
    SCOPED_TEXT_ORDER order = {0};
    if (!text_order_open(run, job->table.graph, group->columns[0], group->columns[1], &order) ||
        !RUN_STEP(look_up_words, run, buffer_data(distinct), count, order.positions)) {
        return NULL;
    }
    SCOPED_MEMORY uint64_t *positions = buffer_copy_out(run, distinct);
    SCOPED_MEMORY Id *texts = memory_allocate(run, count, sizeof *texts);
    if (!positions || !texts) {
        return NULL;
    }
    TextLookup lookup = {run, job, group, &order, positions, texts};
    return parts_sum(run, split_items(run, count), look_up_texts, &lookup, &(uint64_t){0})
               ? ids_from_sorted_texts(run, texts, count)
               : NULL;
}

/* As in a load, ids are all text if one is past int64. */
static Ids *ids_past_int64(Run *run, const EndGroup *group, const uint64_t *numbers,
                           uint32_t count) {
    SCOPED_MEMORY IdDigits *digits = memory_allocate(run, count, sizeof *digits);
    SCOPED_MEMORY Id *texts = memory_allocate(run, count, sizeof *texts);
    SCOPED_MEMORY uint32_t *indices = memory_allocate(run, count, sizeof *indices);
    if (!digits || !texts || !indices) {
        return NULL;
    }
    Pacer pacer = {run, 0};
    for (uint32_t i = 0; i < count; i++) {
        int length = snprintf(digits[i].text, sizeof digits[i].text, "%" PRIu64, numbers[i]);
        texts[i] = (Id){.text = digits[i].text, .length = (size_t)length};
        if (!pacer_continues(&pacer, SCATTERED_STEPS)) {
            return NULL;
        }
    }
    SCOPED_IDS *ids = ids_from_list(run, (IdList){texts, count});
    if (!ids || !ids_find_each(run, split_items(run, count), ids, texts, indices, &(uint64_t){0})) {
        return NULL;
    }
    SCOPED_BUFFER *map = buffer_from_host(run, indices, count, sizeof *indices);
    return renumber(run, group, map) ? ids_retain(ids) : NULL;
}

static Ids *ids_of_integers(Run *run, const EndGroup *group, bool is_signed, Buffer *distinct,
                            uint32_t count) {
    int64_t *integers = buffer_copy_out(run, distinct);
    if (!integers || is_signed || count == 0 || integers[count - 1] >= 0) {
        return ids_adopt_integers(run, integers, count);
    }
    SCOPED_MEMORY uint64_t *numbers = (uint64_t *)integers;
    return ids_past_int64(run, group, numbers, count);
}

/* Fills the group's words with indices into the ids that it returns. */
static Ids *number_group(Run *run, const Projection *job, RowList rows, const EndGroup *group) {
    const ColumnSchema *first = schema_of(job, group->columns[0]);
    bool is_text = first->content == HOLDS_TEXT;
    for (int side = 0; side < group->sides; side++) {
        int column = group->columns[side];
        RowInput input = {is_text ? ROW_INPUT_RANK : ROW_INPUT_VALUE, column,
                          .other = group->columns[1 - side]};
        RowFunction function;
        row_function_of_input(input, schema_of(job, column)->type, &function);
        if (!rows_evaluate(run, job->table.graph, &function, rows,
                           group->words + side * rows.count)) {
            return NULL;
        }
    }
    bool is_signed = first->type != TYPE_UINT64;
    SCOPED_BUFFER *distinct = NULL;
    if (!RUN_STEP(number_words, run, group->words, group->count, is_signed, &distinct)) {
        return NULL;
    }
    uint64_t count = buffer_bytes(distinct) / sizeof(uint64_t);
    if (count > MAX_DIMENSION) {
        fail(&run->error, STATUS_TOO_LARGE, "a graph may have at most %" PRIu32 " vertices",
             MAX_DIMENSION);
        return NULL;
    }
    return is_text ? ids_of_ranks(run, job, group, distinct, (uint32_t)count)
                   : ids_of_integers(run, group, is_signed, distinct, (uint32_t)count);
}

/* `more` may be NULL. It is what remains if it has them all, so that ids stay interned. */
static bool widen(Run *run, Ids **ids, Ids *more) {
    if (more && !more->by_position) {
        SCOPED_IDS *own = *ids;
        *ids = own->count == 0 ? ids_retain(more) : ids_union(run, more, own);
    }
    return *ids != NULL;
}

/* A vector's ids serve either side. */
static bool widen_by_graph(Run *run, const Projection *job, int side, Ids **ids) {
    const Graph *graph = job->ids_from.graph;
    if (!graph) {
        return true;
    }
    Ids *sides[2] = {graph->row_ids ? graph->row_ids : graph->col_ids, graph->col_ids};
    return job->bipartite
               ? widen(run, ids, sides[side])
               : widen(run, ids, sides[0]) && (sides[0] == sides[1] || widen(run, ids, sides[1]));
}

static bool move_group(Run *run, const EndGroup *group, const Ids *from, const Ids *to) {
    if (from->count == 0 || ids_equal(from, to)) {
        return true;
    }
    SCOPED_BUFFER *map = ids_alignment(run, from, to);
    return renumber(run, group, map);
}

static bool number_alike(const ColumnSchema *a, const ColumnSchema *b) {
    return a->content == b->content && (a->type == TYPE_UINT64) == (b->type == TYPE_UINT64);
}

static bool find_together(Run *run, const Projection *job, RowList rows, const EndGroup *group,
                          Ids **ids) {
    SCOPED_IDS *own = number_group(run, job, rows, group);
    *ids = ids_retain(own);
    return own && widen_by_graph(run, job, 0, ids) && move_group(run, group, own, *ids);
}

static bool find_apart(Run *run, const Projection *job, RowList rows, const EndGroup *both,
                       Ids **ids) {
    EndGroup groups[2];
    for (int side = 0; side < 2; side++) {
        int column = both->columns[side];
        groups[side] = (EndGroup){{column, column}, 1, both->words + side * rows.count, rows.count};
    }
    SCOPED_IDS *sources = number_group(run, job, rows, &groups[0]);
    SCOPED_IDS *targets = sources ? number_group(run, job, rows, &groups[1]) : NULL;
    ids[0] = ids_retain(sources);
    if (!targets || !widen_by_graph(run, job, 0, &ids[0]) ||
        (!job->bipartite && !widen(run, &ids[0], targets))) {
        return false;
    }
    ids[1] = ids_retain(job->bipartite ? targets : ids[0]);
    return (!job->bipartite || widen_by_graph(run, job, 1, &ids[1])) &&
           move_group(run, &groups[0], sources, ids[0]) &&
           move_group(run, &groups[1], targets, ids[1]);
}

bool ends_find(Run *run, const Projection *job, RowList rows, ChosenEnds *ends) {
    int sides = makes_graph(job) ? 2 : 1;
    ends->indices = buffer_create(run, rows.count, sides * sizeof(uint64_t));
    if (!ends->indices) {
        return false;
    }
    EndGroup all = {{end_of(job, 0)->column, end_of(job, sides - 1)->column},
                    sides,
                    buffer_data(ends->indices),
                    sides * rows.count};
    bool is_joint = !job->bipartite &&
                    number_alike(schema_of(job, all.columns[0]), schema_of(job, all.columns[1]));
    if (!(is_joint ? find_together : find_apart)(run, job, rows, &all, ends->ids)) {
        return false;
    }
    if (is_joint && sides == 2) {
        ends->ids[1] = ids_retain(ends->ids[0]);
    }
    ends->pairs = (IndexPairs){
        .count = rows.count,
        .sources = all.words,
        .targets = sides == 2 ? all.words + rows.count : NULL,
        .rows = ends->ids[0]->count,
        .cols = sides == 2 ? ends->ids[1]->count : 1,
        .is_undirected = makes_undirected(job),
    };
    return true;
}

void ends_free(ChosenEnds *ends) {
    ids_release(ends->ids[0]);
    ids_release(ends->ids[1]);
    buffer_release(ends->indices);
}
