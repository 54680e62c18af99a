#include "engine/schedule/kernels.h"

#include "engine/backend/backend.h"

/* The position of the first device that has a compiler, or -1. */
static int compiling_position(const Engine *engine) {
    for (int i = 0; i < engine->device_count; i++) {
        if (engine->devices[i].backend->compiler) {
            return i;
        }
    }
    return -1;
}

const Compiler *engine_compiler(const Engine *engine) {
    int position = compiling_position(engine);
    return position < 0 ? NULL : engine->devices[position].backend->compiler;
}

typedef struct {
    const Device *device;
    Readiness worst;
    const char **why;
} KernelSurvey;

static void survey_need(void *context, const Need *need) {
    KernelSurvey *survey = context;
    const Device *device = survey->device;
    Readiness readiness = device->backend->compiler->readiness(device, need, survey->why);
    survey->worst = readiness > survey->worst ? readiness : survey->worst;
}

Readiness call_readiness(const Engine *engine, OperationCall call, const Cost *cost,
                         const char **why) {
    int position = compiling_position(engine);
    if (position < 0) {
        return KERNELS_READY;
    }
    KernelSurvey survey = {&engine->devices[position], KERNELS_READY, why};
    call_list_needs(call, cost, (NeedVisitor){survey_need, &survey});
    return survey.worst;
}

typedef struct {
    Device *device;
    uint64_t ticket;
} KernelOrder;

static bool has_full_queue(const Compiler *compiler) {
    return compiler->count().waiting >= MAX_WAITING_COMPILES;
}

/* A program may need thousands. Those that are left out are compiled as its steps reach them. */
static void order_need(void *context, const Need *need) {
    KernelOrder *order = context;
    Device *device = order->device;
    if (has_full_queue(device->backend->compiler)) {
        return;
    }
    order->ticket = max_u64(order->ticket, device->backend->compiler->request(device, need));
}

bool call_request_kernels(Engine *engine, OperationCall call, uint64_t *ticket, Error *error) {
    KernelOrder order = {&engine->devices[compiling_position(engine)], 0};
    if (has_full_queue(engine_compiler(engine))) {
        return fail(error, STATUS_QUEUE_FULL,
                    "%d GPU kernels or more are waiting to be compiled; try again shortly, or use "
                    "`device` \"auto\"",
                    MAX_WAITING_COMPILES);
    }
    Cost cost = call.operation->cost(call.parameters);
    call_list_needs(call, &cost, (NeedVisitor){order_need, &order});
    *ticket = order.ticket;
    return true;
}
