// The union or intersection of compressed matrices.
#include "cuda/common/assemble.cuh"
#include "cuda/common/slots.cuh"
#include "cuda/structure/structure.cuh"

// Either slot may be NO_SLOT.
static __device__ Scalar joined_value(const Pairing &pairing, const View &a, uint64_t a_slot,
                                      const View &b, uint64_t b_slot) {
    Scalar x = a_slot == NO_SLOT ? pairing.fill[0] : view_value(&a, a_slot);
    Scalar y = b_slot == NO_SLOT ? pairing.fill[1] : view_value(&b, b_slot);
    if (!pairing.fills && (a_slot == NO_SLOT || b_slot == NO_SLOT)) {
        return a_slot == NO_SLOT ? y : x;
    }
    return multiply_scalars(pairing.multiply, x, y);
}

static __device__ uint64_t find_same(const SlotView &from, uint64_t slot, const View &in) {
    return view_find(&in, from.row_of(slot), from.indices[slot]);
}

static OwnedMatrix intersect(Run *run, Matrix *left, SlotView a, SlotView b, Pairing pairing) {
    Marks common = mark(run, a.slots,
                        [=] __device__(uint64_t slot) { return find_same(a, slot, b) != NO_SLOT; });
    View pattern = a;
    pattern.values = nullptr;
    OwnedMatrix joined = keep_slots(run, left, pattern, common);
    void *values = allocate_values(run, joined.get());
    for_each_marked(run, common, [=] __device__(uint64_t slot, uint64_t index) {
        scalar_store(joined_value(pairing, a, slot, b, find_same(a, slot, b)), values, index);
    });
    return joined;
}

static OwnedMatrix unite(Run *run, Matrix *left, SlotView a, SlotView b, Pairing pairing) {
    Marks only_b = mark(run, b.slots,
                        [=] __device__(uint64_t slot) { return find_same(b, slot, a) == NO_SLOT; });
    KeyLayout layout(left->rows, left->cols);
    Array<uint64_t> keys(run, a.slots + only_b.total);
    Payloads values(run, left->type, keys.size());
    uint64_t *key = keys.data();
    PayloadView value = values.view();
    for_each(run, a.slots, [=] __device__(uint64_t slot) {
        key[slot] = layout.key(a.row_of(slot), a.indices[slot]);
        value.set(slot, joined_value(pairing, a, slot, b, find_same(a, slot, b)));
    });
    for_each_marked(run, only_b, [=] __device__(uint64_t slot, uint64_t index) {
        key[a.slots + index] = layout.key(b.row_of(slot), b.indices[slot]);
        value.set(a.slots + index, joined_value(pairing, a, NO_SLOT, b, slot));
    });
    return matrix_from_unsorted(run, layout, std::move(keys), std::move(values), left->iso_value);
}

static OwnedMatrix join_compressed(Run *run, Matrix *left, Matrix *right, Pairing pairing) {
    Slots a(run, left, pairing.is_union ? READ_ENTRIES | READ_LOOKUP : READ_ENTRIES);
    Slots b(run, right, READ_ENTRIES | READ_LOOKUP);
    return (pairing.is_union ? unite : intersect)(run, left, a.view, b.view, pairing);
}

Matrix *cuda_ewise(Run *run, Matrix *a, Matrix *b, const Pairing *pairing) {
    OwnedMatrix joined = join_compressed(run, a, b, *pairing);
    return finished(run, joined);
}
