// The registry's SpMV entries, which run a kernel for y's values and work out which of them exist.
#include "cuda/spmv/spmv.cuh"

#include "cuda/common/nonempty.cuh"
#include "cuda/kernels/spmv/dense.cuh"

// With a bitmap x, y's pattern is itself a product: A's pattern times x's bitmap.
static void find_reached_rows(Run *run, View a, View x, Matrix *y) {
    uint8_t *present = allocate<uint8_t>(run, y, COMPONENT_BITMAP, a.rows);
    a.type = TYPE_BOOL;
    a.values = nullptr;
    a.iso_value = scalar_bool(true);
    x.values = x.bitmap;
    x.bitmap = nullptr;
    fill_bytes(run, present, 0, a.rows);
    spmv_by_scan(run, built_in_signature(MONOID_LOR, MULTIPLY_LAND, TYPE_BOOL, TYPE_BOOL), a, x,
                 present);
}

static void set_entries(void *context, Counter count) {
    Matrix *y = static_cast<Matrix *>(context);
    y->entries = count;
    matrix_release(y);
}

static void take_count(Run *run, const Spmv *spmv, const Array<Counter> &entries, Matrix *y) {
    if (ok(run) &&
        read_count_later(run->stream, entries.data(), {set_entries, matrix_retain(y)},
                         &run->error) &&
        !spmv->count_later) {
        run_wait(run);
    }
}

// Takes the mask into y's bitmap, and counts what is left.
static void count_entries(Run *run, const Spmv *spmv, Matrix *y) {
    OwnedBuffer reached(buffer_retain(y->components[COMPONENT_BITMAP]));
    const uint8_t *before = read_as<uint8_t>(run, reached.get());
    uint8_t *after = spmv->mask ? allocate<uint8_t>(run, y, COMPONENT_BITMAP, y->cols) : nullptr;
    const uint8_t *in_mask = view_of(run, spmv->mask, READ_PATTERN).bitmap;
    bool complement = spmv->complement;
    y->format = FORMAT_BITMAP;
    Array<Counter> entries = sum_on_device(run, y->cols, [=] __device__(uint64_t row) {
        bool exists = !before || before[row];
        if (after) {
            exists = exists && (!in_mask || in_mask[row]) != complement;
            after[row] = exists;
        }
        return exists;
    });
    take_count(run, spmv, entries, y);
}

static OwnedMatrix create_result(Run *run, const Spmv *spmv) {
    return OwnedMatrix(matrix_create(run, FORMAT_BITMAP, spmv->signature.output, 1, spmv->a->rows));
}

Matrix *cuda_spmv_dense(Run *run, const Spmv *spmv) {
    OwnedMatrix y = create_result(run, spmv);
    View a = view_of(run, spmv->a, READ_ENTRIES);
    View x = view_of(run, spmv->x, READ_ENTRIES);
    if (!ok(run)) {
        return nullptr;
    }
    run_note_kernel(run, "spmv_dense");
    auto kernel = generic_kernel(run, TEMPLATE_DENSE, spmv->signature, INSTANCE(dense_kernel<R>));
    void *values = allocate_values(run, y.get());
    uint8_t *present = allocate<uint8_t>(run, y.get(), COMPONENT_BITMAP, a.rows);
    kernel.launch(run, grid_for(run, uint64_t{a.rows} * WARP_THREADS), a, x, values, present);
    count_entries(run, spmv, y.get());
    return finished(run, y);
}

bool cuda_spmv_is_selective(const KernelQuery *query, const char **why) {
    // Past this it is quicker to stream every row, and to drop some afterwards.
    constexpr double GREATEST_SHARE = 1.0 / 16;
    *why = "the masked kernel needs a mask that allows few rows";
    return 1 - query->masked_share <= GREATEST_SHARE;
}

Matrix *cuda_spmv_masked(Run *run, const Spmv *spmv) {
    OwnedMatrix y = create_result(run, spmv);
    run_note_kernel(run, "spmv_masked");
    if (y && spmv_by_allowed_rows(run, spmv, y.get())) {
        const uint8_t *found = read_as<uint8_t>(run, y->components[COMPONENT_BITMAP]);
        take_count(run, spmv, count_present(run, found, y->cols), y.get());
    }
    return finished(run, y);
}

// A matrix has at most one of these. With neither, it takes the scan kernel.
struct SpmvPlan {
    const Derived *windows;
    const Derived *tiles;
};

static SpmvPlan plan_of(Run *run, Matrix *a, Type sums) {
    const Derived *windows = tile_plan_exists(run, a, sums) ? nullptr : window_plan(run, a);
    return {windows, windows || !ok(run) ? nullptr : tile_plan(run, a, sums)};
}

static bool plan_exists(Run *run, Matrix *a, Type sums) {
    return tile_plan_exists(run, a, sums) || window_plan_exists(run, a);
}

bool plans_take(Signature signature) {
    // The generic ring that gives positions counts comparisons of bools too.
    bool is_generic_for_positions = signature_has_generic_ring(signature) &&
                                    signature.first == TYPE_BOOL && signature.output == TYPE_INT64;
    return type_size(signature.output) <= MAX_ATOMIC_BYTES && !is_generic_for_positions &&
           !(semiring_reads(signature.semiring) & READS_POSITION);
}

static Matrix *multiply_sparse(Run *run, const Spmv *spmv, SpmvPlan plan) {
    OwnedMatrix y = create_result(run, spmv);
    View a = plan.windows || plan.tiles ? View{} : view_of(run, spmv->a, READ_ENTRIES);
    View x = view_of(run, spmv->x, READ_ENTRIES);
    if (!ok(run)) {
        return nullptr;
    }
    if (x.bitmap) {
        find_reached_rows(run, a, x, y.get());
    } else {
        take_nonempty_rows(run, spmv->a, 1, y.get());
    }
    void *values = allocate_values(run, y.get());
    if (plan.windows) {
        run_note_kernel(run, "spmv_windows");
        spmv_by_windows(run, spmv->signature, plan.windows, spmv->a, x, values);
    } else if (plan.tiles) {
        run_note_kernel(run, "spmv_tiles");
        spmv_by_tiles(run, spmv->signature, plan.tiles, spmv->a, x, values);
    } else {
        run_note_kernel(run, "spmv_scan");
        fill_bytes(run, values, 0, y->format == FORMAT_BITMAP ? y->cols * type_size(y->type) : 0);
        spmv_by_scan(run, spmv->signature, a, x, values);
    }
    if (x.bitmap || spmv->mask) {
        count_entries(run, spmv, y.get());
    }
    return finished(run, y);
}

Matrix *cuda_spmv_scan(Run *run, const Spmv *spmv) {
    return multiply_sparse(run, spmv, {});
}

// Building tiles takes about 40 bytes an entry for a moment. The scan kernel needs none.
constexpr uint64_t PLANNING_BYTES = 48;

// A panel's launch must keep the card busy for much longer than the host takes to start the next.
uint64_t cuda_planned_panel_entries(const Device *device, uint64_t entries) {
    constexpr uint64_t MOST_ENTRIES = 1 << 28;
    constexpr uint64_t LEAST_FOR_A_MULTIPROCESSOR = 1 << 17;
    uint64_t plannable = device->budget / PLANNING_BYTES;
    uint64_t in_panel = min_u64(plannable / 4, MOST_ENTRIES);
    bool pays = in_panel >= LEAST_FOR_A_MULTIPROCESSOR * card_of(device).multiprocessors;
    return entries > plannable && pays ? in_panel : 0;
}

bool cuda_spmv_can_plan(const KernelQuery *query, const char **why) {
    *why = "the planned kernels need a full x, an atomic, room to plan, and any order of sums";
    return query->x_is_full && !query->deterministic && plans_take(query->signature) &&
           query->entries <= query->budget / PLANNING_BYTES;
}

Matrix *cuda_spmv_planned(Run *run, const Spmv *spmv) {
    Type sums = spmv->signature.output;
    if (!spmv->reused && !plan_exists(run, spmv->a, sums)) {
        // A product that only builds something else is not what a warm-up would plan for.
        run->missed_plan |= run->plan_depth == 0;
        return cuda_spmv_scan(run, spmv);
    }
    SpmvPlan plan = plan_of(run, spmv->a, sums);
    if (run->error.status == STATUS_NO_MEMORY) {
        error_clear(&run->error);
    }
    return multiply_sparse(run, spmv, plan);
}

bool cuda_plan_spmv(Run *run, Matrix *matrix) {
    if (plans_take(signature_of(semiring_of(MONOID_PLUS, MULTIPLY_TIMES), matrix->type)) &&
        plan_of(run, matrix, matrix->type).windows) {
        view_of(run, matrix, READ_VALUES);
    }
    return ok(run);
}
