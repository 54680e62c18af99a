// Builds the layout that tiles.cuh describes.
#include "cuda/common/payloads.cuh"
#include "cuda/common/primitives.cuh"
#include "cuda/spmv/spmv.cuh"
#include "cuda/spmv/tiles.cuh"

// A long row gets a cell for so many entries. More cells mean that threads meet on one less often.
constexpr uint32_t FEWEST_CELL_ENTRIES = 128;
constexpr uint32_t MOST_CELL_ENTRIES = 512;
constexpr uint32_t DEALT_CELLS = 512;
constexpr int CELL_SHIFT = 48; // A sort key holds its entry's cell above the bits that are sorted.
constexpr uint32_t CUT_CELLS = 32; // Tiles are cut at multiples of this.

// The larger a tile, the more often a line of x serves it. A mesh gains nothing from that, and with
// small tiles one block's output overlaps another's input.
struct TileShape {
    size_t bytes;
    int threads;
};
constexpr TileShape SCATTERED_TILE = {192 << 10, MAX_TILE_THREADS};
constexpr TileShape LOCAL_TILE = {16 << 10, MAX_TILE_THREADS / 4};

// Whether most rows end near where the row before them does.
static bool is_like_a_mesh(Run *run, View a) {
    constexpr uint32_t NEAR = 16;
    uint64_t local_rows = sum_each(run, a.rows, [=] __device__(uint64_t row) {
        Span span = view_stored_row(&a, static_cast<uint32_t>(row));
        return span.begin > 0 && span.end > span.begin &&
               a.indices[span.end - 1] - a.indices[span.begin - 1] + NEAR <= 2 * NEAR;
    });
    return local_rows > a.rows / 2;
}

// How rows map to cells.
struct CellMap {
    const uint32_t *first; // Of each row, and then the total.
    uint32_t entries_each;

    // A long row is dealt round a run of its cells at a time, so neighbouring columns go to
    // different cells while a tile still holds one stretch of the row.
    __device__ uint32_t of_entry(uint32_t row, uint32_t position) const {
        uint32_t run_start = first[row] + position / (entries_each * DEALT_CELLS) * DEALT_CELLS;
        return run_start + position % min(first[row + 1] - run_start, unsigned{DEALT_CELLS});
    }
};

static __device__ uint32_t cells_of_row(const View &a, uint64_t row, uint32_t entries_each) {
    return static_cast<uint32_t>(divide_up(view_row_length(&a, row), entries_each));
}

// With a tenth to spare, since tiles are cut by work.
static uint64_t waves_for(uint64_t cells, uint64_t wave_room) {
    return divide_up(cells + cells / 10, wave_room);
}

static uint64_t count_cells(Run *run, View a, uint32_t entries_each) {
    return sum_each(run, a.rows,
                    [=] __device__(uint64_t row) { return cells_of_row(a, row, entries_each); });
}

// The most cells that cost no further wave of tiles, which would sweep x once more.
static uint32_t choose_cell_entries(Run *run, View a, uint64_t wave_room) {
    uint64_t waves = waves_for(count_cells(run, a, MOST_CELL_ENTRIES), wave_room);
    uint32_t entries = FEWEST_CELL_ENTRIES;
    while (entries < MOST_CELL_ENTRIES &&
           waves_for(count_cells(run, a, entries), wave_room) > waves) {
        entries *= 2;
    }
    return entries;
}

static Array<uint32_t> number_cells(Run *run, View a, uint32_t entries_each) {
    Array<uint32_t> first_cells(run, a.rows + uint64_t{1});
    uint32_t *cells = first_cells.data();
    for_each(run, first_cells.size(), [=] __device__(uint64_t row) {
        cells[row] = row < a.rows ? cells_of_row(a, row, entries_each) : 0;
    });
    exclusive_sum(run, cells, first_cells.size());
    return first_cells;
}

// The work before each possible cut: entries to add, and rows to write.
static Array<uint64_t> work_before_cuts(Run *run, View a, CellMap cells, uint32_t cell_count) {
    Array<uint64_t> before_cuts(run, divide_up(cell_count, CUT_CELLS) + 1);
    uint64_t *before = before_cuts.data();
    for_each(run, before_cuts.size(), [=] __device__(uint64_t cut) {
        uint32_t cell = static_cast<uint32_t>(min_u64(cut * CUT_CELLS, cell_count));
        uint64_t row = lower_bound_u32(cells.first, 0, a.rows + uint64_t{1}, cell + 1) - 1;
        uint64_t within_row = uint64_t{cell - cells.first[row]} * cells.entries_each;
        before[cut] = view_offset(&a, row) + within_row + row;
    });
    return before_cuts;
}

struct Cutter {
    const uint64_t *work_before;
    uint64_t last_cut;
    uint64_t cuts_per_tile;

    // Counts tiles of about this much work, and notes their first cells if given room to.
    uint32_t cut(uint64_t work_per_tile, TileStart *tiles) const {
        uint32_t count = 0;
        for (uint64_t at = 0; at < last_cut; count++) {
            if (tiles) {
                tiles[count].cell = static_cast<uint32_t>(at * CUT_CELLS);
            }
            at = lower_bound_u64(work_before, at + 1, min_u64(at + cuts_per_tile, last_cut),
                                 work_before[at] + work_per_tile);
        }
        return count;
    }
};

// Aims at whole waves of tiles, one to a multiprocessor, unless that would unbalance them.
static uint64_t choose_work_per_tile(const Cutter &cutter, uint64_t multiprocessors) {
    constexpr uint64_t LEAST_WORK = 4096;
    uint64_t wanted =
        waves_for(cutter.last_cut, cutter.cuts_per_tile * multiprocessors) * multiprocessors;
    uint64_t total = cutter.work_before[cutter.last_cut] - cutter.work_before[0];
    uint64_t even = max_u64(divide_up(total, wanted), LEAST_WORK);
    uint64_t work = even;
    while (cutter.cut(work, nullptr) > wanted && work < even + even / 5) {
        work += even / 256;
    }
    return work;
}

// Fills in the tiles' cells.
static void cut_tiles(Run *run, const Array<uint64_t> &before_cuts, uint32_t cells,
                      uint64_t cell_room, Derived *plan) {
    SCOPED_MEMORY void *copy = memory_allocate(run, before_cuts.size(), sizeof(uint64_t));
    if (!ok(run) ||
        !copy_to_host(run, copy, before_cuts.data(), before_cuts.size() * sizeof(uint64_t))) {
        return;
    }
    Cutter cutter = {static_cast<uint64_t *>(copy), before_cuts.size() - 1, cell_room / CUT_CELLS};
    uint64_t work = choose_work_per_tile(cutter, card_of(run).multiprocessors);
    uint32_t count = cutter.cut(work, nullptr);
    SCOPED_MEMORY void *list = memory_zeroed(run, count + 1, sizeof(TileStart));
    TileStart *tiles = static_cast<TileStart *>(list);
    if (!tiles) {
        return;
    }
    cutter.cut(work, tiles);
    tiles[count].cell = cells;
    for (uint32_t i = 0; i < count; i++) {
        plan->numbers[NUMBER_MOST_CELLS] =
            max_u64(plan->numbers[NUMBER_MOST_CELLS], tiles[i + 1].cell - tiles[i].cell);
    }
    plan->numbers[NUMBER_TILES] = count;
    plan->parts[PART_TILES] = buffer_from_host(run, tiles, count + 1, sizeof *tiles);
}

struct Tiling {
    TileStart *tiles;
    uint32_t count;
    uint32_t panels; // In each tile.
    CellMap cells;

    __device__ uint32_t tile_of_cell(uint32_t cell) const {
        uint32_t low = 0;
        for (uint32_t high = count; high - low > 1;) {
            uint32_t middle = (low + high) / 2;
            (tiles[middle].cell <= cell ? low : high) = middle;
        }
        return low;
    }

    __host__ __device__ uint64_t all_panels() const {
        return uint64_t{count} * panels;
    }
};

// Fills in the tiles' rows, and returns how many tiles begin inside a row.
static uint64_t find_first_rows(Run *run, Tiling tiling, uint32_t rows) {
    return sum_each(run, tiling.count + uint64_t{1}, [=] __device__(uint64_t number) {
        TileStart &tile = tiling.tiles[number];
        if (number == tiling.count) {
            tile.row = rows;
            return false;
        }
        tile.row = static_cast<uint32_t>(lower_bound_u32(tiling.cells.first, 0, rows, tile.cell));
        uint32_t end = min(tiling.cells.first[tile.row], tiling.tiles[number + 1].cell);
        tile.carried = static_cast<uint16_t>(end - tile.cell);
        return tile.carried > 0;
    });
}

static Array<uint16_t> place_rows(Run *run, Tiling tiling, uint32_t rows) {
    Array<uint16_t> row_cells(run, rows);
    uint16_t *row_cell = row_cells.data();
    for_each(run, rows, [=] __device__(uint64_t row) {
        uint32_t cell = tiling.cells.first[row];
        TileStart &tile = tiling.tiles[tiling.tile_of_cell(cell)];
        row_cell[row] = static_cast<uint16_t>(cell - tile.cell);
        if (tiling.cells.first[row + 1] != cell + 1) {
            tile.is_uneven = true;
        }
    });
    return row_cells;
}

struct SortedEntries {
    Array<uint64_t> keys;
    Payloads values;
};

static SortedEntries sort_by_tile_and_column(Run *run, SlotView a, Tiling tiling) {
    SortedEntries sorted = {Array<uint64_t>(run, a.slots),
                            Payloads(run, a.type, a.values ? a.slots : 0)};
    uint64_t *key = sorted.keys.data();
    PayloadView value = sorted.values.view();
    for_each(run, a.slots, [=] __device__(uint64_t slot) {
        uint32_t row = a.row_of(slot);
        uint32_t cell =
            tiling.cells.of_entry(row, static_cast<uint32_t>(slot - view_offset(&a, row)));
        uint64_t tile = tiling.tile_of_cell(cell);
        uint64_t place = (tile * tiling.panels << PANEL_BITS) + a.indices[slot];
        key[slot] = uint64_t{cell - tiling.tiles[tile].cell} << CELL_SHIFT | place;
        if (a.values) {
            value.set(slot, view_value(&a, slot));
        }
    });
    int key_bits = bits_for(tiling.all_panels()) + PANEL_BITS;
    if (a.values) {
        sort_pairs(run, sorted.keys, sorted.values.words, key_bits);
    } else {
        sort_keys(run, sorted.keys, key_bits);
    }
    return sorted;
}

// Where each panel of each tile starts, among the sorted entries and among the groups.
struct PanelStarts {
    Array<uint64_t> entries;
    Array<uint32_t> groups;
};

static PanelStarts find_panels(Run *run, const Array<uint64_t> &keys, Tiling tiling) {
    uint64_t panels = tiling.all_panels();
    uint64_t count = keys.size();
    PanelStarts starts = {Array<uint64_t>(run, panels + 1), Array<uint32_t>(run, panels + 1)};
    const uint64_t *key = keys.data();
    uint64_t *entry = starts.entries.data();
    uint32_t *group = starts.groups.data();
    for_each(run, panels + 1, [=] __device__(uint64_t panel) {
        uint64_t low = 0;
        for (uint64_t high = count; low < high;) {
            uint64_t middle = (low + high) / 2;
            if (static_cast<uint32_t>(key[middle] >> PANEL_BITS) < panel) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        entry[panel] = low;
    });
    for_each(run, panels + 1, [=] __device__(uint64_t panel) {
        uint64_t length = panel < panels ? entry[panel + 1] - entry[panel] : 0;
        group[panel] = static_cast<uint32_t>(divide_up(length, GROUP_ENTRIES));
    });
    exclusive_sum(run, group, panels + 1);
    for_each(run, tiling.count + uint64_t{1}, [=] __device__(uint64_t tile) {
        tiling.tiles[tile].group = group[tile * tiling.panels];
    });
    return starts;
}

struct Packing {
    Tiling tiling;
    const uint64_t *keys;
    PayloadView sorted_values;
    const uint64_t *panel_entries;
    const uint32_t *panel_groups;
    Type type;
    uint32_t *first_columns;
    uint32_t *entries;
    void *values;
};

// A block for each group. A counting sort by bank spreads each bank's entries over a lane's turns.
static __global__ void pack_groups(Packing packing) {
    __shared__ uint32_t in_bank[WARP_THREADS];
    const Tiling &tiling = packing.tiling;
    uint32_t group = blockIdx.x;
    uint64_t panel = lower_bound_u32(packing.panel_groups, 0, tiling.all_panels(), group + 1) - 1;
    uint64_t source = packing.panel_entries[panel] +
                      uint64_t{group - packing.panel_groups[panel]} * GROUP_ENTRIES + threadIdx.x;
    bool is_padding = source >= packing.panel_entries[panel + 1];
    const TileStart *tile = &tiling.tiles[panel / tiling.panels];
    uint64_t spare_cell = tile[1].cell - tile[0].cell + lane_number();
    uint64_t key = is_padding ? spare_cell << CELL_SHIFT : packing.keys[source];
    uint32_t cell = static_cast<uint32_t>(key >> CELL_SHIFT);

    if (threadIdx.x < WARP_THREADS) {
        in_bank[threadIdx.x] = 0;
    }
    __syncthreads();
    uint32_t place = atomicAdd(&in_bank[cell % WARP_THREADS], 1U);
    __syncthreads();
    uint32_t count = in_bank[lane_number()];
    place += __shfl_sync(ALL_LANES, warp_inclusive_sum(count) - count, cell % WARP_THREADS);

    uint64_t destination = uint64_t{group} * GROUP_ENTRIES + place;
    packing.entries[destination] = cell << PANEL_BITS | (key & PANEL_MASK);
    if (packing.values) {
        Scalar value = is_padding ? scalar_zero(packing.type) : packing.sorted_values.get(source);
        scalar_store(value, packing.values, destination);
    }
    if (threadIdx.x == 0) {
        packing.first_columns[group] = static_cast<uint32_t>(panel % tiling.panels) << PANEL_BITS;
    }
}

static void pack_entries(Run *run, const SlotView &a, Tiling tiling, Derived *plan) {
    SortedEntries sorted = sort_by_tile_and_column(run, a, tiling);
    PanelStarts starts = find_panels(run, sorted.keys, tiling);
    uint64_t groups = ok(run) ? read_back(run, starts.groups.data() + tiling.all_panels()) : 0;
    Array<uint32_t> first_columns(run, groups);
    Array<uint32_t> entries(run, groups * GROUP_ENTRIES);
    Array<char> values =
        a.values ? Array<char>(run, entries.size() * type_size(a.type)) : Array<char>();
    launch(run, Grid{groups, GROUP_ENTRIES}, pack_groups,
           Packing{tiling, sorted.keys.data(), sorted.values.view(), starts.entries.data(),
                   starts.groups.data(), a.type, first_columns.data(), entries.data(),
                   values.data()});
    plan->parts[PART_PANELS] = first_columns.release();
    plan->parts[PART_ENTRIES] = entries.release();
    plan->parts[PART_VALUES] = values.release();
}

static bool build_plan(Run *run, Matrix *matrix, const void *cell_size, Derived *plan) {
    if (matrix->entries == 0 ||
        matrix->entries / FEWEST_CELL_ENTRIES + matrix->rows >= UINT32_MAX) {
        return true;
    }
    Slots slots(run, matrix, READ_ENTRIES);
    const SlotView &a = slots.view;
    bool is_local = is_like_a_mesh(run, a);
    TileShape shape = is_local ? LOCAL_TILE : SCATTERED_TILE;
    uint64_t cell_room = min_u64(shape.bytes, dynamic_shared_limit(card_of(run))) /
                             *static_cast<const size_t *>(cell_size) -
                         SPARE_CELLS;
    uint32_t entries_each =
        is_local ? FEWEST_CELL_ENTRIES
                 : choose_cell_entries(run, a, cell_room * card_of(run).multiprocessors);
    Array<uint32_t> first_cells = number_cells(run, a, entries_each);
    CellMap cells = {first_cells.data(), entries_each};
    uint32_t cell_count = ok(run) ? read_back(run, cells.first + a.rows) : 0;
    cut_tiles(run, work_before_cuts(run, a, cells, cell_count), cell_count, cell_room, plan);
    if (!ok(run)) {
        return false;
    }
    Tiling tiling = {static_cast<TileStart *>(buffer_data(plan->parts[PART_TILES])),
                     static_cast<uint32_t>(plan->numbers[NUMBER_TILES]),
                     static_cast<uint32_t>(divide_up(a.cols, PANEL_MASK + 1)), cells};
    // Each panel that a tile touches costs half a group of padding. A mesh's tiles touch few.
    uint64_t panel_cost = is_local ? 1 : GROUP_ENTRIES / 2;
    if (tiling.all_panels() * panel_cost > a.slots + (1 << 16) || tiling.all_panels() > INT32_MAX) {
        return true;
    }
    plan->numbers[NUMBER_THREADS] = shape.threads;
    plan->numbers[NUMBER_CARRIES] = find_first_rows(run, tiling, a.rows);
    plan->parts[PART_ROW_CELLS] = place_rows(run, tiling, a.rows).release();
    pack_entries(run, a, tiling, plan);
    return ok(run);
}

// Iso matrices share one plan for each size of cell, kept with their pattern.
static OwnedMatrix plan_owner(Run *run, Matrix *a) {
    return OwnedMatrix(matrix_is_iso(a) ? matrix_pattern(run, a) : matrix_retain(a));
}

static DerivedKey plan_key(Type sums) {
    return {"spmv_plan", {word_size(sums)}};
}

const Derived *tile_plan(Run *run, Matrix *a, Type sums) {
    OwnedMatrix owner = plan_owner(run, a);
    size_t cell_size = word_size(sums);
    const Derived *plan =
        owner ? derive(run, owner.get(), plan_key(sums), build_plan, &cell_size) : nullptr;
    return plan && plan->parts[PART_ENTRIES] ? plan : nullptr;
}

bool tile_plan_exists(Run *run, Matrix *a, Type sums) {
    OwnedMatrix owner = plan_owner(run, a);
    return owner && derived_exists(owner.get(), run->device, plan_key(sums));
}
