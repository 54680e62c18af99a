/* From a draft to a graph: direction, repeats, type and storage. */
#include <inttypes.h>

#include "engine/io/draft/draft.h"
#include "engine/matrix/view.h"
#include "engine/runtime/memory.h"

static bool first_id_appears_again(const Draft *draft) {
    const uint32_t *first[SIDE_COUNT] = {NULL, NULL};
    for (size_t i = 0; i < draft->part_count; i++) {
        const Part *part = draft->parts[i];
        const uint32_t *rows = part->ends[SIDE_ROWS].codes;
        const uint32_t *cols = part->ends[SIDE_COLS].codes;
        for (uint64_t entry = 0; entry < part->count; entry++) {
            if (!first[SIDE_ROWS]) {
                first[SIDE_ROWS] = &rows[entry];
                first[SIDE_COLS] = &cols[entry];
            } else if (rows[entry] == *first[SIDE_ROWS] || cols[entry] == *first[SIDE_COLS] ||
                       (!draft->bipartite &&
                        (rows[entry] == *first[SIDE_COLS] || cols[entry] == *first[SIDE_ROWS]))) {
                return true;
            }
        }
    }
    return false;
}

static bool check_first_row(const Draft *draft) {
    return draft->doubtful_line == 0 || first_id_appears_again(draft) ||
           fail(&draft->run->error, STATUS_AMBIGUOUS,
                "line %" PRIu64 ": it may be a header or an edge, since its ids appear nowhere "
                "else; give header=true or header=false",
                draft->doubtful_line);
}

static bool choose_direction(Draft *draft, bool *directed) {
    Choice given = draft->options->directed;
    *directed = given == CHOICE_AUTO ? !draft->undirected : given == CHOICE_YES;
    if (draft->bipartite && draft->mirrored) {
        return fail(&draft->run->error, STATUS_INVALID,
                    "a symmetric matrix cannot be `bipartite`: its rows are its columns");
    }
    if (draft->bipartite && !*directed) {
        report_warning(&draft->report,
                       "a bipartite or rectangular graph keeps each edge once, from "
                       "row to column; use `transpose` to go the other way");
        *directed = true;
    }
    return true;
}

/* Gives every part's weights one type, or none. A sum of no weights counts the repeats. */
static bool settle_weights(Draft *draft, Type *type) {
    bool counts = !draft->weighted && draft->options->duplicates == DUPLICATES_SUM;
    *type = draft->type != TYPE_AUTO ? draft->type : counts ? TYPE_INT64 : TYPE_BOOL;
    for (size_t i = 0; draft->weighted && i < draft->part_count; i++) {
        *type = draft->parts[i]->type > *type ? draft->parts[i]->type : *type;
    }
    Scalar one = scalar_cast(scalar_bool(true), *type);
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(run_threads(draft->run, draft_entries(draft)))
    for (size_t i = 0; i < draft->part_count; i++) {
        Part *part = draft->parts[i];
        if (counts) {
            part->weights = memory_allocate(draft->run, part->count, type_size(one.type));
            for (uint64_t entry = 0; part->weights && entry < part->count; entry++) {
                scalar_store(one, part->weights, entry);
            }
        } else if (draft->weighted && draft->type == TYPE_AUTO) {
            part_settle_weights(part, one.type);
        }
    }
    return !failed(&draft->run->error);
}

static Matrix *build_from_parts(Draft *draft, const Triples *shape, BuildReport *built) {
    size_t count = draft->vertices_only ? 0 : draft->part_count;
    SCOPED_MEMORY TriplePiece *pieces = memory_allocate(draft->run, count, sizeof *pieces);
    if (!pieces) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        Part *part = draft->parts[i];
        pieces[i] = (TriplePiece){part->count, part->ends[SIDE_ROWS].codes,
                                  part->ends[SIDE_COLS].codes, part->weights};
        *part = (Part){0};
    }
    return matrix_build_pieces(draft->run, shape, pieces, count, built);
}

/* Makes u-v and v-u one edge. They must be of equal weight. */
static Matrix *build_undirected(Run *run, Matrix *directed, BuildReport *built) {
    Entries entries = {0};
    if (directed->entries == 0) {
        return matrix_retain(directed);
    }
    if (!cpu_backend()->entries(run, directed, 0, directed->entries, &entries)) {
        entries_free(&entries);
        return NULL;
    }
    Triples triples = {directed->rows, directed->cols, entries.count,  entries.rows,   entries.cols,
                       entries.values, entries.type,   .mirror = true, DUPLICATES_AUTO};
    uint64_t merged_before = built->merged;
    Matrix *matrix = matrix_build(run, &triples, built);
    built->merged += merged_before;
    return matrix;
}

/* Says again, by ids, why matrix_build refused an entry's repeats. */
static void name_conflict(const Draft *draft, const Triples *shape, Id from, Id to, bool directed) {
    Error *error = &draft->run->error;
    Status status = error->status;
    const char *arrow = directed ? "->" : "-";
    error_clear(error);
    if (status == STATUS_INVALID) {
        fail(error, status,
             "the weights of the edge %s %s %s add up to more than %s holds; give a "
             "wider `type`",
             id_quote(from).text, arrow, id_quote(to).text, TYPE_NAMES[shape->type]);
    } else if (shape->duplicates == DUPLICATES_ERROR) {
        fail(error, STATUS_INVALID,
             "the edge %s %s %s is given more than once, and `duplicates` is error",
             id_quote(from).text, arrow, id_quote(to).text);
    } else {
        fail(error, status,
             "the edge %s %s %s is given more than once, with differing weights; set `duplicates` "
             "to sum, min, max, first or last, or give weight=none",
             id_quote(from).text, arrow, id_quote(to).text);
    }
}

static Matrix *build_matrix(Draft *draft, const Ids *row_ids, const Ids *col_ids, bool directed) {
    Run *run = draft->run;
    bool by_default = draft->options->duplicates == DUPLICATES_AUTO;
    Duplicates format_rule = draft->weighted ? draft->repeats : DUPLICATES_AUTO;
    /* A format's rule is for repeats of one entry, and must not add u-v to v-u. */
    bool in_two_steps =
        !directed && !draft->mirrored && by_default && format_rule != DUPLICATES_AUTO;
    Triples shape = {.rows = row_ids->count,
                     .cols = col_ids->count,
                     .mirror = draft->mirrored || (!directed && !in_two_steps),
                     .duplicates = by_default ? format_rule : draft->options->duplicates};
    BuildReport built = {0};
    SCOPED_MATRIX *matrix =
        settle_weights(draft, &shape.type) ? build_from_parts(draft, &shape, &built) : NULL;
    if (built.merged > 0 && by_default && format_rule == DUPLICATES_SUM) {
        report_warning(&draft->report, "repeated entries were summed; `duplicates` chooses "
                                       "another rule");
    }
    if (matrix && in_two_steps) {
        matrix_replace(&matrix, build_undirected(run, matrix, &built));
    }
    if (run->error.status == STATUS_AMBIGUOUS || run->error.status == STATUS_INVALID) {
        name_conflict(draft, &shape, ids_get(row_ids, built.conflict_row),
                      ids_get(col_ids, built.conflict_col), directed);
    }
    report_number(&draft->report, "duplicates", (int64_t)built.merged);
    return matrix
               ? matrix_settle(run, matrix, draft->options->storage, draft->options->wide_offsets)
               : NULL;
}

Graph *draft_finish(Draft *draft) {
    SCOPED_IDS *row_ids = NULL;
    SCOPED_IDS *col_ids = NULL;
    bool directed = true;
    if (!choose_direction(draft, &directed) || !draft_resolve_ids(draft, &row_ids, &col_ids) ||
        !check_first_row(draft)) {
        return NULL;
    }
    bool has_text = row_ids->kind == IDS_TEXT || col_ids->kind == IDS_TEXT;
    report_text(&draft->report, "id_type", has_text ? "text" : "integer");
    report_flag(&draft->report, "bipartite", draft->bipartite);
    SCOPED_MATRIX *matrix = build_matrix(draft, row_ids, col_ids, directed);
    Graph *graph = graph_create(draft->run, matrix, row_ids, col_ids, directed);
    if (graph) {
        graph->load = draft->report;
    }
    return graph;
}
