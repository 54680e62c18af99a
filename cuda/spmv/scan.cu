#include "cuda/kernels/spmv/scan.cuh"

#include "cuda/spmv/shares.cuh"
#include "cuda/spmv/spmv.cuh"

bool spmv_by_scan(Run *run, Signature signature, const View &a, const View &x, void *y) {
    if (a.slots == 0) {
        return ok(run);
    }
    auto kernel = ring_kernel(run, TEMPLATE_SCAN, signature, INSTANCE(scan_kernel<R>));
    auto [strips, grid] = cut_strips(run, a.slots, size_holding<ScanScratch>(signature.output));
    Carries carries = strips.count > 1 ? Carries(run, strips.count) : Carries();
    uint64_t rows_a_step = a.rows / strips.steps;
    auto batches = static_cast<int>(min_u64(rows_a_step / 24 + 1, MOST_ROW_BATCHES));
    bool needs_rows = semiring_reads(signature.semiring) & READS_I;
    ScanInput input = {a, values_in(x), x.bitmap, strips, batches, needs_rows};
    return kernel.launch(run, grid, input, RowResults{y, carries.data()}) &&
           add_carries(run, signature, carries, y);
}
