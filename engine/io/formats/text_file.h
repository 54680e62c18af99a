/* A text file, read in blocks that end between records. A reader looks at the head, and then has
 * the rest parsed on all of the run's threads, each of which takes its turn to read a block. */
#pragma once

#include "engine/io/loader/loader.h"
#include "engine/io/stream/stream.h"

enum { BLOCK_BYTES = 2 * MAX_LINE_BYTES };

typedef struct {
    Loader *loader;
    InputStream *stream;
    Scanner head;         /* Over the first block. Parsing goes on from where it is left. */
    Fault fault;          /* The head's. */
    bool has_plain_lines; /* Set by a reader for which take_plain_lines is right. */
    bool needs_whole;     /* Set by a reader that cannot stop early for a preview. */
    bool ended;
    uint64_t lines_salvaged; /* In the block that was being read when the stream broke. */
    char *first_block;
    size_t first_length;
} TextFile;

/* Reads the first block. The file may be closed even if this fails. */
bool text_file_open(TextFile *file, Loader *loader, InputStream *stream);
void text_file_close(TextFile *file);

/* For a head that has run out before `wanted` was found. */
bool text_file_refuse_end(TextFile *file, const char *wanted);

typedef struct {
    /* Makes what a block is read into, or fails the run, and says where the block's fault is to go.
     * One thread at a time calls it, in the order of the file. */
    void *(*add)(void *context, Fault **fault);
    /* Many threads call it at once. The text lasts until it returns; false ends the reading. */
    bool (*parse)(void *context, void *part, Scanner *scanner);
    void *context;
} BlockReader;

/* From the head on. It leaves any failure in the run or in the blocks' faults. */
void text_file_read_blocks(TextFile *file, BlockReader reader);

/* For a run that has failed: if the text's packing or encoding is broken, says at which line.
 * Returns false. */
bool text_file_locate_break(TextFile *file, uint64_t lines_before);

/* Adds a record's entries to the batch, which has room for one from each line, or refuses the line.
 * Many threads call it at once. */
typedef bool RecordParser(const void *format, const Loader *loader, Batch *batch, Scanner *scanner,
                          const Record *record);

/* Fills the loader's batches, `lines` and `noted_lines`. Of several faults, the earliest is raised.
 */
bool text_file_parse(TextFile *file, RecordParser *parser, const void *format);
