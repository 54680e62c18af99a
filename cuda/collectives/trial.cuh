// A known pattern to send between cards. Behind an IOMMU or a PCIe switch that is set up wrongly,
// a transfer can lose data and report no error.
#pragma once

#include "cuda/common/launch.cuh"

// Enough that NCCL does not take its path for small messages alone.
constexpr uint64_t TRIAL_BYTES = 512 << 10;

// Device memory, outside the budget. Like cuda/common, it does nothing once the run has failed.
class Trial {
  public:
    // Holds the pattern in `filled`, and zeros elsewhere, by the time that it returns.
    Trial(Run *run, Device *device, uint64_t bytes, Span filled);
    ~Trial();
    Trial(const Trial &) = delete;
    Trial &operator=(const Trial &) = delete;

    char *data() const {
        return memory;
    }

    // Whether all of it holds the pattern, once the run's stream has done its work.
    bool is_whole() const;

  private:
    Run *run;
    Device *device;
    Stream *stream; // Null on a device that is not the run's.
    uint64_t bytes;
    char *memory = nullptr;
};
