#include "tests/cuda_sim/fiber.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cuda_runtime.h>

/* ASan takes a jump for an unwind, and would clear the red zones of the suspended stack. */
#define SWITCHES_STACKS __attribute__((noipa, no_sanitize("address", "undefined")))

namespace sim {

constexpr size_t STACK_BYTES = 128 << 10;

Fiber::Fiber(void (*entry)()) : started(false) {
    void *stack = mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, getpagesize(), PROT_NONE) != 0) {
        die("no memory for a thread's stack");
    }
    /* Stacks that all end at one page offset would compete for a few cache sets. */
    size_t stagger = (uintptr_t)stack / STACK_BYTES % 32 * 128;
    getcontext(&start);
    start.uc_stack = {stack, 0, STACK_BYTES - stagger};
    start.uc_link = nullptr;
    makecontext(&start, entry, 0);
}

SWITCHES_STACKS void Fiber::resume() {
    if (!started) {
        started = true;
        setcontext(&start);
    }
    __builtin_longjmp(registers, 1);
}

SWITCHES_STACKS void Fiber::switch_to(Fiber &next) {
    if (__builtin_setjmp(registers) == 0) {
        next.resume();
    }
}

} // namespace sim
