/* Each entry goes to the rank that has its row and, if it is mirrored, to the one that has its
 * column. It is sent a slice at a time, and freed as it goes. A rank then puts what it has received
 * back in the order given, so repeats meet as they would in one process. */
#include "engine/graph/part_build.h"

#include <stdlib.h>

#include "engine/base/radix_sort.h"
#include "engine/comm/exchange.h"
#include "engine/device/memory.h"
#include "engine/ops/settle.h"

enum {
    SAMPLED_ENTRIES = 1 << 16, /* They place a cut to within about 0.2% of the entries. */
    SLICE_ENTRIES = 1 << 18,
};

typedef struct {
    uint64_t piece;
    uint64_t round;
    Triples entries;
} Arrival;

typedef struct {
    Run *run;
    const BuildShape *shape;
    const RowCuts *cuts;
    Triples *pieces;
    size_t piece_count;
    size_t next_piece;
    uint64_t next_entry;

    Arrival *arrivals;
    size_t arrival_count;
    size_t arrival_capacity;
} Routing;

/* What a rank sends in one round. */
typedef struct {
    bool is_done;
    bool has_values;
    uint64_t piece;
    uint64_t counts[MAX_DEVICES];
} SliceOffer;

static void routing_free(Routing *routing) {
    for (size_t i = 0; i < routing->piece_count; i++) {
        triples_free(&routing->pieces[i]);
    }
    for (size_t i = 0; i < routing->arrival_count; i++) {
        triples_free(&routing->arrivals[i].entries);
    }
    memory_free(routing->arrivals);
}

/* One entry of every `stride`, at a place that varies, since a file's order may have a period. */
static uint64_t sample_rows(const Routing *routing, uint64_t stride, uint64_t *rows) {
    uint64_t count = 0;
    uint64_t passed = 0;
    uint64_t window = 0;
    for (size_t i = 0; i < routing->piece_count; passed += routing->pieces[i++].count) {
        const Triples *piece = &routing->pieces[i];
        for (uint64_t at;
             (at = window * stride + scramble(window) % stride - passed) < piece->count; window++) {
            rows[count++] = piece->row_of[at];
            if (routing->shape->mirror) {
                rows[count++] = piece->col_of[at];
            }
        }
    }
    return count;
}

static bool choose_cuts(const Routing *routing, RowCuts *cuts) {
    Run *run = routing->run;
    uint64_t own = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < routing->piece_count; i++) {
        own += routing->pieces[i].count;
    }
    if (!comm_sum(run, own, &total, NULL)) {
        return false;
    }
    uint64_t stride = total / SAMPLED_ENTRIES + 1;
    SCOPED_MEMORY uint64_t *sample = memory_allocate(run, own / stride + 1, 2 * sizeof *sample);
    SCOPED_RECEIVED all = {0};
    if (!sample ||
        !exchange_all_gather(
            run, (Bytes){sample, sample_rows(routing, stride, sample) * sizeof *sample}, &all)) {
        return false;
    }
    int parts = run->comm->size;
    uint32_t rows = routing->shape->rows;
    uint64_t count = all.starts[parts] / sizeof *sample;
    SCOPED_MEMORY uint64_t *spare = memory_allocate(run, count, sizeof *spare);
    if (!spare) {
        return false;
    }
    KeyArrays sorted = radix_sort((KeyArrays){.keys = (void *)all.data}, (KeyArrays){.keys = spare},
                                  count, bits_for(rows));
    *cuts = (RowCuts){.count = parts};
    for (int part = 1; part < parts; part++) {
        cuts->first_rows[part] =
            count > 0 ? sorted.keys[count * part / parts] : (uint64_t)rows * part / parts;
    }
    cuts->first_rows[parts] = rows;
    return true;
}

static inline int owner_of(const RowCuts *cuts, uint32_t row) {
    int owner = 0;
    for (int part = 1; part < cuts->count; part++) {
        owner += row >= cuts->first_rows[part];
    }
    return owner;
}

static bool triples_allocate(Run *run, Triples *triples, uint64_t count, size_t value_size) {
    triples->count = count;
    triples->row_of = memory_allocate(run, count, sizeof *triples->row_of);
    triples->col_of = memory_allocate(run, count, sizeof *triples->col_of);
    triples->values = value_size > 0 ? memory_allocate(run, count, value_size) : NULL;
    return triples->row_of && triples->col_of && (triples->values || value_size == 0);
}

static inline void add_entry(Triples *to, const Triples *from, uint64_t entry, size_t value_size) {
    to->row_of[to->count] = from->row_of[entry];
    to->col_of[to->count] = from->col_of[entry];
    if (from->values) {
        value_copy(to->values, to->count, from->values, entry, value_size);
    }
    to->count++;
}

/* Sorts the next slice by where it goes. */
static SliceOffer take_slice(Routing *routing, Triples *outgoing) {
    while (routing->next_piece < routing->piece_count &&
           routing->next_entry == routing->pieces[routing->next_piece].count) {
        triples_free(&routing->pieces[routing->next_piece++]);
        routing->next_entry = 0;
    }
    if (routing->next_piece == routing->piece_count) {
        return (SliceOffer){.is_done = true};
    }
    const RowCuts cuts = *routing->cuts;
    const Triples piece = routing->pieces[routing->next_piece];
    const size_t size = type_size(routing->shape->type);
    const bool mirror = routing->shape->mirror;
    for (int rank = 0; rank < cuts.count; rank++) {
        outgoing[rank].count = 0;
    }
    uint64_t end = min_u64(piece.count, routing->next_entry + SLICE_ENTRIES);
    for (uint64_t entry = routing->next_entry; entry < end; entry++) {
        int owner = owner_of(&cuts, piece.row_of[entry]);
        int other = mirror ? owner_of(&cuts, piece.col_of[entry]) : owner;
        add_entry(&outgoing[owner], &piece, entry, size);
        if (other != owner) {
            add_entry(&outgoing[other], &piece, entry, size);
        }
    }
    routing->next_entry = end;
    SliceOffer offer = {.has_values = piece.values != NULL, .piece = routing->next_piece};
    for (int rank = 0; rank < cuts.count; rank++) {
        offer.counts[rank] = outgoing[rank].count;
    }
    return offer;
}

static Arrival *add_arrival(Routing *routing, const SliceOffer *offer, uint64_t round) {
    Run *run = routing->run;
    if (routing->arrival_count == routing->arrival_capacity) {
        size_t capacity = 2 * routing->arrival_capacity + 8;
        Arrival *larger = memory_resize(run, routing->arrivals, capacity, sizeof *larger);
        if (!larger) {
            return NULL;
        }
        routing->arrivals = larger;
        routing->arrival_capacity = capacity;
    }
    Arrival *arrival = &routing->arrivals[routing->arrival_count++];
    *arrival = (Arrival){.piece = offer->piece, .round = round};
    size_t value_size = offer->has_values ? type_size(routing->shape->type) : 0;
    return triples_allocate(run, &arrival->entries, offer->counts[run->comm->rank], value_size)
               ? arrival
               : NULL;
}

enum { ARRAY_ROWS, ARRAY_COLS, ARRAY_VALUES, ARRAY_COUNT };

static void list_arrays(const Triples *triples, uint64_t count, size_t value_size, int rank,
                        Bytes arrays[ARRAY_COUNT][MAX_DEVICES]) {
    arrays[ARRAY_ROWS][rank] = (Bytes){triples->row_of, count * sizeof(uint32_t)};
    arrays[ARRAY_COLS][rank] = (Bytes){triples->col_of, count * sizeof(uint32_t)};
    arrays[ARRAY_VALUES][rank] = (Bytes){triples->values, triples->values ? count * value_size : 0};
}

static bool exchange_slices(Routing *routing, const Triples *outgoing, const SliceOffer *offers,
                            uint64_t round) {
    Run *run = routing->run;
    int own = run->comm->rank;
    size_t size = type_size(routing->shape->type);
    Bytes sends[ARRAY_COUNT][MAX_DEVICES] = {0};
    Bytes receives[ARRAY_COUNT][MAX_DEVICES] = {0};
    bool has_values = false;
    for (int rank = 0; rank < run->comm->size; rank++) {
        has_values |= offers[rank].has_values;
        list_arrays(&outgoing[rank], offers[own].counts[rank], size, rank, sends);
        if (offers[rank].counts[own] == 0) {
            continue;
        }
        const Arrival *arrival = add_arrival(routing, &offers[rank], round);
        if (!arrival) {
            return false;
        }
        list_arrays(&arrival->entries, arrival->entries.count, size, rank, receives);
    }
    for (int array = 0; array < ARRAY_VALUES + has_values; array++) {
        if (!exchange_in_place(run, sends[array], receives[array])) {
            return false;
        }
    }
    return true;
}

static bool exchange_all(Routing *routing, Triples *outgoing) {
    Run *run = routing->run;
    for (uint64_t round = 0;; round++) {
        SliceOffer own = take_slice(routing, outgoing);
        SliceOffer offers[MAX_DEVICES];
        if (!comm_exchange(run, &own, offers, sizeof own)) {
            return false;
        }
        bool are_done = true;
        for (int rank = 0; rank < run->comm->size; rank++) {
            are_done &= offers[rank].is_done;
        }
        if (are_done || !exchange_slices(routing, outgoing, offers, round)) {
            return are_done;
        }
    }
}

static bool route_entries(Routing *routing) {
    Run *run = routing->run;
    uint64_t longest = 0;
    size_t value_size = 0;
    for (size_t i = 0; i < routing->piece_count; i++) {
        longest = max_u64(longest, routing->pieces[i].count);
        value_size = routing->pieces[i].values ? type_size(routing->shape->type) : value_size;
    }
    Triples outgoing[MAX_DEVICES] = {0};
    bool has_room = true;
    for (int rank = 0; has_room && rank < routing->cuts->count; rank++) {
        has_room =
            triples_allocate(run, &outgoing[rank], min_u64(longest, SLICE_ENTRIES), value_size);
    }
    bool is_routed = has_room && exchange_all(routing, outgoing);
    for (int rank = 0; rank < MAX_DEVICES; rank++) {
        triples_free(&outgoing[rank]);
    }
    return is_routed;
}

static int compare_arrivals(const void *a, const void *b) {
    const Arrival *left = a;
    const Arrival *right = b;
    if (left->piece != right->piece) {
        return left->piece < right->piece ? -1 : 1;
    }
    return (left->round > right->round) - (left->round < right->round);
}

static Matrix *build_own_rows(Routing *routing, BuildReport *report) {
    Run *run = routing->run;
    size_t count = routing->arrival_count;
    SCOPED_MEMORY Triples *pieces = memory_allocate(run, count, sizeof *pieces);
    if (!pieces) {
        return NULL;
    }
    if (count > 0) {
        qsort(routing->arrivals, count, sizeof *routing->arrivals, compare_arrivals);
    }
    for (size_t i = 0; i < count; i++) {
        pieces[i] = routing->arrivals[i].entries;
    }
    routing->arrival_count = 0;
    BuildShape shape = *routing->shape;
    shape.is_part = true;
    shape.own_rows = cuts_rows(routing->cuts, run->comm->rank);
    return matrix_build(run, &shape, pieces, count, report);
}

/* One process would refuse the first repeat in row order, which is the lowest rank's. */
static bool agree_on_repeats(Run *run, BuildReport *report) {
    struct {
        Status refusal;
        BuildReport report;
    } own = {STATUS_OK, *report}, all[MAX_DEVICES];
    if (run->error.status == STATUS_AMBIGUOUS || run->error.status == STATUS_INVALID) {
        own.refusal = run->error.status;
        error_clear(&run->error);
    }
    if (!comm_exchange(run, &own, all, sizeof own)) {
        return false;
    }
    report->merged = 0;
    for (int rank = 0; rank < run->comm->size; rank++) {
        if (all[rank].refusal != STATUS_OK) {
            *report = all[rank].report;
            return fail(&run->error, all[rank].refusal, "an entry's repeats cannot be merged");
        }
        report->merged += all[rank].report.merged;
    }
    return true;
}

Matrix *part_build(Run *run, const BuildShape *shape, Triples *pieces, size_t count, RowCuts *cuts,
                   BuildReport *report) {
    CLEANUP(routing_free)
    Routing routing = {
        .run = run, .shape = shape, .cuts = cuts, .pieces = pieces, .piece_count = count};
    *report = (BuildReport){0};
    if (!choose_cuts(&routing, cuts) || !route_entries(&routing)) {
        return NULL;
    }
    SCOPED_MATRIX *part = build_own_rows(&routing, report);
    return agree_on_repeats(run, report) ? matrix_retain(part) : NULL;
}

Graph *part_settle(Run *run, Matrix *part, Ids *row_ids, Ids *col_ids, bool directed,
                   Format storage, bool wide_offsets) {
    uint64_t entries = 0;
    if (!part || !comm_sum(run, part->entries, &entries, NULL)) {
        return NULL;
    }
    if (storage == FORMAT_AUTO) {
        storage = prefers_hypersparse(part->rows, entries) ? FORMAT_HYPERSPARSE : FORMAT_SPARSE;
    }
    SCOPED_MATRIX *settled = matrix_settle(run, part, storage, wide_offsets);
    return graph_create(run, settled, row_ids, col_ids, directed);
}
