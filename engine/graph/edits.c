/* A change's edges are given the next version's indices, sorted, and looked up in the current one.
 * Nothing here takes time that grows with the graph, but for its searches. */
#include "engine/graph/edits.h"

#include "engine/base/radix_sort.h"
#include "engine/device/memory.h"
#include "engine/ops/ops.h"

enum { STEPS_PER_LOOKUP = 16, PART_KEYS = 1024, PREFETCHED_KEYS = 32 };

/* The key of a removal that names a vertex which the graph lacks. */
static const uint64_t NO_KEY = UINT64_MAX;

/* The payload of a removal's key. That of an addition is its slot in the change. */
static const uint64_t REMOVAL = NO_SLOT;

void edits_free(Edits *edits) {
    ids_release(edits->rows.ids);
    ids_release(edits->cols.ids);
    memory_free(edits->rows.inserted_at);
    memory_free(edits->cols.inserted_at);
    delta_release(edits->delta);
}

/* For each id of one side of a change, its index in the graph or NO_INDEX. */
typedef struct {
    const Ids *ids;
    uint32_t *indices;
} SideMap;

typedef struct {
    SideMap rows;
    SideMap cols; /* It may share the rows' indices. */
} PartMap;

static void part_map_free(PartMap *map) {
    memory_free(map->cols.indices == map->rows.indices ? NULL : map->cols.indices);
    memory_free(map->rows.indices);
}

static SideMap map_side(Run *run, const Ids *ids, const Ids *to) {
    uint32_t *indices = memory_allocate(run, ids->count, sizeof *indices);
    uint32_t count = indices ? ids->count : 0;
#pragma omp parallel for num_threads(run_threads(run, count *ids_search_steps(to)))
    for (uint32_t i = 0; i < count; i++) {
        indices[i] = ids_find(to, ids_get(ids, i));
    }
    return (SideMap){ids, indices};
}

static bool map_part(Run *run, const Graph *part, const Ids *rows, const Ids *cols, bool has_sides,
                     PartMap *map) {
    if (part) {
        map->rows = map_side(run, part->row_ids, rows);
        map->cols = part->row_ids == part->col_ids && !has_sides
                        ? map->rows
                        : map_side(run, part->col_ids, cols);
    }
    return !failed(&run->error);
}

/* Lists the ids that were not found if `items` is given, and counts them. */
static size_t list_unknown(const SideMap *sides, int side_count, Id *items) {
    size_t count = 0;
    for (const SideMap *side = sides; side < sides + side_count; side++) {
        for (uint32_t i = 0; side->ids && i < side->ids->count; i++) {
            if (side->indices[i] == NO_INDEX && items) {
                items[count] = ids_get(side->ids, i);
            }
            count += side->indices[i] == NO_INDEX;
        }
    }
    return count;
}

/* With one more, an array's rows would become ids, and meet other graphs out of step. */
static bool check_positions_stay(Run *run, const Ids *old, const Axis *axis) {
    return !old->by_position || axis->inserted.count == 0 ||
           fail(&run->error, STATUS_INVALID,
                "the graph is an array whose rows match by position, so a patch cannot add one; "
                "load it with `ids_from`");
}

static bool check_may_join(Run *run, const Ids *old, IdList unknown) {
    for (size_t i = 0; old->kind != IDS_TEXT && old->count > 0 && i < unknown.count; i++) {
        int64_t integer = 0;
        if (!id_as_integer(unknown.items[i], &integer)) {
            return fail(&run->error, STATUS_INVALID,
                        "an edge has the id %s, but the graph's ids are integers; load it with "
                        "id_type=text to mix them",
                        id_quote(unknown.items[i]).text);
        }
    }
    return true;
}

static void renumber_side(Run *run, SideMap side, const Axis *axis) {
#pragma omp parallel for num_threads(run_threads(run, side.ids->count *ids_search_steps(axis->ids)))
    for (uint32_t i = 0; i < side.ids->count; i++) {
        side.indices[i] = side.indices[i] == NO_INDEX
                              ? ids_find(axis->ids, ids_get(side.ids, i))
                              : insertions_renumber(axis->inserted, side.indices[i]);
    }
}

/* Takes in the ids that these sides did not find, and maps the sides to the grown axis. */
static bool grow_axis(Run *run, Ids *old, const SideMap *sides, int side_count, Axis *axis) {
    size_t count = list_unknown(sides, side_count, NULL);
    if (count == 0) {
        axis->ids = ids_retain(old);
        return true;
    }
    SCOPED_MEMORY Id *items = memory_allocate(run, count, sizeof *items);
    IdList unknown = {items, items ? list_unknown(sides, side_count, items) : 0};
    SCOPED_IDS *fresh =
        items && check_may_join(run, old, unknown) ? ids_from_list(run, unknown) : NULL;
    axis->inserted_at = fresh ? memory_allocate(run, fresh->count, sizeof(uint32_t)) : NULL;
    axis->ids = axis->inserted_at ? ids_insert(run, old, fresh, axis->inserted_at) : NULL;
    if (!axis->ids) {
        return false;
    }
    axis->inserted = (Insertions){axis->inserted_at, fresh->count};
    for (int i = 0; i < side_count; i++) {
        renumber_side(run, sides[i], axis);
    }
    return true;
}

static bool grow_axes(Run *run, const Graph *graph, bool has_sides, PartMap added, Edits *edits) {
    if (has_sides) {
        return grow_axis(run, graph->row_ids, &added.rows, 1, &edits->rows) &&
               grow_axis(run, graph->col_ids, &added.cols, 1, &edits->cols);
    }
    SideMap both[] = {added.rows, added.cols};
    int side_count = added.cols.indices == added.rows.indices ? 1 : 2;
    if (!grow_axis(run, graph->row_ids, both, side_count, &edits->rows)) {
        return false;
    }
    edits->cols = (Axis){.ids = ids_retain(edits->rows.ids), .inserted = edits->rows.inserted};
    return true;
}

static void list_keys(Run *run, const View *part, PartMap map, bool removes, KeyArrays listed) {
#pragma omp parallel for schedule(dynamic, 4096) num_threads(run_threads(run, part->slots))
    for (uint32_t position = 0; position < part->stored_rows; position++) {
        uint32_t row = map.rows.indices[view_row_at(part, position)];
        Span span = view_stored_row(part, position);
        for (uint64_t slot = span.begin; slot < span.end; slot++) {
            uint32_t col = map.cols.indices[part->indices[slot]];
            listed.keys[slot] = row == NO_INDEX || col == NO_INDEX ? NO_KEY : entry_key(row, col);
            listed.payloads[slot] = removes ? REMOVAL : slot;
        }
    }
}

/* The sorted keys of a change, in which a removal comes before an addition of the same entry. */
typedef struct {
    KeyArrays sorted;
    uint64_t count;
    View added;
    Duplicates duplicates;
} ChangeKeys;

/* What some consecutive keys come to. */
typedef struct {
    uint64_t count; /* Of edits that do something. */
    int64_t shift;
    uint64_t added;
    uint64_t removed;
    int64_t loops_gained;
} EditTally;

/* Each part of the keys has its edits at the start of its own stretch of the arrays. */
typedef struct {
    const Graph *graph;
    const ChangeKeys *change;
    const Edits *axes;
    Edit *edits;
    void *values;
    EditTally *tallies;
    uint64_t parts;
} KeyResolution;

static void keep_edit(const KeyResolution *resolving, uint64_t begin, Edit edit, Scalar value,
                      EditTally *tally) {
    int gain = (int)edit.has_entry - (int)edit.had_entry;
    bool counts_as_edge = resolving->graph->directed | (edit.col <= edit.row);
    edit.shift = tally->shift;
    resolving->edits[begin + tally->count] = edit;
    scalar_store(value, resolving->values, begin + tally->count);
    tally->count++;
    tally->shift += gain;
    tally->added += counts_as_edge & (gain > 0);
    tally->removed += counts_as_edge & (gain < 0);
    tally->loops_gained += edit.row == edit.col ? gain : 0;
}

/* Keeps no edit where nothing changes. False for a sum that cannot be kept. */
static bool resolve_key(const KeyResolution *resolving, uint64_t i, DeltaSearch *current,
                        EditTally *tally) {
    const ChangeKeys *change = resolving->change;
    const Edits *axes = resolving->axes;
    const uint64_t *keys = change->sorted.keys;
    uint32_t row = (uint32_t)(keys[i] >> 32);
    uint32_t col = (uint32_t)keys[i];
    bool is_own = row >= axes->own_rows.begin && row < axes->own_rows.end;
    if (keys[i] == NO_KEY || !is_own || (i + 1 < change->count && keys[i + 1] == keys[i])) {
        return true;
    }
    FoundEntry found = delta_search(current, axes->rows.inserted, axes->cols.inserted, row, col);
    uint64_t payload = change->sorted.payloads[i];
    bool adds = payload != REMOVAL;
    Scalar value = adds ? view_value(&change->added, payload) : scalar_zero(current->base->type);
    bool was_removed = i > 0 && keys[i - 1] == keys[i];
    if (adds && found.exists && !was_removed) {
        Scalar given = value;
        value = found.value;
        if (!duplicates_merge(change->duplicates, &value, given)) {
            return false;
        }
    }
    if (adds ? !found.exists || !scalar_same_bits(value, found.value) : found.exists) {
        Edit edit = {row, col, .slot = found.slot, .had_entry = found.exists, .has_entry = adds};
        keep_edit(resolving, i - i % PART_KEYS, edit, value, tally);
    }
    return true;
}

/* Returns the first key whose sum cannot be kept, or UINT64_MAX. */
static uint64_t resolve_part(const KeyResolution *resolving, uint64_t part, DeltaSearch search) {
    const uint64_t *keys = resolving->change->sorted.keys;
    uint64_t end = min_u64((part + 1) * PART_KEYS, resolving->change->count);
    EditTally tally = {0};
    for (uint64_t i = part * PART_KEYS; i < end; i++) {
        if (i % PREFETCHED_KEYS == 0) {
            delta_search_prefetch(&search, resolving->axes->rows.inserted, keys + i,
                                  min_u64(PREFETCHED_KEYS, end - i));
        }
        if (!resolve_key(resolving, i, &search, &tally)) {
            return i;
        }
    }
    resolving->tallies[part] = tally;
    return UINT64_MAX;
}

static int threads_to_resolve(const Run *run, const ChangeKeys *change) {
    return run_threads(run, change->count * STEPS_PER_LOOKUP);
}

static bool resolve_keys(Run *run, const KeyResolution *resolving, const DeltaSearch *current) {
    uint64_t refused = UINT64_MAX;
#pragma omp parallel for schedule(dynamic) reduction(min                                           \
                                                     : refused)                                    \
    num_threads(threads_to_resolve(run, resolving->change))
    for (uint64_t part = 0; part < resolving->parts; part++) {
        refused = min_u64(refused, resolve_part(resolving, part, *current));
    }
    if (refused == UINT64_MAX) {
        return run_continues(run);
    }
    uint64_t key = resolving->change->sorted.keys[refused];
    return change_refuse_sum(run, ids_get(resolving->axes->rows.ids, (uint32_t)(key >> 32)),
                             ids_get(resolving->axes->cols.ids, (uint32_t)key),
                             current->base->type);
}

/* Leaves each part's tally as that of the parts before it, and returns the whole, which ends them.
 */
static EditTally accumulate_tallies(const KeyResolution *resolving) {
    EditTally sum = {0};
    for (uint64_t part = 0; part < resolving->parts; part++) {
        EditTally own = resolving->tallies[part];
        resolving->tallies[part] = sum;
        sum = (EditTally){sum.count + own.count, sum.shift + own.shift, sum.added + own.added,
                          sum.removed + own.removed, sum.loops_gained + own.loops_gained};
    }
    return resolving->tallies[resolving->parts] = sum;
}

/* Closes the gaps between the parts' edits. */
static bool make_delta(Run *run, const KeyResolution *resolving, DeltaOrigin origin, Edits *edits) {
    EditTally whole = accumulate_tallies(resolving);
    DeltaView shape = {origin, whole.count, .rows = edits->rows.inserted,
                       .cols = edits->cols.inserted};
    DeltaArrays arrays;
    edits->delta = delta_allocate(run, shape, &arrays);
    if (!edits->delta) {
        return false;
    }
    size_t value_size = type_size(origin.iso_value.type);
#pragma omp parallel for num_threads(run_threads(run, whole.count))
    for (uint64_t part = 0; part < resolving->parts; part++) {
        EditTally before = resolving->tallies[part];
        uint64_t count = resolving->tallies[part + 1].count - before.count;
        for (uint64_t i = 0; i < count; i++) {
            Edit edit = resolving->edits[part * PART_KEYS + i];
            edit.shift += before.shift;
            arrays.edits[before.count + i] = edit;
        }
        memcpy((char *)arrays.values + before.count * value_size,
               (const char *)resolving->values + part * PART_KEYS * value_size, count * value_size);
    }
    arrays.edits[whole.count] = closing_edit(whole.shift);
    insertions_join((Insertions){0}, shape.rows, arrays.rows);
    insertions_join((Insertions){0}, shape.cols, arrays.cols);
    edits->added = whole.added;
    edits->removed = whole.removed;
    edits->loops_gained = whole.loops_gained;
    return true;
}

static bool resolve(Run *run, const Graph *graph, const ChangeKeys *change, DeltaOrigin origin,
                    const DeltaSearch *current, Edits *edits) {
    uint64_t parts = divide_up(change->count, PART_KEYS);
    SCOPED_MEMORY Edit *found = memory_allocate(run, change->count, sizeof *found);
    SCOPED_MEMORY void *values =
        memory_allocate(run, change->count, type_size(graph->matrix->type));
    SCOPED_MEMORY EditTally *tallies = memory_allocate(run, parts + 1, sizeof *tallies);
    KeyResolution resolving = {graph, change, edits, found, values, tallies, parts};
    return found && values && tallies && resolve_keys(run, &resolving, current) &&
           make_delta(run, &resolving, origin, edits);
}

/* A new row between two parts goes to the first of them. */
static Span next_own_rows(const Graph *graph, const Axis *rows) {
    if (!graph_is_part(graph)) {
        return (Span){0, rows->ids->count};
    }
    Span old = graph->place.rows;
    return (Span){graph->place.index > 0 ? insertions_renumber(rows->inserted, old.begin) : 0,
                  insertions_renumber(rows->inserted, old.end)};
}

/* Leaves the view empty if there is no such part. */
static bool open_part(Run *run, const Graph *part, Matrix **compressed, View *view) {
    *compressed = part ? matrix_as_compressed(run, part->matrix) : NULL;
    return !part || (*compressed && matrix_view(run, *compressed, READ_ENTRIES, view));
}

bool edits_of_change(Run *run, const Graph *graph, const Change *change, DeltaOrigin origin,
                     const DeltaSearch *current, Edits *edits) {
    bool has_sides = graph_is_bipartite(graph);
    CLEANUP(part_map_free) PartMap added_map = {0};
    CLEANUP(part_map_free) PartMap removed_map = {0};
    SCOPED_MATRIX *added = NULL;
    SCOPED_MATRIX *removed = NULL;
    View removals = {0};
    ChangeKeys keys = {.duplicates = change->duplicates};
    if (!map_part(run, change->added, graph->row_ids, graph->col_ids, has_sides, &added_map) ||
        !grow_axes(run, graph, has_sides, added_map, edits) ||
        !check_positions_stay(run, graph->row_ids, &edits->rows) ||
        !check_positions_stay(run, graph->col_ids, &edits->cols) ||
        !map_part(run, change->removed, edits->rows.ids, edits->cols.ids, has_sides,
                  &removed_map) ||
        !open_part(run, change->added, &added, &keys.added) ||
        !open_part(run, change->removed, &removed, &removals)) {
        return false;
    }
    edits->own_rows = next_own_rows(graph, &edits->rows);
    uint64_t count = keys.count = removals.slots + keys.added.slots;
    SCOPED_MEMORY uint64_t *room = memory_allocate(run, count, 4 * sizeof *room);
    if (!room) {
        return false;
    }
    KeyArrays listed = {room, room + count};
    list_keys(run, &removals, removed_map, true, listed);
    list_keys(run, &keys.added, added_map, false,
              (KeyArrays){listed.keys + removals.slots, listed.payloads + removals.slots});
    keys.sorted = radix_sort(listed, (KeyArrays){room + 2 * count, room + 3 * count}, count, 64);
    return resolve(run, graph, &keys, origin, current, edits);
}
