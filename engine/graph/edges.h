/* Edges as a caller lists them, and the checks on their ids and weights. */
#pragma once

#include "engine/algebra/type.h"
#include "engine/graph/ids.h"

/* The weight is a bool, int64, fp64 or fc64 scalar, or a uint64 if it is past int64. */
typedef struct {
    Id from;
    Id to;
    bool has_weight;
    Scalar weight;
} Edge;

typedef struct {
    Edge *items;
    size_t count;
} EdgeList;

/* Checks the id at `position` of the list `field`, and makes it an integer if it spells one. */
bool id_check_listed(Run *run, const char *field, size_t position, Id *id);

/* The type that such a number asks for. One past int64 is exact only in a type that is given. */
static inline Type type_as_written(Scalar number) {
    return number.type == TYPE_UINT64 ? TYPE_FP64 : number.type;
}

/* Casts a weight to a graph's type. False if that would lose more than a float's rounding. */
bool weight_cast(Scalar *weight, Type type);

/* Stores a number of an array as `type`, or fails naming its `position` in the whole array. */
bool value_store(Run *run, Scalar value, Type type, void *values, uint64_t slot, uint64_t position);
