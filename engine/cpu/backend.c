/* The CPU's back-end table. */
#include "engine/cpu/operations.h"
#include "engine/cpu/semiring/kernels.h"

static bool has_full_right_operand(const KernelQuery *query, const char **why) {
    *why = "an SDDMM takes two full operands";
    return query->b_format == FORMAT_FULL;
}

/* The mask by columns, and a presence byte. */
static uint64_t dot_scratch_bytes(const KernelQuery *query) {
    return query->mask_entries * (2 * sizeof(uint32_t) + 1);
}

static const Kernel KERNELS[] = {
    {.operation = KERNEL_SPMV,
     .formats = IN_SPARSE | IN_DENSE,
     .has_compiled = cpu_has_compiled,
     .compiled_cost = 1,
     .generic_cost = 2,
     .spmv = cpu_spmv},
    {.operation = KERNEL_SPMM,
     .formats = IN_SPARSE,
     .has_compiled = cpu_has_compiled,
     .compiled_cost = 0.3,
     .generic_cost = 3,
     .mxm = cpu_spmm},
    {.operation = KERNEL_MXM_DOT,
     .formats = 1 << FORMAT_FULL,
     .supports = has_full_right_operand,
     .has_compiled = cpu_has_compiled,
     .compiled_cost = 0.3,
     .generic_cost = 3,
     .mxm = cpu_sddmm},
    {.operation = KERNEL_MXM_DOT,
     .formats = IN_COMPRESSED | IN_DENSE,
     .has_compiled = cpu_has_compiled,
     .compiled_cost = 1,
     .generic_cost = 1,
     .scratch_bytes = dot_scratch_bytes,
     .mxm = cpu_mxm_dot},
    {.operation = KERNEL_MXM_ROWS,
     .formats = IN_COMPRESSED,
     .has_compiled = cpu_has_compiled,
     .compiled_cost = 6,
     .generic_cost = 6,
     .mxm = cpu_mxm_rows},
};

static bool copy(Run *run, void *destination, Device *from, const void *source, uint64_t bytes) {
    (void)run;
    (void)from;
    memcpy(destination, source, bytes);
    return true;
}

const Backend CPU_BACKEND = {
    .name = "cpu",
    .fill = cpu_fill,
    .copy = copy,
    .filter = cpu_filter,
    .compress = cpu_compress,
    .transpose = cpu_transpose,
    .relabel = cpu_relabel,
    .ewise = cpu_ewise,
    .map = cpu_map,
    .reduce = cpu_reduce,
    .registry = {KERNELS, COUNT_OF(KERNELS), .takes_every_ring = true},
    .plan_spmv = cpu_plan_spmv,
    .count_triangles = cpu_count_triangles,
    .entries = cpu_entries,
    .top = cpu_top,
    .top_per_row = cpu_top_per_row,
    .generate = cpu_generate,
};
