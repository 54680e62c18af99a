#pragma once

#include "engine/parallel/step.h"

enum { BLEND_TERMS = 3 };

/* A dense fp64 vector, in which an absent entry is zero, or NULL. */
typedef struct {
    double factor;
    Matrix *vector;
} BlendTerm;

typedef struct {
    double squares;
    double dots[BLEND_TERMS]; /* With each term's vector, whatever its factor. */
} BlendSums;

/* Adds up the terms into `values`, and leaves their sums on the device. */
DECLARE_STEP(blend_vectors, Run *run, const BlendTerm *terms, double *values, BlendSums *sums);
