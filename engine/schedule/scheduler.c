/* First the best that the devices can offer, then whether that beats the host. */
#include "engine/schedule/scheduler.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "engine/schedule/estimate.h"

/* The break-even work for a job that must always go to the same side. */
static const double FIXED_CHUNK = 2e6;

typedef struct {
    const Node *node;
    const Demand *demand;
    const DeviceConstraint *constraint;
} PlacementInput;

/* Scratch is an upper estimate, so it cannot rule out a device that the request insists on. */
static bool fits(const PlacementInput *input, const Estimate *estimate) {
    uint64_t scratch = input->constraint->where == WHERE_AUTO ? estimate->scratch_bytes : 0;
    return estimate->input_bytes + scratch <= estimate->free_bytes;
}

static bool has_room_to_work(const Estimate *estimate) {
    return estimate->input_bytes + estimate->scratch_bytes <= estimate->free_bytes;
}

static bool is_better(const PlacementInput *input, const Estimate *one, const Estimate *other) {
    if (fits(input, one) != fits(input, other)) {
        return fits(input, one);
    }
    if (!fits(input, one)) {
        return one->free_bytes > other->free_bytes;
    }
    double one_ms = estimate_total_ms(one);
    double other_ms = estimate_total_ms(other);
    return one_ms != other_ms ? one_ms < other_ms : one->free_bytes > other->free_bytes;
}

/* Has no devices if none is allowed. */
static Estimate best_single_device(const PlacementInput *input) {
    Estimate best = {0};
    for (int device = 0; device < input->node->device_count; device++) {
        if (input->constraint->allowed[device]) {
            Estimate estimate = estimate_on_devices(input->node, input->demand, &device, 1);
            best = best.device_count == 0 || is_better(input, &estimate, &best) ? estimate : best;
        }
    }
    return best;
}

/* The allowed devices that can work with this one. A job takes the first so many of them, so that
 * it finds its shards where the last one left them. */
static int find_peers(const PlacementInput *input, int member, int devices[MAX_DEVICES]) {
    const Capacity *capacities = input->node->devices;
    int count = 0;
    for (int device = 0; device < input->node->device_count; device++) {
        if (input->constraint->allowed[device] &&
            capacities[device].backend == capacities[member].backend) {
            devices[count++] = device;
        }
    }
    return count;
}

static bool has_card_of_its_own(const Node *node, const int *devices, int index) {
    for (int earlier = 0; earlier < index; earlier++) {
        if (node->devices[devices[earlier]].card == node->devices[devices[index]].card) {
            return false;
        }
    }
    return true;
}

/* How many of the first devices each have a card of their own. */
static int count_distinct_cards(const Node *node, const int *devices, int most) {
    int count = 1;
    while (count < most && has_card_of_its_own(node, devices, count)) {
        count++;
    }
    return count;
}

/* The branch rule. */
static int devices_for_work(double work, double chunk, int available) {
    return (int)fmax(1, fmin(floor(work / chunk), available));
}

static int devices_wanted(const PlacementInput *input, const Estimate *single, const int *devices,
                          int available) {
    const Node *node = input->node;
    const Demand *demand = input->demand;
    if (input->constraint->where == WHERE_LISTED) {
        return available;
    }
    if (node->gpu_chunk > 0) {
        return devices_for_work(demand->cost.work, node->gpu_chunk, available);
    }
    if (demand->cost.deterministic || demand->cost.shards_only_to_fit) {
        return 1;
    }
    int most = devices_for_work(demand->cost.work,
                                work_per_device(node, demand, single->devices[0]), available);
    int count = count_distinct_cards(node, devices, most);
    Estimate shared = estimate_on_devices(node, demand, devices, count);
    return count > 1 && is_better(input, &shared, single) ? count : 1;
}

static Estimate best_on_devices(const PlacementInput *input) {
    const Demand *demand = input->demand;
    Estimate best = best_single_device(input);
    if (best.device_count == 0 || demand->sharding == SHARDING_NONE) {
        return best;
    }
    int devices[MAX_DEVICES] = {0};
    int available = find_peers(input, best.devices[0], devices);
    int count = devices_wanted(input, &best, devices, available);
    if (count > 1) {
        best = estimate_on_devices(input->node, demand, devices, count);
    }
    while (demand->sharding == SHARDING_SPLIT && !has_room_to_work(&best) && count < available) {
        best = estimate_on_devices(input->node, demand, devices, ++count);
    }
    return best;
}

static double fullness(const Estimate *estimate) {
    return (double)(estimate->input_bytes + estimate->scratch_bytes) /
           fmax((double)estimate->free_bytes, 1);
}

static bool streams(const Estimate *estimate) {
    return estimate->panels.panel_bytes > 0;
}

static Estimate best_streamed(const PlacementInput *input) {
    Estimate best = {0};
    for (int device = 0; device < input->node->device_count; device++) {
        if (input->constraint->allowed[device]) {
            Estimate estimate = estimate_streamed(input->node, input->demand, &device, 1);
            bool is_best =
                streams(&estimate) && (!streams(&best) || is_better(input, &estimate, &best));
            best = is_best ? estimate : best;
        }
    }
    return best;
}

/* Several devices share a product's pairs of panels, if they were chosen for it or are quicker. */
static Estimate share_pairs(const PlacementInput *input, const Estimate *resident,
                            Estimate single) {
    const Demand *demand = input->demand;
    if (!single.panels.in_pairs || demand->sharding == SHARDING_NONE) {
        return single;
    }
    bool are_chosen = input->constraint->where == WHERE_LISTED || input->node->gpu_chunk > 0;
    int peers[MAX_DEVICES] = {0};
    int available = find_peers(input, single.devices[0], peers);
    int count =
        are_chosen ? resident->device_count : count_distinct_cards(input->node, peers, available);
    if (count == 1 || (!are_chosen && demand->cost.deterministic)) {
        return single;
    }
    Estimate shared =
        estimate_streamed(input->node, demand, are_chosen ? resident->devices : peers, count);
    return streams(&shared) && (are_chosen || is_better(input, &shared, &single)) ? shared : single;
}

/* A graph goes in panels if the job does not fit, or if that gives it a plan at no other cost. */
static Estimate resident_or_streamed(const PlacementInput *input, Estimate resident) {
    const Demand *demand = input->demand;
    if (resident.device_count == 0 || demand->cost.panels.kind == PANELS_NONE) {
        return resident;
    }
    bool has_failed =
        demand->outgrown_fullness > 0 && fullness(&resident) >= demand->outgrown_fullness;
    bool is_held_whole = resident.device_count == 1 || demand->sharding == SHARDING_REPLICATED;
    bool is_too_large = !fits(input, &resident) || (is_held_whole && has_failed);
    bool lacks_plan =
        resident.device_count == 1 && demand->planned_panel_bytes > 0 && demand->is_symmetric;
    if (!is_too_large && !lacks_plan) {
        return resident;
    }
    Estimate streamed = share_pairs(input, &resident, best_streamed(input));
    return streams(&streamed) && (is_too_large || streamed.panels.plans) ? streamed : resident;
}

static const char *why_not_streamed(const Demand *demand) {
    return demand->cost.panels.kind == PANELS_NONE
               ? "no job of its kind can be streamed"
               : "its vectors leave no room to stream the graph";
}

typedef struct {
    bool on_devices;
    bool earns_prefetch;
    bool wants_kernels;
    const char *why;
    const char *further; /* NULL, or a second clause. */
} Decision;

/* Rent or buy: the graph moves once its jobs have lost as much time as a warmup takes. */
static Decision decide_for_cold_graph(const Demand *demand, const Estimate *cpu,
                                      const Estimate *gpu) {
    double lost_ms = demand->uses * (cpu->running_ms - gpu->running_ms);
    if (demand->uses > 1 && gpu->device_count == 1 && lost_ms >= estimate_busy_ms(gpu)) {
        return (Decision){.earns_prefetch = true,
                          .why =
                              "the graph has earned its move to the GPU, which follows this job"};
    }
    return (Decision){.why = "moving and planning would cost more than they save, until the graph "
                             "is used more"};
}

static Decision decide_by_time(const Demand *demand, const Estimate *cpu, const Estimate *gpu) {
    bool is_faster = estimate_busy_ms(gpu) < estimate_busy_ms(cpu);
    if (estimate_total_ms(gpu) < estimate_total_ms(cpu)) {
        return (Decision){.on_devices = true,
                          .why = is_faster ? "the GPU is faster" : "the CPU is busy"};
    }
    if (is_faster) {
        return (Decision){.why = "the GPU is busy"};
    }
    if (gpu->running_ms < cpu->running_ms) {
        return decide_for_cold_graph(demand, cpu, gpu);
    }
    return (Decision){.why = "the job is too small for the GPU to pay"};
}

static Decision decide_for_streaming(const PlacementInput *input, const Estimate *cpu,
                                     const Estimate *gpu) {
    Decision decision = {.why = "the job does not fit a GPU's budget"};
    if (input->demand->cost.deterministic) {
        decision.further = "a deterministic job streams only if it asks for a GPU";
    } else if (!fits(input, cpu)) {
        decision.on_devices = true;
        decision.further = "it does not fit the host's, so it streams";
    } else if (estimate_total_ms(gpu) < estimate_total_ms(cpu)) {
        decision.on_devices = true;
        decision.further = "streaming will finish before the CPU would";
    } else {
        decision.earns_prefetch = gpu->running_ms < cpu->running_ms &&
                                  decide_for_cold_graph(input->demand, cpu, gpu).earns_prefetch;
        decision.further = "the CPU will finish before streaming would";
    }
    return decision;
}

static Decision decide_automatically(const PlacementInput *input, const Estimate *cpu,
                                     const Estimate *gpu) {
    const Node *node = input->node;
    const Demand *demand = input->demand;
    if (gpu->device_count == 0) {
        return (Decision){.why = "there is no GPU"};
    }
    if (demand->gpu_declines) {
        return (Decision){.why = demand->gpu_declines};
    }
    if (!fits(input, gpu)) {
        return (Decision){.why = "the job does not fit a GPU's budget",
                          .further = why_not_streamed(demand)};
    }
    if (streams(gpu) && !gpu->panels.plans) {
        return decide_for_streaming(input, cpu, gpu);
    }
    if (node->gpu_chunk > 0 || demand->cost.deterministic) {
        bool reached = demand->cost.work >= (node->gpu_chunk > 0 ? node->gpu_chunk : FIXED_CHUNK);
        return (Decision){.on_devices = reached,
                          .why = reached ? "the work reaches the break-even chunk"
                                         : "the work is under the break-even chunk"};
    }
    if (!fits(input, cpu)) {
        return (Decision){.on_devices = true, .why = "the job does not fit the host's budget"};
    }
    return decide_by_time(demand, cpu, gpu);
}

static Decision decide(const PlacementInput *input, const Estimate *cpu, const Estimate *gpu) {
    switch (input->constraint->where) {
    case WHERE_AUTO:
        return decide_automatically(input, cpu, gpu);
    case WHERE_CPU:
        return (Decision){.why = "the request asked for the CPU"};
    case WHERE_GPU:
        return (Decision){.on_devices = true, .why = "the request asked for a GPU"};
    default:
        return (Decision){.on_devices = true, .why = "the request named the device"};
    }
}

/* A job that is free to choose does not wait for a compile, unless the host will not do. */
static Decision allow_for_compiling(const PlacementInput *input, const Estimate *cpu,
                                    Decision decision) {
    const Demand *demand = input->demand;
    if (!demand->lacks_kernels || !(decision.on_devices || decision.earns_prefetch)) {
        return decision;
    }
    if (input->constraint->where == WHERE_AUTO && !demand->cost.deterministic && fits(input, cpu)) {
        return (Decision){.wants_kernels = true, .why = "its GPU kernels are not compiled yet"};
    }
    decision.wants_kernels = true;
    return decision;
}

static bool check_devices_can_run(const PlacementInput *input, const Estimate *gpu, Error *error) {
    if (gpu->device_count == 0) {
        return fail(error, STATUS_NO_DEVICE,
                    "`device` asks for a GPU and this daemon has none; use \"auto\" or \"cpu\"");
    }
    if (input->demand->gpu_declines) {
        return fail(error, STATUS_NO_DEVICE, "%s; use `device` \"auto\" or \"cpu\"",
                    input->demand->gpu_declines);
    }
    return fits(input, gpu) ||
           fail(error, STATUS_NO_MEMORY,
                "the job's inputs need %" PRIu64 " bytes on a device, where at most %" PRIu64
                " are free, and %s; use `device` \"auto\", unpin a graph, or raise --gpu-memory",
                gpu->input_bytes, gpu->free_bytes, why_not_streamed(input->demand));
}

static void explain(Decision decision, const Estimate *gpu, Placement *placement) {
    char where[16] = "the GPU";
    if (gpu->device_count > 1) {
        snprintf(where, sizeof where, "%d GPUs", gpu->device_count);
    }
    char gpu_side[96] = "";
    if (streams(gpu)) {
        snprintf(gpu_side, sizeof gpu_side, " and %.3g ms on %s, with %" PRIu64 " bytes to %s",
                 placement->gpu_ms, where, gpu->streamed_bytes,
                 gpu->panels.plans ? "move and plan in panels" : "stream");
    } else if (gpu->device_count > 0) {
        snprintf(gpu_side, sizeof gpu_side, " and %.3g ms on %s, with %" PRIu64 " bytes to move",
                 placement->gpu_ms, where, placement->bytes_to_move);
    }
    snprintf(placement->reason, sizeof placement->reason,
             "%s%s%s: work %" PRIu64 ", estimated at %.3g ms on the CPU%s", decision.why,
             decision.further ? ", and " : "", decision.further ? decision.further : "",
             placement->work, placement->cpu_ms, gpu_side);
}

bool schedule(const Node *node, const Demand *demand, const DeviceConstraint *constraint,
              Placement *placement, Error *error) {
    PlacementInput input = {node, demand, constraint};
    Estimate cpu = estimate_on_host(node, demand);
    Estimate gpu = resident_or_streamed(&input, best_on_devices(&input));
    Decision decision = allow_for_compiling(&input, &cpu, decide(&input, &cpu, &gpu));
    if (decision.on_devices && !check_devices_can_run(&input, &gpu, error)) {
        return false;
    }
    const Estimate *chosen = decision.on_devices ? &gpu : &cpu;
    *placement = (Placement){
        .device_count = chosen->device_count,
        .work = (uint64_t)fmin(demand->cost.work, 0x1p62),
        .cpu_ms = estimate_busy_ms(&cpu),
        .gpu_ms = gpu.device_count > 0 ? estimate_busy_ms(&gpu) : -1,
        .bytes_to_move = gpu.bytes_to_move,
        .memory_bytes = streams(chosen) ? chosen->input_bytes
                                        : demand->input_bytes + demand->cost.scratch_bytes,
        .claim_bytes = chosen->missing_bytes + chosen->scratch_bytes,
        .fullness = fullness(chosen),
        .panels = gpu.panels,
        .streamed_bytes = chosen->streamed_bytes,
        .is_long = chosen->is_long,
        .earns_prefetch = decision.earns_prefetch,
        .earned_device = gpu.devices[0],
        .wants_kernels = decision.wants_kernels,
    };
    memcpy(placement->devices, chosen->devices, sizeof placement->devices);
    explain(decision, &gpu, placement);
    return true;
}
