// A function of each entry.
#include "cuda/kernels/map.cuh"

#include "cuda/common/semiring.cuh"
#include "cuda/common/slots.cuh"
#include "cuda/structure/structure.cuh"

static AnyValues values_if(Run *run, bool is_read, Matrix *matrix) {
    return is_read ? values_in(view_of(run, matrix, READ_VALUES)) : AnyValues{};
}

Matrix *cuda_map(Run *run, const Mapping *mapping) {
    const Function &function = *mapping->function;
    Signature signature = map_signature(&function);
    auto kernel = run_time_kernel<void (*)(RingParameters, MapInput)>(run, TEMPLATE_MAP, signature);
    run_note_kernel(run, "map");

    Matrix *a = mapping->a;
    Slots slots(run, function.reads & READS_POSITION ? a : nullptr, READ_PATTERN);
    Array<char> results(run, matrix_slots(a) * type_size(signature.output));
    MapInput input = {slots.view,
                      mapping->is_vector,
                      matrix_slots(a),
                      values_if(run, function.reads & READS_X, a),
                      values_if(run, function.reads & READS_Y, mapping->b),
                      results.data()};
    size_t widest = max_u64(max_u64(type_size(signature.first), type_size(signature.second)),
                            type_size(signature.output));
    kernel.launch(run, grid_for(run, divide_up(input.slots, pack_items(widest))), input);
    return ok(run) ? matrix_with_values(run, a, signature.output, results.buffer()) : nullptr;
}
