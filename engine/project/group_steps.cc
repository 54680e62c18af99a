#include <parallel/sorting.h>

#include "engine/project/words.h"

extern "C" {
#include "engine/project/group_steps.h"
}

namespace {

// How many neighbours one thread takes in a pass of a reduction.
constexpr uint64_t FAN_IN = 32;

// Ids whose range is at most so many times their count are numbered by a flag for each, unsorted.
constexpr uint64_t MOST_FLAGS_PER_WORD = 16;

struct WordBounds {
    uint64_t least;
    uint64_t greatest;
};

// Of the words with the bits of `flip` flipped.
WordBounds range_of(Run *run, const uint64_t *words, uint64_t count, uint64_t flip) {
    auto minima = Array<uint64_t>::filled_with_byte(run, 2, 0xff);
    uint64_t *least = minima.data();
    for_each(run, divide_up(count, FAN_IN), [=] DEVICE(uint64_t chunk) {
        uint64_t own[2] = {UINT64_MAX, UINT64_MAX};
        for (uint64_t i = chunk * FAN_IN; i < min_u64((chunk + 1) * FAN_IN, count); i++) {
            own[0] = min_u64(own[0], words[i] ^ flip);
            own[1] = min_u64(own[1], ~(words[i] ^ flip));
        }
        for (int end = 0; end < 2; end++) {
            if (own[end] < Atomics::peek(least + end)) {
                Atomics::fetch_min(least + end, own[end]);
            }
        }
    });
    WordBounds range = read_back(run, reinterpret_cast<const WordBounds *>(least));
    return {range.least, ~range.greatest};
}

// Both of these take words that are at most `span` above `base`, with wrapping.
Array<uint64_t> number_by_flags(Run *run, uint64_t *words, uint64_t count, uint64_t base,
                                uint64_t span) {
    auto flags = Array<uint8_t>::zeroed(run, span + 1);
    uint8_t *is_used = flags.data();
    for_each(run, count, [=] DEVICE(uint64_t i) {
        uint8_t *flag = is_used + (words[i] - base);
        if (!Atomics::peek(flag)) {
            Atomics::store(flag, uint8_t{1});
        }
    });
    Marks used = mark(run, span + 1, [=] DEVICE(uint64_t i) { return is_used[i] != 0; });
    MarkView marked = used.view();
    for_each(run, count, [=] DEVICE(uint64_t i) { words[i] = marked.before(words[i] - base); });
    Array<uint64_t> distinct(run, used.total);
    uint64_t *out = distinct.data();
    for_each_marked(run, used, [=] DEVICE(uint64_t i, uint64_t index) { out[index] = base + i; });
    return distinct;
}

Marks mark_firsts(Run *run, const uint64_t *sorted, uint64_t count) {
    return mark(run, count,
                [=] DEVICE(uint64_t i) { return i == 0 || sorted[i] != sorted[i - 1]; });
}

Array<uint64_t> number_by_sorting(Run *run, uint64_t *words, uint64_t count, uint64_t base,
                                  uint64_t span) {
    Array<uint64_t> keys(run, count);
    Array<uint64_t> places(run, count);
    uint64_t *key = keys.data();
    uint64_t *place = places.data();
    for_each(run, count, [=] DEVICE(uint64_t i) {
        key[i] = words[i] - base;
        place[i] = i;
    });
    sort_pairs(run, keys, places, span == UINT64_MAX ? 64 : bits_for(span + 1));
    key = keys.data();
    place = places.data();
    Marks firsts = mark_firsts(run, key, count);
    MarkView marked = firsts.view();
    for_each(run, count, [=] DEVICE(uint64_t i) { words[place[i]] = marked.before(i + 1) - 1; });
    Array<uint64_t> distinct(run, firsts.total);
    uint64_t *out = distinct.data();
    for_each_marked(run, firsts,
                    [=] DEVICE(uint64_t i, uint64_t index) { out[index] = base + key[i]; });
    return distinct;
}

// A RowGroups on the device.
struct GroupView {
    const uint64_t *keys;
    const uint64_t *order;
    const uint64_t *starts;
    int col_bits;

    GroupView(Run *run, const RowGroups *groups)
        : keys(read_as<uint64_t>(run, groups->keys)), order(read_as<uint64_t>(run, groups->order)),
          starts(read_as<uint64_t>(run, groups->starts)), col_bits(groups->col_bits) {
    }

    DEVICE uint64_t key(uint64_t group) const {
        return keys[starts[group]];
    }

    DEVICE uint64_t source_of(uint64_t pair) const {
        return pair >> col_bits;
    }

    DEVICE uint64_t target_of(uint64_t pair) const {
        return pair & ((uint64_t{1} << col_bits) - 1);
    }
};

// Partial results, in the order of the sorted keys.
struct Partials {
    Duplicates rule;
    Type type; // Of the words.
    uint64_t *words;
    // If not null: how often each integer sum has wrapped, up less down. It is exact if that is 0.
    uint32_t *wraps;

    template <class T> DEVICE void merge_as(uint64_t into, uint64_t from) const {
        T x = from_word<T>(words[into]);
        T y = from_word<T>(words[from]);
        T merged = rule == DUPLICATES_SUM   ? sum_of(x, y)
                   : rule == DUPLICATES_MIN ? lesser_of(x, y)
                                            : greater_of(x, y);
        words[into] = to_word(merged);
        if (wraps) {
            uint32_t down = is_less(y, T{}) && is_less(x, merged);
            uint32_t up = is_less(T{}, y) && is_less(merged, x);
            wraps[into] += wraps[from] + up - down;
        }
    }

    DEVICE void merge(uint64_t into, uint64_t from) const {
        if (type == TYPE_FP64) {
            merge_as<double>(into, from);
        } else if (type == TYPE_UINT64) {
            merge_as<uint64_t>(into, from);
        } else {
            merge_as<int64_t>(into, from);
        }
    }
};

// After each pass, the part of a group that lies in one chunk has its result at its first place.
// The chunks grow until one has everything, so a group of any length is shared among threads.
void merge_by_tree(Run *run, const uint64_t *keys, uint64_t count, Partials partials) {
    for (uint64_t stride = 1; stride < count; stride *= FAN_IN) {
        uint64_t length = stride * FAN_IN;
        for_each(run, divide_up(count, length), [=] DEVICE(uint64_t chunk) {
            uint64_t head = chunk * length;
            uint64_t end = min_u64(head + length, count);
            for (uint64_t seam = head + stride; seam < end; seam += stride) {
                uint64_t key = keys[seam];
                if (keys[seam - 1] != key) {
                    head = seam;
                    continue;
                }
                head = keys[head] == key ? head : lower_bound_u64(keys, head, seam, key);
                partials.merge(head, seam);
            }
        });
    }
}

// The key of the first group that has repeats, or with `wraps` whose sum has wrapped.
uint64_t first_fault(Run *run, GroupView view, uint64_t groups, const uint32_t *wraps) {
    auto found = Array<uint64_t>::filled_with_byte(run, 1, 0xff);
    uint64_t *least = found.data();
    for_each(run, groups, [=] DEVICE(uint64_t group) {
        uint64_t start = view.starts[group];
        bool is_fault = wraps ? wraps[start] != 0 : view.starts[group + 1] - start > 1;
        if (is_fault && view.keys[start] < Atomics::peek(least)) {
            Atomics::fetch_min(least, view.keys[start]);
        }
    });
    return read_back(run, least);
}

DEVICE void store_word(uint64_t word, Type from, Type to, void *values, uint64_t slot) {
    scalar_store(scalar_cast(word_as_scalar(word, from), to), values, slot);
}

// A key for each entry, sorted, and its word if `merged` is not null.
struct KeyedEntries {
    Array<uint64_t> keys;
    Array<uint64_t> words;
};

KeyedEntries both_ways(Run *run, const RowGroups *groups, const uint64_t *merged) {
    GroupView view(run, groups);
    uint64_t count = groups->count;
    Marks mirrored = mark(run, count, [=] DEVICE(uint64_t group) {
        return view.source_of(view.key(group)) != view.target_of(view.key(group));
    });
    KeyedEntries entries = {Array<uint64_t>(run, count + mirrored.total),
                            Array<uint64_t>(run, merged ? count + mirrored.total : 0)};
    uint64_t *keys = entries.keys.data();
    uint64_t *words = entries.words.data();
    MarkView marked = mirrored.view();
    for_each(run, count, [=] DEVICE(uint64_t group) {
        uint64_t key = view.key(group);
        uint64_t mirror = marked.has(group) ? count + marked.before(group) : group;
        keys[group] = key;
        keys[mirror] = view.target_of(key) << view.col_bits | view.source_of(key);
        if (merged) {
            words[group] = words[mirror] = merged[group];
        }
    });
    if (merged) {
        sort_pairs(run, entries.keys, entries.words, 2 * view.col_bits);
    } else {
        sort_keys(run, entries.keys, 2 * view.col_bits);
    }
    return entries;
}

Array<uint64_t> distinct_keys(Run *run, const RowGroups *groups) {
    GroupView view(run, groups);
    Array<uint64_t> keys(run, groups->count);
    uint64_t *out = keys.data();
    for_each(run, groups->count, [=] DEVICE(uint64_t group) { out[group] = view.key(group); });
    return keys;
}

} // namespace

bool STEP(number_words)(Run *run, uint64_t *words, uint64_t count, bool is_signed,
                        Buffer **distinct) {
    if (count == 0) {
        *distinct = Array<uint64_t>(run, 0).release();
        return ok(run);
    }
    uint64_t flip = is_signed ? uint64_t{1} << 63 : 0;
    WordBounds range = range_of(run, words, count, flip);
    uint64_t span = range.greatest - range.least;
    auto number = span / MOST_FLAGS_PER_WORD < count ? number_by_flags : number_by_sorting;
    *distinct = number(run, words, count, range.least ^ flip, span).release();
    return ok(run);
}

bool STEP(look_up_words)(Run *run, uint64_t *words, uint64_t count, const uint32_t *items) {
    return for_each(run, count, [=] DEVICE(uint64_t i) { words[i] = items[words[i]]; });
}

bool STEP(group_pairs)(Run *run, IndexPairs pairs, bool with_order, RowGroups *groups) {
    int col_bits = bits_for(pairs.cols);
    uint64_t count = pairs.count;
    Array<uint64_t> keys(run, count);
    Array<uint64_t> order = with_order ? Array<uint64_t>(run, count) : Array<uint64_t>();
    uint64_t *key = keys.data();
    uint64_t *place = order.data();
    for_each(run, count, [=] DEVICE(uint64_t i) {
        uint64_t source = pairs.sources[i];
        uint64_t target = pairs.targets ? pairs.targets[i] : 0;
        bool turns = pairs.is_undirected && source > target;
        key[i] = turns ? target << col_bits | source : source << col_bits | target;
        if (with_order) {
            place[i] = i;
        }
    });
    int bits = bits_for(pairs.rows) + col_bits;
    if (with_order) {
        sort_pairs(run, keys, order, bits);
    } else {
        sort_keys(run, keys, bits);
    }
    Marks firsts = mark_firsts(run, keys.data(), count);
    uint64_t total = firsts.total;
    Array<uint64_t> starts(run, total + 1);
    uint64_t *start = starts.data();
    for_each_marked(run, firsts, [=] DEVICE(uint64_t i, uint64_t group) { start[group] = i; });
    for_each(run, 1, [=] DEVICE(uint64_t) { start[total] = count; });
    *groups = {pairs, total, col_bits, keys.release(), order.release(), starts.release()};
    return ok(run);
}

bool STEP(merge_groups)(Run *run, const RowGroups *groups, const uint64_t *values, MergeRule *rule,
                        uint64_t *merged) {
    GroupView view(run, groups);
    uint64_t count = groups->pairs.count;
    bool has_repeats = groups->count < count;
    bool is_refused = rule->rule == DUPLICATES_ERROR && has_repeats;
    rule->key = is_refused ? first_fault(run, view, groups->count, nullptr) : NO_KEY;
    if (!values) {
        return for_each(run, groups->count, [=] DEVICE(uint64_t group) {
            merged[group] = view.starts[group + 1] - view.starts[group];
        });
    }
    bool takes_last = rule->rule == DUPLICATES_LAST;
    if (!has_repeats || is_refused || takes_last || rule->rule == DUPLICATES_FIRST) {
        return for_each(run, groups->count, [=] DEVICE(uint64_t group) {
            uint64_t taken = takes_last ? view.starts[group + 1] - 1 : view.starts[group];
            merged[group] = values[view.order[taken]];
        });
    }
    bool is_checked = rule->rule == DUPLICATES_SUM && !rule->wraps && !type_is_float(rule->type);
    Array<uint64_t> words(run, count);
    auto wraps = is_checked ? Array<uint32_t>::zeroed(run, count) : Array<uint32_t>();
    Partials partials = {rule->rule, word_type(rule->type), words.data(), wraps.data()};
    for_each(run, count, [=] DEVICE(uint64_t i) { partials.words[i] = values[view.order[i]]; });
    merge_by_tree(run, view.keys, count, partials);
    for_each(run, groups->count,
             [=] DEVICE(uint64_t group) { merged[group] = partials.words[view.starts[group]]; });
    rule->key = is_checked ? first_fault(run, view, groups->count, partials.wraps) : NO_KEY;
    return ok(run);
}

bool STEP(count_long_words)(Run *run, const uint64_t *words, uint64_t count, bool is_signed,
                            uint64_t *long_words) {
    *long_words = sum_each(run, count, [=] DEVICE(uint64_t i) -> uint64_t {
        uint64_t magnitude = is_signed && words[i] >> 63 ? 0 - words[i] : words[i];
        return magnitude > uint64_t{1} << 53;
    });
    return ok(run);
}

bool STEP(assemble_groups)(Run *run, const RowGroups *groups, const uint64_t *merged, Type type,
                           Content content, Matrix **matrix) {
    const IndexPairs &pairs = groups->pairs;
    KeyedEntries entries = pairs.is_undirected
                               ? both_ways(run, groups, content.valued ? merged : nullptr)
                               : KeyedEntries{distinct_keys(run, groups), {}};
    const uint64_t *keys = entries.keys.data();
    const uint64_t *words = pairs.is_undirected ? entries.words.data() : merged;
    uint64_t count = entries.keys.size();
    SCOPED_DRAFT draft = {};
    if (!ok(run) || !draft_entries(run, &draft, pairs.rows, pairs.cols, count, content) ||
        !draft_offsets(run, &draft, nullptr)) {
        return false;
    }
    GroupView view(run, groups);
    void *offsets = draft.offsets;
    uint32_t *indices = draft.indices;
    void *values = draft.values;
    bool is_wide = draft.matrix->wide_offsets;
    Type stored = draft.matrix->type;
    for_each(run, pairs.rows + uint64_t{1}, [=] DEVICE(uint64_t row) {
        offset_store(offsets, is_wide, row, lower_bound_u64(keys, 0, count, row << view.col_bits));
    });
    for_each(run, count, [=] DEVICE(uint64_t slot) {
        indices[slot] = static_cast<uint32_t>(view.target_of(keys[slot]));
        if (values) {
            store_word(words[slot], type, stored, values, slot);
        }
    });
    draft.matrix->symmetric = pairs.is_undirected;
    *matrix = ok(run) ? draft_finish(&draft) : nullptr;
    return ok(run);
}

bool STEP(scatter_groups)(Run *run, const RowGroups *groups, const uint64_t *merged, Type type,
                          const Draft *draft, uint32_t width, uint32_t column) {
    GroupView view(run, groups);
    uint8_t *bitmap = draft->bitmap;
    void *values = draft->values;
    Type stored = draft->matrix->type;
    return for_each(run, groups->count, [=] DEVICE(uint64_t group) {
        uint64_t slot = view.source_of(view.key(group)) * width + column;
        if (bitmap) {
            bitmap[slot] = 1;
        }
        if (values) {
            store_word(merged[group], type, stored, values, slot);
        }
    });
}
