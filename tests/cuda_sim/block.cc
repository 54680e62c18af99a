/* A fiber runs one thread after another until one of them has to wait. Only then does the next
 * thread need a fiber of its own, so a kernel with no barrier never switches. */
#include "tests/cuda_sim/block.h"

#include <deque>
#include <mutex>
#include <vector>

#include "tests/cuda_sim/device.h"
#include "tests/cuda_sim/fiber.h"
#include "tests/cuda_sim/warp.h"

__thread uint3 threadIdx, blockIdx, blockDim, gridDim;

namespace sim {
namespace {

class Block {
  public:
    void run(const std::function<void()> &body, const std::function<void()> &meet_others);
    void run_new_threads();
    int64_t meet_warp(const Request &request);
    unsigned meet_block(bool predicate, bool whole_grid);

  private:
    void exit_thread(unsigned thread);
    void wake_lanes(unsigned warp, unsigned lanes);
    void open_barrier_if_full();
    void wait();
    void yield();
    Fiber *next_fiber();

    const std::function<void()> *thread_body;
    const std::function<void()> *meet_other_blocks;
    unsigned started;
    unsigned live;
    Warp warps[MAX_BLOCK_THREADS / warpSize];

    std::vector<unsigned> at_barrier;
    unsigned at_grid_barrier = 0;
    unsigned votes = 0;
    unsigned last_votes = 0;

    Fiber home;
    Fiber *running;
    Fiber *fiber_of[MAX_BLOCK_THREADS];
    std::deque<Fiber> fibers;
    std::vector<Fiber *> idle;
    std::deque<unsigned> ready;
};

__thread Block *current_block;

/* Blocks are kept for their fibers, and pass from one OS thread to another. */
std::mutex spare_lock;
auto &spare_blocks = *new std::vector<Block *>;

/* Not inlined: each call may be on another OS thread, and must find its variables afresh. */
__attribute__((noipa)) void serve_current_block() {
    current_block->run_new_threads();
}

void fiber_main() {
    for (;;) {
        serve_current_block();
    }
}

void Block::run(const std::function<void()> &body, const std::function<void()> &meet_others) {
    thread_body = &body;
    meet_other_blocks = &meet_others;
    started = 0;
    live = blockDim.x;
    for (unsigned first = 0; first < live; first += warpSize) {
        warps[first / warpSize].live = ~0U >> (warpSize - min(live - first, warpSize));
        warps[first / warpSize].waiting = 0;
    }
    running = &home;
    yield();
}

void Block::run_new_threads() {
    while (ready.empty() && started < blockDim.x) {
        unsigned thread = started++;
        threadIdx.x = thread;
        (*thread_body)();
        exit_thread(thread);
    }
    idle.push_back(running);
    yield();
}

/* Nobody waits for a thread that has exited. */
void Block::exit_thread(unsigned thread) {
    Warp &warp = warps[thread / warpSize];
    warp.live &= ~(1U << thread % warpSize);
    for_each_lane(warp.waiting, [&](unsigned lane) {
        if ((warp.waiting >> lane & 1) != 0) {
            wake_lanes(thread / warpSize, warp.try_to_answer(lane));
        }
    });
    live--;
    open_barrier_if_full();
}

void Block::wake_lanes(unsigned warp, unsigned lanes) {
    for_each_lane(lanes, [&](unsigned lane) { ready.push_back(warp * warpSize + lane); });
}

int64_t Block::meet_warp(const Request &request) {
    unsigned lane = threadIdx.x % warpSize;
    if ((request.mask >> lane & 1) == 0) {
        die("lane %u is missing from its own mask %08x", lane, request.mask);
    }
    Warp &warp = warps[threadIdx.x / warpSize];
    warp.requests[lane] = request;
    warp.waiting |= 1U << lane;
    wake_lanes(threadIdx.x / warpSize, warp.try_to_answer(lane));
    wait();
    return warp.requests[lane].answer;
}

unsigned Block::meet_block(bool predicate, bool whole_grid) {
    if (whole_grid && !*meet_other_blocks) {
        die("a grid sync in a launch that is not cooperative");
    }
    at_barrier.push_back(threadIdx.x);
    at_grid_barrier += whole_grid;
    votes += predicate;
    open_barrier_if_full();
    wait();
    return last_votes;
}

void Block::open_barrier_if_full() {
    if (live == 0 || at_barrier.size() < live) {
        return;
    }
    if (at_grid_barrier > 0) {
        if (at_grid_barrier < blockDim.x) {
            die("only %u threads of block %u reached a grid sync", at_grid_barrier, blockIdx.x);
        }
        (*meet_other_blocks)();
    }
    ready.insert(ready.end(), at_barrier.begin(), at_barrier.end());
    at_barrier.clear();
    at_grid_barrier = 0;
    last_votes = votes;
    votes = 0;
}

void Block::wait() {
    fiber_of[threadIdx.x] = running;
    yield();
}

void Block::yield() {
    Fiber *previous = running;
    running = next_fiber();
    if (running != previous) {
        previous->switch_to(*running);
    }
}

Fiber *Block::next_fiber() {
    if (!ready.empty()) {
        threadIdx.x = ready.front();
        ready.pop_front();
        return fiber_of[threadIdx.x];
    }
    if (live == 0) {
        return &home;
    }
    if (started == blockDim.x) {
        die("deadlock in block %u: %zu threads wait for the block, and %zu for their warps",
            blockIdx.x, at_barrier.size(), live - at_barrier.size());
    }
    if (idle.empty()) {
        return &fibers.emplace_back(fiber_main);
    }
    Fiber *fiber = idle.back();
    idle.pop_back();
    return fiber;
}

Block *take_block() {
    std::lock_guard guard(spare_lock);
    if (spare_blocks.empty()) {
        return new Block;
    }
    Block *block = spare_blocks.back();
    spare_blocks.pop_back();
    return block;
}

} // namespace

void run_block(const std::function<void()> &thread_body,
               const std::function<void()> &meet_other_blocks) {
    current_block = take_block();
    current_block->run(thread_body, meet_other_blocks);
    std::lock_guard guard(spare_lock);
    spare_blocks.push_back(current_block);
}

int64_t meet_warp(unsigned mask, WarpOperation operation, int64_t value, unsigned source) {
    return current_block->meet_warp({mask, operation, value, source, 0});
}

unsigned meet_block(bool predicate) {
    return current_block->meet_block(predicate, false);
}

void meet_grid() {
    current_block->meet_block(false, true);
}

} // namespace sim
