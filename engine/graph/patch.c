/* The next version of a graph. New vertices keep the old ones in order, so the old entries are
 * copied in long stretches, between the few slots at which something changes. */
#include "engine/graph/patch.h"

#include <stdlib.h>

#include "engine/device/memory.h"
#include "engine/graph/array_zeros.h"
#include "engine/graph/edges.h"
#include "engine/matrix/build.h"
#include "engine/matrix/view.h"
#include "engine/ops/settle.h"

enum { STRETCH = 1 << 18 };

/* A change to one entry, in the new version's indices. */
typedef struct {
    uint32_t row;
    uint32_t col;
    size_t turn; /* Of changes to one entry, the last stands. */
    bool adds;
    Scalar value;
    uint64_t slot; /* The old entry's, or that of the one after where it would be. */
    bool replaces; /* There is an old entry. */
    int64_t shift; /* Entries gained by the changes before this one. */
} Edit;

/* The rows or the columns. */
typedef struct {
    const Ids *old_ids;
    Ids *ids;
    uint32_t *map; /* From old indices to new; NULL where they are the same. */
} Axis;

typedef struct {
    Run *run;
    const Graph *graph;
    bool is_bipartite;
    Axis rows;
    Axis cols;
    View old;      /* Compressed. */
    Edit *changes; /* One more stands at the end, with the last shift. */
    size_t count;
    uint64_t added;
    uint64_t removed;
    int64_t loops_gained;
} Patch;

static void patch_free(Patch *patch) {
    if (patch->cols.map != patch->rows.map) {
        memory_free(patch->cols.map);
    }
    memory_free(patch->rows.map);
    ids_release(patch->rows.ids);
    ids_release(patch->cols.ids);
    memory_free(patch->changes);
}

static inline uint32_t renumbered(const Axis *axis, uint32_t index) {
    return axis->map ? axis->map[index] : index;
}

/* Takes in the added edges' sources, their targets, or both. */
static bool grow_axis(Run *run, Axis *axis, Ids *old, EdgeList add, bool sources, bool targets) {
    SCOPED_MEMORY Id *items = memory_allocate(run, add.count, 2 * sizeof *items);
    size_t count = 0;
    for (size_t end = 0; items && end < 2 * add.count; end++) {
        Id id = end % 2 ? add.items[end / 2].to : add.items[end / 2].from;
        if (!(end % 2 ? targets : sources) || ids_find(old, id) != NO_INDEX) {
            continue;
        }
        if (!id_check_listed(run, "add", end / 2, &id)) {
            return false;
        }
        if (id.text && old->kind != IDS_TEXT && old->count > 0) {
            fail(&run->error, STATUS_INVALID,
                 "`add[%zu]` has the id %s, but the graph's ids are integers; load it "
                 "with id_type=text to mix them",
                 end / 2, id_quote(id).text);
            return false;
        }
        items[count++] = id;
    }
    SCOPED_IDS *fresh = items ? ids_from_list(run, (IdList){items, count}) : NULL;
    axis->old_ids = old;
    axis->ids = fresh ? ids_union(run, old, fresh) : NULL;
    if (!axis->ids || old->count == 0 ||
        ids_find(axis->ids, ids_get(old, old->count - 1)) == old->count - 1) {
        return axis->ids != NULL;
    }
    axis->map = ids_map(run, old, axis->ids);
    return axis->map != NULL;
}

static bool grow_axes(Patch *patch, EdgeList add) {
    const Graph *graph = patch->graph;
    bool one_axis = !patch->is_bipartite;
    if (!grow_axis(patch->run, &patch->rows, graph->row_ids, add, true, one_axis)) {
        return false;
    }
    if (!one_axis) {
        return grow_axis(patch->run, &patch->cols, graph->col_ids, add, false, true);
    }
    patch->cols = patch->rows;
    ids_retain(patch->cols.ids);
    return true;
}

static void list_change(Patch *patch, const Edge *edge, bool adds, Scalar value) {
    uint32_t source = ids_find(patch->rows.ids, edge->from);
    uint32_t target = ids_find(patch->cols.ids, edge->to);
    if (source == NO_INDEX || target == NO_INDEX) {
        return;
    }
    Edit change = {
        .row = source, .col = target, .turn = patch->count, .adds = adds, .value = value};
    patch->changes[patch->count++] = change;
    if (!patch->graph->directed) {
        change.row = target;
        change.col = source;
        patch->changes[patch->count++] = change;
    }
}

static bool list_changes(Patch *patch, EdgeList add, EdgeList remove) {
    Type type = patch->graph->matrix->type;
    patch->changes = memory_allocate(patch->run, add.count + remove.count + 1, 2 * sizeof(Edit));
    if (!patch->changes) {
        return false;
    }
    for (size_t i = 0; i < remove.count; i++) {
        list_change(patch, &remove.items[i], false, scalar_zero(type));
    }
    for (size_t i = 0; i < add.count; i++) {
        Scalar value = add.items[i].has_weight ? add.items[i].weight : scalar_bool(true);
        bool exact = type_is_inexact(type_as_written(value)) || scalar_fits(value, type);
        if (!exact || !weight_cast(&value, type)) {
            return fail(&patch->run->error, STATUS_INVALID,
                        "the weight of `add[%zu]` does not fit the graph's type, %s; load the "
                        "graph with a `type` that holds it",
                        i, TYPE_NAMES[type]);
        }
        list_change(patch, &add.items[i], true, value);
    }
    return true;
}

static int compare_entries(const void *left, const void *right) {
    const Edit *a = left;
    const Edit *b = right;
    if (a->row != b->row) {
        return a->row < b->row ? -1 : 1;
    }
    return (a->col > b->col) - (a->col < b->col);
}

static int compare_changes(const void *left, const void *right) {
    const Edit *a = left;
    const Edit *b = right;
    int order = compare_entries(a, b);
    return order != 0 ? order : (a->turn > b->turn) - (a->turn < b->turn);
}

/* The first old index that is now `index` or more. */
static uint32_t old_bound(const Axis *axis, uint32_t index) {
    return axis->map ? lower_bound_u32(axis->map, 0, axis->old_ids->count, index)
                     : min_u64(index, axis->old_ids->count);
}

static void locate(const Patch *patch, Edit *change) {
    const View *old = &patch->old;
    uint32_t position = old_bound(&patch->rows, change->row);
    if (old->format == FORMAT_HYPERSPARSE) {
        position = lower_bound_u32(old->row_list, 0, old->stored_rows, position);
    }
    change->slot = view_offset(old, position);
    if (position < old->stored_rows &&
        renumbered(&patch->rows, view_row_at(old, position)) == change->row) {
        uint64_t end = view_offset(old, (uint64_t)position + 1);
        change->slot =
            lower_bound_u32(old->indices, change->slot, end, old_bound(&patch->cols, change->col));
        change->replaces = change->slot < end &&
                           renumbered(&patch->cols, old->indices[change->slot]) == change->col;
    }
}

/* Sorts the changes, and keeps those that stand and do something. */
static void place_changes(Patch *patch) {
    Edit *changes = patch->changes;
    qsort(changes, patch->count, sizeof *changes, compare_changes);
    size_t kept = 0;
    int64_t shift = 0;
    for (size_t i = 0; i < patch->count; i++) {
        Edit change = changes[i];
        if (i + 1 < patch->count && compare_entries(&changes[i + 1], &change) == 0) {
            continue;
        }
        locate(patch, &change);
        change.shift = shift;
        int gain = (int)change.adds - (int)change.replaces;
        shift += gain;
        patch->loops_gained += change.row == change.col ? gain : 0;
        if (patch->graph->directed || change.col <= change.row) {
            patch->added += change.adds && !change.replaces;
            patch->removed += change.replaces && !change.adds;
        }
        changes[kept] = change;
        kept += change.adds || change.replaces;
    }
    patch->count = kept;
    changes[kept] = (Edit){.row = NO_INDEX, .slot = UINT64_MAX, .shift = shift};
}

static bool changes_are_mirrored(const Patch *patch) {
    for (const Edit *change = patch->changes; change->row != NO_INDEX; change++) {
        const Edit *mirror = bsearch(&(Edit){.row = change->col, .col = change->row},
                                     patch->changes, patch->count, sizeof *mirror, compare_entries);
        if (!mirror || mirror->adds != change->adds ||
            !scalar_same_bits(mirror->value, change->value)) {
            return false;
        }
    }
    return true;
}

static void copy_slots(const Patch *patch, uint64_t begin, uint64_t end, int64_t shift,
                       uint32_t *indices, char *values) {
    const View *old = &patch->old;
    const uint32_t *map = patch->cols.map;
    size_t size = type_size(old->type);
    if (!map) {
        memcpy(indices + (begin + shift), old->indices + begin, (end - begin) * sizeof *indices);
    }
    for (uint64_t slot = begin; map && slot < end; slot++) {
        indices[slot + shift] = map[old->indices[slot]];
    }
    if (values && old->values) {
        memcpy(values + (begin + shift) * size, (const char *)old->values + begin * size,
               (end - begin) * size);
    }
    for (uint64_t slot = begin; values && !old->values && slot < end; slot++) {
        scalar_store(old->iso_value, values, slot + shift);
    }
}

static void copy_stretch(const Patch *patch, uint64_t begin, uint64_t end, uint32_t *indices,
                         char *values) {
    size_t low = 0;
    for (size_t high = patch->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (patch->changes[middle].slot < begin) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    for (const Edit *next = &patch->changes[low]; begin < end; next++) {
        uint64_t stop = min_u64(next->slot, end);
        if (begin < stop) {
            copy_slots(patch, begin, stop, next->shift, indices, values);
        }
        begin = stop + next->replaces;
    }
}

static bool needs_values(const Patch *patch) {
    for (size_t i = 0; i < patch->count; i++) {
        const Edit *change = &patch->changes[i];
        if (change->adds && !scalar_same_bits(change->value, patch->old.iso_value)) {
            return true;
        }
    }
    return patch->old.values != NULL;
}

static bool write_entries(const Patch *patch, Matrix *matrix) {
    Run *run = patch->run;
    uint32_t *indices =
        matrix_allocate(run, matrix, COMPONENT_INDICES, matrix->entries, sizeof *indices);
    char *values = needs_values(patch) ? matrix_allocate(run, matrix, COMPONENT_VALUES,
                                                         matrix->entries, type_size(matrix->type))
                                       : NULL;
    if (failed(&run->error)) {
        return false;
    }
#pragma omp parallel for num_threads(run_threads(run, patch->old.slots))
    for (uint64_t begin = 0; begin < patch->old.slots; begin += STRETCH) {
        copy_stretch(patch, begin, min_u64(begin + STRETCH, patch->old.slots), indices, values);
    }
    for (const Edit *change = patch->changes; change->row != NO_INDEX; change++) {
        if (change->adds) {
            indices[change->slot + change->shift] = change->col;
        }
        if (change->adds && values) {
            scalar_store(change->value, values, change->slot + change->shift);
        }
    }
    return true;
}

/* Merges the old rows with those that the changes touch. */
static bool write_rows(const Patch *patch, Matrix *matrix, bool wide) {
    const View *old = &patch->old;
    SCOPED_ROW_INDEX index = {0};
    if (!row_index_allocate(patch->run, &index,
                            min_u64(old->stored_rows + patch->count, matrix->rows))) {
        return false;
    }
    index.count = 0;
    const Edit *next = patch->changes;
    for (uint32_t position = 0; position < old->stored_rows || next->row != NO_INDEX;) {
        uint32_t old_row = position < old->stored_rows
                               ? renumbered(&patch->rows, view_row_at(old, position))
                               : NO_INDEX;
        uint32_t row = min_u64(old_row, next->row);
        uint64_t start = view_offset(old, position) + next->shift;
        position += row == old_row;
        while (next->row == row) {
            next++;
        }
        index.rows[index.count] = row;
        index.starts[index.count] = start;
        index.count += view_offset(old, position) + next->shift > start;
    }
    return matrix_set_rows(patch->run, matrix, &index, wide);
}

static Matrix *patched_matrix(Patch *patch) {
    Run *run = patch->run;
    Matrix *before = patch->graph->matrix;
    SCOPED_MATRIX *old = format_is_dense(before->format)
                             ? matrix_settle(run, before, FORMAT_SPARSE, false)
                             : matrix_retain(before);
    if (!old || !matrix_view(run, old, READ_ENTRIES, &patch->old)) {
        return NULL;
    }
    place_changes(patch);
    uint64_t entries = old->entries + patch->changes[patch->count].shift;
    uint32_t rows = patch->rows.ids->count;
    SCOPED_MATRIX *matrix =
        matrix_create(run, prefers_hypersparse(rows, entries) ? FORMAT_HYPERSPARSE : FORMAT_SPARSE,
                      old->type, rows, patch->cols.ids->count);
    if (!matrix) {
        return NULL;
    }
    matrix->entries = entries;
    matrix->iso_value = old->iso_value;
    matrix->symmetric = before->symmetric && !patch->is_bipartite && changes_are_mirrored(patch);
    /* Storage that was forced stays so, but for full, which a removal would make impossible. */
    bool wide = before->wide_offsets && before->entries <= UINT32_MAX;
    bool forced = before->format != matrix_best_format(before) && before->format != FORMAT_FULL;
    return write_entries(patch, matrix) && write_rows(patch, matrix, wide)
               ? matrix_settle(run, matrix, forced ? before->format : FORMAT_AUTO, wide)
               : NULL;
}

/* On one set of vertices, the changes tell what graph_create would read the whole matrix for. */
static Graph *patched_graph(const Patch *patch, Matrix *matrix) {
    const Graph *before = patch->graph;
    if (!matrix || patch->is_bipartite) {
        return graph_create(patch->run, matrix, patch->rows.ids, patch->cols.ids, before->directed);
    }
    uint64_t loops = before->self_loops + patch->loops_gained;
    matrix->loop_free = loops == 0;
    Graph *graph = graph_keep(patch->run, matrix, patch->rows.ids, patch->cols.ids);
    if (graph) {
        graph->directed = before->directed;
        graph->self_loops = loops;
    }
    return graph;
}

/* With one more, an array's rows would become ids, and meet other graphs out of step. */
static bool check_positions_stay(Run *run, const Ids *before, const Ids *after) {
    return !before->by_position || after->count == before->count ||
           fail(&run->error, STATUS_INVALID,
                "the graph is an array whose rows match by position, so a patch cannot add one; "
                "load it with `ids_from`");
}

static Graph *patch_by_lists(Run *run, const Graph *graph, EdgeList add, EdgeList remove) {
    if (graph_is_vector(graph) || graph->labels || graph->record) {
        fail(&run->error, STATUS_INVALID, "only a graph of numbers can be patched");
        return NULL;
    }
    CLEANUP(patch_free)
    Patch patch = {.run = run, .graph = graph, .is_bipartite = graph_is_bipartite(graph)};
    if (!grow_axes(&patch, add) || !check_positions_stay(run, graph->row_ids, patch.rows.ids) ||
        !check_positions_stay(run, graph->col_ids, patch.cols.ids) ||
        !list_changes(&patch, add, remove)) {
        return NULL;
    }
    SCOPED_MATRIX *matrix = patched_matrix(&patch);
    SCOPED_GRAPH *next = patched_graph(&patch, matrix);
    if (!next) {
        return NULL;
    }
    next->load = graph->load;
    if (patch.is_bipartite) {
        report_flag(&next->load, "bipartite", true); /* The sides may now have the same ids. */
    }
    report_number(&next->load, "added", (int64_t)patch.added);
    report_number(&next->load, "removed", (int64_t)patch.removed);
    return graph_inherit_array_zeros(run, next, graph) ? graph_retain(next) : NULL;
}

static EdgeList list_edges(Run *run, const Graph *part) {
    View view;
    if (!part || !matrix_view(run, part->matrix, READ_ENTRIES, &view)) {
        return (EdgeList){0};
    }
    EdgeList list = {memory_allocate(run, part->matrix->entries, sizeof(Edge)), 0};
    for (uint64_t slot = 0; list.items && slot < view.slots; slot++) {
        if (view_present(&view, slot)) {
            uint32_t row = view_row_at(&view, view_position_holding(&view, slot));
            list.items[list.count++] = (Edge){ids_get(part->row_ids, row),
                                              ids_get(part->col_ids, view_column(&view, slot)),
                                              true, view_value(&view, slot)};
        }
    }
    return list;
}

Graph *graph_patch(Run *run, const Graph *graph, const Change *change) {
    EdgeList add = list_edges(run, change->added);
    EdgeList remove = list_edges(run, change->removed);
    Graph *next = failed(&run->error) ? NULL : patch_by_lists(run, graph, add, remove);
    memory_free(add.items);
    memory_free(remove.items);
    return next;
}
