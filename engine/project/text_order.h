/* One order for the texts of two columns, whose segments each have a dictionary of their own. It is
 * worked out once for each version and device. The order of the earlier segments outlasts an
 * append, so that only the texts of the latest rows are compared again. */
#pragma once

#include "engine/graph/table.h"

/* A *position* is a place in all the dictionaries, laid end to end. */
typedef struct {
    const Table *table;
    int columns[2];
    int sides; /* 1 if the columns are the same. */
    /* The first position of each segment's dictionary of each side, and then their count. */
    uint64_t *starts;
    /* On the device, until the PinScope closes. */
    const uint32_t *ranks;     /* Of each position's text, among the distinct texts. */
    const uint32_t *positions; /* One that has each rank. */
} TextOrder;

/* `graph` holds the table. */
bool text_order_open(Run *run, Graph *graph, int column, int other, TextOrder *order);
void text_order_close(TextOrder *order);

#define SCOPED_TEXT_ORDER CLEANUP(text_order_close) TextOrder

/* By the indices of that dictionary. */
const uint32_t *text_order_ranks(const TextOrder *order, int segment, int column);

Id text_order_get(const TextOrder *order, uint64_t position);
