/* What modules/arrow offers: Apache Arrow's readers and writers, behind its C data interface. The
 * module is built apart and loaded on demand, so that the daemon starts without it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The structs that Arrow's specification asks each project to declare for itself. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_NULLABLE 2

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

typedef enum { CONTAINER_PARQUET, CONTAINER_IPC_FILE, CONTAINER_IPC_STREAM } ArrowContainer;

typedef enum { ARROW_FAILED, ARROW_OUT_OF_MEMORY, ARROW_NOT_IMPLEMENTED } ArrowFault;

/* The daemon's side. Any thread may call it. */
typedef struct {
    void *context;
    void *(*allocate)(void *context, uint64_t bytes); /* NULL if the budget has no room. */
    void (*free)(void *memory);
    /* Says why a function of the module is about to return false or NULL. */
    void (*complain)(void *context, ArrowFault fault, const char *reason);
} ArrowHost;

/* A whole file, which stays the caller's. */
typedef struct {
    const void *bytes; /* If NULL, it comes from `read` or, if that is too, from the descriptor. */
    int descriptor;
    uint64_t size;

    /* The file starts at `start` among what this reads. Any thread may call it. */
    bool (*read)(void *context, uint64_t offset, void *destination, uint64_t count);
    void *context;
    uint64_t start;
} ArrowInput;

typedef struct {
    bool (*write)(void *context, const void *bytes, size_t count);
    void *context;
} ArrowOutput;

typedef struct ArrowFile ArrowFile;
typedef struct ArrowCursor ArrowCursor;
typedef struct ArrowWriter ArrowWriter;

/* A file has pieces that can be read side by side: Parquet's row groups, or else just one. */
typedef struct {
    struct ArrowSchema schema; /* The caller releases it. */
    int piece_count;
    uint64_t footer_bytes; /* Parquet's, which is kept unpacked in memory that is not the host's. */
} ArrowOutline;

/* No exception leaves these. Arrays are released before their file is closed. */
typedef struct {
    ArrowFile *(*open)(const ArrowHost *host, ArrowContainer container, ArrowInput input,
                       ArrowOutline *outline);
    int64_t (*piece_rows)(ArrowFile *file, int piece); /* -1 if the file does not say. */
    void (*close)(ArrowFile *file);

    /* `columns` ascend, and none is nested. Each cursor is for one thread at a time. */
    ArrowCursor *(*begin_piece)(ArrowFile *file, int piece, const int *columns, int column_count,
                                int64_t most_rows);
    /* Up to `most_rows` rows that have been validated. At the end, `release` is left NULL. */
    bool (*next_rows)(ArrowCursor *cursor, struct ArrowArray *rows);
    void (*end_piece)(ArrowCursor *cursor);

    /* Both release their argument, and have done with its buffers when they return. */
    ArrowWriter *(*begin_writing)(const ArrowHost *host, ArrowContainer container,
                                  ArrowOutput output, struct ArrowSchema *schema);
    bool (*write_rows)(ArrowWriter *writer, struct ArrowArray *rows);
    /* Frees the writer. Only a whole file gets its footer. */
    bool (*end_writing)(ArrowWriter *writer, bool is_whole);
} ArrowModule;

/* The module's one symbol. Its number changes with this header. */
#define ARROW_MODULE_SYMBOL sparsed_arrow_2
