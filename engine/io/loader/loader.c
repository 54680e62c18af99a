#include "engine/io/loader/loader.h"

#include <ctype.h>
#include <strings.h>

static bool read_delimiter(Loader *loader, const char *given) {
    static const struct {
        const char *name;
        char delimiter;
    } NAMED[] = {{"tab", '\t'},  {"\\t", '\t'},      {"space", BLANKS}, {"whitespace", BLANKS},
                 {"comma", ','}, {"semicolon", ';'}, {"pipe", '|'}};
    for (size_t i = 0; i < COUNT_OF(NAMED); i++) {
        if (strcasecmp(given, NAMED[i].name) == 0) {
            loader->dialect.delimiter = NAMED[i].delimiter;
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
        return fail(&loader->run->error, STATUS_BAD_FIELD,
                    "`delimiter` must be up to %d punctuation marks, or tab, space, comma, "
                    "semicolon or pipe",
                    MAX_DELIMITER_BYTES);
    }
    loader->dialect.delimiter = given[0];
    memcpy(loader->dialect.delimiter_rest, given + 1, length);
    return true;
}

static bool read_decimal(Loader *loader, const char *given) {
    bool comma = strcasecmp(given, "comma") == 0 || strcmp(given, ",") == 0;
    loader->decimal = comma ? DECIMAL_COMMA : DECIMAL_POINT;
    return comma || strcasecmp(given, "point") == 0 || strcmp(given, ".") == 0 ||
           fail(&loader->run->error, STATUS_BAD_FIELD, "`decimal` must be point or comma");
}

bool loader_begin(Loader *loader, Run *run, const LoadOptions *options) {
    const Graph *start = options->ids_from;
    bool starts_bipartite = start && graph_is_bipartite(start);
    *loader = (Loader){
        .run = run,
        .options = options,
        .type = options_given_type(options),
        .dialect = {.quotes = options->quotes != CHOICE_NO,
                    .no_comments = options->comments == CHOICE_NO},
        .repeats = DUPLICATES_AUTO,
        .bipartite =
            options->bipartite == CHOICE_AUTO ? starts_bipartite : options->bipartite == CHOICE_YES,
    };
    if (start && !start->col_ids) {
        return fail(&run->error, STATUS_INVALID, "`ids_from` names a vector that has no ids");
    }
    const Dealer *dealer = options->dealer;
    loader->deal =
        dealer ? deal_create(run, dealer, &loader->batches, dealer->least_entries) : NULL;
    return (!dealer || loader->deal) &&
           (!options->delimiter || read_delimiter(loader, options->delimiter)) &&
           (!options->decimal || read_decimal(loader, options->decimal));
}

void loader_free(Loader *loader) {
    deal_free(loader->deal);
    batch_list_free(&loader->batches);
    if (loader->dictionaries[SIDE_COLS] != loader->dictionaries[SIDE_ROWS]) {
        dictionary_free(loader->dictionaries[SIDE_COLS]);
    }
    dictionary_free(loader->dictionaries[SIDE_ROWS]);
    ids_release(loader->more_vertices);
    matrix_release(loader->array);
    *loader = (Loader){0};
}

static bool create_dictionaries(Loader *loader) {
    Dictionary **dictionaries = loader->dictionaries;
    if (loader->declared || dictionaries[SIDE_ROWS]) {
        return loader->declared || dictionaries[SIDE_COLS];
    }
    dictionaries[SIDE_ROWS] = dictionary_create(loader->run);
    dictionaries[SIDE_COLS] =
        loader->bipartite ? dictionary_create(loader->run) : dictionaries[SIDE_ROWS];
    return dictionaries[SIDE_ROWS] && dictionaries[SIDE_COLS];
}

Batch *loader_add_batch(Loader *loader) {
    if (!create_dictionaries(loader) || !deal_closed_batches(loader->deal)) {
        return NULL;
    }
    const BatchSchema schema[] = {
        [SIDE_ROWS] = {.dictionary = loader->dictionaries[SIDE_ROWS]},
        [SIDE_COLS] = {.dictionary = loader->dictionaries[SIDE_COLS]},
        [WEIGHTS] = {.holds_numbers = true, .type = loader->type},
    };
    int column_count = loader->vertices_only ? 1 : SIDE_COUNT + loader->weighted;
    Batch *batch = batch_list_add(loader->run, &loader->batches, schema, column_count);
    if (batch && loader->options->share) {
        batch->is_first = false;
    }
    if (batch && loader->lists_vertices) {
        batch->companion = batch_list_add(loader->run, &loader->batches, schema, 1);
        return batch->companion ? batch : NULL;
    }
    return batch;
}

bool loader_attach_batches(Loader *loader) {
    if (!create_dictionaries(loader)) {
        return false;
    }
    for (Side side = 0; !loader->declared && side < SIDE_COUNT; side++) {
        dictionary_set_run(loader->dictionaries[side], loader->run);
    }
    for (size_t i = 0; i < loader->batches.count; i++) {
        Batch *batch = loader->batches.items[i];
        batch->run = loader->run;
        for (int side = 0; side < SIDE_COUNT && side < batch->column_count; side++) {
            batch->columns[side].schema.dictionary = loader->dictionaries[side];
        }
    }
    return true;
}

int loader_threads(const Loader *loader) {
    return deal_has_begun(loader->deal) ? 1 : run_threads(loader->run, loader_entries(loader));
}

uint64_t loader_entries(const Loader *loader) {
    uint64_t entries = 0;
    for (size_t i = 0; i < loader->batches.count; i++) {
        const Batch *batch = loader->batches.items[i];
        entries += batch_has_entries(batch) ? batch->count : 0;
    }
    return entries;
}

bool options_ignore_weights(const LoadOptions *options) {
    return options->weight && strcasecmp(options->weight, "none") == 0;
}
