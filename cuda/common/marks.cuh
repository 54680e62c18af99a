// Stream compaction: mark some of a range of numbers, then ask where each marked one lands.
#pragma once

#include "cuda/common/primitives.cuh"
#include "cuda/common/warp.cuh"
#include "cuda/kernels/sorting.cuh"

struct Marks {
    Array<uint32_t> words;
    Array<uint64_t> before_word;
    uint64_t range = 0;
    uint64_t total = 0;

    MarkView view() const {
        return {words.data(), before_word.data()};
    }
};

template <class Test>
__global__ void mark_kernel(uint64_t range, uint64_t word_count, Test test, uint32_t *words,
                            uint64_t *counts) {
    for (uint64_t word = warp_number(); word < word_count; word += warp_count()) {
        uint64_t i = word * WARP_THREADS + lane_number();
        uint32_t bits = __ballot_sync(ALL_LANES, i < range && test(i));
        if (lane_number() == 0) {
            words[word] = bits;
            counts[word] = __popc(bits);
        }
    }
}

// Calls `test` once for each number below `range`, and waits for the total.
template <class Test> Marks mark(Run *run, uint64_t range, Test test) {
    // One word more than the range needs, which is empty and so holds the total before it.
    uint64_t word_count = divide_up(range, WARP_THREADS) + 1;
    Marks marks = {Array<uint32_t>(run, word_count), Array<uint64_t>(run, word_count), range};
    launch(run, grid_for(run, word_count * WARP_THREADS), mark_kernel<Test>, range, word_count,
           test, marks.words.data(), marks.before_word.data());
    if (exclusive_sum(run, marks.before_word.data(), word_count)) {
        marks.total = read_back(run, marks.before_word.data() + word_count - 1);
    }
    return marks;
}

// Calls body(number, its index among the marked) for each marked number.
template <class Body> bool for_each_marked(Run *run, const Marks &marks, Body body) {
    MarkView marked = marks.view();
    return for_each(run, marks.total ? marks.range : 0, [=] __device__(uint64_t i) {
        if (marked.has(i)) {
            body(i, marked.before(i));
        }
    });
}
