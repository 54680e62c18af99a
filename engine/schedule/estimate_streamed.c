/* What a job would hold and cost on its devices, with its graph in panels. */
#include <math.h>

#include "engine/schedule/estimate.h"

/* Two in flight, and room for what a kernel makes of one. */
enum { SWEEPING_PANELS = 4 };
/* A plan takes so many times its panel's bytes while it is being built. */
enum { PLANNING_PANELS = 14 };

/* The largest sizes leave a panel's fixed cost at a few parts in a hundred. A pair's is far more.
 */
static const uint64_t LEAST_PANEL_BYTES = 2 << 10;
static const uint64_t MOST_ROW_PANEL_BYTES = 64 << 20;
static const uint64_t MOST_PAIRED_PANEL_BYTES = 1 << 30;

/* Pinning a panel costs more than sending it once or twice. */
static const double SWEEPS_WORTH_PINNING = 3;
static const double PINNING_MS_PER_BYTE = 1e3 / 2e9;

/* Assumed, not measured, in empty jobs: a panel, a pair of them, and a level of a search. */
static const double ROUNDS_FOR_PANEL = 2;
static const double ROUNDS_FOR_PAIR = 20;
static const double ROUNDS_FOR_PHASE = 8;

/* The size goes by the budget where it can, so that jobs of any kind find the same panels. */
static PanelLayout lay_out_rows(uint64_t budget, uint64_t spare) {
    uint64_t bytes = min_u64(budget / 16, MOST_ROW_PANEL_BYTES);
    while (bytes * SWEEPING_PANELS > spare) {
        bytes /= 2;
    }
    return (PanelLayout){.panel_bytes = bytes, .kept_bytes = spare - bytes * SWEEPING_PANELS};
}

static PanelLayout lay_out_pairs(uint64_t spare) {
    uint64_t bytes = min_u64(spare / PAIRING_PANELS, MOST_PAIRED_PANEL_BYTES);
    return (PanelLayout){
        .panel_bytes = bytes, .kept_bytes = spare - bytes * PAIRING_PANELS, .in_pairs = true};
}

static PanelLayout lay_out(const Demand *demand, uint64_t budget, uint64_t spare) {
    if (demand->cost.panels.kind == PANELS_IN_PAIRS) {
        return lay_out_pairs(spare);
    }
    uint64_t planning = demand->planned_panel_bytes * PLANNING_PANELS;
    if (planning > 0 && 2 * demand->streamed_bytes + planning <= spare) {
        return (PanelLayout){.panel_bytes = demand->planned_panel_bytes,
                             .kept_bytes = spare - planning,
                             .plans = true};
    }
    return lay_out_rows(budget, spare);
}

/* The link and the kernels work side by side, so the slower decides, and so does the slowest
 * device. Each keeps the same panels, and makes its share of the sweeps. */
static void add_times(const Node *node, const Demand *demand, int device, Estimate *estimate) {
    const DeviceResidency *residency = &demand->residencies[device];
    const DeviceRates *rates = &node->rates->devices[device];
    PanelLayout *layout = &estimate->panels;
    double graph_bytes = (double)demand->streamed_bytes;
    double panels = ceil(graph_bytes / (double)layout->panel_bytes);
    double all_sweeps = demand->cost.panels.sweeps * (layout->in_pairs ? panels : 1);
    double sweeps = all_sweeps / estimate->device_count;
    uint64_t kept = min_u64(layout->kept_bytes, demand->streamed_bytes);
    uint64_t to_keep = less(kept, residency->derived_bytes);
    double passing = graph_bytes - (double)kept;
    double ms_per_byte =
        curve_at(&rates->moving, (double)layout->panel_bytes) / (double)layout->panel_bytes;
    layout->pins = all_sweeps * demand->uses >= SWEEPS_WORTH_PINNING;

    uint64_t others =
        min_u64(residency->missing_bytes, demand->input_bytes - demand->streamed_bytes);
    estimate->bytes_to_move += others + to_keep;
    estimate->streamed_bytes += estimated_bytes(sweeps * passing) + to_keep;
    double prepare_ms = (double)(others + to_keep) * ms_per_byte + host_merging_ms(demand);
    if (layout->pins && !residency->is_familiar) {
        prepare_ms += passing * PINNING_MS_PER_BYTE;
    }
    double rounds = sweeps * panels * (layout->in_pairs ? ROUNDS_FOR_PAIR : ROUNDS_FOR_PANEL) +
                    demand->further_phases * ROUNDS_FOR_PHASE;
    double computing_ms = device_running_ms(node, demand, device, estimate->device_count) +
                          rounds * latency_ms(&rates->speed);
    estimate->prepare_ms = fmax(estimate->prepare_ms, prepare_ms);
    estimate->running_ms =
        fmax(estimate->running_ms, fmax(computing_ms, sweeps * passing * ms_per_byte));
    estimate->wait_ms = fmax(estimate->wait_ms, node->backlog.devices[device].long_ms);
}

static uint64_t room_of(const Capacity *capacity) {
    return less(capacity->budget, capacity->pinned_bytes);
}

/* All the devices cut the same panels, so the one with the least room sets their size. */
Estimate estimate_streamed(const Node *node, const Demand *demand, const int *devices, int count) {
    const Capacity *capacity = &node->devices[devices[0]];
    for (int i = 1; i < count; i++) {
        const Capacity *other = &node->devices[devices[i]];
        capacity = room_of(other) < room_of(capacity) ? other : capacity;
    }
    const PanelCost *cost = &demand->cost.panels;
    uint64_t room = room_of(capacity);
    uint64_t held = demand->input_bytes - demand->streamed_bytes + cost->held_bytes +
                    (uint64_t)(cost->budget_share * (double)capacity->budget);
    uint64_t spare = less(room, held);
    PanelLayout layout = lay_out(demand, capacity->budget, spare);
    if (layout.panel_bytes < LEAST_PANEL_BYTES) {
        return (Estimate){0};
    }
    /* Kept panels make way for any other job, so it claims them only if its plans depend on them.
     */
    uint64_t claimed =
        held + spare - layout.kept_bytes + (layout.plans ? 2 * demand->streamed_bytes : 0);
    Estimate estimate = {
        .device_count = count,
        .input_bytes = claimed,
        .missing_bytes = claimed,
        .free_bytes = room,
        .is_long = true,
        .panels = layout,
    };
    for (int i = 0; i < count; i++) {
        estimate.devices[i] = devices[i];
        add_times(node, demand, devices[i], &estimate);
    }
    return estimate;
}
