#include "engine/backend/registry.h"

#include "engine/backend/backend.h"

KernelChoice registry_find(const Registry *registry, const KernelQuery *query) {
    KernelChoice choice = {.why_not = "the device has no kernel for these formats and types"};
    for (size_t i = 0; i < registry->count; i++) {
        const Kernel *kernel = &registry->kernels[i];
        bool is_compiled = kernel->has_compiled && kernel->has_compiled(query->signature);
        if (kernel->operation == query->operation && (kernel->formats & 1U << query->format) &&
            (is_compiled || registry->takes_every_ring ||
             signature_has_generic_ring(query->signature)) &&
            (!kernel->supports || kernel->supports(query, &choice.why_not))) {
            return (KernelChoice){
                .kernel = kernel,
                .cost = is_compiled ? kernel->compiled_cost : kernel->generic_cost,
                .scratch_bytes = kernel->scratch_bytes ? kernel->scratch_bytes(query) : 0,
            };
        }
    }
    return choice;
}

static const Kernel *find_for_run(Run *run, KernelQuery query) {
    const Backend *backend = run->device->backend;
    query.budget = run->device->budget;
    KernelChoice choice = registry_find(&backend->registry, &query);
    if (!choice.kernel) {
        fail(&run->error, STATUS_NO_DEVICE, "the %s back end declines this product: %s",
             backend->name, choice.why_not);
    }
    return choice.kernel;
}

static double masked_share(const Spmv *spmv) {
    if (!spmv->mask || spmv->mask->cols == 0) {
        return 0;
    }
    double in_mask = (double)spmv->mask->entries / spmv->mask->cols;
    return spmv->complement ? in_mask : 1 - in_mask;
}

Matrix *registry_spmv(Run *run, const Spmv *spmv) {
    KernelQuery query = {
        .operation = KERNEL_SPMV,
        .signature = spmv->signature,
        .format = spmv->a->format,
        .entries = spmv->a->entries,
        .masked_share = masked_share(spmv),
        .x_is_full = spmv->x->format == FORMAT_FULL,
        .deterministic = spmv->deterministic,
    };
    const Kernel *kernel = find_for_run(run, query);
    return kernel ? kernel->spmv(run, spmv) : NULL;
}

Matrix *registry_mxm(Run *run, KernelOperation operation, const Product *product) {
    KernelQuery query = {
        .operation = operation,
        .signature = product->signature,
        .format = product->a->format,
        .entries = product->a->entries,
        .b_format = product->b->format,
        .inner = product->a->cols,
        .mask_entries = product->mask ? product->mask->entries : 0,
        .deterministic = product->deterministic,
    };
    const Kernel *kernel = find_for_run(run, query);
    return kernel ? kernel->mxm(run, product) : NULL;
}
