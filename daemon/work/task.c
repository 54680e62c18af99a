#include "daemon/work/task.h"

void task_aim(Task *task, Engine *engine, const Placement *placement) {
    bool is_on_host = placement->device_count == 0 || placement->gathers;
    task->device = is_on_host ? &engine->host : &engine->devices[placement->devices[0]];
    task->partners = 0;
    for (int i = 1; !is_on_host && i < placement->device_count; i++) {
        task->partners |= 1U << placement->devices[i];
    }
    task->spans_processes = placement->processes > 0 || placement->gathers;
    task->is_long = placement->is_long || task->spans_processes;
    task->estimate_ms = is_on_host ? placement->cpu_ms : placement->gpu_ms;
    task->claim_bytes = placement->claim_bytes;
}
