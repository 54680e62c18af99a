#include "daemon/catalog/part_folders.h"

#include <stdlib.h>
#include <unistd.h>

static bool run_at_start(PartStore *store, const ClusterTask *task, const void *message,
                         size_t bytes, void *context, Error *error) {
    Run run;
    run_begin_on_host(&run, store->engine);
    bool is_done = run_in_every_process(&run, task, message, bytes, context);
    run_end(&run);
    return is_done || fail(error, run.error.status, "%s", run.error.message);
}

static void open_folder(Run *run, const TaskInput *input) {
    if (cluster_leads()) {
        return;
    }
    PartStore *store = catalog_part_store(input->catalog);
    const Config *config = store->config;
    if (!config->data_dir) {
        fail(&run->error, STATUS_INVALID,
             "process %d has no --data-dir, and the first has one; give one to each",
             cluster_rank());
        return;
    }
    store->disk = disk_open(config->data_dir, cluster_rank(), config->max_disk, &run->error);
}

const ClusterTask OPEN_FOLDERS_TASK = {"open folders", open_folder};

bool part_folders_open(PartStore *store, Error *error) {
    return run_at_start(store, &OPEN_FOLDERS_TASK, "", 0, NULL, error);
}

static int compare_sets(const void *left, const void *right) {
    const PartSet *a = left;
    const PartSet *b = right;
    return a->number != b->number ? (a->number > b->number) - (a->number < b->number)
                                  : strcmp(a->name, b->name);
}

typedef struct {
    PartStore *store;
    const PartSet *loaded; /* Sorted. */
    size_t count;
    uint64_t strays;
} FolderSurvey;

/* Returns its bytes, if it is a part. */
static uint64_t survey_file(FolderSurvey *survey, const char *folder, const char *file) {
    const Directory *directory = disk_directory(survey->store->disk);
    FileName path = file_name(file_name(folder, "/").text, file);
    PartSet set;
    if (part_set_parse(file, PARTIAL, &set) || part_set_parse(file, PREVIOUS, &set) ||
        strcmp(file, FOLDED) == 0) {
        unlinkat(directory->root, path.text, 0);
    }
    if (!part_set_parse(file, SNAPSHOT, &set)) {
        return 0;
    }
    if (!bsearch(&set, survey->loaded, survey->count, sizeof set, compare_sets)) {
        survey->strays++;
        log_error(survey->store->log,
                  "%s was not loaded, and is left alone: it is a part of a graph whose first part, "
                  "graphs/%s" SNAPSHOT ", is missing, unread or of another load",
                  path.text, set.name);
    }
    return file_bytes(directory->root, path.text);
}

static bool survey_folder(FolderSurvey *survey, int part, Error *error) {
    Directory *directory = disk_directory(survey->store->disk);
    FileName folder = parts_folder_name(part);
    CLEANUP(file_list_free) FileList list = {0};
    if (!directory_list(directory, folder.text, &list, error)) {
        return false;
    }
    uint64_t bytes = 0;
    for (int i = 0; i < list.count; i++) {
        bytes += survey_file(survey, folder.text, list.entries[i]->d_name);
    }
    if (part == cluster_rank()) {
        directory->bytes = bytes;
    }
    return true;
}

/* The folders of processes that there no longer are go to those that there are, in turn. */
static void survey_folders(Run *run, const TaskInput *input) {
    FolderSurvey own = {.store = input->context ? NULL : catalog_part_store(input->catalog)};
    FolderSurvey *survey = input->context ? input->context : &own;
    survey->loaded = input->message;
    survey->count = input->bytes / sizeof(PartSet);
    for (int part = 1; part < MAX_PROCESSES; part++) {
        if (part % cluster_size() == cluster_rank() && !survey_folder(survey, part, &run->error)) {
            return;
        }
    }
    if (run->comm && comm_sum(run, survey->strays, &survey->strays, NULL) && survey == &own) {
        disk_begin_serving(own.store->disk, own.store->engine, own.store->log, 0, &run->error);
    }
}

const ClusterTask SURVEY_FOLDERS_TASK = {"survey folders", survey_folders};

bool part_folders_survey(PartStore *store, PartSets *loaded, uint64_t *unread_files, Error *error) {
    PartSet *sets = loaded->count > 0 ? loaded->items : &(PartSet){0};
    qsort(sets, loaded->count, sizeof *sets, compare_sets);
    FolderSurvey survey = {.store = store};
    bool is_done = run_at_start(store, &SURVEY_FOLDERS_TASK, sets, loaded->count * sizeof *sets,
                                &survey, error);
    *unread_files += survey.strays;
    return is_done;
}
