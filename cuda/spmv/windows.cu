#include "cuda/spmv/windows.cuh"

#include "cuda/spmv/spmv.cuh"

bool spmv_by_windows(Run *run, Signature signature, const Derived *plan, Matrix *a, const View &x,
                     void *y) {
    auto kernel =
        ring_kernel(run, TEMPLATE_WINDOWS, signature, INSTANCE(window_kernel<Planned<R>>));
    auto [strips, grid] = cut_strips(run, a->entries, size_holding<StepScratch>(signature.output));
    WindowInput input = {
        read_as<StepWindow>(run, plan->parts[PART_WINDOWS]),
        read_as<uint16_t>(run, plan->parts[PART_CODES]),
        read_as<uint8_t>(run, plan->parts[PART_ROW_ENDS]),
        read_as<uint32_t>(run, plan->parts[PART_FAR_COLUMNS]),
        read_as<uint8_t>(run, plan->parts[PART_NONEMPTY]),
        values_in(view_of(run, a, READ_VALUES)),
        values_in(x),
        a->entries,
        strips,
        plan->numbers[NUMBER_LONG_ROWS] == 0,
    };
    bool has_carries = strips.count > 1 && !input.looks_back;
    Carries carries = has_carries ? Carries(run, strips.count) : Carries();
    return kernel.launch(run, grid, input, RowResults{y, carries.data()}) &&
           add_carries(run, signature, carries, y);
}
