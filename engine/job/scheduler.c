#include "engine/job/scheduler.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* The break-even work for a job that must always go to the same side. */
static const double FIXED_CHUNK = 2e6;
static const double LONG_JOB_MS = 5;

static double running_ms(Speed speed, const Demand *demand) {
    double rate = demand->is_mxm ? speed.mxm_ms_per_work : speed.spmv_ms_per_work;
    return demand->steps * speed.latency_ms + demand->work * rate;
}

static double moving_ms(const Node *node, const Demand *demand, int device) {
    return (double)demand->missing_bytes[device] * node->rates.prefetch_ms_per_byte;
}

/* A graph that has been used n times is expected to be used as often again, so those jobs share
 * the cost of moving it. */
static double device_cost_ms(const Node *node, const Demand *demand, int device) {
    return node->backlog.device_ms[device] + running_ms(node->rates.gpu, demand) +
           moving_ms(node, demand, device) / demand->uses;
}

/* The allowed device on which the job would finish first, among those with this much room. */
static int best_device(const Node *node, const Demand *demand, const Wish *wish, uint64_t room) {
    int best = -1;
    for (int device = 0; device < node->device_count; device++) {
        if (wish->allowed[device] && node->budgets[device] >= room &&
            (best < 0 ||
             device_cost_ms(node, demand, device) < device_cost_ms(node, demand, best))) {
            best = device;
        }
    }
    return best;
}

static bool device_is_better(const Node *node, const Demand *demand, int device, const char **why) {
    if (node->gpu_chunk > 0 || demand->deterministic) {
        bool reached = demand->work >= (node->gpu_chunk > 0 ? node->gpu_chunk : FIXED_CHUNK);
        *why = reached ? "the work reaches the break-even chunk"
                       : "the work is under the break-even chunk";
        return reached;
    }
    double host_ms = node->backlog.host_ms + running_ms(node->rates.cpu, demand);
    bool better = device_cost_ms(node, demand, device) < host_ms;
    bool faster_once_there =
        running_ms(node->rates.gpu, demand) < running_ms(node->rates.cpu, demand);
    if (better) {
        *why = faster_once_there ? "the GPU is faster" : "the CPU is busy";
    } else if (!faster_once_there) {
        *why = "the job is too small for the GPU to pay";
    } else {
        *why = node->backlog.device_ms[device] > moving_ms(node, demand, device) / demand->uses
                   ? "the GPU is busy"
                   : "moving the graph would cost more than it saves, until it is used more";
    }
    return better;
}

/* The device to run on, or -1 for the host. */
static int choose_automatically(const Node *node, const Demand *demand, const Wish *wish,
                                const char **why) {
    int device = best_device(node, demand, wish, demand->input_bytes + demand->scratch_bytes);
    if (device < 0) {
        *why = node->device_count == 0 ? "there is no GPU" : "the job does not fit a GPU's budget";
        return -1;
    }
    return device_is_better(node, demand, device, why) ? device : -1;
}

static bool refuse_device(const Node *node, const Demand *demand, Error *error) {
    if (node->device_count == 0) {
        return fail(error, STATUS_NO_DEVICE,
                    "`device` asks for a GPU and this daemon has none; use \"auto\" or \"cpu\"");
    }
    return fail(error, STATUS_NO_MEMORY,
                "the job's inputs need %" PRIu64 " bytes on a device, and the budget is %" PRIu64
                "; use `device` \"auto\" or raise --gpu-memory",
                demand->input_bytes, node->budgets[0]);
}

static void explain(const char *why, Placement *placement) {
    char gpu_side[96] = "";
    if (placement->gpu_ms >= 0) {
        snprintf(gpu_side, sizeof gpu_side,
                 " and %.3g ms on the GPU, with %" PRIu64 " bytes to move", placement->gpu_ms,
                 placement->bytes_to_move);
    }
    snprintf(placement->reason, sizeof placement->reason,
             "%s: work %" PRIu64 ", estimated at %.3g ms on the CPU%s", why, placement->work,
             placement->cpu_ms, gpu_side);
}

bool schedule(const Node *node, const Demand *demand, const Wish *wish, Placement *placement,
              Error *error) {
    const char *why = "the request asked for the CPU";
    int device = -1;
    if (wish->where == WHERE_AUTO) {
        device = choose_automatically(node, demand, wish, &why);
    } else if (wish->where != WHERE_CPU) {
        why = wish->where == WHERE_GPU ? "the request asked for a GPU"
                                       : "the request named the device";
        /* Scratch is an upper estimate, so only the inputs can rule a device out. */
        device = best_device(node, demand, wish, demand->input_bytes);
        if (device < 0) {
            return refuse_device(node, demand, error);
        }
    }

    *placement = (Placement){
        .devices = {device},
        .device_count = device >= 0,
        .work = (uint64_t)fmin(demand->work, (double)INT64_MAX),
        .cpu_ms = running_ms(node->rates.cpu, demand),
        .gpu_ms = -1,
        .memory_bytes = demand->input_bytes + demand->scratch_bytes,
    };
    int compared = device >= 0 ? device : best_device(node, demand, wish, 0);
    if (compared >= 0) {
        placement->gpu_ms = running_ms(node->rates.gpu, demand) + moving_ms(node, demand, compared);
        placement->bytes_to_move = demand->missing_bytes[compared];
    }
    placement->is_long = (device >= 0 ? placement->gpu_ms : placement->cpu_ms) > LONG_JOB_MS;
    explain(why, placement);
    return true;
}
