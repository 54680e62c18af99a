#include "engine/matrix/delta.h"

#include "engine/device/memory.h"

enum { PART_EDITS = 8192, STEPS_PER_EDIT = 4 };

Delta *delta_retain(Delta *delta) {
    if (delta) {
        __atomic_add_fetch(&delta->references, 1, __ATOMIC_RELAXED);
    }
    return delta;
}

void delta_release(Delta *delta) {
    while (delta && __atomic_sub_fetch(&delta->references, 1, __ATOMIC_ACQ_REL) == 0) {
        Delta *earlier = delta->earlier;
        buffer_release(delta->edits);
        buffer_release(delta->values);
        buffer_release(delta->rows);
        buffer_release(delta->cols);
        memory_free(delta);
        delta = earlier;
    }
}

static size_t value_size_of(const DeltaView *view) {
    return type_size(view->origin.iso_value.type);
}

/* No other run can see the buffer until its delta is done, so it is shared before it is filled. */
static void *allocate_array(Run *run, Buffer **buffer, uint64_t count, size_t size) {
    *buffer = buffer_create(run, count, size);
    void *data = *buffer ? buffer_data(*buffer) : NULL;
    return buffer_share(run, *buffer) ? data : NULL;
}

Delta *delta_allocate(Run *run, DeltaView shape, DeltaArrays *arrays) {
    SCOPED_DELTA *delta = memory_zeroed(run, 1, sizeof *delta);
    if (!delta) {
        return NULL;
    }
    delta->references = 1;
    *arrays = (DeltaArrays){
        .edits = allocate_array(run, &delta->edits, shape.count + 1, sizeof(Edit)),
        .values = allocate_array(run, &delta->values, shape.count, value_size_of(&shape)),
    };
    if (shape.rows.count > 0) {
        arrays->rows = allocate_array(run, &delta->rows, shape.rows.count, sizeof(uint32_t));
    }
    if (shape.cols.count > 0) {
        arrays->cols = allocate_array(run, &delta->cols, shape.cols.count, sizeof(uint32_t));
    }
    delta->host = (DeltaView){shape.origin,
                              shape.count,
                              arrays->edits,
                              arrays->values,
                              {arrays->rows, shape.rows.count},
                              {arrays->cols, shape.cols.count}};
    return arrays->edits && arrays->values && !failed(&run->error) ? delta_retain(delta) : NULL;
}

/* A place in the edits of two deltas, and in those that are joined of them. */
typedef struct {
    uint64_t earlier;
    uint64_t later;
    uint64_t joined;
} JoinPlace;

static Edit renumbered(Edit edit, const DeltaView *by) {
    edit.row = insertions_renumber(by->rows, edit.row);
    edit.col = insertions_renumber(by->cols, edit.col);
    return edit;
}

static uint64_t key_of(Edit edit) {
    return entry_key(edit.row, edit.col);
}

/* How many edits come before the key, once they are renumbered. */
static uint64_t edits_below(const DeltaView *delta, const DeltaView *by, uint64_t key) {
    uint64_t low = 0;
    for (uint64_t high = delta->count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (key_of(renumbered(delta->edits[middle], by)) < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The parts are even in the longer of the two. */
static JoinPlace start_of_part(const DeltaView *earlier, const DeltaView *later, uint64_t part) {
    uint64_t first = part * PART_EDITS;
    if (part == 0) {
        return (JoinPlace){0};
    }
    if (first >= max_u64(earlier->count, later->count)) {
        return (JoinPlace){.earlier = earlier->count, .later = later->count};
    }
    uint64_t key = key_of(earlier->count > later->count ? renumbered(earlier->edits[first], later)
                                                        : later->edits[first]);
    const DeltaView unchanged = {0};
    return (JoinPlace){.earlier = edits_below(earlier, later, key),
                       .later = edits_below(later, &unchanged, key)};
}

/* Once `later` has followed. The closing edit stays the greatest. */
static inline uint64_t earlier_key(const DeltaView *earlier, const DeltaView *later, uint64_t i) {
    const Edit *edit = &earlier->edits[i];
    bool moves = (later->rows.count > 0 || later->cols.count > 0) && i < earlier->count;
    return moves ? key_of(renumbered(*edit, later)) : entry_key(edit->row, edit->col);
}

/* An entry that one delta adds and the next removes leaves no edit. */
static bool edits_cancel(const Edit *first, const Edit *second) {
    return !first->had_entry && !second->has_entry;
}

/* Which delta comes next is a toss-up, so both loops choose by arithmetic and not by a branch. */
static uint64_t count_joined(DeltaView earlier, DeltaView later, JoinPlace at, JoinPlace end) {
    uint64_t count = (end.earlier - at.earlier) + (end.later - at.later);
    while (at.earlier < end.earlier && at.later < end.later) {
        uint64_t first = earlier_key(&earlier, &later, at.earlier);
        uint64_t second = key_of(later.edits[at.later]);
        if (first == second) {
            count -= 1 + edits_cancel(&earlier.edits[at.earlier], &later.edits[at.later]);
        }
        at.earlier += first <= second;
        at.later += second <= first;
    }
    return count;
}

static void join_part(DeltaView earlier, DeltaView later, JoinPlace at, JoinPlace end,
                      DeltaArrays arrays) {
    size_t value_size = value_size_of(&later);
    const void *values_of[] = {earlier.values, later.values};
    while (at.earlier < end.earlier || at.later < end.later) {
        const Edit *next[] = {&earlier.edits[at.earlier], &later.edits[at.later]};
        uint64_t keys[] = {earlier_key(&earlier, &later, at.earlier), key_of(*next[1])};
        uint64_t places[] = {at.earlier, at.later};
        bool takes_first = keys[0] <= keys[1];
        bool takes_second = keys[1] <= keys[0];
        at.earlier += takes_first;
        at.later += takes_second;
        if (keys[0] == keys[1] && edits_cancel(next[0], next[1])) {
            continue;
        }
        const Edit *oldest = next[!takes_first];
        arrays.edits[at.joined] =
            (Edit){.row = (uint32_t)(keys[takes_second] >> 32),
                   .col = (uint32_t)keys[takes_second],
                   .slot = oldest->slot - (uint64_t)next[0]->shift * !takes_first,
                   .had_entry = oldest->had_entry,
                   .has_entry = next[takes_second]->has_entry,
                   .shift = next[0]->shift + next[1]->shift};
        value_copy(arrays.values, at.joined++, values_of[takes_second], places[takes_second],
                   value_size);
    }
}

static int threads_to_join(const Run *run, const DeltaView *earlier, const DeltaView *later) {
    return run_threads(run, (earlier->count + later->count) * STEPS_PER_EDIT);
}

/* Of the two themselves, whatever they lie on. */
static Delta *join(Run *run, const DeltaView *earlier, const DeltaView *later) {
    uint64_t parts = divide_up(max_u64(earlier->count, later->count), PART_EDITS);
    SCOPED_MEMORY JoinPlace *starts = memory_allocate(run, parts + 1, sizeof *starts);
    if (!starts) {
        return NULL;
    }
    starts[0] = (JoinPlace){0};
#pragma omp parallel for schedule(dynamic) num_threads(threads_to_join(run, earlier, later))
    for (uint64_t part = 0; part < parts; part++) {
        JoinPlace end = start_of_part(earlier, later, part + 1);
        end.joined = count_joined(*earlier, *later, start_of_part(earlier, later, part), end);
        starts[part + 1] = end;
    }
    for (uint64_t part = 0; part < parts; part++) {
        starts[part + 1].joined += starts[part].joined;
    }
    DeltaView shape = {.origin = earlier->origin,
                       .count = starts[parts].joined,
                       .rows.count = earlier->rows.count + later->rows.count,
                       .cols.count = earlier->cols.count + later->cols.count};
    DeltaArrays arrays;
    Delta *joined = delta_allocate(run, shape, &arrays);
    if (!joined) {
        return NULL;
    }
#pragma omp parallel for schedule(dynamic) num_threads(threads_to_join(run, earlier, later))
    for (uint64_t part = 0; part < parts; part++) {
        join_part(*earlier, *later, starts[part], starts[part + 1], arrays);
    }
    arrays.edits[shape.count] =
        closing_edit(earlier->edits[earlier->count].shift + later->edits[later->count].shift);
    insertions_join(earlier->rows, later->rows, arrays.rows);
    insertions_join(earlier->cols, later->cols, arrays.cols);
    return joined;
}

/* Never 0, so that empty deltas are joined too. */
static uint64_t own_size(const Delta *delta) {
    return 1 + delta->host.count + delta->host.rows.count + delta->host.cols.count;
}

static bool join_below(Run *run, Delta **top, const Delta *below) {
    Delta *joined = join(run, &below->host, &(*top)->host);
    delta_release(*top);
    *top = joined;
    return joined != NULL;
}

Delta *delta_push(Run *run, Delta *stack, Delta *delta) {
    SCOPED_DELTA *top = delta_retain(delta);
    for (; stack && own_size(stack) < 2 * own_size(top); stack = stack->earlier) {
        if (!join_below(run, &top, stack)) {
            return NULL;
        }
    }
    if (!stack) {
        return delta_retain(top);
    }
    Delta *pushed = memory_allocate(run, 1, sizeof *pushed);
    if (pushed) {
        *pushed = (Delta){.references = 1,
                          .earlier = delta_retain(stack),
                          .host = top->host,
                          .edits = buffer_retain(top->edits),
                          .values = buffer_retain(top->values),
                          .rows = buffer_retain(top->rows),
                          .cols = buffer_retain(top->cols)};
    }
    return pushed;
}

Delta *delta_flatten(Run *run, Delta *stack) {
    Delta *flat = delta_retain(stack);
    for (const Delta *below = stack->earlier; flat && below; below = below->earlier) {
        join_below(run, &flat, below);
    }
    return flat;
}

uint64_t delta_size(const Delta *stack) {
    uint64_t size = 0;
    for (; stack; stack = stack->earlier) {
        size += own_size(stack);
    }
    return size;
}

uint64_t delta_bytes(const Delta *stack) {
    return stack ? delta_size(stack) * (sizeof(Edit) + value_size_of(&stack->host)) : 0;
}

bool delta_view(Run *run, const Delta *delta, bool reads_values, DeltaView *view) {
    *view = delta->host;
    view->edits = buffer_read(run, delta->edits);
    view->values = reads_values ? buffer_read(run, delta->values) : NULL;
    view->rows.at = delta->rows ? buffer_read(run, delta->rows) : NULL;
    view->cols.at = delta->cols ? buffer_read(run, delta->cols) : NULL;
    return !failed(&run->error);
}
