/* Runs the threads of one block on the calling OS thread. */
#pragma once

#include <functional>

namespace sim {

/* The built-in variables other than threadIdx are already set. `meet_other_blocks` is empty unless
 * the launch is cooperative. */
void run_block(const std::function<void()> &thread_body,
               const std::function<void()> &meet_other_blocks);

} // namespace sim
