#include "proto/export/zip.h"

#include <archive.h>
#include <archive_entry.h>

/* Never fails, so that libarchive can always close in order and free what it holds. */
static la_ssize_t write_output(struct archive *archive, void *output, const void *bytes,
                               size_t count) {
    (void)archive;
    text_bytes(output, bytes, count);
    return (la_ssize_t)count;
}

/* libarchive takes at most INT_MAX bytes in a call. */
static bool write_member(void *context, const void *bytes, size_t count) {
    enum { BLOCK_BYTES = 1 << 20 };
    Zip *zip = context;
    for (size_t done = 0; done < count && !zip->output->failed; done += BLOCK_BYTES) {
        size_t block = count - done < BLOCK_BYTES ? count - done : BLOCK_BYTES;
        if (archive_write_data(zip->archive, (const char *)bytes + done, block) !=
            (la_ssize_t)block) {
            return false;
        }
    }
    return !zip->output->failed;
}

void zip_begin(Zip *zip, Text *output) {
    struct archive *archive = archive_write_new();
    *zip = (Zip){output, {.sink = {write_member, zip}}, archive};
    zip->member.failed =
        !archive || archive_write_set_format_zip(archive) != ARCHIVE_OK ||
        archive_write_zip_set_compression_store(archive) != ARCHIVE_OK ||
        archive_write_set_bytes_per_block(archive, 0) != ARCHIVE_OK ||
        archive_write_open2(archive, output, NULL, write_output, NULL, NULL) != ARCHIVE_OK;
}

void zip_begin_member(Zip *zip, const char *name, uint64_t bytes) {
    struct archive_entry *entry = text_flush(&zip->member) ? archive_entry_new() : NULL;
    if (!entry) {
        zip->member.failed = true;
        return;
    }
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)bytes);
    zip->member.failed = archive_write_header(zip->archive, entry) != ARCHIVE_OK;
    archive_entry_free(entry);
}

void zip_end(Zip *zip) {
    if (!text_flush(&zip->member) || archive_write_close(zip->archive) != ARCHIVE_OK) {
        zip->output->failed = true;
    }
    archive_write_free(zip->archive);
    text_free(&zip->member);
}
