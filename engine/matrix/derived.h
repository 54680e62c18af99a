/* What is derived from a matrix on first use and then cached: a transpose, a triangle, a plan.
 * Each is built once for each device, belongs to its matrix, and may be evicted when no run is
 * using it. Building one for a shared matrix counts as `plan` time. The builder of a split matrix's
 * item is given the run's host. */
#pragma once

#include "engine/matrix/matrix.h"

typedef struct {
    const char *name; /* A string literal; shown to users in /v1/devices. */
    uint64_t details[4];
} DerivedKey;

/* The name of the items that each hold some of a matrix's rows. It may have any number of them. */
#define PANEL_ITEM "panel"

enum { DERIVED_PARTS = 8, DERIVED_NUMBERS = 16 };

/* A builder fills in what it needs. The cache releases the contents, also after a failure. The
 * matrix must not hold a reference to the one that it is derived from. A builder may return false
 * with no error, and then nothing is cached. */
typedef struct {
    Matrix *matrix;
    Buffer *parts[DERIVED_PARTS];
    uint64_t numbers[DERIVED_NUMBERS];
} Derived;

typedef bool DerivedBuilder(Run *run, Matrix *source, const void *argument, Derived *derived);

/* Valid while `source` lives, until the PinScope closes or the run ends.
 * Read the parts with buffer_read. */
const Derived *derive(Run *run, Matrix *source, DerivedKey key, DerivedBuilder *build,
                      const void *argument);

/* The same, for a builder that makes a matrix. Returns a new reference. */
Matrix *derive_matrix(Run *run, Matrix *source, DerivedKey key, DerivedBuilder *build,
                      const void *argument);

bool derived_exists(const Matrix *source, const Device *device, DerivedKey key);

/* Reports all that is derived from the matrix, directly or not. `visit` runs under the engine's
 * lock, so it must not call the engine. */
typedef void DerivedVisitor(void *context, const Device *device, const char *name, uint64_t bytes,
                            bool held);
void derived_visit(const Matrix *source, DerivedVisitor *visit, void *context);

/* Exempts from eviction all the derived items that the run has used so far. */
bool derived_hold_used(Run *run);
/* Ends that for all that is derived from the matrix on the run's device. */
void derived_let_go(Run *run, const Matrix *source);

/* Holds a private matrix to the number of items that a shared one keeps. None may be in use. */
void derived_trim(Matrix *source);

/* Drops all the items of a private matrix and its pattern. None may be in use. */
void derived_forget(Matrix *source);

/* For matrix.c: forgets all that is derived from a matrix that no other run is using. */
void derived_drop_all(Matrix *source);
