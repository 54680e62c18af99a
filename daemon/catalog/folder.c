#include "daemon/catalog/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FOLDER_DEPTH = 16, MAX_PART_PATH = 1024 };

static bool add_folder(Run *run, int descriptor, const char *prefix, int depth, OpenFiles *files);

static bool add_entry(Run *run, DIR *folder, const char *prefix, const char *name, int depth,
                      OpenFiles *files) {
    Error *error = &run->error;
    char path[MAX_PART_PATH];
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || path_is_hidden(name)) {
        return check_not_table_log(name, error);
    }
    if (snprintf(path, sizeof path, "%s%s%s", prefix, prefix[0] ? "/" : "", name) >=
            MAX_PART_PATH ||
        depth > MAX_FOLDER_DEPTH) {
        return fail(error, STATUS_TOO_LARGE,
                    "`path`: a part lies past the limit of %d folders, or of %d bytes of path",
                    MAX_FOLDER_DEPTH, MAX_PART_PATH);
    }
    int descriptor = openat(dirfd(folder), name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0 && errno != ELOOP) {
        return fail(error, errno == EMFILE ? STATUS_TOO_LARGE : STATUS_FORBIDDEN,
                    "`path`: cannot open the part \"%.200s\": %m", path);
    }
    struct stat status;
    bool is_known = descriptor >= 0 && fstat(descriptor, &status) == 0;
    if (is_known && S_ISDIR(status.st_mode)) {
        return add_folder(run, descriptor, path, depth + 1, files);
    }
    if (is_known && S_ISREG(status.st_mode)) {
        return files_add(run, files, path, descriptor, status.st_size);
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
    return fail(error, STATUS_INVALID,
                "`path`: the part \"%.200s\" is a link, or not a regular file", path);
}

static bool add_folder(Run *run, int descriptor, const char *prefix, int depth, OpenFiles *files) {
    DIR *folder = fdopendir(descriptor);
    if (!folder) {
        fail(&run->error, STATUS_BAD_FILE, "`path`: the folder cannot be read: %m");
        close(descriptor);
        return false;
    }
    while (run_continues(run)) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry && errno != 0) {
            fail(&run->error, STATUS_BAD_FILE, "`path`: the folder cannot be read: %m");
        }
        if (!entry || !add_entry(run, folder, prefix, entry->d_name, depth, files)) {
            break;
        }
    }
    closedir(folder);
    return !failed(&run->error);
}

bool open_folder(Run *run, int descriptor, OpenFiles *files) {
    files->is_folder = true;
    return add_folder(run, descriptor, "", 0, files);
}
