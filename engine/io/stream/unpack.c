#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdio.h>

#include "engine/io/stream/stream.h"
#include "engine/runtime/memory.h"

typedef struct {
    Stream *outer;
    struct archive *archive;
    char input[1 << 16];
} Unpacker;

static la_ssize_t feed_archive(struct archive *archive, void *context, const void **bytes) {
    (void)archive;
    Unpacker *unpacker = context;
    *bytes = unpacker->input;
    return stream_read(unpacker->outer, unpacker->input, sizeof unpacker->input);
}

static bool refuse(struct archive *archive, Error *error) {
    if (archive_errno(archive) == ENOMEM) {
        return fail(error, STATUS_NO_MEMORY, "there is no memory to unpack the file");
    }
    const char *reason = archive_error_string(archive);
    return fail(error, STATUS_BAD_FILE, "the packed data is damaged or cut off: %s",
                reason ? reason : "it ends early");
}

static int64_t read_member(void *context, void *destination, size_t capacity, Error *error) {
    la_ssize_t got = archive_read_data(context, destination, capacity);
    if (got < 0) {
        refuse(context, error);
        return -1;
    }
    return got;
}

/* Anything but ARCHIVE_OK means that libarchive would start another program to do the work. */
static bool enable_formats(struct archive *archive, bool has_members) {
    if (has_members) {
        return archive_read_support_format_tar(archive) == ARCHIVE_OK &&
               archive_read_support_format_zip_streamable(archive) == ARCHIVE_OK;
    }
    return archive_read_support_filter_bzip2(archive) == ARCHIVE_OK &&
           archive_read_support_filter_xz(archive) == ARCHIVE_OK &&
           archive_read_support_filter_zstd(archive) == ARCHIVE_OK &&
           archive_read_support_format_raw(archive) == ARCHIVE_OK &&
           archive_read_support_format_empty(archive) == ARCHIVE_OK;
}

static bool read_members(Unpacker *unpacker, MemberReader *reader, void *context) {
    Run *run = unpacker->outer->run;
    struct archive *archive = unpacker->archive;
    if (archive_read_open(archive, unpacker, NULL, feed_archive, NULL) != ARCHIVE_OK) {
        return refuse(archive, &run->error);
    }
    for (;;) {
        struct archive_entry *entry = NULL;
        int status = archive_read_next_header(archive, &entry);
        if (status == ARCHIVE_EOF) {
            return stream_drain(unpacker->outer);
        }
        /* A warning is about a name that the locale cannot spell. */
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
            return refuse(archive, &run->error);
        }
        const char *path = archive_entry_pathname(entry);
        Stream member = {.run = run, .source = {read_member, archive}};
        if (archive_entry_filetype(entry) == AE_IFREG &&
            !(reader(context, path ? path : "unnamed", &member) && stream_drain(&member))) {
            return false;
        }
    }
}

bool stream_unpack(Stream *outer, bool has_members, MemberReader *reader, void *context) {
    Run *run = outer->run;
    SCOPED_MEMORY Unpacker *unpacker = memory_allocate(run, 1, sizeof *unpacker);
    if (!unpacker) {
        return false;
    }
    unpacker->outer = outer;
    unpacker->archive = archive_read_new();
    bool done = unpacker->archive && enable_formats(unpacker->archive, has_members)
                    ? read_members(unpacker, reader, context)
                    : fail(&run->error, STATUS_NO_MEMORY,
                           "libarchive is out of memory, or lacks bzip2, xz or zstd");
    archive_read_free(unpacker->archive);
    return done;
}
