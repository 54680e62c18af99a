#include "engine/project/text_order.h"

#include "engine/base/integer.h"
#include "engine/device/memory.h"
#include "engine/matrix/derived.h"

static uint64_t dictionary_count(const TextOrder *order) {
    return (uint64_t)order->table->segment_count * order->sides;
}

static Ids *dictionary_at(const TextOrder *order, uint64_t number) {
    const TableSegment *segment = &order->table->segments[number / order->sides];
    return segment->columns[order->columns[number % order->sides]].dictionary;
}

/* By halves, so that no text is copied more than a logarithm of times. */
static Ids *unite_dictionaries(Run *run, const TextOrder *order, uint64_t begin, uint64_t end) {
    if (end - begin <= 1) {
        return begin == end ? ids_from_sorted_texts(run, NULL, 0)
                            : ids_retain(dictionary_at(order, begin));
    }
    uint64_t middle = begin + (end - begin) / 2;
    SCOPED_IDS *left = unite_dictionaries(run, order, begin, middle);
    SCOPED_IDS *right = left ? unite_dictionaries(run, order, middle, end) : NULL;
    return right && run_continues(run) ? ids_union(run, left, right) : NULL;
}

static bool build_order(Run *run, Matrix *source, const void *argument, Derived *derived) {
    (void)source;
    const TextOrder *order = argument;
    uint64_t count = dictionary_count(order);
    SCOPED_IDS *all = unite_dictionaries(run, order, 0, count);
    if (!all) {
        return false;
    }
    SCOPED_MEMORY uint32_t *ranks = memory_allocate(run, order->starts[count], sizeof *ranks);
    SCOPED_MEMORY uint32_t *positions = memory_allocate(run, all->count, sizeof *positions);
    for (uint64_t number = 0; number < count && run_continues(run); number++) {
        const Ids *dictionary = dictionary_at(order, number);
        SCOPED_MEMORY uint32_t *own = ids_map(run, dictionary, all);
        for (uint32_t index = 0; own && index < dictionary->count; index++) {
            uint64_t position = order->starts[number] + index;
            ranks[position] = own[index];
            positions[own[index]] = (uint32_t)position;
        }
    }
    if (failed(&run->error)) {
        return false;
    }
    derived->parts[0] = buffer_from_host(run, ranks, order->starts[count], sizeof *ranks);
    derived->parts[1] = buffer_from_host(run, positions, all->count, sizeof *positions);
    return !failed(&run->error);
}

bool text_order_open(Run *run, Graph *graph, int column, int other, TextOrder *order) {
    *order = (TextOrder){
        .table = graph->table,
        .columns = {column < other ? column : other, column < other ? other : column},
        .sides = column == other ? 1 : 2,
    };
    uint64_t count = dictionary_count(order);
    order->starts = memory_zeroed(run, count + 1, sizeof *order->starts);
    if (!order->starts) {
        return false;
    }
    for (uint64_t number = 0; number < count; number++) {
        order->starts[number + 1] = order->starts[number] + dictionary_at(order, number)->count;
    }
    if (order->starts[count] > UINT32_MAX) {
        return fail(&run->error, STATUS_TOO_LARGE,
                    "the columns '%.64s' and '%.64s' have too many different texts to match",
                    graph->table->schema[column].name, graph->table->schema[other].name);
    }
    DerivedKey key = {"text order", {order->columns[0], order->columns[1]}};
    const Derived *derived = derive(run, graph->matrix, key, build_order, order);
    if (derived) {
        order->ranks = buffer_read(run, derived->parts[0]);
        order->positions = buffer_read(run, derived->parts[1]);
    }
    return !failed(&run->error);
}

void text_order_close(TextOrder *order) {
    memory_free(order->starts);
}

const uint32_t *text_order_ranks(const TextOrder *order, int segment, int column) {
    int side = column != order->columns[0];
    return order->ranks + order->starts[(size_t)segment * order->sides + side];
}

Id text_order_get(const TextOrder *order, uint64_t position) {
    uint64_t number = lower_bound_u64(order->starts, 0, dictionary_count(order), position + 1) - 1;
    return ids_get(dictionary_at(order, number), (uint32_t)(position - order->starts[number]));
}
