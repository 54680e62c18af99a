// For steps: random numbers that depend on their key alone, and so not on threads or back ends.
#pragma once

#include "engine/base/integer.h"

class Draws {
  public:
    HOST_DEVICE Draws(uint64_t key, uint64_t counter) : state_(key ^ scramble(counter)) {
    }

    HOST_DEVICE uint64_t bits() {
        return state_ = scramble(state_);
    }

    // The high half of a product with 64 random bits.
    HOST_DEVICE uint64_t below(uint64_t bound) {
        return static_cast<uint64_t>(static_cast<__uint128_t>(bits()) * bound >> 64);
    }

    // Above 0 and below 1, and exact.
    HOST_DEVICE double fraction() {
        return static_cast<double>(bits() >> 11 | 1) * 0x1p-53;
    }

  private:
    uint64_t state_;
};
