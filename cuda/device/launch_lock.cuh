// A collective's kernel spins until its peers' kernels run. A call that waits for a whole card, as
// cudaFree does, can hold up their launches meanwhile, and then neither ever ends. So such calls
// and collectives take turns.
#pragma once

#include <mutex>
#include <shared_mutex>

// glibc lets a reader in while a writer waits, which a collective's later ranks rely on.
inline std::shared_mutex launch_lock;

// For a rank, from before it queues its transfer until that has ended, or all the ranks have
// launched theirs.
[[nodiscard]] inline std::shared_lock<std::shared_mutex> lock_for_collective() {
    return std::shared_lock(launch_lock);
}

// The same, if no such call is under way. One may be waiting for the rank's earlier transfers.
[[nodiscard]] inline std::shared_lock<std::shared_mutex> try_lock_for_collective() {
    return std::shared_lock(launch_lock, std::try_to_lock);
}

// For a call that may wait for a whole card. A rank must not hold the other lock.
template <class Call> auto between_collectives(Call call) {
    std::unique_lock lock(launch_lock);
    return call();
}
