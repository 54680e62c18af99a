#include "engine/algorithms/shared/pairs.h"

#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"
#include "engine/matrix/build.h"

typedef struct {
    const Ids *ids;
    IdList pairs;
    Triples triples;
} PairLookup;

static uint64_t look_up_pairs(void *context, Part part) {
    const PairLookup *lookup = context;
    for (uint64_t i = part.begin; i < part.end; i++) {
        lookup->triples.row_of[i] = ids_find(lookup->ids, lookup->pairs.items[2 * i]);
        lookup->triples.col_of[i] = ids_find(lookup->ids, lookup->pairs.items[2 * i + 1]);
    }
    return 0;
}

/* In order, so that an error names the first id that is missing. */
static bool drop_missing(Run *host, PairLookup *lookup, const char *field, Missing missing) {
    Triples *triples = &lookup->triples;
    uint64_t kept = 0;
    for (uint64_t i = 0; i < triples->count; i++) {
        uint32_t row = triples->row_of[i];
        uint32_t col = triples->col_of[i];
        if (row != NO_INDEX && col != NO_INDEX) {
            triples->row_of[kept] = row;
            triples->col_of[kept++] = col;
        } else if (missing == MISSING_ERROR) {
            Id stranger = lookup->pairs.items[2 * i + (row != NO_INDEX)];
            return find_vertex(host, lookup->ids, stranger, field, &row);
        }
    }
    triples->count = kept;
    return true;
}

static Matrix *build_pairs(Run *host, Ids *ids, IdList pairs, const char *field, Missing missing) {
    enum { STEPS_PER_PAIR = 256 }; /* Two binary searches, which mostly miss the cache. */
    uint64_t count = pairs.count / 2;
    PairLookup lookup = {ids, pairs,
                         .triples = {.count = count,
                                     .row_of = memory_allocate(host, count, sizeof(uint32_t)),
                                     .col_of = memory_allocate(host, count, sizeof(uint32_t))}};
    Split split = split_steps(host, count, count * STEPS_PER_PAIR);
    if (!lookup.triples.row_of || !lookup.triples.col_of ||
        !parts_sum(host, split, look_up_pairs, &lookup, &(uint64_t){0}) ||
        !drop_missing(host, &lookup, field, missing)) {
        triples_free(&lookup.triples);
        return NULL;
    }
    BuildShape shape = {ids->count, ids->count, TYPE_BOOL, .duplicates = DUPLICATES_FIRST};
    SCOPED_MATRIX *matrix = matrix_build(host, &shape, &lookup.triples, 1, &(BuildReport){0});
    return matrix && matrix_share(host, matrix) ? matrix_retain(matrix) : NULL;
}

Matrix *pattern_of_pairs(Run *run, Ids *ids, IdList pairs, const char *field, Missing missing) {
    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    SCOPED_MATRIX *matrix = build_pairs(&host, ids, pairs, field, missing);
    return run_end_part(&host, run) ? matrix_retain(matrix) : NULL;
}
