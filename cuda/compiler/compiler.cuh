// The kernels that are made at run time: a cache of modules, one kernel in each, and the threads
// that compile them. engine/backend/compiler.h says what the scheduler may ask of it.
#pragma once

#include <memory>

#include "cuda/device/card.cuh"
#include "engine/algebra/ring.h"

extern "C" {
#include "cuda/compiler/source.h"
#include "engine/backend/compiler.h"
}

struct Module;

// A module stays loaded while it is held, and then until the work that was queued has ended.
using HeldModule = std::shared_ptr<const Module>;

void *module_kernel(const Module &module);

// Compiles it if need be, ahead of all that waits. Null if the run fails or is cancelled.
HeldModule await_module(Run *run, KernelTemplate name, const Signature &signature);

Readiness module_readiness(const Device *device, KernelTemplate name, const Signature &signature,
                           const char **why);
uint64_t request_module(Device *device, KernelTemplate name, const Signature &signature);

uint64_t compiler_served();
void compiler_listen(void (*notify)(void *context), void *context);
CompilerCounts compiler_count();

// Before any device closes, with no job left. It waits for the compiles under way, and no others.
void compiler_stop(Engine *engine);
