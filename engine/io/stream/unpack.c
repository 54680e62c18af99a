#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>

#include "engine/device/memory.h"
#include "engine/io/stream/stream.h"

enum { TAR_BLOCK_BYTES = 512 };

typedef struct {
    InputStream *outer;
    struct archive *archive;
    bool size_comes_later; /* The current member's, as in a zip that was written to a pipe. */
    uint64_t fed;
    uint64_t fed_before_padding; /* Up to the last byte that is not zero. */
    char input[1 << 16];
} Unpacker;

static la_ssize_t feed_archive(struct archive *archive, void *context, const void **bytes) {
    (void)archive;
    Unpacker *unpacker = context;
    *bytes = unpacker->input;
    int64_t got = input_read(unpacker->outer, unpacker->input, sizeof unpacker->input);
    int64_t filled = got;
    while (filled > 0 && unpacker->input[filled - 1] == 0) {
        filled--;
    }
    unpacker->fed_before_padding =
        filled > 0 ? unpacker->fed + filled : unpacker->fed_before_padding;
    unpacker->fed += got > 0 ? got : 0;
    return got;
}

/* libarchive tells its limits from damage by the message alone. */
static bool refuse(const Unpacker *unpacker, Error *error) {
    struct archive *archive = unpacker->archive;
    const char *reason =
        archive_error_string(archive) ? archive_error_string(archive) : "it ends early";
    if (archive_errno(archive) == ENOMEM) {
        return fail(error, STATUS_NO_MEMORY, "there is no memory to unpack the file");
    }
    if (strstr(reason, "too much memory")) {
        return fail(error, STATUS_TOO_LARGE,
                    "the zstd window is past the limit of 128 MiB; compress the file with "
                    "--long=27 at most");
    }
    if (strstr(reason, "Passphrase") || strstr(reason, "ncrypted")) {
        return fail(error, STATUS_INVALID, "the archive is encrypted; unpack it first");
    }
    if (strstr(reason, "Unsupported ZIP compression")) {
        return fail(error, STATUS_INVALID, "the zip's method is not read; unpack it first. %s",
                    reason);
    }
    const char *method = archive_format_name(archive);
    if (unpacker->size_comes_later && method && !strstr(method, "deflat") &&
        !strstr(method, "uncompressed")) {
        return fail(
            error, STATUS_INVALID,
            "the archive is %s and was written to a pipe, and such a zip is read only if it is "
            "deflated or stored; unpack it first",
            method);
    }
    return fail(error, STATUS_BAD_FILE, "the packed data is damaged or cut off: %s", reason);
}

static int64_t read_member(void *context, void *destination, size_t capacity, Error *error) {
    const Unpacker *unpacker = context;
    la_ssize_t got = archive_read_data(unpacker->archive, destination, capacity);
    if (got < 0) {
        refuse(unpacker, error);
        return -1;
    }
    return got;
}

/* libarchive ends quietly at a bzip2 stream whose header is broken, and at a tar that stops between
 * two members. */
static bool check_end(Unpacker *unpacker) {
    uint64_t used = archive_filter_bytes(unpacker->archive, -1);
    const void *unwanted = NULL;
    la_ssize_t got = 0;
    do {
        got = feed_archive(unpacker->archive, unpacker, &unwanted);
    } while (got > 0);
    int format = archive_format(unpacker->archive) & ARCHIVE_FORMAT_BASE_MASK;
    bool is_whole = format == ARCHIVE_FORMAT_TAR
                        ? unpacker->fed - unpacker->fed_before_padding >= TAR_BLOCK_BYTES
                        : format == ARCHIVE_FORMAT_ZIP || unpacker->fed_before_padding <= used;
    return got == 0 &&
           (is_whole || fail(&unpacker->outer->run->error, STATUS_BAD_FILE,
                             "the packed data is damaged or cut off: %s",
                             format == ARCHIVE_FORMAT_TAR
                                 ? "the tar has no end mark"
                                 : "what follows its last whole stream cannot be read"));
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

/* libarchive spells names in the thread's locale, for which `utf8` stands in. */
static bool read_members(Unpacker *unpacker, locale_t utf8, MemberReader *reader, void *context) {
    Run *run = unpacker->outer->run;
    struct archive *archive = unpacker->archive;
    if (archive_read_open(archive, unpacker, NULL, feed_archive, NULL) != ARCHIVE_OK) {
        return refuse(unpacker, &run->error);
    }
    for (;;) {
        struct archive_entry *entry = NULL;
        locale_t usual = uselocale(utf8);
        int status = archive_read_next_header(archive, &entry);
        const char *path =
            status == ARCHIVE_OK || status == ARCHIVE_WARN ? archive_entry_pathname(entry) : NULL;
        uselocale(usual);
        if (status == ARCHIVE_EOF) {
            return check_end(unpacker);
        }
        /* A warning is about a name that is not in the encoding it claims. */
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
            return refuse(unpacker, &run->error);
        }
        unpacker->size_comes_later =
            (archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP &&
            !archive_entry_size_is_set(entry);
        InputStream member = {.run = run, .source = {read_member, unpacker}};
        if (archive_entry_filetype(entry) == AE_IFREG &&
            !(reader(context, path ? path : "unnamed", &member) &&
              (member.abandoned || input_drain(&member)))) {
            return false;
        }
        if (member.abandoned) {
            unpacker->outer->abandoned = true;
            return true;
        }
    }
}

bool input_unpack(InputStream *outer, bool has_members, MemberReader *reader, void *context) {
    Run *run = outer->run;
    SCOPED_MEMORY Unpacker *unpacker = memory_zeroed(run, 1, sizeof *unpacker);
    if (!unpacker) {
        return false;
    }
    unpacker->outer = outer;
    unpacker->archive = archive_read_new();
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    bool done =
        utf8 && unpacker->archive && enable_formats(unpacker->archive, has_members)
            ? read_members(unpacker, utf8, reader, context)
            : fail(&run->error, STATUS_NO_MEMORY,
                   "libarchive is out of memory, or lacks bzip2, xz, zstd or the C.UTF-8 locale");
    archive_read_free(unpacker->archive);
    if (utf8) {
        freelocale(utf8);
    }
    return done;
}
