#include "engine/io/loader/shares.h"

#include <sys/stat.h>

#include "engine/device/memory.h"

enum { ORDER_TEXTS = 10 };

/* The texts of the options follow it, each terminated. */
typedef struct {
    LoadOptions options; /* Its pointers say only which texts are given. */
    uint64_t from;
    uint64_t fingerprint;
    char texts[];
} ReadOrder;

/* All that the leader keeps of another process's batch. */
typedef struct {
    BatchOutline outline;
    uint64_t slot;
    uint64_t position;
    uint64_t lines;
    uint64_t records;
    uint64_t noted_lines[NOTE_COUNT];
    bool has_companion;
} BatchSummary;

typedef struct {
    const char **items[ORDER_TEXTS];
} OptionTexts;

static OptionTexts texts_of(LoadOptions *options) {
    return (OptionTexts){{&options->delimiter, &options->encoding, &options->decimal,
                          &options->member, &options->source, &options->target, &options->weight,
                          &options->origin.root, &options->origin.team, &options->origin.path}};
}

/* Machines differ in how they number devices and files, but agree on sizes and times. */
static uint64_t fingerprint_of(const OpenFiles *files) {
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < files->count; i++) {
        struct stat status = {0};
        fstat(files->items[i].descriptor, &status);
        fingerprint = scramble(fingerprint ^ files->items[i].size);
        fingerprint = scramble(fingerprint ^ (uint64_t)status.st_mtim.tv_sec);
        fingerprint = scramble(fingerprint ^ (uint64_t)status.st_mtim.tv_nsec);
    }
    return fingerprint;
}

bool loader_may_share(const Loader *loader) {
    return loader->deal && loader->files && !loader->options->ids_from;
}

static bool has_fault(const BatchList *list, size_t first) {
    for (size_t i = first; i < list->count; i++) {
        if (failed(&list->items[i]->fault.error)) {
            return true;
        }
    }
    return false;
}

/* Collective. What is wrong with the file is forgotten, since the leader will come upon it. */
static bool all_have_read(Run *run, bool has_read) {
    Status status = run->error.status;
    if (status != STATUS_NO_MEMORY && status != STATUS_CANCELLED && status != STATUS_TIMEOUT) {
        error_clear(&run->error);
    }
    uint64_t failures = 0;
    return comm_sum(run, !has_read || status != STATUS_OK, &failures, NULL) && failures == 0;
}

bool loader_read_own_share(Loader *loader, ShareReader *read, void *context) {
    FileShare *share = loader->options->share;
    share->is_read = loader->files && read(context, share) && !has_fault(&loader->batches, 0);
    share->batches = loader->batches;
    loader->batches = (BatchList){0};
    for (Side side = 0; side < SIDE_COUNT; side++) {
        share->dictionaries[side] = loader->dictionaries[side];
        loader->dictionaries[side] = NULL;
    }
    return false;
}

static Graph *read_if_same(Run *run, ByteSource source, const void *context) {
    const LoadOptions *options = context;
    bool is_same = fingerprint_of(files_of_source(source)) == options->share->fingerprint;
    return is_same ? graph_load(run, source, options) : NULL;
}

static void read_as_ordered(Run *run, const Dealer *dealer, const ReadOrder *order,
                            FileShare *share) {
    LoadOptions options = order->options;
    options.dealer = NULL;
    options.share = share;
    OptionTexts texts = texts_of(&options);
    const char *next = order->texts;
    for (int i = 0; i < ORDER_TEXTS; i++) {
        *texts.items[i] = *texts.items[i] ? next : NULL;
        next += strlen(next) + 1;
    }
    const FileOrigin *origin = &options.origin;
    graph_release(
        dealer->import(run, origin->root, origin->team, origin->path, read_if_same, &options));
}

/* Moves the batches over, and tells the leader of them. */
static void keep_share(Loader *held, BatchList *batches) {
    Run *run = held->run;
    SCOPED_MEMORY BatchSummary *summaries = memory_zeroed(run, batches->count, sizeof *summaries);
    for (size_t i = 0; summaries && i < batches->count; i++) {
        Batch *batch = batches->items[i];
        for (int column = 0; column < batch->column_count; column++) {
            batch->columns[column].coder = batch->columns[column].encoded ? run->comm->rank : 0;
        }
        summaries[i] = (BatchSummary){.outline = batch_outline(batch),
                                      .slot = held->batches.count + i,
                                      .position = batch->position,
                                      .lines = batch->lines,
                                      .records = batch->records,
                                      .has_companion = batch->companion != NULL};
        memcpy(summaries[i].noted_lines, batch->noted_lines, sizeof batch->noted_lines);
    }
    Bytes own = {summaries, batches->count * sizeof *summaries};
    SCOPED_RECEIVED none = {0};
    if (summaries && batch_list_move(run, &held->batches, batches)) {
        exchange_gather(run, DEALING_RANK, own, &none);
    }
}

void loader_follow_reading(Loader *held) {
    Run *run = held->run;
    Bytes bytes = {0};
    if (!exchange_broadcast(run, DEALING_RANK, &bytes)) {
        return;
    }
    SCOPED_MEMORY ReadOrder *order = bytes.data;
    FileShare share = {run->comm->rank, run->comm->size, order->from,
                       .fingerprint = order->fingerprint};
    read_as_ordered(run, held->options->dealer, order, &share);
    bool is_kept = all_have_read(run, share.is_read);
    SCOPED_LOADER dropped = {0};
    memcpy((is_kept ? held : &dropped)->dictionaries, share.dictionaries,
           sizeof share.dictionaries);
    if (is_kept) {
        keep_share(held, &share.batches);
    }
    batch_list_free(&share.batches);
}

typedef struct {
    Loader *loader;
    FileShare share;
    ShareReader *read;
    void *context;
} SharedReading;

static bool send_order(const SharedReading *sharing) {
    const Loader *loader = sharing->loader;
    LoadOptions options = *loader->options;
    OptionTexts texts = texts_of(&options);
    size_t bytes = sizeof(ReadOrder);
    for (int i = 0; i < ORDER_TEXTS; i++) {
        bytes += (*texts.items[i] ? strlen(*texts.items[i]) : 0) + 1;
    }
    SCOPED_MEMORY ReadOrder *order = memory_zeroed(loader->run, bytes, 1);
    if (!order) {
        return false;
    }
    *order = (ReadOrder){options, sharing->share.from, fingerprint_of(loader->files)};
    char *next = order->texts;
    for (int i = 0; i < ORDER_TEXTS; i++) {
        next = stpcpy(next, *texts.items[i] ? *texts.items[i] : "") + 1;
    }
    return exchange_broadcast(loader->run, DEALING_RANK, &(Bytes){order, bytes});
}

static bool add_summaries(Loader *loader, int holder, Bytes bytes) {
    const BatchSummary *summaries = bytes.data;
    Batch *previous = NULL;
    for (size_t i = 0; i < bytes.length / sizeof *summaries; i++) {
        const BatchSummary *summary = &summaries[i];
        Batch *batch = batch_list_add_outline(loader->run, &loader->batches, &summary->outline);
        if (!batch) {
            return false;
        }
        batch->is_closed = true;
        batch->place = (BatchPlace){holder, summary->slot};
        batch->position = summary->position;
        batch->lines = summary->lines;
        batch->records = summary->records;
        memcpy(batch->noted_lines, summary->noted_lines, sizeof batch->noted_lines);
        if (previous && summaries[i - 1].has_companion) {
            previous->companion = batch;
        }
        previous = batch;
    }
    return true;
}

static void lead_reading(Run *run, const DealRequest *request, void *context) {
    (void)request;
    SharedReading *sharing = context;
    Loader *loader = sharing->loader;
    size_t first = loader->batches.count;
    SCOPED_RECEIVED summaries = {0};
    if (!send_order(sharing)) {
        return;
    }
    bool has_read =
        sharing->read(sharing->context, &sharing->share) && !has_fault(&loader->batches, first);
    sharing->share.is_read =
        all_have_read(run, has_read) && exchange_gather(run, DEALING_RANK, (Bytes){0}, &summaries);
    for (int rank = 1; sharing->share.is_read && rank < run->comm->size; rank++) {
        sharing->share.is_read = add_summaries(loader, rank, received_from(&summaries, rank));
    }
}

bool loader_read_shares(Loader *loader, uint64_t from, ShareReader *read, void *context) {
    Deal *deal = loader->deal;
    deal_begin(deal);
    if (!deal_closed_batches(deal)) {
        return false;
    }
    size_t first = loader->batches.count;
    SharedReading sharing = {
        loader, {DEALING_RANK, loader->options->dealer->processes, .from = from}, read, context};
    loader->deal = NULL; /* The leader keeps its own share. */
    bool is_read = deal_step(deal, DEAL_READ, lead_reading, &sharing) && sharing.share.is_read;
    loader->deal = deal;
    if (!is_read) {
        batch_list_truncate(&loader->batches, first);
    }
    deal_accept_places(deal);
    return is_read;
}
