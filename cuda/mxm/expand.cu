// The product with no mask, or a complemented one: write out every multiplication, sort them by
// place, and add up the runs. A thread for each multiplication, so neither a hub nor a single long
// row unbalances it. Rows go in batches that bound the scratch.
#include "cuda/common/assemble.cuh"
#include "cuda/common/semiring.cuh"
#include "cuda/mxm/mxm.cuh"
#include "cuda/spmv/spmv.cuh"

constexpr uint64_t LARGEST_BATCH = 1 << 26;
constexpr uint64_t BUDGET_PER_PRODUCT = 256; // A batch takes about a sixth of the device's budget.

// Whole rows of A, and the numbers of their multiplications.
struct Batch {
    Span rows;
    Span slots;
    Span products;
};

struct Term {
    uint32_t row;
    uint32_t col;
    uint64_t a_slot;
    uint64_t b_slot;
};

struct Expansion {
    SlotView a;
    View b;
    View mask;
    bool masked;
    const uint64_t *products_before; // Each of A's slots.

    __device__ Term term(const Batch &batch, uint64_t number) const {
        number += batch.products.begin;
        uint64_t a_slot =
            lower_bound_u64(products_before, batch.slots.begin, batch.slots.end, number + 1) - 1;
        uint64_t b_slot = view_row(&b, a.indices[a_slot]).begin + number - products_before[a_slot];
        return {a.row_of(a_slot), b.indices[b_slot], a_slot, b_slot};
    }
};

// Entries in order of their keys.
struct Keyed {
    Array<uint64_t> keys;
    Array<char> values;
    uint64_t count = 0;
};

static Array<uint64_t> count_products(Run *run, View a, View b) {
    Array<uint64_t> counts(run, a.slots + 1);
    uint64_t *count = counts.data();
    for_each(run, counts.size(), [=] __device__(uint64_t slot) {
        Span row = slot < a.slots ? view_row(&b, a.indices[slot]) : Span{};
        count[slot] = row.end - row.begin;
    });
    exclusive_sum(run, count, counts.size());
    return counts;
}

// As many rows from `first` as stay within the limit, and at least one.
static Batch next_batch(Run *run, Expansion expansion, uint64_t first, uint64_t limit) {
    Array<Batch> result(run, 1);
    Batch *batch = result.data();
    for_each(run, 1, [=] __device__(uint64_t) {
        const View *a = &expansion.a;
        uint64_t begin = expansion.products_before[view_offset(a, first)];
        uint64_t end = first + 1;
        for (uint64_t beyond = a->stored_rows + uint64_t{1}; beyond - end > 1;) {
            uint64_t middle = (end + beyond) / 2;
            bool fits = expansion.products_before[view_offset(a, middle)] - begin <= limit;
            (fits ? end : beyond) = middle;
        }
        Span slots = {view_offset(a, first), view_offset(a, end)};
        *batch = {{first, end}, slots, {begin, expansion.products_before[slots.end]}};
    });
    return read_back(run, batch);
}

template <class R, class In = typename R::Input>
static void write_terms(Run *run, R ring, Expansion expansion, Batch batch, const Marks &kept,
                        KeyLayout layout, bool by_row, uint64_t *keys, PayloadView values) {
    Values<In> a_values(expansion.a);
    Values<In> b_values(expansion.b);
    for_each_marked(run, kept, [=] __device__(uint64_t number, uint64_t rank) {
        Term term = expansion.term(batch, number);
        Position at = {term.row, expansion.a.indices[term.a_slot], term.col};
        keys[rank] = by_row ? term.row : layout.key(term.row, term.col);
        values.set(rank, to_scalar(ring.times(a_values[term.a_slot], b_values[term.b_slot], at)));
    });
}

// For a reduction the key is the row alone, and the terms are already in order.
static Keyed sorted_terms(Run *run, Expansion expansion, Batch batch, KeyLayout layout,
                          const Product *product) {
    Marks kept =
        mark(run, batch.products.end - batch.products.begin, [=] __device__(uint64_t number) {
            if (!expansion.masked) {
                return true;
            }
            Term term = expansion.term(batch, number);
            return view_find(&expansion.mask, term.row, term.col) == NO_SLOT;
        });
    Array<uint64_t> keys(run, kept.total);
    Type type = product->signature.output;
    Payloads payloads(run, type, kept.total);
    bool by_row = product->reduce != REDUCE_NONE;
    with_generic_ring(product->signature, [&](auto ring) {
        write_terms(run, ring, expansion, batch, kept, layout, by_row, keys.data(),
                    payloads.view());
    });
    sort_pairs(run, keys, payloads.words, by_row ? 0 : layout.bits());
    Array<char> values(run, kept.total * type_size(type));
    store_payloads(run, payloads, values.data());
    return {std::move(keys), std::move(values), kept.total};
}

// The runs of equal keys are the rows of a matrix, and their sums its product with ones.
static Keyed add_runs(Run *run, const Keyed &terms, Type type, Monoid monoid) {
    const uint64_t *key = terms.keys.data();
    uint64_t count = terms.count;
    Marks starts = mark(run, count + 1, [=] __device__(uint64_t i) {
        return i == 0 || i == count || key[i] != key[i - 1];
    });
    uint64_t runs = ok(run) ? starts.total - 1 : 0;
    Array<uint64_t> offsets(run, runs + 1);
    Keyed sums = {Array<uint64_t>(run, runs), Array<char>(run, runs * type_size(type)), runs};
    uint64_t *offset = offsets.data();
    uint64_t *run_key = sums.keys.data();
    for_each_marked(run, starts, [=] __device__(uint64_t i, uint64_t rank) {
        offset[rank] = i;
        if (i < count) {
            run_key[rank] = key[i];
        }
    });

    View ones = {};
    ones.iso_value = scalar_cast(scalar_bool(true), type);
    View rows = {};
    rows.format = FORMAT_SPARSE;
    rows.type = type;
    rows.rows = rows.stored_rows = static_cast<uint32_t>(runs);
    rows.slots = count;
    rows.wide_offsets = true;
    rows.offsets = offset;
    rows.values = terms.values.data();
    spmv_by_scan(run, {{monoid, MULTIPLY_FIRST}, type, type}, rows, ones, sums.values.data());
    return sums;
}

static void copy_entries(Run *run, Keyed &to, const Keyed &from, size_t value_size) {
    if (ok(run)) {
        copy_on_device(run, to.keys.data() + to.count, from.keys.data(),
                       from.count * sizeof(uint64_t));
        copy_on_device(run, to.values.data() + to.count * value_size, from.values.data(),
                       from.count * value_size);
        to.count += from.count;
    }
}

static void append(Run *run, Keyed &all, Keyed more, size_t value_size) {
    if (all.count == 0) {
        all = std::move(more);
        return;
    }
    if (all.count + more.count > all.keys.size()) {
        uint64_t room = all.count + all.count / 2 + more.count;
        Keyed larger = {Array<uint64_t>(run, room), Array<char>(run, room * value_size)};
        copy_entries(run, larger, all, value_size);
        all = std::move(larger);
    }
    copy_entries(run, all, more, value_size);
}

static Keyed multiply_batches(Run *run, const Product *product, KeyLayout layout) {
    Slots a(run, product->a, READ_ENTRIES);
    View b = view_of(run, product->b, READ_ENTRIES | READ_LOOKUP);
    View mask = view_of(run, product->mask, READ_PATTERN | READ_LOOKUP);
    Array<uint64_t> products_before = count_products(run, a.view, b);
    Expansion expansion = {a.view, b, mask, product->mask != nullptr, products_before.data()};
    uint64_t limit = min_u64(LARGEST_BATCH, run->device->budget / BUDGET_PER_PRODUCT);
    Type type = product->signature.output;

    Keyed all;
    for (uint64_t first = 0; first < a.view.stored_rows && run_continues(run);) {
        run_progress(run, static_cast<double>(first) / a.view.stored_rows);
        Batch batch = next_batch(run, expansion, first, limit);
        Keyed terms = sorted_terms(run, expansion, batch, layout, product);
        append(run, all, add_runs(run, terms, type, product->signature.semiring.monoid),
               type_size(type));
        first = batch.rows.end;
    }
    return all;
}

Matrix *cuda_mxm_rows(Run *run, const Product *product) {
    run_note_kernel(run, "expand");
    KeyLayout layout = product->reduce == REDUCE_NONE
                           ? KeyLayout(product->a->rows, product->b->cols)
                           : KeyLayout(1, product->a->rows);
    Keyed entries = multiply_batches(run, product, layout);
    Type type = product->signature.output;
    OwnedMatrix result = matrix_from_keys(run, layout, entries.keys.data(), entries.count, type);
    copy_on_device(run, allocate_values(run, result.get()), entries.values.data(),
                   entries.count * type_size(type));
    if (product->reduce == REDUCE_SCALAR) {
        return ok(run)
                   ? matrix_reduce_to_matrix(run, result.get(), product->signature.semiring.monoid)
                   : nullptr;
    }
    return finished(run, result);
}
