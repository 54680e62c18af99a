#include "engine/io/intake/intake.h"

#include <ctype.h>
#include <strings.h>

static bool read_delimiter(Intake *intake, const char *given) {
    static const struct {
        const char *name;
        char delimiter;
    } NAMED[] = {{"tab", '\t'},  {"\\t", '\t'},      {"space", BLANKS}, {"whitespace", BLANKS},
                 {"comma", ','}, {"semicolon", ';'}, {"pipe", '|'}};
    for (size_t i = 0; i < COUNT_OF(NAMED); i++) {
        if (strcasecmp(given, NAMED[i].name) == 0) {
            intake->dialect.delimiter = NAMED[i].delimiter;
            return true;
        }
    }
    size_t length = strlen(given);
    bool is_valid = length > 0 && length <= MAX_DELIMITER_BYTES;
    for (size_t i = 0; is_valid && i < length; i++) {
        unsigned char mark = given[i];
        is_valid = !strchr("\"\r\n", mark) &&
                   (length == 1 ? mark < 0x80 && !isalnum(mark) : ispunct(mark));
    }
    if (!is_valid) {
        return fail(&intake->run->error, STATUS_BAD_FIELD,
                    "`delimiter` must be up to %d punctuation marks, or tab, space, comma, "
                    "semicolon or pipe",
                    MAX_DELIMITER_BYTES);
    }
    intake->dialect.delimiter = given[0];
    memcpy(intake->dialect.delimiter_rest, given + 1, length);
    return true;
}

static bool read_decimal(Intake *intake, const char *given) {
    bool comma = strcasecmp(given, "comma") == 0 || strcmp(given, ",") == 0;
    intake->decimal = comma ? DECIMAL_COMMA : DECIMAL_POINT;
    return comma || strcasecmp(given, "point") == 0 || strcmp(given, ".") == 0 ||
           fail(&intake->run->error, STATUS_BAD_FIELD, "`decimal` must be point or comma");
}

bool intake_begin(Intake *intake, Run *run, const LoadOptions *options) {
    const Graph *start = options->ids_from;
    bool starts_bipartite = start && graph_is_bipartite(start);
    *intake = (Intake){
        .run = run,
        .options = options,
        .type = options->type,
        .dialect = {.quotes = options->quotes != CHOICE_NO,
                    .no_comments = options->comments == CHOICE_NO},
        .repeats = DUPLICATES_AUTO,
        .bipartite =
            options->bipartite == CHOICE_AUTO ? starts_bipartite : options->bipartite == CHOICE_YES,
    };
    if (start && !start->col_ids) {
        return fail(&run->error, STATUS_INVALID, "`ids_from` names a vector that has no ids");
    }
    return (!options->delimiter || read_delimiter(intake, options->delimiter)) &&
           (!options->decimal || read_decimal(intake, options->decimal));
}

void intake_free(Intake *intake) {
    batch_list_free(&intake->batches);
    if (intake->dictionaries[SIDE_COLS] != intake->dictionaries[SIDE_ROWS]) {
        dictionary_free(intake->dictionaries[SIDE_COLS]);
    }
    dictionary_free(intake->dictionaries[SIDE_ROWS]);
    ids_release(intake->more_vertices);
    matrix_release(intake->array);
    *intake = (Intake){0};
}

static bool create_dictionaries(Intake *intake) {
    Dictionary **dictionaries = intake->dictionaries;
    dictionaries[SIDE_ROWS] = dictionary_create(intake->run);
    dictionaries[SIDE_COLS] =
        intake->bipartite ? dictionary_create(intake->run) : dictionaries[SIDE_ROWS];
    return dictionaries[SIDE_ROWS] && dictionaries[SIDE_COLS];
}

Batch *intake_add_batch(Intake *intake) {
    if (intake->batches.count == 0 && !intake->declared && !create_dictionaries(intake)) {
        return NULL;
    }
    ColumnKind ends = intake->declared ? COLUMN_INDEX : COLUMN_ID;
    const ColumnSchema schema[] = {
        [SIDE_ROWS] = {ends, intake->dictionaries[SIDE_ROWS], TYPE_AUTO},
        [SIDE_COLS] = {ends, intake->dictionaries[SIDE_COLS], TYPE_AUTO},
        [WEIGHTS] = {COLUMN_NUMBER, NULL, intake->type},
    };
    int column_count = intake->vertices_only ? 1 : SIDE_COUNT + intake->weighted;
    Batch *batch = batch_list_add(intake->run, &intake->batches, schema, column_count);
    if (batch && intake->lists_vertices) {
        batch->companion = batch_list_add(intake->run, &intake->batches, schema, 1);
        return batch->companion ? batch : NULL;
    }
    return batch;
}

uint64_t intake_entries(const Intake *intake) {
    uint64_t entries = 0;
    for (size_t i = 0; i < intake->batches.count; i++) {
        const Batch *batch = intake->batches.items[i];
        entries += batch_has_entries(batch) ? batch->count : 0;
    }
    return entries;
}

bool options_ignore_weights(const LoadOptions *options) {
    return options->weight && strcasecmp(options->weight, "none") == 0;
}
