/* Stacks that take turns on one OS thread. Only a fiber's first entry makes a system call. */
#pragma once

#include <ucontext.h>

namespace sim {

class Fiber {
  public:
    /* Stands for the OS thread's own stack. */
    Fiber() = default;

    /* Runs `entry`, which never returns, from the first switch to it. It is never freed. */
    explicit Fiber(void (*entry)());

    /* Suspends this fiber, which is the one running, until another switches back to it. */
    void switch_to(Fiber &next);

  private:
    [[noreturn]] void resume();

    bool started = true;
    void *registers[5];
    ucontext_t start;
};

} // namespace sim
