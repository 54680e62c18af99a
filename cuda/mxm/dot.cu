// The masked product: plan, run one kernel for each bucket, and compact the zombies away.
#include "cuda/mxm/dot.cuh"

#include "cuda/common/assemble.cuh"
#include "cuda/mxm/mxm.cuh"

// A scalar's terms are spread over this many sums, so that their atomics seldom meet.
constexpr uint64_t SCALAR_SUMS = 1 << 15;

static void run_buckets(Run *run, const DotJob &job) {
    in_slices(run, job.plan.steps, [&](Slice slice) {
        queue_shared_rows(run, job, slice);
        queue_hashed_rows(run, job, slice);
        queue_row_pairs(run, job, slice);
    });
}

static void copy_to_mirrors(Run *run, DotJob job) {
    for_each(run, job.plan.mirrors ? job.mask.slots : 0, [=] __device__(uint64_t slot) {
        uint32_t mirror = job.plan.mirrors[slot];
        if (mirror != NO_INDEX && job.found[mirror]) {
            scalar_store(scalar_load(job.signature.output, job.sums, mirror), job.sums, slot);
            job.found[slot] = 1;
        }
    });
}

static Matrix *kept_product(Run *run, Matrix *mask, DotJob job) {
    Type type = job.signature.output;
    Array<char> values(run, mask->entries * type_size(type));
    auto flags = Array<uint8_t>::zeroed(run, mask->entries);
    job.sums = values.data();
    job.found = flags.data();
    run_buckets(run, job);
    copy_to_mirrors(run, job);
    OwnedMatrix product = keep_found(run, mask, type, values.buffer(), flags.data());
    return finished(run, product);
}

static uint64_t empty_word(const Signature &signature) {
    if (signature.semiring.monoid == MONOID_OWN) {
        return signature.semiring.own_monoid->identity.as.uint64;
    }
    return with_ring_of_type(signature.output, signature.semiring, [](auto ring) -> uint64_t {
        if constexpr (decltype(ring)::HAS_ATOMIC) {
            return empty_sum(ring);
        } else {
            return 0;
        }
    });
}

template <class W> static void reduce_into(Run *run, DotJob job, Matrix *vector) {
    Array<W> sums(run, vector->cols);
    W *words = sums.data();
    auto zero = static_cast<W>(empty_word(job.signature));
    uint8_t *found = allocate<uint8_t>(run, vector, COMPONENT_BITMAP, vector->cols);
    for_each(run, vector->cols, [=] __device__(uint64_t i) {
        words[i] = zero;
        found[i] = 0;
    });
    job.sums = words;
    job.found = found;
    job.sum_count = vector->cols;
    run_buckets(run, job);

    void *values = allocate_values(run, vector);
    Type type = vector->type;
    vector->entries = sum_each(run, vector->cols, [=] __device__(uint64_t i) {
        Scalar sum = scalar_zero(type);
        sum.as.words[0] = words[i]; // A narrower value is its word's low bytes.
        scalar_store(sum, values, i);
        return found[i];
    });
}

static Matrix *reduced_product(Run *run, Matrix *mask, const DotJob &job) {
    uint64_t length = job.is_by_row ? mask->stored_rows : min_u64(mask->entries, SCALAR_SUMS);
    OwnedMatrix sums(
        matrix_create(run, FORMAT_BITMAP, job.signature.output, 1, static_cast<uint32_t>(length)));
    if (!sums) {
        return nullptr;
    }
    if (word_size(sums->type) == sizeof(uint32_t)) {
        reduce_into<uint32_t>(run, job, sums.get());
    } else {
        reduce_into<uint64_t>(run, job, sums.get());
    }
    return finished(run, sums);
}

bool cuda_mxm_dot_supports(const KernelQuery *query, const char **why) {
    *why = "a GPU takes a mask of at most 2^32 - 1 entries";
    return query->mask_entries <= UINT32_MAX;
}

Matrix *cuda_mxm_dot(Run *run, const Product *product) {
    DotJob job = {};
    job.signature = product->signature;
    job.reduces = product->reduce != REDUCE_NONE;
    job.is_by_row = product->reduce == REDUCE_ROWS;
    job.a = view_of(run, product->a, READ_ENTRIES | READ_LOOKUP);
    job.b = view_of(run, product->b, READ_ENTRIES | READ_LOOKUP);
    job.mask =
        view_of(run, product->mask, job.is_by_row ? READ_PATTERN | READ_LOOKUP : READ_PATTERN);
    job.plan = dot_plan(run, product);
    if (!ok(run)) {
        return nullptr;
    }
    return job.reduces ? reduced_product(run, product->mask, job)
                       : kept_product(run, product->mask, job);
}
