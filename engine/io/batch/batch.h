/* What every reader gives: rows in batches, each batch a set of columns. Threads fill batches side
 * by side. Nothing here knows what the rows are for. */
#pragma once

#include "engine/io/batch/dictionary.h"
#include "engine/io/text/scanner.h"

/* A column holds numbers, ids, or indices below a size that the file declares. */
typedef struct {
    bool holds_numbers;
    Dictionary *dictionary; /* For ids. Columns may share one. */
    Type type;              /* For numbers. TYPE_AUTO widens to hold those that arrive. */
} BatchSchema;

typedef struct {
    BatchSchema schema;

    /* Indices; or the ids themselves while each fits, and else the dictionary's codes. */
    uint32_t *codes;
    uint32_t largest;
    bool encoded;
    int coder;   /* In a cluster, the process whose dictionary gave the codes. */
    Id *pending; /* The ids to encode when the batch closes, once one has not fitted. */

    void *numbers;
    Type type; /* The schema's; if that is TYPE_AUTO, the widest so far, with bools as int64. */
} Column;

/* What a reader may want to act on when it has read everything. */
typedef enum {
    NOTE_EXTRA_FIELDS,
    NOTE_TEXT_ID,
    NOTE_QUOTED_ID, /* Of text. */
    NOTE_TAGGED_COMMENT,
    NOTE_REPEATED_HEADER,
    NOTE_DIRECTED_ROW,
    NOTE_UNDIRECTED_ROW,
    NOTE_COUNT
} Note;

/* Where a batch's arrays are in a cluster: deal.h. It is all zeros if they are in the batch. */
typedef struct {
    int holder;
    uint64_t slot; /* Among the holder's batches. */
} BatchPlace;

typedef struct Batch {
    Run *run;
    uint64_t count;
    uint64_t capacity;
    uint64_t position; /* For a reader that adds batches out of order, and then sorts them. */
    bool is_closed;    /* Atomic. */
    BatchPlace place;

    /* About the text that it was read from. */
    bool is_first;
    uint64_t lines;
    uint64_t records; /* Counted by readers whose records give any number of rows. */
    uint64_t noted_lines[NOTE_COUNT]; /* The first line of each. */
    Fault fault;

    struct Batch *companion; /* In the same list, for rows of another kind from the same text. */
    int column_count;
    Column columns[];
} Batch;

/* In the order of the file. */
typedef struct {
    Batch **items;
    size_t count;
    size_t capacity;
} BatchList;

/* Appends a batch with no room yet. One thread at a time. */
Batch *batch_list_add(Run *run, BatchList *list, const BatchSchema *schema, int column_count);
void batch_list_free(BatchList *list);

/* Frees all but the first `count`. */
void batch_list_truncate(BatchList *list, size_t count);

/* Appends all the batches of `from`, which is left empty. */
bool batch_list_move(Run *run, BatchList *to, BatchList *from);

/* To fill a batch: reserve room; for each row, set its columns and add 1 to `count`; close it. */
bool batch_reserve(Batch *batch, uint64_t more_rows);
bool batch_close(Batch *batch);

/* Once it is, another thread may deal it out. */
static inline bool batch_is_closed(const Batch *batch) {
    return __atomic_load_n(&batch->is_closed, __ATOMIC_ACQUIRE);
}

static inline bool batch_is_away(const Batch *batch) {
    return batch->place.holder != 0;
}

/* Its counts and notes stay. */
void batch_free_arrays(Batch *batch);

/* Of a column's array, until its numbers are settled. */
size_t schema_item_bytes(const BatchSchema *schema);

/* Keeps an id for the dictionary. Its text must last until the batch closes. */
bool batch_defer_id(Batch *batch, int column, Id id);

static inline bool batch_set_id(Batch *batch, int column, Id id) {
    Column *ids = &batch->columns[column];
    if (ids->pending || id.text || (uint64_t)id.integer > UINT32_MAX) {
        return batch_defer_id(batch, column, id);
    }
    ids->codes[batch->count] = id.integer;
    ids->largest = id.integer > ids->largest ? id.integer : ids->largest;
    return true;
}

static inline void batch_set_index(Batch *batch, int column, uint32_t index) {
    batch->columns[column].codes[batch->count] = index;
}

/* `number` has the schema's type, or is a bool, int64 or fp64 if that is TYPE_AUTO. */
void batch_set_number(Batch *batch, int column, Scalar number);

/* Before the column is settled. */
Scalar batch_number(const Batch *batch, int column, uint64_t row);

/* Widens a TYPE_AUTO column's numbers to `type`, which is how they are then kept. */
void batch_settle_numbers(Batch *batch, int column, Type type);

/* Replaces the integers in a closed batch's column by the dictionary's codes, if they are not. */
bool batch_encode_ids(Batch *batch, int column);

static inline void batch_note(Batch *batch, Note note, uint64_t line) {
    if (batch->noted_lines[note] == 0) {
        batch->noted_lines[note] = line;
    }
}
