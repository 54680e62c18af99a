/* A neighbour of d vertices makes d^2 pairs, of which hardly any are among a row's best k.
 *
 * Vertices that have the same hubs form a group. Those of a group that share nothing else with a
 * row all have the same sum with it, so they rank by size, or by weight, and then by id. Only the
 * first k + 1 in each order need stay in the hubs' rows. The others are still found through any
 * other shared neighbour, and their hubs are added to the sum when it is scored. */
#include "engine/algorithms/similarity.h"
#include "engine/device/memory.h"
#include "engine/ops/index.h"

enum {
    LEAST_HUB_LENGTH = 128,
    SPARE_FOR_LINKS = 32,
    LEAST_TERMS_PER_ENTRY = 16, /* Making the shortcut takes some passes over the entries. */
};

/* The longest rows, up to the last that makes an eighth of the pairs which are then left. */
static bool choose_hubs(Run *run, const Neighbourhoods *all, HubSet *hubs) {
    bool is_weighted = all->scoring.is_cosine; /* Then two hubs would give no one order. */
    uint64_t most = min_u64(is_weighted ? 1 : MOST_HUBS, all->transpose->rows);
    SCOPED_MATRIX *lengths = matrix_row_lengths(run, all->transpose);
    SCOPED_MATRIX *squares = matrix_ewise(run, lengths, lengths, MULTIPLY_TIMES, false, TYPE_FP64);
    Scalar sum;
    CLEANUP(entries_free) Entries longest = {0};
    if (!matrix_reduce(run, squares, MONOID_PLUS, &sum) ||
        !run->device->backend->top(run, lengths, most, false, &longest)) {
        return false;
    }
    double pairs = sum.as.fp64;
    for (uint32_t hub = 0; hub < longest.count; hub++) {
        double length = (double)((const int64_t *)longest.values)[hub];
        hubs->rows[hub] = longest.cols[hub];
        hubs->lengths[hub] = (uint32_t)length;
        hubs->worths[hub] = all->scoring.metric == SIMILARITY_ADAMIC_ADAR ? 1 / log(length) : 1;
        if (length >= LEAST_HUB_LENGTH && length * length * MOST_HUBS >= pairs) {
            hubs->count = hub + 1;
        }
        pairs -= length * length;
    }
    return true;
}

static bool allocate_hubs(Run *run, const Neighbourhoods *all, HubShortcut *shortcut) {
    uint64_t vertices = all->rows->rows;
    size_t weight_size = all->scoring.is_cosine ? sizeof(double) : 0;
    shortcut->memory = buffer_create(run, vertices, weight_size + 2);
    if (!shortcut->memory) {
        return false;
    }
    void *memory = buffer_data(shortcut->memory);
    shortcut->hubs.weights = weight_size > 0 ? memory : NULL;
    shortcut->hubs.joined = (uint8_t *)memory + vertices * weight_size;
    shortcut->hubs.left_out = shortcut->hubs.joined + vertices;
    return true;
}

static bool choose_staying(Run *run, const Neighbourhoods *all, const HubSet *hubs) {
    uint32_t vertices = all->rows->rows;
    SCOPED_MATRIX *groups = vector_create(run, TYPE_INT32, vertices);
    SCOPED_MATRIX *keys = groups ? vector_create(run, TYPE_FP64, vertices) : NULL;
    if (!keys || !RUN_STEP(group_by_hubs, run, hubs, all->transpose, all->scoring.sizes,
                           values_of(groups), values_of(keys))) {
        return false;
    }
    uint64_t count = min_u64(all->keep.count, vertices) + 1 + (all->links ? SPARE_FOR_LINKS : 0);
    SCOPED_MATRIX *by_group = vector_spread(run, keys, groups, 1U << hubs->count);
    SCOPED_MATRIX *tied = matrix_pattern(run, by_group);
    SCOPED_MATRIX *by_key = matrix_top_per_row(run, by_group, count, true);
    SCOPED_MATRIX *by_id = matrix_top_per_row(run, tied, count, true);
    return by_key && by_id && RUN_STEP(take_back, run, hubs, by_key) &&
           RUN_STEP(take_back, run, hubs, by_id);
}

static Matrix *shorten_hubs(Run *run, Matrix *transpose, const HubSet *hubs) {
    SCOPED_BUFFER *stays = buffer_create(run, transpose->entries, sizeof(bool));
    if (!stays || !RUN_STEP(mark_staying, run, hubs, transpose, buffer_data(stays))) {
        return NULL;
    }
    SCOPED_MATRIX *flags = matrix_with_values(run, transpose, TYPE_BOOL, stays);
    SCOPED_MATRIX *shorter = matrix_where(run, transpose, flags);
    return matrix_as_sparse(run, shorter);
}

static bool count_linked(Run *run, Matrix *links, HubShortcut *shortcut) {
    shortcut->linked = memory_allocate(run, links->rows, sizeof(double));
    SCOPED_BUFFER *counts =
        shortcut->linked ? buffer_create(run, links->rows, sizeof(double)) : NULL;
    return counts &&
           RUN_STEP(count_links_to_staying, run, &shortcut->hubs, links, buffer_data(counts)) &&
           copy_to_host(run, shortcut->linked, buffer_data(counts), links->rows * sizeof(double));
}

bool hub_shortcut_begin(Run *run, const Neighbourhoods *all, double terms, HubShortcut *shortcut) {
    /* Sharing more must never make a pair rank lower. */
    if (all->keep.count == 0 || all->keep.ascending || all->has_negative_weight ||
        terms <= (double)all->rows->entries * LEAST_TERMS_PER_ENTRY) {
        return true;
    }
    if (!choose_hubs(run, all, &shortcut->hubs)) {
        return false;
    }
    return shortcut->hubs.count == 0 ||
           (allocate_hubs(run, all, shortcut) && choose_staying(run, all, &shortcut->hubs) &&
            matrix_replace(&shortcut->transpose,
                           shorten_hubs(run, all->transpose, &shortcut->hubs)) &&
            (!all->links || count_linked(run, all->links, shortcut)));
}

void hub_shortcut_free(HubShortcut *shortcut) {
    matrix_release(shortcut->transpose);
    buffer_release(shortcut->memory);
    memory_free(shortcut->linked);
}

bool hub_shortcut_serves(const HubShortcut *shortcut, uint32_t vertex) {
    return shortcut->transpose &&
           (!shortcut->linked || shortcut->linked[vertex] <= SPARE_FOR_LINKS);
}
