/* The ids over which an element-wise result lies, and operands matched to them. */
#pragma once

#include "engine/linear/linear.h"

typedef struct {
    Ids *row_ids; /* NULL for a vector. */
    Ids *col_ids;
    bool has_ids;      /* Otherwise it is an array, which still fits any graph of its length. */
    bool is_bipartite; /* So are the graphs that it comes of. */
} Frame;

static inline void frame_cleanup(Frame *frame) {
    ids_release(frame->row_ids);
    ids_release(frame->col_ids);
}

#define SCOPED_FRAME CLEANUP(frame_cleanup) Frame

/* An operand with its name in messages. */
typedef struct {
    const Operand *operand;
    const char *field;
} Named;

/* The ids that either has. With `must_meet`, graphs of two sides that share no id are refused. */
bool frame_of_both(Run *run, Named left, Named right, bool must_meet, Frame *frame);
bool frame_of(Run *run, Named only, Frame *frame);

/* A matrix with a row for each id of one vector, and a column for each of another. Where those are
 * arrays, it is numbered as an uploaded array is. */
bool frame_of_sides(Run *run, Named down, Named along, Frame *frame);

/* Numbers in the request are taken as `written`. Values that are not read may be left out. */
Matrix *frame_operand(Run *run, const Frame *frame, Named named, Type written, bool is_read);

/* The caller releases the pattern, which stays NULL if there is no mask. */
bool frame_mask(Run *run, const Frame *frame, const Operand *mask, Matrix **pattern);

/* Makes the matrix the result's `whole`. The record and the labels may be NULL. */
bool frame_answer(Run *run, const Frame *frame, Matrix *matrix, const RecordType *record,
                  Ids *labels, Result *result);
