/* Reading an .npy file as it arrives. */
#pragma once

#include "engine/io/batch/spool.h"
#include "engine/io/npy.h"
#include "engine/io/stream/stream.h"

bool npy_has_magic(const void *bytes, size_t length);

/* Fails, saying that the file is. */
bool npy_cut_off(Error *error);

bool npy_read_exactly(InputStream *stream, void *destination, size_t bytes);
bool npy_read_header(InputStream *stream, NpyHeader *header);

/* Fails unless the stream is at its end. */
bool npy_read_end(InputStream *stream);

/* The rest of the stream as header->count values of `type`, from memory_allocate. TYPE_AUTO leaves
 * the items as they are. */
void *npy_read_values(InputStream *stream, const NpyHeader *header, Type type);

/* The same, appended to a spool. `type` is given. */
bool npy_spool_values(InputStream *stream, const NpyHeader *header, Type type, Spool *spool);

/* The rest of the stream as a full matrix. `type` is as for npy_number_type. */
Matrix *npy_read_matrix(InputStream *stream, const NpyHeader *header, Type type);

/* A vector of records from a structured array, whose items are in `items`. Each field but `id` is
 * one of the record's. With no `record`, their dtypes give it, and text is a vertex. */
Graph *npy_record_vector(Run *run, const NpyHeader *header, char *items, IdList listed,
                         Ids *ids_from, Ids *own, const RecordType *record);

typedef struct {
    const char *bytes;
    size_t length;
} UnreadBytes;

/* Reads a file that is in memory. `unread` must outlive it. */
ByteSource source_of_bytes(UnreadBytes *unread);
