// The parallel layer's sorts and compaction, on OpenMP: see engine/parallel/README.md.
#pragma once

#include <utility>

#include "engine/cpu/parallel/loops.h"

inline namespace openmp {

bool exclusive_sum(Run *run, uint64_t *values, uint64_t count);
bool sort_keys(Run *run, Array<uint64_t> &keys, int bits);
bool sort_pairs(Run *run, Array<uint64_t> &keys, Array<uint64_t> &values, int bits);

constexpr uint64_t MARKS_PER_WORD = 64;

struct MarkView {
    const uint64_t *words;
    const uint64_t *before_word;

    bool has(uint64_t i) const {
        return words[i / MARKS_PER_WORD] >> (i % MARKS_PER_WORD) & 1;
    }

    // How many numbers below `i` are marked. `i` may be the end of the range.
    uint64_t before(uint64_t i) const {
        uint64_t earlier = (uint64_t{1} << (i % MARKS_PER_WORD)) - 1;
        return before_word[i / MARKS_PER_WORD] + count_bits(words[i / MARKS_PER_WORD] & earlier);
    }
};

struct Marks {
    Array<uint64_t> words;
    Array<uint64_t> before_word;
    uint64_t range = 0;
    uint64_t total = 0;

    MarkView view() const {
        return {words.data(), before_word.data()};
    }
};

template <class Test> Marks mark(Run *run, uint64_t range, Test test) {
    uint64_t word_count = range / MARKS_PER_WORD + 1;
    Marks marks = {Array<uint64_t>(run, word_count), Array<uint64_t>(run, word_count), range};
    uint64_t *words = marks.words.data();
    uint64_t *before_word = marks.before_word.data();
    each_in_parts(run, split_steps(run, word_count, range), [=](uint64_t word) {
        uint64_t first = word * MARKS_PER_WORD;
        uint64_t bits = 0;
        for (uint64_t i = first; i < min_u64(first + MARKS_PER_WORD, range); i++) {
            bits |= (test(i) ? uint64_t{1} : 0) << (i - first);
        }
        words[word] = bits;
        before_word[word] = count_bits(bits);
    });
    if (ok(run)) {
        for (uint64_t word = 0; word < word_count; word++) {
            marks.total += std::exchange(before_word[word], marks.total);
        }
    }
    return marks;
}

template <class Body> bool for_each_marked(Run *run, const Marks &marks, Body body) {
    MarkView marked = marks.view();
    Split split = split_steps(run, marks.words.size(), marks.words.size() + marks.total);
    return each_in_parts(run, split, [=](uint64_t word) {
        uint64_t index = marked.before_word[word];
        for (uint64_t bits = marked.words[word]; bits != 0; bits &= bits - 1) {
            body(word * MARKS_PER_WORD + lowest_bit(bits), index++);
        }
    });
}

} // namespace openmp
