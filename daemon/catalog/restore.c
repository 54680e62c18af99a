#include "daemon/catalog/restore.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "daemon/catalog/part_folders.h"
#include "daemon/catalog/part_restore.h"
#include "engine/graph/patch.h"
#include "proto/request/request.h"

static const char DAMAGED[] = "damaged";

typedef struct {
    PartStore *store;
    Directory *directory;
    const Log *log;
    Acceptor *accept;
    void *context;
    uint64_t unread_files;
    PartSets sets; /* Those that have been loaded. */
    Error *fatal;
} Restore;

/* Whether `file` is a valid name followed by `suffix`. */
static bool split_name(const char *file, const char *suffix, FileName *name) {
    const char *dot = strrchr(file, '.');
    if (!dot || strcmp(dot, suffix) != 0) {
        return false;
    }
    snprintf(name->text, sizeof name->text, "%.*s", (int)(dot - file), file);
    return name_is_valid(name->text);
}

static void report_tail(const Restore *restore, const Graph *graph, const char *file,
                        const SnapshotLog *log) {
    const char *folder = FOLDERS[kind_of(graph)];
    if (log->tail == TAIL_CUT_OFF) {
        log_warning(restore->log,
                    "%s/%s ends in part of a record, as after a crash or a copy during a change; "
                    "that part is dropped, which leaves version %" PRId64,
                    folder, file, graph->version);
    } else if (log->tail == TAIL_UNREADABLE) {
        log_error(restore->log,
                  "%s/%s ends in a record that cannot be read; it is dropped, which leaves version "
                  "%" PRId64 ". Unless the machine stopped during that change, the file was "
                  "damaged and the change is lost",
                  folder, file, graph->version);
    }
}

typedef struct {
    const char *file;
    SnapshotSurvey survey;
    bool is_merged_at_once;
} ListedFile;

static bool offer_whole(const Restore *restore, Run *run, Graph *graph, const SnapshotLog *log) {
    if (!restore->accept(restore->context, graph, &run->error)) {
        return false;
    }
    disk_adopt(restore->store->disk, graph, log);
    return true;
}

static bool offer_with_other_parts(Restore *restore, Run *run, Graph *first,
                                   const SnapshotLog *log) {
    SCOPED_GRAPH *graph = parts_restore(restore->store, run, first);
    if (run->error.status == STATUS_NOT_FOUND || run->error.status == STATUS_SHUTTING_DOWN) {
        fail(restore->fatal, run->error.status, "%s", run->error.message);
    }
    if (!graph || !part_sets_add(&restore->sets, part_set_of(graph), &run->error) ||
        !restore->accept(restore->context, graph, &run->error)) {
        return false;
    }
    if (!graph->is_regrouped) {
        disk_adopt(restore->store->disk, first, log);
    }
    return true;
}

/* The file's name is the graph's, so that a copied file is a second graph. */
static bool restore_file(Restore *restore, DedupTable *dedup, Run *run, Kind kind,
                         const ListedFile *listed, const char *name) {
    const char *file = listed->file;
    int descriptor = openat(restore->directory->folders[kind], file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return directory_fail(restore->directory, "open", file, &run->error);
    }
    SnapshotLog log;
    SCOPED_GRAPH *graph =
        snapshot_read(run, descriptor, listed->is_merged_at_once ? NULL : dedup, &log);
    close(descriptor);
    if (!graph) {
        return false;
    }
    if (kind_of(graph) != kind) {
        return fail(&run->error, STATUS_CONFLICT, "it belongs in %s/", FOLDERS[kind_of(graph)]);
    }
    snprintf(graph->name, sizeof graph->name, "%.*s", MAX_NAME_LENGTH, name);
    report_tail(restore, graph, file, &log);
    if (listed->is_merged_at_once) {
        graph_merge_if_there_is_room(run->engine, graph);
    }
    return graph_is_part(graph) ? offer_with_other_parts(restore, run, graph, &log)
                                : offer_whole(restore, run, graph, &log);
}

static bool set_aside(const Directory *directory, Kind kind, const char *file,
                      char path[PATH_MAX]) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(path, PATH_MAX, "%s/%s.%lld.%09ld", DAMAGED, file, (long long)now.tv_sec, now.tv_nsec);
    mkdirat(directory->root, DAMAGED, FOLDER_MODE);
    return renameat(directory->folders[kind], file, directory->root, path) == 0;
}

static void restore_or_report(Restore *restore, DedupTable *dedup, Kind kind,
                              const ListedFile *listed, const char *name) {
    const char *file = listed->file;
    Directory *directory = restore->directory;
    uint64_t bytes = file_bytes(directory->folders[kind], file);
    directory->bytes += bytes;
    Run run;
    run_begin_on_host(&run, restore->store->engine);
    bool is_restored = restore_file(restore, dedup, &run, kind, listed, name);
    run_end(&run);
    char path[PATH_MAX];
    if (run.error.status == STATUS_BAD_FILE && set_aside(directory, kind, file, path)) {
        directory_refund(directory, bytes);
        log_error(restore->log, "%s/%s is damaged, and was moved to %s/%s: %s", FOLDERS[kind], file,
                  directory->path, path, run.error.message);
    } else if (!is_restored && !failed(restore->fatal)) {
        restore->unread_files++;
        log_error(restore->log, "%s/%s was not loaded, and is left alone: %s", FOLDERS[kind], file,
                  run.error.message);
    }
}

static SnapshotSurvey survey_file(const Restore *restore, int folder, const char *file) {
    int descriptor = openat(folder, file, O_RDONLY | O_CLOEXEC);
    Run run;
    run_begin_on_host(&run, restore->store->engine);
    SnapshotSurvey survey =
        descriptor >= 0 ? snapshot_survey(&run, descriptor) : (SnapshotSurvey){0};
    run_end(&run);
    close_if_open(descriptor);
    return survey;
}

static int compare_marks(const void *left, const void *right) {
    uint64_t a = ((const ListedFile *)left)->survey.indices_mark;
    uint64_t b = ((const ListedFile *)right)->survey.indices_mark;
    return (a > b) - (a < b);
}

/* The later files may fill the budget, and leave no room to merge a graph that was merged before
 * the restart. But one that shares its arrays may never have had room for its own. */
static void choose_merges(ListedFile *stored, size_t count) {
    qsort(stored, count, sizeof *stored, compare_marks);
    for (size_t i = 0; i < count; i++) {
        bool is_shared = (i > 0 && compare_marks(&stored[i - 1], &stored[i]) == 0) ||
                         (i + 1 < count && compare_marks(&stored[i], &stored[i + 1]) == 0);
        stored[i].is_merged_at_once = stored[i].survey.log_begin > 0 && !is_shared;
    }
}

/* A replay may need room for two versions, as the changes did. With the largest first, each has as
 * much room as it had then, however full the budget has become since. */
static int compare_stored(const void *left, const void *right) {
    const ListedFile *a = left;
    const ListedFile *b = right;
    if (a->survey.log_begin != b->survey.log_begin) {
        return a->survey.log_begin > b->survey.log_begin ? -1 : 1;
    }
    return strcmp(a->file, b->file);
}

static bool restore_entries(Restore *restore, DedupTable *dedup, Kind kind, struct dirent **entries,
                            int count, Error *error) {
    int folder = restore->directory->folders[kind];
    ListedFile *stored = calloc(count + 1, sizeof *stored);
    if (!stored) {
        return fail(error, STATUS_NO_MEMORY, "the system refused memory for a list of files");
    }
    size_t stored_count = 0;
    FileName name;
    for (int i = 0; i < count; i++) {
        const char *file = entries[i]->d_name;
        if (split_name(file, SNAPSHOT, &name)) {
            stored[stored_count++] =
                (ListedFile){file, .survey = survey_file(restore, folder, file)};
        } else if (split_name(file, PARTIAL, &name) || split_name(file, PREVIOUS, &name) ||
                   strcmp(file, FOLDED) == 0) {
            unlinkat(folder, file, 0); /* Left by a change that was under way. */
        }
    }
    choose_merges(stored, stored_count);
    qsort(stored, stored_count, sizeof *stored, compare_stored);
    for (size_t i = 0; i < stored_count && !failed(restore->fatal); i++) {
        split_name(stored[i].file, SNAPSHOT, &name);
        restore_or_report(restore, dedup, kind, &stored[i], name.text);
    }
    free(stored);
    return !failed(restore->fatal);
}

static bool restore_folder(Restore *restore, DedupTable *dedup, Kind kind, Error *error) {
    CLEANUP(file_list_free) FileList list = {0};
    return directory_list(restore->directory, FOLDERS[kind], &list, error) &&
           restore_entries(restore, dedup, kind, list.entries, list.count, error);
}

/* They count at every start, until someone has dealt with them. */
static void report_damaged(Restore *restore) {
    const Directory *directory = restore->directory;
    CLEANUP(file_list_free) FileList list = {0};
    directory_list(directory, DAMAGED, &list, &(Error){0});
    int count = 0;
    for (int i = 0; i < list.count; i++) {
        count += list.entries[i]->d_name[0] != '.';
    }
    if (count > 0) {
        restore->unread_files += (uint64_t)count;
        log_error(
            restore->log,
            "%s/%s holds %d of the stored files; restore each from a backup, and delete it there",
            directory->path, DAMAGED, count);
    }
}

bool restore_directory(PartStore *store, Acceptor *accept, void *context, Error *error) {
    Restore restore = {store,         disk_directory(store->disk), store->log, accept, context,
                       .fatal = error};
    CLEANUP(dedup_free) DedupTable dedup = {0};
    bool is_read = part_folders_open(store, error) && part_sets_settle_all(store, error);
    for (Kind kind = 0; is_read && kind < KIND_ANY; kind++) {
        is_read = restore_folder(&restore, &dedup, kind, error);
    }
    report_damaged(&restore);
    is_read = is_read && part_folders_survey(store, &restore.sets, &restore.unread_files, error);
    free(restore.sets.items);
    return is_read &&
           disk_begin_serving(store->disk, store->engine, store->log, restore.unread_files,
                              error) &&
           (cluster_size() == 1 || discards_start(store, error));
}
