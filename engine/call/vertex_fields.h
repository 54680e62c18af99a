/* A record's vertex fields hold positions in one set of ids, its graph's `labels`. Before a
 * function runs, all the positions that it brings together must count along the same set. */
#pragma once

#include "engine/call/operand.h"

/* The ids that i, k and j count along. NULL where a position has none. */
typedef struct {
    Ids *i;
    Ids *k;
    Ids *j;
} PositionIds;

/* What i and j count along in an element-wise function. */
static inline PositionIds entry_position_ids(Ids *row_ids, Ids *col_ids) {
    return row_ids ? (PositionIds){row_ids, NULL, col_ids} : (PositionIds){col_ids, NULL, NULL};
}

bool record_has_vertices(const RecordType *record); /* Takes NULL. */

/* The READS_ flags of the positions that reach a vertex field of the function's result, and of the
 * operands whose vertex fields it reads or passes on. */
int vertex_sources(const Function *function);

/* Whether its result is just a vertex field of x. */
bool picks_vertex_field(const Function *function);

/* Refuses a function that would put positions in two sets of ids into vertex fields. */
bool check_vertex_sources(const Function *function, PositionIds at, const char *field,
                          Error *error);

/* The ids for a function's vertex fields, as far as they are known without reading any. Borrowed.
 */
Ids *likely_vertex_ids(const Function *function, PositionIds at, const Graph *const graphs[2]);

/* Re-matches the vertex fields of x and y, whose matrices came of `graphs`, where the function
 * needs that. Sets `labels` to a new reference if its result has vertex fields. A graph is NULL for
 * an operand that is not stored. A union passes both on, whatever the function reads. */
bool match_vertex_fields(Run *run, const Function *function, PositionIds at, bool is_union,
                         const Graph *const graphs[2], Matrix **matrices[2], Ids **labels);

/* The same records, with vertex fields that count along other ids. Fails if one names a vertex that
 * those lack. Equal ids cost nothing. */
Matrix *relabel_vertex_fields(Run *run, Matrix *matrix, const RecordType *record, const Ids *from,
                              const Ids *to);
