/* From rows to entries: numbering their ids, grouping equal pairs, and merging each group's values.
 * Ids and values are words (words.h). */
#pragma once

#include "engine/matrix/build.h"
#include "engine/matrix/draft.h"
#include "engine/parallel/step.h"

/* Replaces each word with its index among the distinct ones, and gives those, ascending. */
DECLARE_STEP(number_words, Run *run, uint64_t *words, uint64_t count, bool is_signed,
             Buffer **distinct);

/* Replaces each word with the item at that index. */
DECLARE_STEP(look_up_words, Run *run, uint64_t *words, uint64_t count, const uint32_t *items);

/* The two indices of each of some rows. */
typedef struct {
    uint64_t count;
    const uint64_t *sources;
    const uint64_t *targets; /* NULL for zeros. */
    uint32_t rows;           /* What the sources are below. */
    uint32_t cols;
    bool is_undirected; /* Then u, v and v, u are one pair. */
} IndexPairs;

/* Equal pairs, in row-major order. Each array is of uint64s. */
typedef struct {
    IndexPairs pairs; /* Its arrays are not read again. */
    uint64_t count;
    int col_bits;
    Buffer *keys;   /* The pairs, sorted, each as source << col_bits | target. */
    Buffer *order;  /* Where each of those was, ascending within a group. NULL unless asked for. */
    Buffer *starts; /* Of each group among the keys, and then their count. */
} RowGroups;

DECLARE_STEP(group_pairs, Run *run, IndexPairs pairs, bool with_order, RowGroups *groups);

#define NO_KEY UINT64_MAX

typedef struct {
    Duplicates rule;
    Type type;    /* Of the values. */
    bool wraps;   /* A sum of integers may. */
    uint64_t key; /* Out: the first that repeats against the rule, or overflows; else NO_KEY. */
} MergeRule;

/* Writes a word for each group. `values` has one for each pair, or is NULL to count them. Floats
 * are summed in fp64, by a tree whose shape depends on the pairs alone. */
DECLARE_STEP(merge_groups, Run *run, const RowGroups *groups, const uint64_t *values,
             MergeRule *rule, uint64_t *merged);

/* Counts the words of integers that are past 2^53, which fp64 may round. */
DECLARE_STEP(count_long_words, Run *run, const uint64_t *words, uint64_t count, bool is_signed,
             uint64_t *long_words);

/* A sparse matrix with an entry for each group, and its mirror if the pairs are undirected.
 * `merged` has words of `type`, and is read only if the content is valued. */
DECLARE_STEP(assemble_groups, Run *run, const RowGroups *groups, const uint64_t *merged, Type type,
             Content content, Matrix **matrix);

/* Writes each group to slot source * width + column of a dense draft. */
DECLARE_STEP(scatter_groups, Run *run, const RowGroups *groups, const uint64_t *merged, Type type,
             const Draft *draft, uint32_t width, uint32_t column);
