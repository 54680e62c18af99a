/* Checks a launch, and runs its blocks: in turn, or on an OS thread each if it is cooperative. */
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "tests/cuda_sim/block.h"
#include "tests/cuda_sim/device.h"

__shared__ uint4 dynamic_shared_memory[sim::MAX_SHARED_BYTES / sizeof(uint4)];

namespace sim {
namespace {

/* A card holds up to 32. Two keep the grids that size themselves by it small. */
constexpr int MAX_RESIDENT_BLOCKS = 2;

std::mutex limits_lock;
std::map<std::pair<int, const void *>, size_t> shared_limits; /* By device and kernel. */

class GridBarrier {
  public:
    explicit GridBarrier(unsigned block_count) : blocks(block_count) {
    }

    void meet() {
        std::unique_lock guard(lock);
        waiting++;
        check_for_deadlock();
        if (waiting == blocks) {
            waiting = 0;
            round++;
            opened.notify_all();
        } else {
            opened.wait(guard, [&, arrived = round] { return round != arrived; });
        }
    }

    void leave() {
        std::lock_guard guard(lock);
        exited++;
        check_for_deadlock();
    }

  private:
    void check_for_deadlock() const {
        if (waiting > 0 && exited > 0) {
            die("deadlock: a block has exited while another waits at a grid sync");
        }
    }

    std::mutex lock;
    std::condition_variable opened;
    unsigned blocks;
    unsigned waiting = 0;
    unsigned exited = 0;
    uint64_t round = 0;
};

size_t shared_limit(const void *kernel) {
    std::lock_guard guard(limits_lock);
    auto found = shared_limits.find({current_device(), kernel});
    return found == shared_limits.end() ? DEFAULT_SHARED_BYTES : found->second;
}

bool is_cooperative(const cudaLaunchConfig_t &config) {
    return std::any_of(config.attrs, config.attrs + config.numAttrs, [](const auto &attribute) {
        return attribute.id == cudaLaunchAttributeCooperative && attribute.val.cooperative != 0;
    });
}

void check_launch(const cudaLaunchConfig_t &config, const void *kernel) {
    dim3 grid = config.gridDim;
    dim3 block = config.blockDim;
    if (grid.y != 1 || grid.z != 1 || block.y != 1 || block.z != 1) {
        die("only one-dimensional launches are simulated");
    }
    if (grid.x == 0 || grid.x > INT32_MAX || block.x == 0 || block.x > MAX_BLOCK_THREADS) {
        die("a launch of %u blocks of %u threads", grid.x, block.x);
    }
    if (config.dynamicSmemBytes > shared_limit(kernel)) {
        die("a launch with %zu bytes of dynamic shared memory, above its kernel's limit of %zu",
            config.dynamicSmemBytes, shared_limit(kernel));
    }
    unsigned resident = card().multiProcessorCount *
                        blocks_per_multiprocessor(kernel, block.x, config.dynamicSmemBytes);
    if (is_cooperative(config) && grid.x > resident) {
        die("a cooperative launch of %u blocks, where %u fit at once", grid.x, resident);
    }
}

void run_blocks(const cudaLaunchConfig_t &config, unsigned begin, unsigned end,
                const std::function<void()> &thread_body,
                const std::function<void()> &meet_other_blocks) {
    gridDim = {config.gridDim.x, 1, 1};
    blockDim = {config.blockDim.x, 1, 1};
    char *shared = (char *)dynamic_shared_memory;
    size_t unused_bytes = MAX_SHARED_BYTES - config.dynamicSmemBytes;
    ASAN_POISON_MEMORY_REGION(shared + config.dynamicSmemBytes, unused_bytes);
    /* Last block first, so that nothing comes to depend on their order. */
    for (unsigned block = end; block-- > begin;) {
        blockIdx.x = block;
        memset(shared, GARBAGE_BYTE, config.dynamicSmemBytes);
        run_block(thread_body, meet_other_blocks);
    }
    ASAN_UNPOISON_MEMORY_REGION(shared + config.dynamicSmemBytes, unused_bytes);
}

void run_cooperatively(const cudaLaunchConfig_t &config, const std::function<void()> &thread_body) {
    GridBarrier barrier(config.gridDim.x);
    std::vector<std::thread> threads;
    for (unsigned block = 0; block < config.gridDim.x; block++) {
        threads.emplace_back([&, block] {
            run_blocks(config, block, block + 1, thread_body, [&] { barrier.meet(); });
            barrier.leave();
        });
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
}

} // namespace

int blocks_per_multiprocessor(const void *kernel, int threads, size_t shared_bytes) {
    if (threads > MAX_BLOCK_THREADS || shared_bytes > shared_limit(kernel)) {
        return 0;
    }
    return min(MAX_RESIDENT_BLOCKS, int(card().sharedMemPerMultiprocessor / (shared_bytes + 1024)));
}

cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel,
                   const std::function<void()> &thread_body) {
    if (cudaError_t error = count_launch()) {
        return error;
    }
    check_launch(config, kernel);
    if (is_cooperative(config)) {
        run_cooperatively(config, thread_body);
    } else {
        run_blocks(config, 0, config.gridDim.x, thread_body, nullptr);
    }
    return cudaSuccess;
}

} // namespace sim

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value) {
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
        if (value < 0 || (size_t)value > sim::card().sharedMemPerBlockOptin) {
            return sim::record(cudaErrorInvalidValue);
        }
        std::lock_guard guard(sim::limits_lock);
        sim::shared_limits[{sim::current_device(), kernel}] = value;
    }
    return sim::health();
}
