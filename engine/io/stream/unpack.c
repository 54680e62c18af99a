#include <archive.h>
#include <archive_entry.h>
#include <endian.h>
#include <errno.h>
#include <locale.h>

#include "engine/base/integer.h"
#include "engine/device/memory.h"
#include "engine/io/stream/stream.h"
#include "engine/io/stream/window.h"

enum {
    TAR_BLOCK_BYTES = 512,
    MAX_HEADER_BYTES = 2 << 20,
    /* libarchive keeps a tar's sparse map as two lists, with a node in each for four bytes. */
    MEMORY_PER_HEADER_BYTE = 32,
    /* An LZMA member starts with a version, a length, one byte of properties and then this. */
    LZMA_DICTIONARY_OFFSET = 5,
};

/* A way to compress a zip's member, and the most memory that it can ask for. */
typedef struct {
    const char *name;
    const char *mark; /* In libarchive's name for the format. */
    uint64_t table_bytes;
    uint64_t window_bytes;
} ZipMethod;

static const ZipMethod ZIP_METHODS[] = {
    {"LZMA", "(lzma)", LZ_TABLE_BYTES, UINT32_MAX},
    {"xz", "(xz)", LZ_TABLE_BYTES, UINT32_MAX},
    {"zstd", "(zstd)", LZ_TABLE_BYTES, 128 << 20},
    {"bzip2", "(bzip", BZIP2_TABLE_BYTES, 0},
    {"PPMd", "(ppmd", 256 << 20, 0},
    {"deflate", "(deflation)", LZ_TABLE_BYTES, 0},
};

typedef struct {
    InputStream *outer;
    struct archive *archive;
    bool size_comes_later; /* The current member's, as in a zip that was written to a pipe. */
    uint64_t fed;
    uint64_t fed_before_input;
    uint64_t fed_before_padding; /* Up to the last byte that is not zero. */
    bool in_header;
    uint64_t header_bytes;
    /* libarchive keeps each of these after the member that needed it. */
    UnpackWindow headers;
    UnpackWindow windows[COUNT_OF(ZIP_METHODS)];
    UnpackWindow *window; /* The current member's, or NULL. */
    char input[1 << 16];
} Unpacker;

/* libarchive holds the whole of a member's header, however long that says it is. */
static bool admit_more_header(Unpacker *unpacker) {
    if (unpacker->header_bytes >= MAX_HEADER_BYTES) {
        return fail(&unpacker->outer->run->error, STATUS_TOO_LARGE,
                    "a header in the archive is longer than the limit of %d bytes; unpack it first",
                    MAX_HEADER_BYTES);
    }
    unpacker->headers.table_bytes = unpacker->header_bytes * MEMORY_PER_HEADER_BYTE;
    unpacker->header_bytes += sizeof unpacker->input;
    return window_fill(&unpacker->headers, 0);
}

static la_ssize_t feed_archive(struct archive *archive, void *context, const void **bytes) {
    (void)archive;
    Unpacker *unpacker = context;
    if (unpacker->in_header && !admit_more_header(unpacker)) {
        return -1;
    }
    *bytes = unpacker->input;
    unpacker->fed_before_input = unpacker->fed;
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
        return fail_to_unpack_for_memory(error);
    }
    if (strstr(reason, "too much memory")) {
        return fail_for_zstd_window(error);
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

/* UINT32_MAX if the bytes that say have not come yet. */
static uint64_t lzma_dictionary_bytes(const Unpacker *unpacker) {
    uint64_t place = archive_filter_bytes(unpacker->archive, -1) + LZMA_DICTIONARY_OFFSET;
    uint32_t bytes = UINT32_MAX;
    if (place >= unpacker->fed_before_input && place + sizeof bytes <= unpacker->fed) {
        memcpy(&bytes, unpacker->input + (place - unpacker->fed_before_input), sizeof bytes);
    }
    return le32toh(bytes);
}

static bool open_window(Unpacker *unpacker) {
    const char *format = archive_format_name(unpacker->archive);
    unpacker->window = NULL;
    for (size_t i = 0; format && i < COUNT_OF(ZIP_METHODS); i++) {
        const ZipMethod *method = &ZIP_METHODS[i];
        if (strstr(format, method->mark)) {
            UnpackWindow *window = unpacker->window = &unpacker->windows[i];
            bool is_lzma = strcmp(method->name, "LZMA") == 0;
            window->size = is_lzma ? lzma_dictionary_bytes(unpacker) : method->window_bytes;
            window->output_bytes = 0;
        }
    }
    return !unpacker->window || window_fill(unpacker->window, 0);
}

static int64_t read_member(void *context, void *destination, size_t capacity, Error *error) {
    const Unpacker *unpacker = context;
    la_ssize_t got =
        archive_read_data(unpacker->archive, destination, min_u64(capacity, WINDOW_STEP_BYTES));
    if (got < 0) {
        refuse(unpacker, error);
        return -1;
    }
    return !unpacker->window || window_fill(unpacker->window, got) ? got : -1;
}

/* libarchive ends quietly at a tar that stops between two members. */
static bool check_end(Unpacker *unpacker) {
    const void *unwanted = NULL;
    la_ssize_t got = 0;
    do {
        got = feed_archive(unpacker->archive, unpacker, &unwanted);
    } while (got > 0);
    bool is_tar =
        (archive_format(unpacker->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    bool is_whole = !is_tar || unpacker->fed - unpacker->fed_before_padding >= TAR_BLOCK_BYTES;
    return got == 0 &&
           (is_whole || fail(&unpacker->outer->run->error, STATUS_BAD_FILE,
                             "the packed data is damaged or cut off: the tar has no end mark"));
}

static int read_header(Unpacker *unpacker, struct archive_entry **entry) {
    unpacker->in_header = true;
    unpacker->header_bytes = 0;
    int status = archive_read_next_header(unpacker->archive, entry);
    unpacker->in_header = false;
    return status;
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
        int status = read_header(unpacker, &entry);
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
            !(open_window(unpacker) && reader(context, path ? path : "unnamed", &member) &&
              (member.abandoned || input_drain(&member)))) {
            return false;
        }
        if (member.abandoned) {
            unpacker->outer->abandoned = true;
            return true;
        }
        /* Or what is left of it would count as the next one's header. */
        if (archive_read_data_skip(archive) == ARCHIVE_FATAL) {
            return refuse(unpacker, &run->error);
        }
    }
}

bool input_unpack(InputStream *outer, MemberReader *reader, void *context) {
    Run *run = outer->run;
    SCOPED_MEMORY Unpacker *unpacker = memory_zeroed(run, 1, sizeof *unpacker);
    if (!unpacker) {
        return false;
    }
    unpacker->outer = outer;
    unpacker->headers = (UnpackWindow){.run = run, .method = "archive"};
    for (size_t i = 0; i < COUNT_OF(ZIP_METHODS); i++) {
        unpacker->windows[i] = (UnpackWindow){
            .run = run, .method = ZIP_METHODS[i].name, .table_bytes = ZIP_METHODS[i].table_bytes};
    }
    struct archive *archive = unpacker->archive = archive_read_new();
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    bool done = utf8 && archive && archive_read_support_format_tar(archive) == ARCHIVE_OK &&
                        archive_read_support_format_zip_streamable(archive) == ARCHIVE_OK
                    ? read_members(unpacker, utf8, reader, context)
                    : fail(&run->error, STATUS_NO_MEMORY,
                           "libarchive is out of memory, or lacks the C.UTF-8 locale");
    archive_read_free(archive);
    window_refund(&unpacker->headers);
    for (size_t i = 0; i < COUNT_OF(ZIP_METHODS); i++) {
        window_refund(&unpacker->windows[i]);
    }
    if (utf8) {
        freelocale(utf8);
    }
    return done;
}
