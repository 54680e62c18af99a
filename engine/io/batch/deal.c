#include "engine/io/batch/deal.h"

#include "engine/base/integer.h"
#include "engine/device/memory.h"

struct Deal {
    Run *run;
    const Dealer *dealer;
    BatchList *list;
    uint64_t key;
    uint64_t least_rows;
    bool has_begun;
    bool is_held; /* Other processes may hold something of it. */

    size_t closed; /* The batches before this one are closed, and have `rows` rows. */
    uint64_t rows;
    size_t placed; /* Those before this one have a holder. */
    uint64_t held_rows[MAX_DEVICES];
    uint64_t held_batches[MAX_DEVICES];

    Batch *borrowed;
    bool is_changed;
};

Deal *deal_create(Run *run, const Dealer *dealer, BatchList *list, uint64_t least_rows) {
    static uint64_t last_key; /* Atomic. */
    Deal *deal = memory_allocate(run, 1, sizeof *deal);
    if (deal) {
        *deal = (Deal){.run = run,
                       .dealer = dealer,
                       .list = list,
                       .key = __atomic_add_fetch(&last_key, 1, __ATOMIC_RELAXED),
                       .least_rows = least_rows};
    }
    return deal;
}

static void do_nothing(Run *run, const DealRequest *request, void *context) {
    (void)run, (void)request, (void)context;
}

void deal_free(Deal *deal) {
    if (deal && deal->is_held) {
        /* A run of its own, since the load's may have failed or been cancelled. */
        Run run;
        run_begin_on_host(&run, deal->run->engine);
        deal->dealer->ask(&run, &(DealRequest){.step = DEAL_DROP, .key = deal->key}, do_nothing,
                          NULL);
        run_end(&run);
    }
    memory_free(deal);
}

bool deal_has_begun(const Deal *deal) {
    return deal && deal->has_begun;
}

void deal_begin(Deal *deal) {
    deal->has_begun = true;
}

void deal_note_end(Deal *deal) {
    deal->is_held = false;
}

BatchOutline batch_outline(const Batch *batch) {
    BatchOutline outline = {.count = batch->count, .column_count = batch->column_count};
    for (int i = 0; i < batch->column_count; i++) {
        const Column *column = &batch->columns[i];
        outline.columns[i] = (Column){
            .schema = {.holds_numbers = column->schema.holds_numbers, .type = column->schema.type},
            .largest = column->largest,
            .encoded = column->encoded,
            .coder = column->coder,
            .type = column->type};
    }
    return outline;
}

static void apply_outline(Batch *batch, const BatchOutline *outline) {
    batch->count = outline->count;
    batch->column_count = outline->column_count;
    memcpy(batch->columns, outline->columns, outline->column_count * sizeof(Column));
}

Batch *batch_list_add_outline(Run *run, BatchList *list, const BatchOutline *outline) {
    const BatchSchema blank[MAX_DEALT_COLUMNS] = {0};
    Batch *batch = batch_list_add(run, list, blank, outline->column_count);
    if (batch) {
        apply_outline(batch, outline);
    }
    return batch;
}

/* `batch` is NULL in a process that is neither end. */
static bool move_arrays(Run *run, const BatchOutline *outline, int from, int to, Batch *batch) {
    int own = run->comm->rank;
    for (int i = 0; i < outline->column_count; i++) {
        const BatchSchema *schema = &outline->columns[i].schema;
        Bytes sends[MAX_DEVICES] = {0};
        Bytes receives[MAX_DEVICES] = {0};
        Bytes array = {.length = outline->count * schema_item_bytes(schema)};
        if (batch && own == to) {
            array.data = memory_allocate(run, array.length, 1);
            batch->columns[i].numbers = schema->holds_numbers ? array.data : NULL;
            batch->columns[i].codes = schema->holds_numbers ? NULL : array.data;
            batch->capacity = outline->count;
            receives[from] = array;
        } else if (batch) {
            const Column *column = &batch->columns[i];
            array.data = schema->holds_numbers ? column->numbers : column->codes;
            sends[to] = array;
        }
        if (!exchange_in_place(run, sends, receives)) {
            return false;
        }
    }
    return true;
}

static void move_batch(Run *run, const DealRequest *request, void *batch) {
    int holder = request->place.holder;
    bool gives = request->step == DEAL_GIVE;
    move_arrays(run, &request->outline, gives ? DEALING_RANK : holder,
                gives ? holder : DEALING_RANK, batch);
}

/* `bytes` is where they lie in the holder, and where they go in the leader. */
static void move_bytes(Run *run, const DealRequest *request, void *bytes) {
    Bytes sends[MAX_DEVICES] = {0};
    Bytes receives[MAX_DEVICES] = {0};
    Bytes moved = {bytes, bytes ? request->bytes.end - request->bytes.begin : 0};
    *(run_leads(run) ? &receives[request->place.holder] : &sends[DEALING_RANK]) = moved;
    exchange_in_place(run, sends, receives);
}

void deal_follow_batch(Run *run, const DealRequest *request, BatchList *held) {
    Batch *batch = NULL;
    if (request->place.holder == run->comm->rank) {
        batch = request->place.slot < held->count
                    ? held->items[request->place.slot]
                    : batch_list_add_outline(run, held, &request->outline);
        if (!batch) {
            return;
        }
        if (request->step == DEAL_GIVE) {
            batch_free_arrays(batch);
            apply_outline(batch, &request->outline);
        }
    }
    if (request->step == DEAL_PEEK) {
        move_bytes(run, request,
                   batch ? (char *)batch->columns[0].numbers + request->bytes.begin : NULL);
    } else {
        move_batch(run, request, batch);
    }
}

/* On a run apart, since parsers may be using the load's. */
static bool ask_apart(const Deal *deal, const DealRequest *request, DealLead *lead, void *context) {
    if (!run_continues(deal->run)) {
        return false;
    }
    Run run;
    run_begin_part(&run, deal->run, &deal->run->engine->host_stream);
    deal->dealer->ask(&run, request, lead, context);
    return run_end_part(&run, deal->run);
}

static bool ask_to_move(Deal *deal, DealStep step, Batch *batch) {
    DealRequest request = {step, deal->key, batch->place, .outline = batch_outline(batch)};
    deal->is_held = true;
    return ask_apart(deal, &request, move_batch, batch);
}

bool deal_copy_bytes(const Deal *deal, const Batch *batch, Span bytes, void *destination) {
    if (batch_is_away(batch)) {
        DealRequest request = {DEAL_PEEK, deal->key, batch->place, .bytes = bytes};
        return ask_apart(deal, &request, move_bytes, destination);
    }
    memcpy(destination, (const char *)batch->columns[0].numbers + bytes.begin,
           bytes.end - bytes.begin);
    return true;
}

static bool place_batch(Deal *deal, Batch *batch) {
    int holder = 0;
    for (int process = 1; process < deal->dealer->processes; process++) {
        holder = deal->held_rows[process] <= deal->held_rows[holder] ? process : holder;
    }
    deal->held_rows[holder] += batch->count;
    if (holder == DEALING_RANK || batch->count == 0) {
        return true;
    }
    batch->place = (BatchPlace){holder, deal->held_batches[holder]++};
    bool is_given = ask_to_move(deal, DEAL_GIVE, batch);
    batch_free_arrays(batch);
    batch->count = is_given ? batch->count : 0;
    return is_given;
}

bool deal_closed_batches(Deal *deal) {
    if (!deal) {
        return true;
    }
    const BatchList *list = deal->list;
    for (; deal->closed < list->count && batch_is_closed(list->items[deal->closed]);
         deal->closed++) {
        const Batch *batch = list->items[deal->closed];
        bool lists_vertices = batch->column_count == 1 && !batch->columns[0].schema.holds_numbers;
        deal->rows += lists_vertices ? 0 : batch->count;
    }
    deal->has_begun |= deal->rows >= deal->least_rows;
    while (deal->has_begun && deal->placed < deal->closed) {
        if (!place_batch(deal, list->items[deal->placed++])) {
            return false;
        }
    }
    return true;
}

void deal_accept_places(Deal *deal) {
    for (; deal->placed < deal->list->count; deal->placed++) {
        const Batch *batch = deal->list->items[deal->placed];
        deal->held_rows[batch->place.holder] += batch->count;
        deal->held_batches[batch->place.holder]++;
    }
    deal->closed = deal->placed;
}

static bool give_back(Deal *deal) {
    Batch *batch = deal->borrowed;
    bool is_back = !batch || !deal->is_changed || ask_to_move(deal, DEAL_GIVE, batch);
    if (batch) {
        batch_free_arrays(batch);
        batch->count = is_back ? batch->count : 0;
    }
    deal->borrowed = NULL;
    deal->is_changed = false;
    return is_back;
}

Batch *deal_borrow(Deal *deal, Batch *batch, bool to_change) {
    if (!batch_is_away(batch)) {
        return batch;
    }
    if (batch != deal->borrowed && !(give_back(deal) && ask_to_move(deal, DEAL_LEND, batch))) {
        batch->count = 0;
        return batch;
    }
    deal->borrowed = batch;
    deal->is_changed |= to_change;
    return batch;
}

bool deal_step(Deal *deal, DealStep step, DealLead *lead, void *context) {
    if (!give_back(deal) || !run_continues(deal->run)) {
        return false;
    }
    deal->is_held = true;
    return deal->dealer->ask(deal->run, &(DealRequest){.step = step, .key = deal->key}, lead,
                             context);
}
