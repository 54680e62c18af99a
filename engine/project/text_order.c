#include "engine/project/text_order.h"

#include "engine/base/integer.h"
#include "engine/cpu/support/parts.h"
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

/* The order of the first so many segments, on the host. */
typedef struct {
    uint64_t dictionaries;
    uint64_t position_count;
    uint32_t count; /* Of its distinct texts. */
    uint32_t *ranks;
    uint32_t *positions;
} EarlierOrder;

static void earlier_order_free(EarlierOrder *earlier) {
    memory_free(earlier->ranks);
    memory_free(earlier->positions);
}

typedef struct {
    const TextOrder *order;
    int settled;  /* The segments whose order is to be extended. */
    int segments; /* Those to be ordered, with them. */
} OrderScope;

static const Derived *derive_settled(Run *run, const TextOrder *order, int segments);

static bool read_earlier(Run *run, const OrderScope *scope, EarlierOrder *earlier) {
    const Derived *derived = derive_settled(run, scope->order, scope->settled);
    if (derived) {
        earlier->dictionaries = (uint64_t)scope->settled * scope->order->sides;
        earlier->position_count = scope->order->starts[earlier->dictionaries];
        earlier->count = (uint32_t)(buffer_bytes(derived->parts[1]) / sizeof(uint32_t));
        earlier->ranks = buffer_copy_out(run, derived->parts[0]);
        earlier->positions = buffer_copy_out(run, derived->parts[1]);
    }
    return !failed(&run->error);
}

typedef struct {
    uint32_t below; /* How many of the earlier texts are. */
    bool is_known;
} TextPlace;

static TextPlace place_among(const TextOrder *order, const EarlierOrder *earlier, Id text) {
    uint32_t begin = 0;
    uint32_t end = earlier->count;
    while (begin < end) {
        uint32_t middle = begin + (end - begin) / 2;
        int sign = id_compare(text_order_get(order, earlier->positions[middle]), text);
        if (sign == 0) {
            return (TextPlace){middle, true};
        }
        begin = sign < 0 ? middle + 1 : begin;
        end = sign < 0 ? end : middle;
    }
    return (TextPlace){begin, false};
}

typedef struct {
    const TextOrder *order;
    const EarlierOrder *earlier;
    const Ids *later;
    TextPlace *places;
} TextPlacing;

static uint64_t place_texts(void *context, Part part) {
    const TextPlacing *placing = context;
    for (uint32_t index = (uint32_t)part.begin; index < part.end; index++) {
        placing->places[index] =
            place_among(placing->order, placing->earlier, ids_get(placing->later, index));
    }
    return 0;
}

/* Ranks the earlier texts and then the later ones among them all, and counts the distinct ones. */
static uint32_t *interleave(Run *run, const TextOrder *order, const EarlierOrder *earlier,
                            const Ids *later, uint32_t *count) {
    SCOPED_MEMORY TextPlace *places = memory_allocate(run, later->count, sizeof *places);
    TextPlacing placing = {order, earlier, later, places};
    Split split = split_steps(run, later->count, later->count * ids_search_steps(later));
    bool is_placed = places && parts_sum(run, split, place_texts, &placing, &(uint64_t){0});
    uint64_t both = (uint64_t)earlier->count + later->count;
    uint32_t *ranks = is_placed ? memory_allocate(run, both, sizeof *ranks) : NULL;
    if (!ranks) {
        return NULL;
    }
    uint32_t passed = 0;
    uint32_t fresh = 0;
    for (uint32_t index = 0; index < later->count; index++) {
        for (; passed < places[index].below; passed++) {
            ranks[passed] = passed + fresh;
        }
        ranks[earlier->count + index] = passed + fresh;
        fresh += !places[index].is_known;
    }
    for (; passed < earlier->count; passed++) {
        ranks[passed] = passed + fresh;
    }
    *count = earlier->count + fresh;
    return ranks;
}

static bool build_order(Run *run, Matrix *source, const void *argument, Derived *derived) {
    (void)source;
    const OrderScope *scope = argument;
    const TextOrder *order = scope->order;
    CLEANUP(earlier_order_free) EarlierOrder earlier = {0};
    if (scope->settled > 0 && !read_earlier(run, scope, &earlier)) {
        return false;
    }
    uint64_t end = (uint64_t)scope->segments * order->sides;
    uint32_t count = 0;
    SCOPED_IDS *later = unite_dictionaries(run, order, earlier.dictionaries, end);
    SCOPED_MEMORY uint32_t *moved = later ? interleave(run, order, &earlier, later, &count) : NULL;
    SCOPED_MEMORY uint32_t *ranks = memory_allocate(run, order->starts[end], sizeof *ranks);
    SCOPED_MEMORY uint32_t *positions = memory_allocate(run, count, sizeof *positions);
    if (!moved || !ranks || !positions) {
        return false;
    }
    Pacer pacer = {run, 0};
    for (uint64_t position = 0; position < earlier.position_count && pacer_continues(&pacer, 1);
         position++) {
        ranks[position] = moved[earlier.ranks[position]];
    }
    for (uint32_t rank = 0; rank < earlier.count && pacer_continues(&pacer, 1); rank++) {
        positions[moved[rank]] = earlier.positions[rank];
    }
    for (uint64_t number = earlier.dictionaries; number < end && run_continues(run); number++) {
        const Ids *dictionary = dictionary_at(order, number);
        SCOPED_MEMORY uint32_t *own = ids_map(run, dictionary, later);
        for (uint32_t index = 0; own && index < dictionary->count && pacer_continues(&pacer, 1);
             index++) {
            uint64_t position = order->starts[number] + index;
            ranks[position] = moved[earlier.count + own[index]];
            positions[ranks[position]] = (uint32_t)position;
        }
    }
    if (failed(&run->error)) {
        return false;
    }
    derived->parts[0] = buffer_from_host(run, ranks, order->starts[end], sizeof *ranks);
    derived->parts[1] = buffer_from_host(run, positions, count, sizeof *positions);
    return !failed(&run->error);
}

static DerivedKey order_key(const TextOrder *order) {
    return (DerivedKey){"text order", {order->columns[0], order->columns[1]}};
}

/* It is kept with the last of these segments. Every version that has that one has the others. */
static const Derived *derive_settled(Run *run, const TextOrder *order, int segments) {
    Matrix *anchor = order->table->segments[segments - 1].columns[order->columns[0]].values;
    return derive(run, anchor, order_key(order), build_order, &(OrderScope){order, 0, segments});
}

/* All the segments but the last ones, which have few texts and which the next appends will join. */
static int count_settled(const TextOrder *order) {
    const uint64_t settled_ratio = 16;
    uint64_t all = order->starts[dictionary_count(order)];
    int settled = order->table->segment_count;
    while (settled > 1 &&
           all - order->starts[(size_t)(settled - 1) * order->sides] <= all / settled_ratio) {
        settled--;
    }
    return settled;
}

static const Derived *derive_order(Run *run, Graph *graph, const TextOrder *order) {
    OrderScope scope = {order, count_settled(order), graph->table->segment_count};
    return scope.settled > 0 && scope.settled == scope.segments
               ? derive_settled(run, order, scope.settled)
               : derive(run, graph->matrix, order_key(order), build_order, &scope);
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
    const Derived *derived = derive_order(run, graph, order);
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
