/* From a loader to a graph: direction, repeats, type and storage. */

#include "engine/io/loader/build.h"

static bool choose_direction(Loader *loader, bool *directed) {
    Choice given = loader->options->directed;
    *directed = given == CHOICE_AUTO ? !loader->undirected : given == CHOICE_YES;
    if (loader->bipartite && loader->mirrored) {
        return fail(&loader->run->error, STATUS_INVALID,
                    "a symmetric matrix cannot be `bipartite`: its rows are its columns");
    }
    if (loader->bipartite && !*directed) {
        report_warning(&loader->report,
                       "a bipartite or rectangular graph keeps each edge once, from "
                       "row to column; use `transpose` to go the other way");
        *directed = true;
    }
    return true;
}

static bool counts_repeats(const Loader *loader) {
    return !loader->weighted && loader->options->duplicates == DUPLICATES_SUM;
}

static Type type_of_graph(const Loader *loader) {
    if (loader->type != TYPE_AUTO) {
        return loader->type;
    }
    Type type = counts_repeats(loader) ? TYPE_INT64 : TYPE_BOOL;
    for (size_t i = 0; i < loader->batches.count; i++) {
        const Batch *batch = loader->batches.items[i];
        if (batch->column_count > WEIGHTS && batch->columns[WEIGHTS].type > type) {
            type = batch->columns[WEIGHTS].type;
        }
    }
    return type;
}

static bool plan_build(const Loader *loader, const Ids *row_ids, const Ids *col_ids, bool directed,
                       BuildPlan *plan) {
    const LoadOptions *options = loader->options;
    bool by_default = options->duplicates == DUPLICATES_AUTO;
    Duplicates format_rule = loader->weighted ? loader->repeats : DUPLICATES_AUTO;
    /* A format's rule is for repeats of one entry, and must not add u-v to v-u. */
    bool in_two_steps =
        !directed && !loader->mirrored && by_default && format_rule != DUPLICATES_AUTO;
    BuildShape shape = {.rows = row_ids->count,
                        .cols = col_ids->count,
                        .type = type_of_graph(loader),
                        .mirror = loader->mirrored || (!directed && !in_two_steps),
                        .duplicates = by_default ? format_rule : options->duplicates,
                        .repeats_may_count = true,
                        .sums_are_checked = options->is_for_patch};
    bool needs_both_ways = loader->lists_both_ways && !loader->is_partial && shape.mirror;
    *plan = (BuildPlan){.shape = shape,
                        .directed = directed,
                        .weighted = loader->weighted,
                        .counts_repeats = counts_repeats(loader),
                        .in_two_steps = in_two_steps,
                        .warns_of_sums = by_default && format_rule == DUPLICATES_SUM,
                        .most_entries = needs_both_ways ? loader_entries(loader) : UINT64_MAX,
                        .storage = options->storage,
                        .wide_offsets = options->wide_offsets};
    return !type_is_complex(shape.type) ||
           (shape.duplicates != DUPLICATES_MIN && shape.duplicates != DUPLICATES_MAX) ||
           fail(&loader->run->error, STATUS_INVALID,
                "complex weights have no %s to keep of an edge's repeats; set `duplicates` to sum, "
                "first, last or error",
                DUPLICATES_NAMES[shape.duplicates]);
}

Graph *loader_finish(Loader *loader) {
    SCOPED_IDS *row_ids = NULL;
    SCOPED_IDS *col_ids = NULL;
    bool directed = true;
    if (!choose_direction(loader, &directed) || !loader_resolve_ids(loader, &row_ids, &col_ids) ||
        !loader_check_ambiguities(loader, row_ids, col_ids) || !loader_settle_zeros(loader)) {
        return NULL;
    }
    if (loader->options->preview) {
        loader_fill_preview(loader, type_of_graph(loader));
    }
    bool has_text = row_ids->kind == IDS_TEXT || col_ids->kind == IDS_TEXT;
    report_text(&loader->report, "id_type", has_text ? "text" : "integer");
    report_flag(&loader->report, "bipartite", loader->bipartite);
    BuildPlan plan;
    return plan_build(loader, row_ids, col_ids, directed, &plan)
               ? loader_build(loader, &plan, row_ids, col_ids)
               : NULL;
}
