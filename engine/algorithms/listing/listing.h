/* Listing simple paths and cycles, the shortest first. The run's device cuts the graph down to the
 * edges that they may use, and the host then searches those. */
#pragma once

#include "engine/algorithms/shared/path_result.h"

typedef struct {
    uint32_t source; /* NO_INDEX for the cycles through any vertex. */
    uint32_t target; /* The source again, for cycles. */
    uint64_t max_length;
    uint64_t max_count;
    bool is_undirected;
} PathRequest;

#define MAX_COUNT_PARAMETER(type)                                                                  \
    PARAMETER(type, max_count, PARAMETER_INTEGER, "Lists no more than this many.", DEFAULT(10000), \
              AT_LEAST(0))
#define COMPLETE_OUTPUT                                                                            \
    { "complete", OUTPUT_FLAG, .help = "Whether all of up to `max_length` are listed." }

/* Searches a pattern, and sets the whole result. Returns false for a NULL one. */
bool answer_by_listing(Run *run, const OperationInput *input, Matrix *edges, PathRequest request,
                       Result *result);

bool answer_with_listed(Run *run, const OperationInput *input, Matrix *paths, bool is_complete,
                        Result *result);

/* Of the paths listed, for estimates. A vast `max_count` stands for no bound. */
double usual_count(const Operand *graph, int64_t max_count);

/* The device makes `passes` over the entries, and the host then reads about `searched` more. */
Cost listing_cost(const Operand *graph, double passes, double searched, double listed_vertices);
