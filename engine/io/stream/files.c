#include "engine/io/stream/files.h"

#include <errno.h>
#include <unistd.h>

#include "engine/device/memory.h"

bool files_add(Run *run, OpenFiles *files, const char *path, int descriptor, uint64_t size) {
    if (files->count == MAX_PARTS) {
        fail(&run->error, STATUS_TOO_LARGE, "the folder has more than the limit of %d files",
             MAX_PARTS);
    }
    OpenFile *items = failed(&run->error)
                          ? NULL
                          : memory_resize(run, files->items, files->count + 1, sizeof *items);
    files->items = items ? items : files->items;
    char *copy = items ? memory_allocate(run, strlen(path) + 1, 1) : NULL;
    if (!copy) {
        close(descriptor);
        return false;
    }
    items[files->count++] = (OpenFile){memcpy(copy, path, strlen(path) + 1), descriptor, size};
    return true;
}

void files_close(OpenFiles *files) {
    for (size_t i = 0; i < files->count; i++) {
        close(files->items[i].descriptor);
        memory_free(files->items[i].path);
    }
    memory_free(files->items);
    *files = (OpenFiles){0};
}

static int64_t read_file(void *context, void *destination, size_t capacity, Error *error) {
    const OpenFiles *files = context;
    if (files->is_folder) {
        return 0;
    }
    ssize_t count = TEMP_FAILURE_RETRY(read(files->items[0].descriptor, destination, capacity));
    if (count < 0) {
        fail(error, STATUS_BAD_FILE, "`path`: the file cannot be read: %m");
    }
    return count;
}

ByteSource source_of_files(OpenFiles *files) {
    return (ByteSource){read_file, files};
}

const OpenFiles *files_of_source(ByteSource source) {
    return source.read == read_file ? source.context : NULL;
}

/* As for Spark, a folder such as _day=3 is a key's. */
bool path_is_hidden(const char *path) {
    for (const char *name = path; *name; name += strspn(name, "/")) {
        size_t length = strcspn(name, "/");
        bool is_dots = strspn(name, ".") == length;
        if ((name[0] == '.' && !is_dots) || (name[0] == '_' && !memchr(name, '=', length))) {
            return true;
        }
        name += length;
    }
    return false;
}

static bool has_name(const char *path, const char *wanted) {
    for (const char *name = path; *name; name += strspn(name, "/")) {
        size_t length = strcspn(name, "/");
        if (length == strlen(wanted) && memcmp(name, wanted, length) == 0) {
            return true;
        }
        name += length;
    }
    return false;
}

bool check_not_table_log(const char *path, Error *error) {
    return (!has_name(path, "_delta_log") && !has_name(path, ".hoodie")) ||
           fail(error, STATUS_INVALID,
                "the folder is a Delta Lake or Hudi table, whose parts may hold rows that were "
                "deleted; write the table out as plain Parquet");
}
