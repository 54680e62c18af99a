/* The changes of format and type that every back end makes alike. Nothing here is cached, and
 * nothing takes a NULL matrix. */
#pragma once

#include "engine/backend/backend.h"

/* To FORMAT_SPARSE from any other format, or to FORMAT_BITMAP from a compressed one. */
Matrix *convert_format(Run *run, Matrix *matrix, Format format);

/* Of a matrix that is not iso. Shares the pattern. */
Matrix *convert_type(Run *run, Matrix *matrix, Type type);

/* Of a matrix that the caller knows to be so. An alias has no pattern yet, so its pattern will
 * inherit the mark. */
Matrix *alias_as_symmetric(Run *run, Matrix *matrix);

/* Of a bitmap or full matrix, which keeps its format. */
Matrix *transpose_dense(Run *run, Matrix *matrix);

/* Of the same. It gives a bitmap, or a full matrix if that lacks nothing. */
Matrix *relabel_dense(Run *run, Matrix *matrix, const Relabel *relabel);
