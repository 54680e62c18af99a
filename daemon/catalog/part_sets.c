#include "daemon/catalog/part_sets.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/catalog/part_store.h"
#include "proto/request/request.h"

enum { SET_DIGITS = 16 };

typedef struct Discard {
    PartSet set;
    STAILQ_ENTRY(Discard) link;
} Discard;

PartSet part_set_of(const Graph *graph) {
    PartSet set = {0};
    if (graph) {
        memcpy(set.name, graph->name, sizeof set.name);
        set.number = graph->stored_set;
    }
    return set;
}

bool part_sets_add(PartSets *sets, PartSet set, Error *error) {
    PartSet *items = reallocarray(sets->items, sets->count + 1, sizeof *items);
    if (!items) {
        return fail(error, STATUS_NO_MEMORY, "the system refused memory for a list of files");
    }
    items[sets->count++] = set;
    sets->items = items;
    return true;
}

static FileName file_of(const PartSet *set, const char *suffix) {
    return file_name(set_name(set->name, set->number).text, suffix);
}

bool part_set_parse(const char *file, const char *suffix, PartSet *set) {
    int length = (int)strlen(file) - (int)strlen(suffix) - SET_DIGITS - 1;
    if (length < 1 || length > MAX_NAME_LENGTH) {
        return false;
    }
    *set = (PartSet){.number = strtoull(file + length + 1, NULL, 16)};
    memcpy(set->name, file, length);
    return name_is_valid(set->name) && strcmp(file_of(set, suffix).text, file) == 0;
}

FileName part_set_path(const PartSet *set, int part, const char *suffix) {
    return file_name(file_name(parts_folder_name(part).text, "/").text, file_of(set, suffix).text);
}

bool part_set_doubt(const Directory *directory, const PartSet *set, Error *error) {
    if (set->number == 0) {
        return true;
    }
    FileName mark = file_of(set, DOUBT);
    int descriptor = directory_create(directory, KIND_GRAPH, mark.text, error);
    close_if_open(descriptor);
    return descriptor >= 0 &&
           directory_sync(directory, directory->folders[KIND_GRAPH], mark.text, error);
}

static void remove_mark(const Directory *directory, const PartSet *set) {
    unlinkat(directory->folders[KIND_GRAPH], file_of(set, DOUBT).text, 0);
}

/* The set may have been written by other processes than see it now. */
static bool remove_visible_files(const Directory *directory, const PartSet *set, Error *error) {
    for (int part = 1; part < MAX_PROCESSES; part++) {
        FileName path = part_set_path(set, part, SNAPSHOT);
        if (unlinkat(directory->root, path.text, 0) != 0 && errno != ENOENT) {
            return directory_fail(directory, "delete", path.text, error);
        }
    }
    return true;
}

/* Each follower removes its own file first, since it counts the bytes and may be folding them. */
static void discard_part(Run *run, const TaskInput *input) {
    const PartSet *set = input->message;
    PartStore *store = input->context ? input->context : catalog_part_store(input->catalog);
    if (cluster_leads() ||
        disk_remove(store->disk, KIND_GRAPH, set_name(set->name, set->number).text, &run->error)) {
        if (comm_agree(run, &(char){0}, 1)) {
            remove_visible_files(disk_directory(store->disk), set, &run->error);
        }
    }
}

const ClusterTask DISCARD_PARTS_TASK = {"discard parts", discard_part};

static void discard(PartStore *store, const PartSet *set) {
    const Directory *directory = disk_directory(store->disk);
    Run run;
    run_begin_on_host(&run, store->engine);
    run.control = &store->discards.control;
    bool is_gone = run_in_every_process(&run, &DISCARD_PARTS_TASK, set, sizeof *set, store);
    run_end(&run);
    if (is_gone) {
        remove_mark(directory, set);
    } else if (run.error.status != STATUS_CANCELLED) {
        log_warning(store->log, "some old parts of \"%s\" stay until the next start: %s", set->name,
                    run.error.message);
    }
}

static void discard_later(Discards *discards, const PartSet *set) {
    Discard *item = malloc(sizeof *item);
    if (item) {
        item->set = *set;
        pthread_mutex_lock(&discards->lock);
        STAILQ_INSERT_TAIL(&discards->queue, item, link);
        pthread_cond_signal(&discards->changed);
        pthread_mutex_unlock(&discards->lock);
    }
}

/* A leader's file that cannot be read may be mended, and then need the set. */
static bool may_be_needed(PartStore *store, const PartSet *set) {
    int folder = disk_directory(store->disk)->folders[KIND_GRAPH];
    int descriptor = openat(folder, file_name(set->name, SNAPSHOT).text, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return errno != ENOENT;
    }
    Run run;
    run_begin_on_host(&run, store->engine);
    SnapshotSurvey survey = snapshot_survey(&run, descriptor);
    run_end(&run);
    close(descriptor);
    return failed(&run.error) || survey.set == set->number;
}

void part_set_settle(PartStore *store, const PartSet *set) {
    const Directory *directory = disk_directory(store->disk);
    /* What the folder shows counts only once a power failure cannot take it back. */
    if (set->number == 0 || fsync(directory->folders[KIND_GRAPH]) != 0) {
        return;
    }
    if (may_be_needed(store, set)) {
        remove_mark(directory, set);
    } else if (store->discards.is_running) {
        discard_later(&store->discards, set);
    } else {
        discard(store, set);
    }
}

bool part_sets_settle_all(PartStore *store, Error *error) {
    CLEANUP(file_list_free) FileList list = {0};
    if (!directory_list(disk_directory(store->disk), FOLDERS[KIND_GRAPH], &list, error)) {
        return false;
    }
    for (int i = 0; i < list.count; i++) {
        PartSet set;
        if (part_set_parse(list.entries[i]->d_name, DOUBT, &set)) {
            part_set_settle(store, &set);
        }
    }
    return true;
}

static bool is_stopping(const Discards *discards) {
    return __atomic_load_n(&discards->control.cancelled, __ATOMIC_RELAXED);
}

static void *discard_in_turn(void *context) {
    PartStore *store = context;
    Discards *discards = &store->discards;
    pthread_mutex_lock(&discards->lock);
    while (!is_stopping(discards)) {
        Discard *item = STAILQ_FIRST(&discards->queue);
        if (!item) {
            pthread_cond_wait(&discards->changed, &discards->lock);
            continue;
        }
        STAILQ_REMOVE_HEAD(&discards->queue, link);
        pthread_mutex_unlock(&discards->lock);
        discard(store, &item->set);
        free(item);
        pthread_mutex_lock(&discards->lock);
    }
    pthread_mutex_unlock(&discards->lock);
    return NULL;
}

void discards_init(Discards *discards) {
    *discards = (Discards){0};
    pthread_mutex_init(&discards->lock, NULL);
    pthread_cond_init(&discards->changed, NULL);
    STAILQ_INIT(&discards->queue);
}

bool discards_start(PartStore *store, Error *error) {
    Discards *discards = &store->discards;
    discards->is_running = pthread_create(&discards->thread, NULL, discard_in_turn, store) == 0;
    return discards->is_running || fail(error, STATUS_NO_MEMORY, "the system refused a thread");
}

void discards_stop(Discards *discards) {
    pthread_mutex_lock(&discards->lock);
    bool was_stopping = __atomic_exchange_n(&discards->control.cancelled, true, __ATOMIC_RELAXED);
    pthread_cond_signal(&discards->changed);
    pthread_mutex_unlock(&discards->lock);
    if (discards->is_running && !was_stopping) {
        pthread_join(discards->thread, NULL);
    }
}

void discards_destroy(Discards *discards) {
    discards_stop(discards);
    while (!STAILQ_EMPTY(&discards->queue)) {
        Discard *item = STAILQ_FIRST(&discards->queue);
        STAILQ_REMOVE_HEAD(&discards->queue, link);
        free(item);
    }
    pthread_cond_destroy(&discards->changed);
    pthread_mutex_destroy(&discards->lock);
}
