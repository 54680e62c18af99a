#include "daemon/catalog/disk.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/catalog/restore.h"
#include "engine/io/snapshot.h"

struct Disk {
    Directory directory;
    uint64_t unread_files;
};

Disk *disk_open(const char *path, uint64_t max_bytes, Error *error) {
    Disk *disk = calloc(1, sizeof *disk);
    if (!disk) {
        fail(error, STATUS_NO_MEMORY, "the system refused memory for the data directory");
        return NULL;
    }
    if (!directory_open(&disk->directory, path, max_bytes, error)) {
        disk_close(disk);
        return NULL;
    }
    return disk;
}

void disk_close(Disk *disk) {
    if (disk) {
        directory_close(&disk->directory);
        free(disk);
    }
}

bool disk_restore(Disk *disk, Engine *engine, const Log *log, Acceptor *accept, void *context,
                  Error *error) {
    Restore restore = {&disk->directory, engine, log, accept, .context = context};
    bool is_read = restore_directory(&restore, error);
    disk->unread_files = restore.unread_files;
    return is_read;
}

static bool write_synced(Directory *directory, Run *run, const Graph *graph, const char *file) {
    int descriptor = openat(directory->folders[kind_of(graph)], file,
                            O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, FILE_MODE);
    if (descriptor < 0) {
        return directory_fail(directory, "create", file, &run->error);
    }
    bool is_written =
        snapshot_write(run, graph, descriptor) &&
        (fsync(descriptor) == 0 || directory_fail(directory, "sync", file, &run->error));
    close(descriptor);
    return is_written;
}

bool disk_save(Disk *disk, Run *run, const Graph *graph, bool replaces) {
    Directory *directory = &disk->directory;
    int folder = directory->folders[kind_of(graph)];
    FileName final = file_name(graph->name, SNAPSHOT);
    FileName partial = file_name(graph->name, PARTIAL);
    uint64_t old_bytes = file_bytes(folder, final.text);
    uint64_t new_bytes = snapshot_bytes(graph);
    if ((!replaces && !directory_check_absent(directory, final.text, &run->error)) ||
        !directory_charge(directory, new_bytes, &run->error)) {
        return false;
    }
    bool is_in_place = write_synced(directory, run, graph, partial.text) &&
                       directory_put_in_place(directory, graph, partial.text, &run->error);
    if (!is_in_place) {
        unlinkat(folder, partial.text, 0);
        directory_refund(directory, new_bytes);
        return false;
    }
    directory_refund(directory, old_bytes);
    return true;
}

bool disk_remove(Disk *disk, const Graph *graph, Error *error) {
    return directory_remove(&disk->directory, graph, error);
}

bool disk_check_writable(const Disk *disk, Error *error) {
    return directory_check_writable(&disk->directory, error);
}

DiskUse disk_use(const Disk *disk) {
    return (DiskUse){__atomic_load_n(&disk->directory.bytes, __ATOMIC_RELAXED), disk->unread_files};
}
