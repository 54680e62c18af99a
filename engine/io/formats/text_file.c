#include "engine/io/formats/text_file.h"

#include "engine/base/integer.h"
#include "engine/device/memory.h"
#include "engine/io/formats/formats.h"
#include "engine/io/formats/text_shares.h"

typedef struct {
    TextFile *file;
    BlockReader reader;
    bool stopped;   /* Atomic. */
    bool may_share; /* Once the batches are dealt out, all the processes are to read the rest. */

    pthread_mutex_t lock; /* Guards the stream, the reader's `add`, and what follows. */
    char *leftover;       /* The start of the record that the last block cut. */
    size_t leftover_length;
} TextParsing;

/* Tops up a block, which has a spare byte for ending the file's last line. */
static bool fill_block(TextFile *file, char *block, size_t *length) {
    size_t wanted = BLOCK_BYTES - *length;
    size_t got = input_salvage(file->stream, block + *length, wanted);
    *length += got;
    if (file->stream->broken) {
        file->lines_salvaged = count_line_ends(block, block + *length);
        return false;
    }
    file->ended = got < wanted;
    if (file->ended && *length > 0 && block[*length - 1] != '\n' && block[*length - 1] != '\r') {
        block[(*length)++] = '\n';
    }
    return true;
}

bool text_file_locate_break(TextFile *file, uint64_t lines_before) {
    Run *run = file->loader->run;
    Fault fault = {file->lines_salvaged + 1, run->error};
    if (fault.error.status == STATUS_BAD_FILE) {
        error_clear(&run->error);
        fault_raise(run, &fault, lines_before);
    }
    return false;
}

/* A CR at the very end may be half of a CRLF. */
static char *end_of_lines(const TextFile *file, char *block, size_t length) {
    char *end = block + length;
    end -= !file->ended && end[-1] == '\r';
    while (end > block && end[-1] != '\n' && end[-1] != '\r') {
        end--;
    }
    return end;
}

static bool refuse_endless(Scanner *scanner) {
    scanner->line = scanner->lines_passed + 1;
    return scanner_refuse(scanner, STATUS_TOO_LARGE,
                          "it is longer than the limit of %d bytes; look for an open quote, or "
                          "for line ends that were stripped, as `curl -d` does",
                          MAX_LINE_BYTES);
}

bool text_file_open(TextFile *file, Loader *loader, InputStream *stream) {
    *file = (TextFile){.loader = loader, .stream = stream};
    char *block = memory_allocate(loader->run, BLOCK_BYTES + 1, 1);
    file->first_block = block;
    if (!block || !fill_block(file, block, &file->first_length)) {
        return text_file_locate_break(file, 0);
    }
    file->head = (Scanner){.at = block,
                           .end = end_of_lines(file, block, file->first_length),
                           .dialect = {.delimiter = BLANKS},
                           .fault = &file->fault,
                           .line = 1};
    if (!check_not_binary(&file->head, block, min_u64(file->first_length, PEEK_BYTES))) {
        return false;
    }
    return file->ended || file->head.end > block || refuse_endless(&file->head);
}

void text_file_close(TextFile *file) {
    memory_free(file->first_block);
}

bool text_file_refuse_end(TextFile *file, const char *wanted) {
    if (file->ended) {
        return scanner_refuse(&file->head, STATUS_BAD_FILE, "the file ends before %s", wanted);
    }
    return scanner_refuse(&file->head, STATUS_TOO_LARGE,
                          "%s must come within the limit of %d bytes from the start", wanted,
                          BLOCK_BYTES);
}

/* Ends the scanner at the block's last whole record, and keeps the rest for the next block. */
static void cut_block(TextParsing *reading, Scanner *scanner, const char *block_end) {
    if (!reading->file->ended) {
        scanner->end = scanner_last_boundary(*scanner);
        reading->leftover_length = block_end - scanner->end;
        memcpy(reading->leftover, scanner->end, reading->leftover_length);
    }
}

/* The caller holds the lock. NULL when there is no more to do. */
static void *take_block(TextParsing *reading, char *block, Scanner *scanner) {
    TextFile *file = reading->file;
    if (file->ended || file->stream->broken ||
        __atomic_load_n(&reading->stopped, __ATOMIC_RELAXED) ||
        (reading->may_share && deal_has_begun(file->loader->deal))) {
        return NULL;
    }
    size_t length = reading->leftover_length;
    memcpy(block, reading->leftover, length);
    Fault *fault = NULL;
    BlockReader reader = reading->reader;
    void *part = fill_block(file, block, &length) ? reader.add(reader.context, &fault) : NULL;
    if (!part) {
        return NULL;
    }
    *scanner = (Scanner){.at = block,
                         .end = end_of_lines(file, block, length),
                         .dialect = file->head.dialect,
                         .fault = fault};
    cut_block(reading, scanner, block + length);
    if (!file->ended && scanner->end == block) {
        refuse_endless(scanner);
        __atomic_store_n(&reading->stopped, true, __ATOMIC_RELAXED);
    }
    return part;
}

static void parse_block(TextParsing *reading, void *part, Scanner *scanner) {
    if (!reading->reader.parse(reading->reader.context, part, scanner)) {
        __atomic_store_n(&reading->stopped, true, __ATOMIC_RELAXED);
    }
}

static void parse_blocks(TextParsing *reading) {
    SCOPED_MEMORY char *block = memory_allocate(reading->file->loader->run, BLOCK_BYTES + 1, 1);
    while (block) {
        Scanner scanner;
        pthread_mutex_lock(&reading->lock);
        void *part = take_block(reading, block, &scanner);
        pthread_mutex_unlock(&reading->lock);
        if (!part) {
            return;
        }
        parse_block(reading, part, &scanner);
    }
}

static void parse_on_all_threads(TextParsing *reading) {
#pragma omp parallel num_threads(run_threads(reading->file->loader->run, UINT32_MAX))
    parse_blocks(reading);
}

/* `context` is the reading of the whole file. */
static bool read_share(void *context, const FileShare *share) {
    const TextParsing *whole = context;
    Loader *loader = whole->file->loader;
    TextShare text;
    SCOPED_MEMORY char *leftover = memory_allocate(loader->run, BLOCK_BYTES, 1);
    if (!leftover || !text_share_open(loader->run, &loader->files->items[0], share, &text)) {
        return false;
    }
    InputStream stream = {.run = loader->run, .source = source_of_text_share(&text)};
    TextFile file = {.loader = loader, .stream = &stream, .head = whole->file->head};
    TextParsing reading = {&file, whole->reader, .lock = PTHREAD_MUTEX_INITIALIZER,
                           .leftover = leftover};
    parse_on_all_threads(&reading);
    pthread_mutex_destroy(&reading.lock);
    return !reading.stopped && run_continues(loader->run);
}

static bool may_share(const TextFile *file) {
    return loader_may_share(file->loader) && !file->needs_whole &&
           file->loader->files->items[0].size <= file->stream->limit;
}

static void share_the_rest(TextParsing *reading) {
    TextFile *file = reading->file;
    if (file->ended || reading->stopped || !run_continues(file->loader->run)) {
        return;
    }
    uint64_t from = file->stream->passed - reading->leftover_length;
    file->ended = loader_read_shares(file->loader, from, read_share, reading);
    reading->may_share = false;
    if (!file->ended && run_continues(file->loader->run)) {
        parse_on_all_threads(reading);
    }
}

void text_file_read_blocks(TextFile *file, BlockReader reader) {
    Run *run = file->loader->run;
    SCOPED_MEMORY char *leftover = memory_allocate(run, file->ended ? 0 : BLOCK_BYTES, 1);
    Fault *fault = NULL;
    void *first = leftover ? reader.add(reader.context, &fault) : NULL;
    if (!first) {
        return;
    }
    TextParsing reading = {file, reader, .may_share = may_share(file),
                           .lock = PTHREAD_MUTEX_INITIALIZER, .leftover = leftover};
    Scanner scanner = file->head;
    scanner.fault = fault;
    scanner.tagged_line = 0;
    cut_block(&reading, &scanner, file->first_block + file->first_length);
    /* The first block stays as it is to the end, since the format may point into its header. */
    bool stops_early = !file->ended && file->loader->options->preview && !file->needs_whole;
    file->loader->is_partial = file->stream->abandoned = stops_early;
    bool has_more = !file->ended && !stops_early;
#pragma omp parallel num_threads(has_more ? run_threads(run, UINT32_MAX) : 1)
    {
#pragma omp single nowait
        parse_block(&reading, first, &scanner);
        if (has_more) {
            parse_blocks(&reading);
        }
    }
    if (reading.may_share) {
        share_the_rest(&reading);
    }
    pthread_mutex_destroy(&reading.lock);
}

typedef struct {
    TextFile *file;
    RecordParser *parser;
    const void *format;
} EntryParsing;

static void *add_batch(void *context, Fault **fault) {
    const EntryParsing *parsing = context;
    Batch *batch = loader_add_batch(parsing->file->loader);
    *fault = batch ? &batch->fault : NULL;
    return batch;
}

static bool parse_batch(void *context, void *part, Scanner *scanner) {
    const EntryParsing *parsing = context;
    const Loader *loader = parsing->file->loader;
    Batch *batch = part;
    Record record;
    uint64_t lines = count_line_ends(scanner->at, scanner->end);
    batch->lines = scanner->lines_passed + lines;
    bool going = batch_reserve(batch, lines) &&
                 (!batch->companion || batch_reserve(batch->companion, lines));
    while (going && (!parsing->file->has_plain_lines || take_plain_lines(loader, batch, scanner)) &&
           scanner_next(scanner, &record)) {
        bool is_one_line = scanner->lines_passed == scanner->line;
        going = (is_one_line || check_quotes(loader, scanner, &record)) &&
                parsing->parser(parsing->format, loader, batch, scanner, &record);
    }
    if (!scanner->dialect.keeps_tags) {
        batch_note(batch, NOTE_TAGGED_COMMENT, scanner->tagged_line);
    }
    return going && !scanner_failed(scanner) && batch_close(batch) &&
           (!batch->companion || batch_close(batch->companion));
}

static void gather_notes(Loader *loader, const Batch *batch) {
    for (Note note = 0; note < NOTE_COUNT; note++) {
        if (loader->noted_lines[note] == 0 && batch->noted_lines[note] != 0) {
            loader->noted_lines[note] = loader->lines + batch->noted_lines[note];
        }
    }
}

static bool gather_batches(TextFile *file) {
    Loader *loader = file->loader;
    for (size_t i = 0; i < loader->batches.count; i++) {
        const Batch *batch = loader->batches.items[i];
        if (batch->fault.error.status != STATUS_OK) {
            return fault_raise(loader->run, &batch->fault, loader->lines);
        }
        gather_notes(loader, batch);
        if (batch->companion) {
            gather_notes(loader, batch->companion);
        }
        loader->lines += batch->lines;
    }
    report_number(&loader->report, "lines", (int64_t)loader->lines);
    return run_continues(loader->run) || text_file_locate_break(file, loader->lines);
}

bool text_file_parse(TextFile *file, RecordParser *parser, const void *format) {
    EntryParsing parsing = {file, parser, format};
    file->has_plain_lines &= !file->head.dialect.delimiter_rest[0];
    BlockReader reader = {add_batch, parse_batch, &parsing};
    if (file->loader->options->share) {
        return loader_read_own_share(file->loader, read_share,
                                     &(TextParsing){.file = file, .reader = reader});
    }
    text_file_read_blocks(file, reader);
    return gather_batches(file);
}
