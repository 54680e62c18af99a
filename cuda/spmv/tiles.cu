#include "cuda/spmv/tiles.cuh"

#include "cuda/spmv/shares.cuh"
#include "cuda/spmv/spmv.cuh"

bool spmv_by_tiles(Run *run, Signature signature, const Derived *plan, const Matrix *a,
                   const View &x, void *y) {
    auto kernel = plan->parts[PART_VALUES] ? ring_kernel(run, TEMPLATE_VALUED_TILES, signature,
                                                         INSTANCE(tile_kernel<true, Planned<R>>))
                                           : ring_kernel(run, TEMPLATE_ISO_TILES, signature,
                                                         INSTANCE(tile_kernel<false, Planned<R>>));
    TileInput input = {
        read_as<TileStart>(run, plan->parts[PART_TILES]),
        read_as<uint16_t>(run, plan->parts[PART_ROW_CELLS]),
        read_as<uint32_t>(run, plan->parts[PART_PANELS]),
        read_as<uint32_t>(run, plan->parts[PART_ENTRIES]),
        {read_as<void>(run, plan->parts[PART_VALUES]), a->iso_value},
        values_in(x),
    };
    Grid grid = {plan->numbers[NUMBER_TILES], static_cast<int>(plan->numbers[NUMBER_THREADS]),
                 (plan->numbers[NUMBER_MOST_CELLS] + SPARE_CELLS) * word_size(signature.output)};
    Carries carries = plan->numbers[NUMBER_CARRIES] ? Carries(run, grid.blocks) : Carries();
    return kernel.launch(run, grid, input, RowResults{y, carries.data()}) &&
           add_carries(run, signature, carries, y);
}
