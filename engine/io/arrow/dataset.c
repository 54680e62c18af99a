#include "engine/io/arrow/dataset.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/io/arrow/described.h"

/* What Parquet's footer takes once it is unpacked, for each of its bytes. */
enum { FOOTER_GROWTH = 12 };

/* As a person orders them, so that part-9 comes before part-10. */
static int compare_paths(const void *a, const void *b) {
    return strverscmp(((const FilePart *)a)->path, ((const FilePart *)b)->path);
}

static bool has_type(const DatasetColumn *column) {
    return column->stored.layout.encoding != ENCODING_NULLS;
}

static bool is_unread(const DatasetColumn *column) {
    return column->stored.layout.encoding == ENCODING_UNREAD;
}

static bool types_agree(const DatasetColumn *a, const DatasetColumn *b) {
    if ((a->stored.storage == STORED_IN_PATH) != (b->stored.storage == STORED_IN_PATH)) {
        return false;
    }
    return !has_type(a) || !has_type(b) ||
           (is_unread(a) == is_unread(b) && a->schema.content == b->schema.content &&
            a->schema.type == b->schema.type && a->schema.has_zone == b->schema.has_zone &&
            a->schema.ticks_per_second == b->schema.ticks_per_second);
}

static ColumnTypeText describe_type(const DatasetColumn *column) {
    ColumnTypeText text = column_full_type(&column->schema);
    if (is_unread(column) || column->stored.storage == STORED_IN_PATH) {
        snprintf(text.text, sizeof text.text, "%s",
                 is_unread(column) ? column->stored.layout.description : "a folder's key");
    }
    return text;
}

#define NOT_ONE_SET "; if they are not parts of one set, load one by its `path` or as `member`"

static bool refuse_missing(const Dataset *dataset, const DatasetPart *has, const DatasetPart *lacks,
                           const DatasetColumn *column) {
    return fail(&dataset->run->error, STATUS_INVALID,
                "the parts differ: %.120s has a column \"%.80s\", and %.120s has none" NOT_ONE_SET,
                has->client.path, column->schema.name, lacks->client.path);
}

/* Columns are mostly in the same order, so `likely` is tried first. */
static int find_among(const DatasetColumn *columns, int count, const char *name, int likely) {
    for (int i = 0; i < count; i++) {
        int column = (likely + i) % count;
        if (strcmp(columns[column].schema.name, name) == 0) {
            return column;
        }
    }
    return -1;
}

int dataset_find(const Dataset *dataset, const char *name) {
    return find_among(dataset->columns, dataset->column_count, name, 0);
}

static void drop_column(Dataset *dataset, int column) {
    size_t later = --dataset->column_count - column;
    memmove(dataset->columns + column, dataset->columns + column + 1,
            later * sizeof(DatasetColumn));
    for (size_t i = 0; i < dataset->part_count; i++) {
        PartColumn *columns = dataset->parts[i].columns;
        memmove(columns + column, columns + column + 1, later * sizeof *columns);
    }
}

/* An unnamed index is dropped unless every part has it. */
static bool match_columns(Dataset *dataset, DatasetPart *part, const DatasetColumn *own,
                          int count) {
    for (int i = 0; i < count; i++) {
        if (!column_is_unnamed_index(&own[i]) &&
            find_among(dataset->columns, dataset->column_count, own[i].schema.name, i) < 0) {
            return refuse_missing(dataset, part, dataset->parts, &own[i]);
        }
    }
    for (int i = dataset->column_count - 1; i >= 0; i--) {
        DatasetColumn *column = &dataset->columns[i];
        int match = find_among(own, count, column->schema.name, i);
        if (match < 0 && column_is_unnamed_index(column)) {
            drop_column(dataset, i);
            continue;
        }
        if (match < 0) {
            return refuse_missing(dataset, dataset->parts, part, column);
        }
        if (!types_agree(column, &own[match])) {
            return fail(
                &dataset->run->error, STATUS_INVALID,
                "the parts differ: the column \"%.80s\" is %s in %.120s, but %s in the parts "
                "before it" NOT_ONE_SET,
                column->schema.name, describe_type(&own[match]).text, part->client.path,
                describe_type(column).text);
        }
        part->columns[i] = own[match].stored;
        *column = has_type(column) ? *column : own[match];
    }
    return true;
}

static int64_t count_rows(const Dataset *dataset, const DatasetPart *part) {
    int64_t rows = 0;
    for (int piece = 0; piece < part->piece_count; piece++) {
        int64_t more = dataset->module->piece_rows(part->file, piece);
        if (more < 0 || __builtin_add_overflow(rows, more, &rows)) {
            return -1;
        }
    }
    return rows;
}

/* `own` is scratch, for MAX_COLUMNS. */
static bool open_part(Dataset *dataset, const FilePart *file, DatasetPart *part,
                      DatasetColumn *own) {
    Run *run = dataset->run;
    ArrowOutline outline = {0};
    part->client = (ArrowClient){run, file->container, .path = file->path[0] ? file->path : NULL};
    ArrowHost host = arrow_host(&part->client);
    part->file = dataset->module->open(&host, file->container, file->input, &outline);
    if (!part->file) {
        return false;
    }
    part->piece_count = outline.piece_count;
    part->bytes = file->input.size;
    part->rows = count_rows(dataset, part);
    int count = describe_columns(&dataset->memory, part, &outline.schema, file->path, own);
    outline.schema.release(&outline.schema);
    if (part == dataset->parts) {
        memcpy(dataset->columns, own, count * sizeof *own);
        dataset->column_count = count;
    }
    part->columns = pool_zeroed(&dataset->memory, dataset->column_count, sizeof *part->columns);
    dataset->part_count++;
    uint64_t footers = dataset->footers.bytes + FOOTER_GROWTH * outline.footer_bytes;
    return run_continues(run) && charge_set(&dataset->footers, run->engine, footers, &run->error) &&
           match_columns(dataset, part, own, count);
}

/* A key holds integers if each of its folders names one. */
static void settle_key(Dataset *dataset, int column) {
    bool has_integer = false;
    for (size_t i = 0; i < dataset->part_count; i++) {
        Id *key = &dataset->parts[i].columns[column].key;
        if (key->text && !id_as_integer(*key, &key->integer)) {
            return;
        }
        has_integer |= key->text != NULL;
    }
    if (has_integer) {
        dataset->columns[column].schema.content = HOLDS_NUMBERS;
        dataset->columns[column].schema.type = TYPE_INT64;
    }
}

bool dataset_open(Run *run, FileParts *parts, Dataset *dataset) {
    *dataset = (Dataset){.run = run, .memory.run = run};
    qsort(parts->items, parts->count, sizeof *parts->items, compare_paths);
    dataset->module = arrow_module(parts->items[0].container, &run->error);
    dataset->columns = pool_allocate(&dataset->memory, MAX_COLUMNS, sizeof *dataset->columns);
    dataset->parts = pool_zeroed(&dataset->memory, parts->count, sizeof *dataset->parts);
    SCOPED_MEMORY DatasetColumn *own = memory_allocate(run, MAX_COLUMNS, sizeof *own);
    for (size_t i = 0; i < parts->count; i++) {
        if (!run_continues(run) || !open_part(dataset, &parts->items[i], &dataset->parts[i], own)) {
            return false;
        }
    }
    for (int column = 0; column < dataset->column_count; column++) {
        if (dataset->columns[column].stored.storage == STORED_IN_PATH) {
            settle_key(dataset, column);
        }
    }
    return true;
}

void dataset_close(Dataset *dataset) {
    for (size_t i = 0; i < dataset->part_count; i++) {
        dataset->module->close(dataset->parts[i].file);
    }
    pool_free(&dataset->memory);
    charge_free(&dataset->footers);
}

const char *dataset_format(const Dataset *dataset) {
    return dataset->parts[0].client.container == CONTAINER_PARQUET ? "parquet" : "arrow";
}

void dataset_report(const Dataset *dataset, LoadReport *report) {
    report_text(report, "format", dataset_format(dataset));
    if (dataset->parts[0].client.path) {
        report_number(report, "parts", (int64_t)dataset->part_count);
    }
}

bool column_counts_rows(const DatasetColumn *column) {
    const PartColumn *stored = &column->stored;
    return column_is_unnamed_index(column) && stored->storage == STORED_AS_RANGE &&
           stored->start == 0 && stored->step == 1;
}

bool dataset_check_readable(const Dataset *dataset, int column, const char *advice) {
    const DatasetColumn *own = &dataset->columns[column];
    return !is_unread(own) || fail(&dataset->run->error, STATUS_INVALID,
                                   "the column \"%s\" holds %s, which are not read; %s, or save it "
                                   "as numbers, text or timestamps",
                                   own->schema.name, own->stored.layout.description, advice);
}

bool dataset_check_numbers(const Dataset *dataset, int column, const char *use) {
    const ColumnSchema *own = &dataset->columns[column].schema;
    return dataset_check_readable(dataset, column, "choose another") &&
           (own->content == HOLDS_NUMBERS ||
            fail(&dataset->run->error, STATUS_INVALID,
                 "the column \"%s\" holds %s, but %s must be numbers", own->name,
                 !has_type(&dataset->columns[column]) ? "only nulls"
                 : own->content == HOLDS_TEXT         ? "text"
                                                      : "timestamps",
                 use));
}

bool dataset_check_ids(const Dataset *dataset, int column) {
    const ColumnSchema *own = &dataset->columns[column].schema;
    return dataset_check_readable(dataset, column, "choose another") &&
           ((own->content != HOLDS_TIMES && own->type != TYPE_BOOL) ||
            fail(&dataset->run->error, STATUS_INVALID,
                 "the column \"%s\" holds %s, but ids must be integers or text", own->name,
                 own->content == HOLDS_TIMES ? "timestamps" : "bools"));
}
