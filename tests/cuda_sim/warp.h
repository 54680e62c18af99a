/* Where the lanes of a warp meet, and what each takes away. */
#pragma once

#include <cuda_runtime.h>

namespace sim {

struct Request {
    unsigned mask;
    WarpOperation operation;
    int64_t value;
    unsigned source;
    int64_t answer;
};

struct Warp {
    unsigned live;
    unsigned waiting;
    Request requests[warpSize];

    /* If every live lane that a waiting lane names waits with the same mask and operation, answers
     * them and returns them. Otherwise 0. */
    unsigned try_to_answer(unsigned lane);
};

template <class Visit> void for_each_lane(unsigned lanes, Visit visit) {
    for (; lanes != 0; lanes &= lanes - 1) {
        visit(__builtin_ctz(lanes));
    }
}

} // namespace sim
