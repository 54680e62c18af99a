/* Trying a function of one's own on sample values. Its operands and its result have one type. */
#pragma once

#include "engine/algebra/function.h"
#include "engine/base/error.h"

/* Fails with a counter-example, in a message that starts with `field`. Floats may differ by
 * rounding. */
bool check_commutes_and_associates(const Function *plus, const char *field, Error *error);

/* The same, and for the identity and the terminal. */
bool check_is_monoid(const OwnMonoid *monoid, const char *field, Error *error);

/* Whether the identity is right, but the function stumbles over it, as log-sum-exp does when it
 * subtracts one infinity from another. Kernels add identities freely, so it must pass them by. */
bool identity_needs_guard(const OwnMonoid *monoid);
