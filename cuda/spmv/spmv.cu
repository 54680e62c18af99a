// Chooses an SpMV kernel, and works out which entries of y exist.
#include "cuda/spmv/spmv.cuh"

#include "cuda/common/semiring.cuh"

// A warp for each row of a bitmap or full matrix.
template <class R, class T = typename R::Value>
static __global__ void dense_kernel(R ring, View a, Values<T> a_values, View x, Values<T> x_values,
                                    T *y, uint8_t *present) {
    for (uint64_t row = warp_number(); row < a.rows; row += warp_count()) {
        T sum = ring.zero();
        bool found = false;
        for (uint64_t col = lane_number(); col < a.cols && !(found && ring.is_terminal(sum));
             col += WARP_THREADS) {
            uint64_t slot = row * a.cols + col;
            if (view_present(&a, slot) && view_present(&x, col)) {
                sum = ring.plus(sum, ring.times(a_values[slot], x_values[col]));
                found = true;
            }
        }
        sum = warp_reduce(sum, ring);
        found = __any_sync(ALL_LANES, found);
        if (lane_number() == 0) {
            y[row] = sum;
            present[row] = found;
        }
    }
}

static uint64_t count_present(Run *run, const uint8_t *present, uint64_t length) {
    return sum_each(run, length, [=] __device__(uint64_t row) { return present[row]; });
}

template <class R, class T = typename R::Value>
static void multiply_dense(Run *run, R ring, const View &a, const View &x, Matrix *y) {
    T *values = static_cast<T *>(allocate_values(run, y));
    uint8_t *present = allocate<uint8_t>(run, y, COMPONENT_BITMAP, a.rows);
    launch(run, grid_for(run, uint64_t{a.rows} * WARP_THREADS), dense_kernel<R>, ring, a,
           Values<T>(a), x, Values<T>(x), values, present);
    y->entries = count_present(run, present, a.rows);
}

static bool build_nonempty_rows(Run *run, Matrix *pattern, const void *, Derived *derived) {
    View a = view_of(run, pattern, READ_ROWS);
    Array<uint8_t> bitmap(run, a.rows);
    uint8_t *present = bitmap.data();
    derived->numbers[0] = sum_each(run, a.rows, [=] __device__(uint64_t row) {
        return present[row] = view_offset(&a, row + 1) > view_offset(&a, row);
    });
    derived->parts[0] = derived->numbers[0] < a.rows ? bitmap.release() : nullptr;
    return ok(run);
}

// With a full x, y has an entry for each row that has any, so all such results share one bitmap.
static void take_nonempty_rows(Run *run, Matrix *a, Matrix *y) {
    OwnedMatrix pattern(matrix_pattern(run, a));
    DerivedKey key = {"nonempty_rows", {}};
    const Derived *rows =
        pattern ? derive(run, pattern.get(), key, build_nonempty_rows, nullptr) : nullptr;
    if (rows) {
        y->entries = rows->numbers[0];
        y->components[COMPONENT_BITMAP] = buffer_retain(rows->parts[0]);
        y->format = rows->parts[0] ? FORMAT_BITMAP : FORMAT_FULL;
    }
}

// Otherwise y's pattern is itself a product: A's pattern times x's bitmap.
static void find_reached_rows(Run *run, View a, View x, Matrix *y) {
    uint8_t *present = allocate<uint8_t>(run, y, COMPONENT_BITMAP, a.rows);
    a.type = TYPE_BOOL;
    a.values = nullptr;
    a.iso_value = scalar_bool(true);
    x.values = x.bitmap;
    x.bitmap = nullptr;
    fill_bytes(run, present, 0, a.rows);
    spmv_by_scan(run, Semiring{MONOID_LOR, MULTIPLY_LAND}, a, x, present);
    y->entries = count_present(run, present, a.rows);
}

static const Derived *plan_if_worthwhile(Run *run, const Spmv *spmv) {
    bool suits = !spmv->deterministic && spmv->x->format == FORMAT_FULL;
    if (!suits || !ok(run)) {
        return nullptr;
    }
    // Building takes about 40 bytes an entry for a moment. The scan kernel needs none.
    constexpr uint64_t PLANNING_BYTES = 48;
    if (spmv->a->entries > run->device->budget / PLANNING_BYTES) {
        return nullptr;
    }
    if (!spmv->reused && !tile_plan_exists(run, spmv->a)) {
        run->missed_plan = true;
        return nullptr;
    }
    const Derived *plan = tile_plan(run, spmv->a);
    if (run->error.status == STATUS_NO_MEMORY) {
        error_clear(&run->error);
    }
    return tile_plan_is_usable(plan) ? plan : nullptr;
}

static void multiply_sparse(Run *run, const Spmv *spmv, const View &x, Matrix *y) {
    const Derived *plan = plan_if_worthwhile(run, spmv);
    View a = plan ? View{} : view_of(run, spmv->a, READ_ENTRIES);
    if (x.bitmap) {
        find_reached_rows(run, a, x, y);
    } else {
        take_nonempty_rows(run, spmv->a, y);
    }
    void *values = allocate_values(run, y);
    run_note_kernel(run, plan ? "spmv_planned" : "spmv_scan");
    if (plan) {
        spmv_by_tiles(run, spmv->semiring, plan, spmv->a, x, values);
        return;
    }
    if (y->format == FORMAT_BITMAP) {
        fill_bytes(run, values, 0, y->cols * type_size(y->type));
    }
    spmv_by_scan(run, spmv->semiring, a, x, values);
}

Matrix *cuda_spmv(Run *run, const Spmv *spmv) {
    OwnedMatrix y(matrix_create(run, FORMAT_BITMAP, spmv->a->type, 1, spmv->a->rows));
    View x = view_of(run, spmv->x, READ_ENTRIES);
    if (!ok(run)) {
        return nullptr;
    }
    if (format_is_dense(spmv->a->format)) {
        run_note_kernel(run, "spmv_dense");
        View a = view_of(run, spmv->a, READ_ENTRIES);
        with_generic_ring(y->type, spmv->semiring,
                          [&](auto ring) { multiply_dense(run, ring, a, x, y.get()); });
    } else {
        multiply_sparse(run, spmv, x, y.get());
    }
    return ok(run) ? matrix_mask(run, y.get(), Mask{spmv->mask, spmv->complement}) : nullptr;
}

bool cuda_plan_spmv(Run *run, Matrix *matrix) {
    return tile_plan(run, matrix) != nullptr;
}
