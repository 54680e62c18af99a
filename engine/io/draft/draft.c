#include "engine/io/draft/draft.h"

#include <ctype.h>
#include <strings.h>

#include "engine/runtime/memory.h"

static bool read_delimiter(Draft *draft, const char *given) {
    static const struct {
        const char *name;
        char delimiter;
    } NAMED[] = {{"tab", '\t'},  {"\\t", '\t'},      {"space", BLANKS}, {"whitespace", BLANKS},
                 {"comma", ','}, {"semicolon", ';'}, {"pipe", '|'}};
    for (size_t i = 0; i < COUNT_OF(NAMED); i++) {
        if (strcasecmp(given, NAMED[i].name) == 0) {
            draft->delimiter = NAMED[i].delimiter;
            return true;
        }
    }
    unsigned char only = given[0];
    draft->delimiter = (char)only;
    return (strlen(given) == 1 && only < 0x80 && !isalnum(only) && !strchr("\"\r\n", only)) ||
           fail(&draft->run->error, STATUS_BAD_FIELD,
                "`delimiter` must be one punctuation mark, or tab, space, comma, semicolon or "
                "pipe");
}

static bool read_decimal(Draft *draft, const char *given) {
    bool comma = strcasecmp(given, "comma") == 0 || strcmp(given, ",") == 0;
    draft->decimal = comma ? DECIMAL_COMMA : DECIMAL_POINT;
    return comma || strcasecmp(given, "point") == 0 || strcmp(given, ".") == 0 ||
           fail(&draft->run->error, STATUS_BAD_FIELD, "`decimal` must be point or comma");
}

bool draft_begin(Draft *draft, Run *run, const LoadOptions *options) {
    const Graph *start = options->ids_from;
    bool starts_bipartite = start && start->row_ids && !ids_equal(start->row_ids, start->col_ids);
    *draft = (Draft){
        .run = run,
        .options = options,
        .type = options->type,
        .repeats = DUPLICATES_AUTO,
        .bipartite =
            options->bipartite == CHOICE_AUTO ? starts_bipartite : options->bipartite == CHOICE_YES,
    };
    if (start && !start->col_ids) {
        return fail(&run->error, STATUS_INVALID, "`ids_from` names a vector that has no ids");
    }
    return (!options->delimiter || read_delimiter(draft, options->delimiter)) &&
           (!options->decimal || read_decimal(draft, options->decimal));
}

void draft_free(Draft *draft) {
    for (size_t i = 0; i < draft->part_count; i++) {
        Part *part = draft->parts[i];
        for (Side side = 0; side < SIDE_COUNT; side++) {
            memory_free(part->ends[side].codes);
            memory_free(part->ends[side].pending);
        }
        memory_free(part->weights);
        memory_free(part);
    }
    memory_free(draft->parts);
    if (draft->dictionaries[SIDE_COLS] != draft->dictionaries[SIDE_ROWS]) {
        dictionary_free(draft->dictionaries[SIDE_COLS]);
    }
    dictionary_free(draft->dictionaries[SIDE_ROWS]);
    ids_release(draft->more_vertices);
    *draft = (Draft){0};
}

static bool create_dictionaries(Draft *draft) {
    Dictionary **dictionaries = draft->dictionaries;
    dictionaries[SIDE_ROWS] = dictionary_create(draft->run);
    dictionaries[SIDE_COLS] =
        draft->bipartite ? dictionary_create(draft->run) : dictionaries[SIDE_ROWS];
    return dictionaries[SIDE_ROWS] && dictionaries[SIDE_COLS];
}

Part *draft_add_part(Draft *draft) {
    if (draft->part_count == 0 && !draft->declared && !create_dictionaries(draft)) {
        return NULL;
    }
    if (draft->part_count == draft->part_capacity) {
        size_t capacity = 2 * draft->part_capacity + 8;
        Part **parts = memory_resize(draft->run, draft->parts, capacity, sizeof(Part *));
        if (!parts) {
            return NULL;
        }
        draft->parts = parts;
        draft->part_capacity = capacity;
    }
    Part *part = memory_zeroed(draft->run, 1, sizeof *part);
    if (part) {
        draft->parts[draft->part_count++] = part;
    }
    return part;
}

uint64_t draft_entries(const Draft *draft) {
    uint64_t entries = 0;
    for (size_t i = 0; i < draft->part_count; i++) {
        entries += draft->parts[i]->count;
    }
    return entries;
}

bool draft_ignores_weights(const Draft *draft) {
    return draft->options->weight && strcasecmp(draft->options->weight, "none") == 0;
}
