// A batch of rows with no accumulator: write out every term, sort them by place, and add up the
// runs. It takes any ring and gives the same bits on every run. With a thread for each term, not
// even a single long row unbalances it.
#include "cuda/kernels/rows/expand.cuh"

#include "cuda/mxm/rows/rows.cuh"
#include "cuda/spmv/spmv.cuh"

// Entries in order of their keys.
struct KeyedTerms {
    Array<uint64_t> keys;
    Array<char> values;
    uint64_t count = 0;
};

static KeyedTerms sorted_terms(Run *run, RowOperands operands, RowBatch batch, KeyLayout layout) {
    Marks kept = mark(run, batch.terms.end - batch.terms.begin, [=] __device__(uint64_t number) {
        if (!operands.is_masked) {
            return true;
        }
        Term term = find_term(operands, batch, number);
        return operands.allows(operands.mask_row(view_row_at(&operands.a, term.position)),
                               term.col);
    });
    Array<uint64_t> keys(run, kept.total);
    Type type = operands.signature.output;
    Payloads payloads(run, type, kept.total);
    generic_kernel(run, TEMPLATE_ROWS_EXPAND, operands.signature, INSTANCE(term_kernel<R>))
        .launch(run, grid_for(run, kept.total ? kept.range : 0), operands, batch,
                TermOutput{kept.view(), layout, keys.data(), payloads.view()});
    sort_pairs(run, keys, payloads.words, layout.bits());
    Array<char> values(run, kept.total * type_size(type));
    store_payloads(run, payloads, values.data());
    return {std::move(keys), std::move(values), kept.total};
}

// The runs of equal keys are the rows of a matrix, and their sums its product with ones.
static KeyedTerms add_runs(Run *run, const KeyedTerms &terms, Type type, Semiring semiring) {
    const uint64_t *key = terms.keys.data();
    uint64_t count = terms.count;
    Marks starts = mark(run, count + 1, [=] __device__(uint64_t i) {
        return i == 0 || i == count || key[i] != key[i - 1];
    });
    uint64_t runs = ok(run) ? starts.total - 1 : 0;
    Array<uint64_t> offsets(run, runs + 1);
    KeyedTerms sums = {Array<uint64_t>(run, runs), Array<char>(run, runs * type_size(type)), runs};
    uint64_t *offset = offsets.data();
    uint64_t *run_key = sums.keys.data();
    for_each_marked(run, starts, [=] __device__(uint64_t i, uint64_t index) {
        offset[index] = i;
        if (i < count) {
            run_key[index] = key[i];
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
    spmv_by_scan(run, sums_signature(semiring, type), rows, ones, sums.values.data());
    return sums;
}

OwnedMatrix expand_rows(Run *run, const RowOperands &operands, RowBatch batch) {
    run_note_kernel(run, "expand");
    KeyLayout layout(static_cast<uint32_t>(batch.row_count()), operands.b.cols);
    Type type = operands.signature.output;
    KeyedTerms sums = add_runs(run, sorted_terms(run, operands, batch, layout), type,
                               operands.signature.semiring);
    const uint64_t *keys = sums.keys.data();
    uint64_t count = sums.count;
    Array<uint64_t> offsets(run, batch.row_count() + 1);
    uint64_t *offset = offsets.data();
    for_each(run, offsets.size(), [=] __device__(uint64_t row) {
        offset[row] = lower_bound_u64(keys, 0, count, layout.key(row, 0));
    });
    OwnedMatrix rows = matrix_with_offsets(run, type, layout.cols, offsets, count);
    uint32_t *indices = allocate<uint32_t>(run, rows.get(), COMPONENT_INDICES, count);
    for_each(run, count, [=] __device__(uint64_t i) { indices[i] = layout.col(keys[i]); });
    if (rows) {
        rows->components[COMPONENT_VALUES] = sums.values.release();
    }
    return rows;
}
