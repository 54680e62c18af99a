#include "daemon/catalog/import.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/catalog/folder.h"

char *import_root(const char *directory, Error *error) {
    char with_slash[PATH_MAX];
    snprintf(with_slash, sizeof with_slash, "%s/", directory); /* So that a file is refused. */
    char *root = realpath(with_slash, NULL);
    if (!root) {
        fail(error, STATUS_INVALID, "cannot use --import-dir %s: %m", directory);
    }
    return root;
}

static bool is_within(const char *root, const char *path) {
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    return strncmp(path, root, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

/* A path that leads outside is refused whether or not its file exists, so the answer tells nothing
 * of what is there: a missing file is judged by the nearest folder that does exist. */
static bool resolve(const char *root, const char *path, char resolved[PATH_MAX], Error *error) {
    char joined[PATH_MAX];
    if (snprintf(joined, sizeof joined, "%s/%s", path[0] == '/' ? "" : root, path) >= PATH_MAX) {
        return fail(error, STATUS_BAD_FIELD, "`path` is longer than any file's");
    }
    int cause = 0;
    while (!realpath(joined[0] ? joined : "/", resolved)) {
        cause = cause ? cause : errno;
        char *slash = strrchr(joined, '/');
        if (!slash) {
            return fail(error, STATUS_INTERNAL, "cannot resolve the root directory: %m");
        }
        *slash = '\0';
    }
    if (!is_within(root, resolved)) {
        return fail(error, STATUS_FORBIDDEN, "`path` \"%.200s\" leads outside --import-dir", path);
    }
    if (cause == EACCES) {
        return fail(error, STATUS_FORBIDDEN,
                    "`path`: the daemon's user may not enter a folder on the way to \"%.200s\"",
                    path);
    }
    return cause == 0 ||
           fail(error, STATUS_NOT_FOUND, "`path`: --import-dir has no file \"%.200s\"", path);
}

/* A path that went outside and came back would show whether the folders on its way exist. */
static bool check_turns(const char *root, const char *path, Error *error) {
    for (const char *turn = strstr(path, "/../"); turn; turn = strstr(turn + 1, "/../")) {
        char before[PATH_MAX];
        char resolved[PATH_MAX];
        snprintf(before, sizeof before, "%.*s", (int)(turn + 1 - path), path);
        if (!resolve(root, before, resolved, error)) {
            return false;
        }
    }
    return true;
}

/* Follows no link, so that one made since the path was resolved cannot lead outside. */
static int open_resolved(char *resolved) {
    int descriptor = open("/", O_PATH | O_CLOEXEC);
    char *rest = resolved + 1;
    while (descriptor >= 0 && rest) {
        const char *part = strsep(&rest, "/");
        int flags = rest ? O_PATH | O_DIRECTORY : O_RDONLY | O_NONBLOCK;
        int next = openat(descriptor, part, flags | O_NOFOLLOW | O_CLOEXEC);
        int cause = errno;
        close(descriptor);
        errno = cause;
        descriptor = next;
    }
    return descriptor;
}

/* Takes over the descriptor. */
static bool open_files(Run *run, int descriptor, const char *path, OpenFiles *files) {
    struct stat status;
    if (fstat(descriptor, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) {
        return S_ISDIR(status.st_mode) ? open_folder(run, descriptor, files)
                                       : files_add(run, files, "", descriptor, status.st_size);
    }
    close(descriptor);
    return fail(&run->error, STATUS_INVALID, "`path`: \"%.200s\" is not a regular file", path);
}

static Graph *import_within(Run *run, const char *root, const char *path, FileLoader *load,
                            const void *options) {
    if (!root) {
        fail(&run->error, STATUS_FORBIDDEN,
             "`path` needs a daemon started with --import-dir; or upload the file with PUT");
        return NULL;
    }
    char resolved[PATH_MAX];
    if (!check_turns(root, path, &run->error) || !resolve(root, path, resolved, &run->error)) {
        return NULL;
    }
    int descriptor = open_resolved(resolved);
    if (descriptor < 0) {
        fail(&run->error, STATUS_FORBIDDEN, "`path`: cannot open \"%.200s\": %m", path);
        return NULL;
    }
    SCOPED_FILES files = {0};
    return open_files(run, descriptor, path, &files) ? load(run, source_of_files(&files), options)
                                                     : NULL;
}

Graph *import_file(Run *run, const char *root, const char *team, const char *path, FileLoader *load,
                   const void *options) {
    if (!root || !team) {
        return import_within(run, root, path, load, options);
    }
    char folder[PATH_MAX];
    char own_root[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s/%s/", root, team) >= PATH_MAX ||
        !realpath(folder, own_root)) {
        fail(&run->error, STATUS_FORBIDDEN,
             "a team's `path` is read from its own folder, and --import-dir has none named \"%s\"",
             team);
        return NULL;
    }
    return import_within(run, own_root, path, load, options);
}
