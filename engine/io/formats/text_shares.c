#include "engine/io/formats/text_shares.h"

#include <errno.h>
#include <unistd.h>

#include "engine/device/memory.h"

static int64_t read_share(void *context, void *destination, size_t capacity, Error *error) {
    TextShare *text = context;
    size_t wanted = min_u64(capacity, text->unread.end - text->unread.begin);
    ssize_t count =
        TEMP_FAILURE_RETRY(pread(text->descriptor, destination, wanted, (off_t)text->unread.begin));
    if (count < 0 || (count == 0 && wanted > 0)) {
        fail(error, STATUS_BAD_FILE, "`path`: the file cannot be read");
        return -1;
    }
    text->unread.begin += count;
    return count;
}

ByteSource source_of_text_share(TextShare *text) {
    return (ByteSource){read_share, text};
}

/* Where a process's share starts. */
static bool find_cut(Run *run, const OpenFile *file, const FileShare *share, int process,
                     uint64_t *cut) {
    if (process == 0 || process == share->processes) {
        *cut = process == 0 ? share->from : file->size;
        return true;
    }
    uint64_t near = share->from + (file->size - share->from) / share->processes * process;
    TextShare rest = {file->descriptor, {near, file->size}};
    InputStream stream = {.run = run, .source = source_of_text_share(&rest)};
    SCOPED_MEMORY char *bytes = memory_allocate(run, MAX_LINE_BYTES, 1);
    int64_t count = bytes ? input_read(&stream, bytes, MAX_LINE_BYTES) : -1;
    const char *line_end = count > 0 ? memchr(bytes, '\n', count) : NULL;
    *cut = line_end ? near + (line_end + 1 - bytes) : file->size;
    return line_end || (count >= 0 && count < MAX_LINE_BYTES);
}

bool text_share_open(Run *run, const OpenFile *file, const FileShare *share, TextShare *text) {
    text->descriptor = file->descriptor;
    return share->from <= file->size &&
           find_cut(run, file, share, share->process, &text->unread.begin) &&
           find_cut(run, file, share, share->process + 1, &text->unread.end);
}
