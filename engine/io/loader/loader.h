/* A graph between its file and its matrix: the batches that a reader gave,
 * and what the file said about them. */
#pragma once

#include "engine/io/batch/deal.h"
#include "engine/io/stream/files.h"
#include "engine/io/text/number.h"

typedef enum { SIDE_ROWS, SIDE_COLS, SIDE_COUNT } Side;

/* A batch of entries has a column for each side and, if they are weighted, this one. A batch of
 * vertices has the first alone. */
enum { WEIGHTS = SIDE_COUNT };

typedef struct {
    Run *run;
    const LoadOptions *options;
    Decimal decimal;
    Dialect dialect; /* As the options give it; the delimiter may be 0. */
    LoadReport report;

    /* Set by the reader before it adds a batch. */
    bool declared; /* There are `rows` and `cols` vertices, numbered from `first_id`. */
    int first_id;  /* Unless the option is given. */
    uint32_t rows;
    uint32_t cols;
    bool vertices_only;
    bool lists_vertices; /* Each batch of entries has a companion, of vertices. */
    bool bipartite;
    bool text_ids[SIDE_COUNT]; /* Even if they are all digits, unless `id_type` is given. */
    bool weighted;
    Type type;
    bool undirected;      /* Unless `directed` is given. */
    bool mirrored;        /* Each entry stands for its transpose too, whatever `directed` says. */
    Duplicates repeats;   /* Unless `duplicates` is given. */
    bool is_dense_array;  /* It gives every position, so its zeros may not be meant as edges. */
    bool lists_both_ways; /* The file must give each edge from both of its ends. */
    uint64_t possible_header_line; /* The first entry's, if it may be a header. */
    bool has_numbers_as_text; /* The ids are mostly numbers, but some are not plain integers. */
    bool may_have_outliers;   /* Some ids are text, and nothing says that they should be. */
    bool may_have_two_kinds;  /* The ends are named as users and items are. */
    Error ambiguity_of_ends;  /* If set, the refusal for a file whose sources are never targets. */

    bool is_partial; /* A preview has left the rest of the file unread. */
    Ids *more_vertices;
    Matrix *array; /* A full matrix, which a reader may give in place of batches. */
    BatchList batches;
    const OpenFiles *files; /* If the reader takes its bytes straight from a `path`. */
    Deal *deal;             /* If the batches may be dealt out among processes. */
    Dictionary *dictionaries[SIDE_COUNT];
    uint64_t lines;
    uint64_t noted_lines[NOTE_COUNT];
} Loader;

/* Checks the options. The loader may be freed even if this fails. */
bool loader_begin(Loader *loader, Run *run, const LoadOptions *options);
void loader_free(Loader *loader);

#define SCOPED_LOADER CLEANUP(loader_free) Loader

/* Appends an empty batch, and may deal out those that are closed. One thread at a time. */
Batch *loader_add_batch(Loader *loader);

/* A closed batch's arrays may be in another process, so they are reached through these. They last
 * until the next such call. If they cannot be had, the run fails and the batch is empty. */
static inline const Batch *loader_read_batch(const Loader *loader, size_t number) {
    return deal_borrow(loader->deal, loader->batches.items[number], false);
}

static inline Batch *loader_change_batch(const Loader *loader, size_t number) {
    return deal_borrow(loader->deal, loader->batches.items[number], true);
}

/* For a loop that calls those two. */
int loader_threads(const Loader *loader);

/* Makes the dictionaries if they are needed, and gives them and the run to every batch. */
bool loader_attach_batches(Loader *loader);

static inline bool batch_has_entries(const Batch *batch) {
    return batch->column_count >= SIDE_COUNT;
}

static inline int64_t loader_first_id(const Loader *loader) {
    return loader->options->first_id == NOT_GIVEN ? loader->first_id : loader->options->first_id;
}

uint64_t loader_entries(const Loader *loader);

/* TYPE_AUTO if it is left to the file. */
static inline Type options_given_type(const LoadOptions *options) {
    return type_is_given(options->type) ? options->type : TYPE_AUTO;
}

bool options_ignore_weights(const LoadOptions *options);

static inline bool loader_ignores_weights(const Loader *loader) {
    return options_ignore_weights(loader->options);
}

/* Turns every batch's codes into indices of the ids that it gives, one for each side. */
bool loader_resolve_ids(Loader *loader, Ids **row_ids, Ids **col_ids);

/* A follower's side of that. */
bool loader_follow_resolving(Loader *loader, Ids **row_ids, Ids **col_ids);

/* Whether some id was read as text, and neither `id_type` nor `ids_from` says that it should be. */
bool loader_has_text_unasked(const Loader *loader);

/* Refuses a file on what could be seen only once its ids were resolved. */
bool loader_check_ambiguities(Loader *loader, const Ids *row_ids, const Ids *col_ids);
bool loader_check_outliers(const Loader *loader, const Ids *row_ids, const Ids *col_ids);

/* Adds a column to the preview, if there is one. */
void loader_name_column(const Loader *loader, const char *name);

/* Once the ids are resolved. `type` is the graph's. */
void loader_fill_preview(const Loader *loader, Type type);

/* Drops or counts the entries that are zero, as `zeros` has it; and then the weights, if they were
 * read for that alone. */
bool loader_settle_zeros(Loader *loader);

void loader_free_weights(const Loader *loader);

/* Whether the weights must be read in spite of weight=none, as bools, to find the zeros. */
bool loader_seeks_zeros(const Loader *loader);

/* Uses up the batches. */
Graph *loader_finish(Loader *loader);

/* The same for a loader with an `array`, and the check of the options before that is read. */
Graph *loader_finish_array(Loader *loader);
bool loader_check_array_options(const Loader *loader);

/* These read a field of the scanner's latest record into the next entry, or refuse the line. */
bool loader_scan_id(const Loader *loader, Batch *batch, Side side, Scanner *scanner,
                    TextField field);
bool loader_scan_index(const Loader *loader, Batch *batch, Side side, Scanner *scanner,
                       TextField field);
bool loader_scan_weight(const Loader *loader, Batch *batch, Scanner *scanner, TextField field);
