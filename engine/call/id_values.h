/* Ids as values on the run's device: vectors of them, and the positions that they stand for. */
#pragma once

#include "engine/call/operand.h"

/* A full vector: int64 for integers, and for text the int32 positions that `labels` stand for. It
 * is kept with an interned set. */
Matrix *ids_as_vector(Run *run, const Ids *ids);

typedef enum { SIDE_OF_BOTH, SIDE_OF_ROWS, SIDE_OF_COLS } VertexSide;

/* What describes that vector without making it: one value, the id of the greatest magnitude,
 * stands for all. It is the `graph` of an operand that `is_vertices`. */
Graph *vertices_outline(Run *run, const Graph *source, VertexSide side);

/* A matrix has ids on both sides, so the diagonal of an array needs some that match by position. */
Graph *vector_with_ids(Run *run, Graph *vector);

/* Whether values are positions of integer ids, which are spelled out before they meet others. */
static inline bool labels_are_spelled(const Ids *labels, Type type) {
    return labels && labels->kind != IDS_TEXT && type != TYPE_RECORD;
}

/* Positions among integer `labels`, as the int64 ids that stand there. */
Matrix *labels_spelled_out(Run *run, Matrix *matrix, Ids *labels);

/* For a vector of ids, which are positions among `labels` unless that is NULL: the position of each
 * among `targets`. One that is not there is an error, or with MISSING_SKIP is dropped. */
Matrix *positions_of_ids(Run *run, Matrix *ids, const Ids *labels, const Ids *targets,
                         Missing missing, const char *field);

/* A PARAMETER_MEMBERS as a vector over `ids`, which stays NULL if it was not given. */
bool operand_members(Run *run, const Operand *operand, const char *field, Ids *ids, Missing missing,
                     Matrix **members);

/* At most how many of so many ids it chooses. */
double members_extent(const Operand *operand, double ids);
