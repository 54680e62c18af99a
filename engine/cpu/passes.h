// C++: parallel passes as lambdas, for the CPU's own operations. As in the parallel layer, all of
// this does nothing once the run has failed, so a chain of passes needs one check.
#pragma once

#include <utility>

#include "engine/cpu/parallel/loops.h"

extern "C" {
#include "engine/cpu/assemble.h"
#include "engine/cpu/operations.h"
#include "engine/cpu/reorder.h"
#include "engine/cpu/semiring/kernels.h"
#include "engine/cpu/support/shortlist.h"
#include "engine/matrix/build.h"
}

template <class T> T *allocate(Run *run, uint64_t count) {
    return ok(run) ? static_cast<T *>(memory_allocate(run, count, sizeof(T))) : nullptr;
}

template <class Work> bool each_part(Run *run, Split split, Work work) {
    sum_parts(run, split, [work](Part part) {
        work(part);
        return 0;
    });
    return ok(run);
}

// A first pass counts each part's output, so that a second knows where to write it.
class PartStarts {
  public:
    template <class Count>
    PartStarts(Run *run, Split split, Count count) : run_(run), split_(split) {
        starts_.reset(allocate<uint64_t>(run, split.parts + 1));
        uint64_t *starts = starts_.get();
        if (each_part(run, split, [=](Part part) { starts[part.index] = count(part); })) {
            for (uint64_t part = 0; part < split.parts; part++) {
                total_ += std::exchange(starts[part], total_);
            }
            starts[split.parts] = total_;
        }
        if (split.progress_to > 0) { // The second pass reports the rest.
            split_.progress_from = std::exchange(split_.progress_to, 1);
        }
    }

    uint64_t total() const {
        return total_;
    }

    // Calls `work` with each part and the span of its output.
    template <class Work> bool each(Work work) const {
        return each_part(run_, split_, [work, starts = starts_.get()](Part part) {
            work(part, Span{starts[part.index], starts[part.index + 1]});
        });
    }

  private:
    Run *run_;
    Split split_;
    uint64_t total_ = 0;
    std::unique_ptr<uint64_t[], void (*)(void *)> starts_{nullptr, memory_free};
};

// The same where one walk serves both passes: `walk(part, emit)` calls `emit` with each item.
template <class Walk> class Gathering : public PartStarts {
  public:
    Gathering(Run *run, Split split, Walk walk)
        : PartStarts(run, split,
                     [walk](Part part) {
                         uint64_t count = 0;
                         walk(part, [&](auto...) { count++; });
                         return count;
                     }),
          walk_(walk) {
    }

    // Calls `store` with each item's place in the output, and then the item.
    template <class Store> bool write(Store store) const {
        return each([store, walk = walk_](Part part, Span out) {
            walk(part, [&](auto... item) { store(out.begin++, item...); });
        });
    }

  private:
    Walk walk_;
};

// A compressed matrix of items that are a row, a column and anything else, in row-major order.
// `value` takes the same, and is called only if the content has values.
template <class Walk, class Value>
Matrix *assemble_gathered(Run *run, const Gathering<Walk> &entries, uint32_t rows, uint32_t cols,
                          Content content, Value value) {
    SCOPED_DRAFT draft = {};
    SCOPED_MEMORY uint64_t *keys = allocate<uint64_t>(run, entries.total());
    if (!keys || !draft_entries(run, &draft, rows, cols, entries.total(), content)) {
        return nullptr;
    }
    entries.write([=](uint64_t out, uint32_t row, uint32_t col, auto... rest) {
        keys[out] = key_of(row, col);
        draft.indices[out] = col;
        if (draft.values) {
            scalar_store(value(row, col, rest...), draft.values, out);
        }
    });
    return ok(run) ? draft_finish_by_keys(run, &draft, keys) : nullptr;
}
