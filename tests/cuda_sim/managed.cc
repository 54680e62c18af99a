/* Managed memory: which processors hold each allocation's pages, by the rules in CUDA's runtime
 * reference. Where a card would fault pages in or oversubscribe, and be slow, this dies. */
#include "tests/cuda_sim/managed.h"

#include <stdlib.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "tests/cuda_sim/device.h"

namespace {

struct Managed {
    size_t bytes;
    bool is_read_mostly = false;
    std::optional<int> preferred;
    std::set<int> holders; /* Cards, and cudaCpuDeviceId. */
};

struct Prefetch {
    cudaStream_t stream;
    uintptr_t start;
    int processor;
};

struct Allocations : std::map<uintptr_t, Managed> {
    ~Allocations() {
        if (!empty() && sim::health() == cudaSuccess) {
            sim::die("a leak: %zu managed allocations were never freed", size());
        }
    }
};

std::mutex lock;
Allocations allocations;
std::vector<Prefetch> pending;

/* CUDA_SIM_DROP acts as if the product had left out a call, to show that the tests would notice. */
bool is_dropped(const char *call) {
    static const char *dropped = getenv("CUDA_SIM_DROP");
    return dropped != nullptr && strcmp(dropped, call) == 0;
}

Allocations::iterator containing(const void *memory) {
    auto found = allocations.upper_bound((uintptr_t)memory);
    if (found == allocations.begin()) {
        return allocations.end();
    }
    --found;
    return (uintptr_t)memory < found->first + found->second.bytes ? found : allocations.end();
}

Managed *whole_allocation(const void *memory, size_t bytes) {
    auto found = containing(memory);
    if (found == allocations.end()) {
        return nullptr;
    }
    if (found->first != (uintptr_t)memory || bytes > found->second.bytes ||
        found->second.bytes - bytes >= (size_t)getpagesize()) {
        sim::die("only advice and prefetches for a whole managed allocation are simulated");
    }
    return &found->second;
}

void set_holders(Managed &managed, std::set<int> holders) {
    for (int card = 0; card < sim::device_count(); card++) {
        ptrdiff_t change = (ptrdiff_t)holders.count(card) - (ptrdiff_t)managed.holders.count(card);
        sim::occupy(card, change * (ptrdiff_t)managed.bytes);
    }
    managed.holders = std::move(holders);
}

/* Without a preferred copy CUDA keeps an arbitrary one. A card's is the unwelcome choice. */
void collapse(Managed &managed) {
    if (managed.preferred && managed.holders.count(*managed.preferred)) {
        set_holders(managed, {*managed.preferred});
    } else if (!managed.holders.empty()) {
        set_holders(managed, {*managed.holders.rbegin()});
    }
}

void arrive(Managed &managed, int processor) {
    std::set<int> holders = managed.is_read_mostly ? managed.holders : std::set<int>();
    holders.insert(processor);
    if (!holders.count(cudaCpuDeviceId)) {
        sim::die("a prefetch took the host's pages, which the CPU may be reading: they are not "
                 "read-mostly");
    }
    set_holders(managed, holders);
}

bool is_processor(int processor) {
    return processor == cudaCpuDeviceId || (processor >= 0 && processor < sim::device_count() &&
                                            sim::card().concurrentManagedAccess);
}

int processor_at(cudaMemLocation location) {
    if (location.type == cudaMemLocationTypeHost) {
        return cudaCpuDeviceId;
    }
    bool is_card = location.type == cudaMemLocationTypeDevice && location.id >= 0;
    return is_card ? location.id : cudaInvalidDeviceId;
}

} // namespace

cudaError_t cudaMallocManaged(void **memory, size_t bytes, unsigned flags) {
    if (sim::setting("CUDA_SIM_FORBID_MANAGED", 0)) {
        sim::die("managed memory was allocated, which CUDA_SIM_FORBID_MANAGED forbids");
    }
    *memory = nullptr;
    if (bytes == 0 || flags != cudaMemAttachGlobal) {
        return sim::record(cudaErrorInvalidValue);
    }
    if (sim::health() != cudaSuccess) {
        return sim::health();
    }
    if (posix_memalign(memory, getpagesize(), bytes) != 0) {
        return sim::record(cudaErrorMemoryAllocation);
    }
    memset(*memory, sim::GARBAGE_BYTE, bytes);
    std::lock_guard guard(lock);
    allocations[(uintptr_t)*memory].bytes = bytes;
    return cudaSuccess;
}

cudaError_t sim::advise(const void *memory, size_t bytes, cudaMemoryAdvise advice, int processor) {
    std::lock_guard guard(lock);
    Managed *managed = whole_allocation(memory, bytes);
    if (managed == nullptr) {
        return record(cudaErrorInvalidValue);
    }
    if (advice == cudaMemAdviseSetPreferredLocation) {
        if (!is_processor(processor)) {
            return record(cudaErrorInvalidDevice);
        }
        managed->preferred = is_dropped("preference") ? std::nullopt : std::optional(processor);
    } else if (advice == cudaMemAdviseSetReadMostly) {
        managed->is_read_mostly = !is_dropped("read-mostly");
    } else if (!is_dropped("collapse")) {
        managed->is_read_mostly = false;
        collapse(*managed);
    }
    return health();
}

cudaError_t sim::advise(const void *memory, size_t bytes, cudaMemoryAdvise advice,
                        cudaMemLocation location) {
    return advise(memory, bytes, advice, processor_at(location));
}

cudaError_t sim::prefetch(const void *memory, size_t bytes, int processor, cudaStream_t stream) {
    std::lock_guard guard(lock);
    if (whole_allocation(memory, bytes) == nullptr) {
        return record(cudaErrorInvalidValue);
    }
    if (!is_processor(processor)) {
        return record(cudaErrorInvalidDevice);
    }
    if (processor == cudaCpuDeviceId || !is_dropped("prefetch")) {
        pending.push_back({stream, (uintptr_t)memory, processor});
    }
    return health();
}

cudaError_t sim::prefetch(const void *memory, size_t bytes, cudaMemLocation location,
                          unsigned flags, cudaStream_t stream) {
    return flags == 0 ? prefetch(memory, bytes, processor_at(location), stream)
                      : record(cudaErrorInvalidValue);
}

void sim::complete_prefetches(cudaStream_t stream) {
    std::lock_guard guard(lock);
    for (auto prefetch = pending.begin(); prefetch != pending.end();) {
        if (prefetch->stream != stream) {
            ++prefetch;
            continue;
        }
        auto found = allocations.find(prefetch->start);
        if (found == allocations.end()) {
            die("managed memory was freed while a prefetch of it was queued");
        }
        arrive(found->second, prefetch->processor);
        prefetch = pending.erase(prefetch);
    }
}

bool sim::free_managed(void *memory) {
    std::lock_guard guard(lock);
    auto found = allocations.find((uintptr_t)memory);
    if (found == allocations.end()) {
        return false;
    }
    if (!is_dropped("free")) {
        set_holders(found->second, {});
        explicit_bzero(memory, found->second.bytes);
        allocations.erase(found);
        free(memory);
    }
    return true;
}

bool sim::check_managed_read(const void *memory, size_t bytes, const char *what) {
    std::lock_guard guard(lock);
    auto found = containing(memory);
    if (found == allocations.end()) {
        return false;
    }
    if ((uintptr_t)memory + bytes > found->first + found->second.bytes) {
        die("%s runs past the end of its managed allocation", what);
    }
    if (!found->second.holders.count(current_device())) {
        die("%s is managed memory that was not prefetched to card %d", what, current_device());
    }
    return true;
}

/* Pointers travel inside structs and lambdas, so every aligned word is taken for one. */
void sim::check_parameter(const void *parameter, size_t bytes) {
    for (size_t offset = 0; offset + sizeof(void *) <= bytes; offset += sizeof(void *)) {
        const void *word;
        memcpy(&word, (const char *)parameter + offset, sizeof word);
        check_managed_read(word, 1, "a kernel's input");
    }
}

void sim::occupy(int device, ptrdiff_t bytes) {
    static const long budget = setting("CUDA_SIM_BUDGET", card().totalGlobalMem);
    static std::mutex occupied_lock;
    static std::map<int, long> occupied;
    std::lock_guard guard(occupied_lock);
    occupied[device] += bytes;
    if (occupied[device] > budget) {
        die("over budget: card %d holds %ld bytes, and may hold %ld", device, occupied[device],
            budget);
    }
}
