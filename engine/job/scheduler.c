/* First the best that the devices can offer, then whether that beats the host. */
#include "engine/job/scheduler.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "engine/job/estimate.h"

/* The break-even work for a job that must always go to the same side. */
static const double FIXED_CHUNK = 2e6;

typedef struct {
    const Node *node;
    const Demand *demand;
    const Wish *wish;
} Question;

/* Scratch is an upper estimate, so it cannot rule out a device that the request insists on. */
static bool fits(const Question *question, const Estimate *estimate) {
    uint64_t scratch = question->wish->where == WHERE_AUTO ? estimate->scratch_bytes : 0;
    return estimate->input_bytes + scratch <= estimate->free_bytes;
}

static bool has_room_to_work(const Estimate *estimate) {
    return estimate->input_bytes + estimate->scratch_bytes <= estimate->free_bytes;
}

static bool is_better(const Question *question, const Estimate *one, const Estimate *other) {
    if (fits(question, one) != fits(question, other)) {
        return fits(question, one);
    }
    if (!fits(question, one)) {
        return one->free_bytes > other->free_bytes;
    }
    double one_ms = estimate_total_ms(one);
    double other_ms = estimate_total_ms(other);
    return one_ms != other_ms ? one_ms < other_ms : one->free_bytes > other->free_bytes;
}

/* Has no devices if none is allowed. */
static Estimate best_single_device(const Question *question) {
    Estimate best = {0};
    for (int device = 0; device < question->node->device_count; device++) {
        if (question->wish->allowed[device]) {
            Estimate estimate = estimate_on_devices(question->node, question->demand, &device, 1);
            best =
                best.device_count == 0 || is_better(question, &estimate, &best) ? estimate : best;
        }
    }
    return best;
}

/* The allowed devices that can work with this one. A job takes the first so many of them, so that
 * it finds its shards where the last one left them. */
static int find_teammates(const Question *question, int member, int devices[MAX_DEVICES]) {
    const Capacity *capacities = question->node->devices;
    int count = 0;
    for (int device = 0; device < question->node->device_count; device++) {
        if (question->wish->allowed[device] &&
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

/* The branch rule. */
static int devices_for_work(double work, double chunk, int available) {
    return (int)fmax(1, fmin(floor(work / chunk), available));
}

static int devices_wanted(const Question *question, const Estimate *single, const int *devices,
                          int available) {
    const Node *node = question->node;
    const Demand *demand = question->demand;
    if (question->wish->where == WHERE_LISTED) {
        return available;
    }
    if (node->gpu_chunk > 0) {
        return devices_for_work(demand->work, node->gpu_chunk, available);
    }
    if (demand->deterministic || !demand->shards_for_speed) {
        return 1;
    }
    int most = devices_for_work(demand->work, work_per_device(node, demand), available);
    int count = 1;
    while (count < most && has_card_of_its_own(node, devices, count)) {
        count++;
    }
    Estimate shared = estimate_on_devices(node, demand, devices, count);
    return count > 1 && is_better(question, &shared, single) ? count : 1;
}

static Estimate best_on_devices(const Question *question) {
    const Demand *demand = question->demand;
    Estimate best = best_single_device(question);
    if (best.device_count == 0 || demand->sharding == SHARDING_NONE) {
        return best;
    }
    int devices[MAX_DEVICES] = {0};
    int available = find_teammates(question, best.devices[0], devices);
    int count = devices_wanted(question, &best, devices, available);
    if (count > 1) {
        best = estimate_on_devices(question->node, demand, devices, count);
    }
    while (demand->sharding == SHARDING_SPLIT && !has_room_to_work(&best) && count < available) {
        best = estimate_on_devices(question->node, demand, devices, ++count);
    }
    return best;
}

typedef struct {
    bool on_devices;
    bool earns_prefetch;
    const char *why;
} Verdict;

/* Rent or buy: the graph moves once its jobs have lost as much time as a warmup takes. */
static Verdict judge_cold_graph(const Demand *demand, const Estimate *cpu, const Estimate *gpu) {
    double lost_ms = demand->uses * (cpu->running_ms - gpu->running_ms);
    if (demand->uses > 1 && gpu->device_count == 1 && lost_ms >= estimate_busy_ms(gpu)) {
        return (Verdict){.earns_prefetch = true,
                         .why = "the graph has earned its move to the GPU, which follows this job"};
    }
    return (Verdict){.why = "moving and planning would cost more than they save, until the graph "
                            "is used more"};
}

static Verdict judge_by_time(const Demand *demand, const Estimate *cpu, const Estimate *gpu) {
    bool is_faster = estimate_busy_ms(gpu) < estimate_busy_ms(cpu);
    if (estimate_total_ms(gpu) < estimate_total_ms(cpu)) {
        return (Verdict){.on_devices = true,
                         .why = is_faster ? "the GPU is faster" : "the CPU is busy"};
    }
    if (is_faster) {
        return (Verdict){.why = "the GPU is busy"};
    }
    if (gpu->running_ms < cpu->running_ms) {
        return judge_cold_graph(demand, cpu, gpu);
    }
    return (Verdict){.why = "the job is too small for the GPU to pay"};
}

static Verdict judge_automatically(const Question *question, const Estimate *cpu,
                                   const Estimate *gpu) {
    const Node *node = question->node;
    const Demand *demand = question->demand;
    if (gpu->device_count == 0) {
        return (Verdict){.why = "there is no GPU"};
    }
    if (demand->gpu_declines) {
        return (Verdict){.why = demand->gpu_declines};
    }
    if (!fits(question, gpu)) {
        return (Verdict){.why = "the job does not fit a GPU's budget"};
    }
    if (node->gpu_chunk > 0 || demand->deterministic) {
        bool reached = demand->work >= (node->gpu_chunk > 0 ? node->gpu_chunk : FIXED_CHUNK);
        return (Verdict){.on_devices = reached,
                         .why = reached ? "the work reaches the break-even chunk"
                                        : "the work is under the break-even chunk"};
    }
    if (!fits(question, cpu)) {
        return (Verdict){.on_devices = true, .why = "the job does not fit the host's budget"};
    }
    return judge_by_time(demand, cpu, gpu);
}

static Verdict judge(const Question *question, const Estimate *cpu, const Estimate *gpu) {
    switch (question->wish->where) {
    case WHERE_AUTO:
        return judge_automatically(question, cpu, gpu);
    case WHERE_CPU:
        return (Verdict){.why = "the request asked for the CPU"};
    case WHERE_GPU:
        return (Verdict){.on_devices = true, .why = "the request asked for a GPU"};
    default:
        return (Verdict){.on_devices = true, .why = "the request named the device"};
    }
}

static bool check_devices_can_run(const Question *question, const Estimate *gpu, Error *error) {
    if (gpu->device_count == 0) {
        return fail(error, STATUS_NO_DEVICE,
                    "`device` asks for a GPU and this daemon has none; use \"auto\" or \"cpu\"");
    }
    if (question->demand->gpu_declines) {
        return fail(error, STATUS_NO_DEVICE, "%s; use `device` \"auto\" or \"cpu\"",
                    question->demand->gpu_declines);
    }
    return fits(question, gpu) ||
           fail(error, STATUS_NO_MEMORY,
                "the job's inputs need %" PRIu64 " bytes on a device, where at most %" PRIu64
                " are free; use `device` \"auto\", unpin a graph, or raise --gpu-memory",
                gpu->input_bytes, gpu->free_bytes);
}

static void explain(const char *why, const Estimate *gpu, Placement *placement) {
    char where[16] = "the GPU";
    if (gpu->device_count > 1) {
        snprintf(where, sizeof where, "%d GPUs", gpu->device_count);
    }
    char gpu_side[96] = "";
    if (gpu->device_count > 0) {
        snprintf(gpu_side, sizeof gpu_side, " and %.3g ms on %s, with %" PRIu64 " bytes to move",
                 placement->gpu_ms, where, placement->bytes_to_move);
    }
    snprintf(placement->reason, sizeof placement->reason,
             "%s: work %" PRIu64 ", estimated at %.3g ms on the CPU%s", why, placement->work,
             placement->cpu_ms, gpu_side);
}

bool schedule(const Node *node, const Demand *demand, const Wish *wish, Placement *placement,
              Error *error) {
    Question question = {node, demand, wish};
    Estimate cpu = estimate_on_host(node, demand);
    Estimate gpu = best_on_devices(&question);
    Verdict verdict = judge(&question, &cpu, &gpu);
    if (verdict.on_devices && !check_devices_can_run(&question, &gpu, error)) {
        return false;
    }
    const Estimate *chosen = verdict.on_devices ? &gpu : &cpu;
    *placement = (Placement){
        .device_count = chosen->device_count,
        .work = (uint64_t)fmin(demand->work, 0x1p62),
        .cpu_ms = estimate_busy_ms(&cpu),
        .gpu_ms = gpu.device_count > 0 ? estimate_busy_ms(&gpu) : -1,
        .bytes_to_move = gpu.bytes_to_move,
        .memory_bytes = demand->input_bytes + demand->scratch_bytes,
        .claim_bytes = chosen->missing_bytes + chosen->scratch_bytes,
        .is_long = chosen->is_long,
        .earns_prefetch = verdict.earns_prefetch,
        .earned_device = gpu.devices[0],
    };
    memcpy(placement->devices, chosen->devices, sizeof placement->devices);
    explain(verdict.why, &gpu, placement);
    return true;
}
