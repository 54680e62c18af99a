#include "engine/job/linear_demand.h"

#include "engine/job/operand.h"
#include "engine/job/shape.h"
#include "engine/job/typing.h"

static void set_effort(Demand *demand, Workload workload, double effort) {
    demand->workload = workload;
    demand->cpu_effort = effort;
    demand->gpu_effort = effort;
}

/* Each of these fills in the kernel's query, and returns the most bytes of its result. */
static double estimate_dots(const Job *job, const ProductShape *shape, double entry_bytes,
                            KernelQuery *query, Demand *demand) {
    /* A mask entry costs as much as this many steps along its rows, however short they are. */
    const double entry_effort = 8;
    bool is_sddmm = shape->a.format == FORMAT_FULL && shape->b.format == FORMAT_FULL;
    query->operation = KERNEL_MXM_DOT;
    query->format = shape->a.format;
    query->mask_entries = (uint64_t)shape->mask_entries;
    set_effort(demand, is_sddmm ? WORKLOAD_SPMV : WORKLOAD_MXM,
               dot_steps(shape) + shape->mask_entries * entry_effort);
    return job->reduce == REDUCE_NONE || is_sddmm ? shape->mask_entries * 2 * entry_bytes : 0;
}

static double estimate_rows(const Job *job, const ProductShape *shape, double entry_bytes,
                            KernelQuery *query, Demand *demand) {
    query->operation = KERNEL_MXM_ROWS;
    query->terms = job->reduce == REDUCE_NONE ? shape->products : 0;
    set_effort(demand, WORKLOAD_MXM, shape->products);
    double in_row = job->reduce != REDUCE_NONE ? 1
                    : job->keep.count > 0      ? fmin((double)job->keep.count, shape->b.cols)
                                               : shape->b.cols;
    double entries = fmin(shape->products, shape->a.rows * in_row);
    return (shape->has_plain_mask ? fmin(entries, shape->mask_entries) : entries) * entry_bytes;
}

static double estimate_spmm(const ProductShape *shape, bool is_transposed, double entry_bytes,
                            KernelQuery *query, Demand *demand) {
    double width = is_transposed ? shape->a.rows : shape->b.cols;
    double slots = width * (is_transposed ? shape->b.cols : spmm_rows(shape->a));
    query->operation = KERNEL_SPMM;
    set_effort(demand, WORKLOAD_SPMV,
               width * (is_transposed ? shape->b.entries : shape->a.entries) + slots);
    /* A slot has a presence byte in place of a column. Transposing copies A and the result. */
    double copied = is_transposed ? slots + width * shape->a.cols : 0;
    return (slots + copied) * (entry_bytes - sizeof(uint32_t) + 1);
}

static double estimate_mxm(const Job *job, double entry_bytes, KernelQuery *query, Demand *demand) {
    ProductShape shape = job_product_shape(job);
    if (product_form(&shape) == FORM_ROWS) {
        shape.products = job_sampled_products(job, &shape);
    }
    demand->work = shape.has_plain_mask ? dot_steps(&shape) : shape.products;
    query->b_format = shape.b.format;
    query->inner = (uint32_t)shape.a.cols;
    ProductForm form = product_form(&shape);
    if (form == FORM_DOTS) {
        return estimate_dots(job, &shape, entry_bytes, query, demand);
    }
    if (form == FORM_ROWS) {
        return estimate_rows(job, &shape, entry_bytes, query, demand);
    }
    return estimate_spmm(&shape, form == FORM_SPMM_TRANSPOSED, entry_bytes, query, demand);
}

static bool is_constant(const Operand *operand, bool values_are_read) {
    return !values_are_read || operand->kind == OPERAND_NUMBER ||
           (operand->kind == OPERAND_STORED && matrix_is_iso(operand->graph->matrix));
}

/* The rates are measured with an x that the CPU's caches mostly hold. A longer one misses. */
static double cache_penalty(double x_bytes) {
    const double cached_bytes = 4 << 20;
    const double greatest_penalty = 3;
    return fmin(sqrt(fmax(x_bytes / cached_bytes, 1)), greatest_penalty);
}

/* The rows that a mask is sure to leave out. Its zeros may leave out more. */
static double masked_share(const Job *job, Extent a) {
    if (job->mask.kind == OPERAND_NONE) {
        return 0;
    }
    double named = fmin(mean_length(operand_extent(&job->mask, a.rows).entries, a.rows), 1);
    return !job->mask.complement ? 1 - named : job->mask.structural ? named : 0;
}

static double estimate_spmv(const Job *job, double entry_bytes, KernelQuery *query,
                            Demand *demand) {
    Extent a = operand_extent(&job->a, 0);
    Extent x = operand_extent(&job->b, a.cols);
    Multiply multiply = job->semiring.multiply;
    double result_bytes = fmin(a.rows, a.entries) * entry_bytes;
    if (spmv_pushes((uint64_t)x.entries, (uint32_t)a.cols)) {
        demand->work = x.entries * mean_length(a.entries, a.cols);
        query->operation = KERNEL_MXM_ROWS;
        query->entries = (uint64_t)x.entries;
        query->terms = demand->work;
        set_effort(demand, WORKLOAD_SPMV, demand->work);
        return result_bytes;
    }
    demand->work = a.entries;
    query->operation = KERNEL_SPMV;
    query->format = format_is_dense(a.format) ? a.format : FORMAT_SPARSE;
    query->x_is_full = x.entries >= a.cols;
    query->masked_share = masked_share(job, a);
    double read = fmax(a.entries * (1 - query->masked_share), fmin(a.rows, a.entries));
    set_effort(demand, WORKLOAD_SPMV, read);
    if (query->x_is_full && is_constant(&job->a, multiply_reads_first(multiply)) &&
        is_constant(&job->b, multiply_reads_second(multiply))) {
        demand->workload = WORKLOAD_DEGREES;
        demand->cpu_effort = fmin(a.rows, a.entries);
    } else {
        demand->cpu_effort *= cache_penalty(a.cols * (double)type_size(query->signature.input));
    }
    return result_bytes;
}

static KernelChoice ask(const Device *device, KernelQuery query) {
    query.budget = device->budget;
    return registry_find(&device->backend->registry, &query);
}

static void ask_kernels(const Engine *engine, KernelQuery query, Demand *demand) {
    KernelChoice on_host = ask(&engine->host, query);
    KernelChoice on_device = engine->device_count > 0 ? ask(&engine->devices[0], query) : on_host;
    demand->cpu_effort *= on_host.kernel ? on_host.cost : 1;
    demand->gpu_effort *= on_device.kernel ? on_device.cost : 1;
    demand->gpu_declines = on_device.kernel ? NULL : on_device.why_not;
    demand->scratch_bytes += max_u64(on_host.scratch_bytes, on_device.scratch_bytes);
}

void add_linear_demand(const Engine *engine, const Job *job, Demand *demand) {
    Typing typing = job_typing(job);
    double entry_bytes = (double)(sizeof(uint32_t) + type_size(typing.output));
    Extent a = operand_extent(&job->a, 0);
    bool is_mxm = job->operation == OP_MXM;
    if (!operation_is_product(job->operation) || operand_is_vector(&job->a) ||
        (is_mxm && operand_is_vector(&job->b))) {
        demand->work = a.entries + operand_extent(&job->b, a.cols).entries;
        set_effort(demand, WORKLOAD_SPMV, demand->work);
        demand->scratch_bytes = estimated_bytes(demand->work * entry_bytes);
        return;
    }
    KernelQuery query = {
        .signature = signature_of(typing.semiring, typing.input),
        .format = FORMAT_SPARSE,
        .entries = job->a.graph->matrix->entries,
        .deterministic = job->deterministic,
    };
    demand->scratch_bytes =
        estimated_bytes(is_mxm ? estimate_mxm(job, entry_bytes, &query, demand)
                               : estimate_spmv(job, entry_bytes, &query, demand));
    ask_kernels(engine, query, demand);
}
