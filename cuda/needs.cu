#include "cuda/needs.cuh"

#include <algorithm>

#include "cuda/mxm/mxm.cuh"
#include "cuda/spmv/spmv.cuh"

template <class Visit> static void list_spmv(const KernelQuery *query, Visit visit) {
    const char *why = nullptr;
    if (format_is_dense(query->format)) {
        visit(TEMPLATE_DENSE);
    } else if (cuda_spmv_is_selective(query, &why)) {
        visit(TEMPLATE_MASKED);
        visit(TEMPLATE_JOIN);
    } else {
        visit(TEMPLATE_SCAN);
        visit(TEMPLATE_CARRIES);
        if (cuda_spmv_can_plan(query, &why)) {
            visit(TEMPLATE_WINDOWS);
            visit(TEMPLATE_ISO_TILES);
            if (semiring_reads_first(query->signature.semiring)) {
                visit(TEMPLATE_VALUED_TILES);
            }
        }
    }
}

template <class Visit> static void list_dot(const KernelQuery *query, Visit visit) {
    const char *why = nullptr;
    if (query->format == FORMAT_FULL && cuda_sddmm_supports(query, &why)) {
        visit(TEMPLATE_SDDMM);
        if (gpu_has_compiled(query->signature)) {
            visit(TEMPLATE_PACKED_SDDMM);
        }
        return;
    }
    for (KernelTemplate name : {TEMPLATE_DOT_SHARED, TEMPLATE_DOT_HASHED, TEMPLATE_DOT_SHORT,
                                TEMPLATE_DOT_SEARCH, TEMPLATE_DOT_MERGE}) {
        visit(name);
    }
}

template <class Visit> static void list_rows(const KernelQuery *query, Visit visit) {
    visit(TEMPLATE_ROWS_EXPAND);
    visit(TEMPLATE_ROWS_REDUCE);
    if (type_size(query->signature.output) <= MAX_ATOMIC_BYTES) {
        visit(TEMPLATE_ROWS_SORTED);
        visit(TEMPLATE_ROWS_WINDOW);
    }
}

template <class Visit> static void list_spmm(const KernelQuery *query, Visit visit) {
    visit(TEMPLATE_SPMM);
    visit(TEMPLATE_JOIN);
    if (gpu_has_compiled(query->signature)) {
        visit(TEMPLATE_PACKED_SPMM);
        if (query->b_format != FORMAT_FULL) {
            visit(TEMPLATE_PACKED_BITMAP_SPMM);
        }
    }
}

// Calls `visit` with each template that the need is likely to launch and that is not compiled in.
template <class Visit>
static void list_modules(const Device *device, const Need *need, Visit visit) {
    if (need->kind == NEED_MAP) {
        return visit(TEMPLATE_MAP, map_signature(need->function));
    }
    KernelQuery query = *need->query;
    query.budget = device->budget;
    auto for_signature = [&](Signature signature) {
        return [=](KernelTemplate name) {
            if (!template_is_compiled_in(name, &signature)) {
                visit(name, signature);
            }
        };
    };
    auto of_product = for_signature(query.signature);
    auto of_sums = for_signature(sums_signature(query.signature.semiring, query.signature.output));
    switch (query.operation) {
    case KERNEL_SPMV:
        list_spmv(&query, of_product);
        break;
    case KERNEL_MXM_DOT:
        list_dot(&query, of_product);
        break;
    case KERNEL_MXM_ROWS:
        list_rows(&query, of_product);
        of_sums(TEMPLATE_SCAN);
        of_sums(TEMPLATE_CARRIES);
        break;
    case KERNEL_SPMM:
        list_spmm(&query, of_product);
        break;
    }
    of_sums(TEMPLATE_REDUCE);
}

static Readiness readiness(const Device *device, const Need *need, const char **why) {
    Readiness worst = KERNELS_READY;
    list_modules(device, need, [&](KernelTemplate name, const Signature &signature) {
        worst = std::max(worst, module_readiness(device, name, signature, why));
    });
    return worst;
}

static uint64_t request(Device *device, const Need *need) {
    uint64_t ticket = 0;
    list_modules(device, need, [&](KernelTemplate name, const Signature &signature) {
        ticket = max_u64(ticket, request_module(device, name, signature));
    });
    return ticket;
}

const Compiler CUDA_COMPILER = {readiness, request, compiler_served, compiler_listen,
                                compiler_count};
