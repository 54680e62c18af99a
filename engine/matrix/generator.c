#include "engine/matrix/generator.h"

#include <inttypes.h>

#define GENERATOR_NAME(constant, name) name,
const char *const GENERATOR_NAMES[GENERATOR_COUNT] = {GENERATOR_LIST(GENERATOR_NAME)};

/* The largest that keep the vertices within MAX_DIMENSION. */
enum { MAX_WIDTH_2D = 46340, MAX_WIDTH_3D = 1290, MAX_SCALE = 30, MAX_EDGE_FACTOR = 1 << 20 };

static bool check_range(const char *field, int64_t value, int64_t low, int64_t high, Error *error) {
    if (value >= low && value <= high) {
        return true;
    }
    return fail(error, STATUS_INVALID,
                "`generate.%s` is %" PRId64 "; it must be from %" PRId64 " to %" PRId64, field,
                value, low, high);
}

static bool check_size(const Generator *generator, Error *error) {
    switch (generator->kind) {
    case GENERATOR_WHEEL:
        return check_range("spokes", generator->spokes, 3, MAX_DIMENSION - 1, error);
    case GENERATOR_GRID2D:
        return check_range("width", generator->width, 1, MAX_WIDTH_2D, error);
    case GENERATOR_GRID3D:
        return check_range("width", generator->width, 1, MAX_WIDTH_3D, error);
    default:
        return check_range("scale", generator->scale, 1, MAX_SCALE, error) &&
               check_range("edge_factor", generator->edge_factor, 1, MAX_EDGE_FACTOR, error);
    }
}

bool generator_check(const Generator *generator, uint64_t *draws, Error *error) {
    if (!check_size(generator, error)) {
        return false;
    }
    if (generator->weighted && generator->type != TYPE_AUTO && !type_is_float(generator->type)) {
        return fail(
            error, STATUS_INVALID,
            "uniform weights lie in (0, 1], which %s cannot hold; set `type` to fp32 or fp64",
            TYPE_NAMES[generator->type]);
    }
    *draws = generator_draws(generator);
    return true;
}
