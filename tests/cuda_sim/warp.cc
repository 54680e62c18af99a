#include "tests/cuda_sim/warp.h"

namespace sim {
namespace {

constexpr int64_t GARBAGE = GARBAGE_BYTE * 0x0101010101010101;

int64_t combine(WarpOperation operation, int64_t a, int64_t b) {
    switch (operation) {
    case WarpOperation::ADD:
        return a + b;
    case WarpOperation::MIN:
        return min(a, b);
    case WarpOperation::MAX:
        return max(a, b);
    case WarpOperation::AND:
        return a & b;
    default:
        return a | b;
    }
}

unsigned lanes_holding(const Request *requests, unsigned lanes, int64_t value) {
    unsigned holding = 0;
    for_each_lane(
        lanes, [&](unsigned lane) { holding |= unsigned{requests[lane].value == value} << lane; });
    return holding;
}

int64_t common_answer(const Request *requests, unsigned lanes) {
    const Request &first = requests[__builtin_ctz(lanes)];
    if (first.operation == WarpOperation::BALLOT) {
        return lanes & ~lanes_holding(requests, lanes, 0);
    }
    int64_t sum = first.value;
    for_each_lane(lanes & (lanes - 1), [&](unsigned lane) {
        sum = combine(first.operation, sum, requests[lane].value);
    });
    return sum;
}

void answer(Request *requests, unsigned lanes, WarpOperation operation) {
    if (operation == WarpOperation::SHUFFLE) {
        for_each_lane(lanes, [&](unsigned lane) {
            unsigned source = requests[lane].source;
            requests[lane].answer = (lanes >> source & 1) != 0 ? requests[source].value : GARBAGE;
        });
    } else if (operation == WarpOperation::MATCH) {
        for_each_lane(lanes, [&](unsigned lane) {
            requests[lane].answer = lanes_holding(requests, lanes, requests[lane].value);
        });
    } else {
        int64_t common = common_answer(requests, lanes);
        for_each_lane(lanes, [&](unsigned lane) { requests[lane].answer = common; });
    }
}

} // namespace

unsigned Warp::try_to_answer(unsigned lane) {
    const Request &request = requests[lane];
    unsigned lanes = request.mask & live;
    if ((lanes & ~waiting) != 0) {
        return 0;
    }
    bool agreed = true;
    for_each_lane(lanes, [&](unsigned other) {
        agreed &= requests[other].mask == request.mask;
        agreed &= requests[other].operation == request.operation;
    });
    if (!agreed) {
        return 0;
    }
    answer(requests, lanes, request.operation);
    waiting &= ~lanes;
    return lanes;
}

} // namespace sim
