#include "cuda/compiler/compiler.cuh"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "cuda/compiler/library.cuh"

extern "C" {
#include "engine/base/clock.h"
}

constexpr size_t MOST_MODULES = 1024;
constexpr int MOST_COMPILER_THREADS = 8;
constexpr double FAILURE_KEPT_MS = 10e3; // Its cause may pass, as a lack of memory does.
constexpr std::chrono::milliseconds BETWEEN_CHECKS{5};

using ModuleKey = std::pair<int, std::string>; // The architecture and the source.

// Until `is_done`, its library and its error belong to the thread that compiles it.
struct Module {
    const std::string *source; // Its key's.
    KernelTemplate name;
    Device *device;
    uint64_t ticket;
    uint64_t last_use;
    bool is_done;
    double done_ms;
    KernelLibrary library;
    Error error;
};

// Lists, so that a module moves from one to the other with no allocation.
using ModuleList = std::list<std::shared_ptr<Module>>;

struct ModuleCache {
    std::mutex lock;
    std::condition_variable has_work;
    std::condition_variable has_compiled;
    std::map<ModuleKey, std::shared_ptr<Module>> modules;
    ModuleList waiting;
    ModuleList compiling;
    std::vector<std::thread> threads;
    bool is_stopping = false;
    uint64_t tickets = 0;
    uint64_t uses = 0;
    CompilerCounts counts = {};
    std::atomic<uint64_t> served{0};

    std::mutex listener_lock; // Held during the call, so that none follows its removal.
    void (*notify)(void *context) = nullptr;
    void *context = nullptr;
};

// Never destroyed, since a process may exit while its threads wait.
static ModuleCache &cache = *new ModuleCache;

void *module_kernel(const Module &module) {
    return module.library.kernel;
}

static void update_served() {
    uint64_t served = cache.tickets;
    for (const ModuleList *list : {&cache.waiting, &cache.compiling}) {
        for (const auto &module : *list) {
            served = min_u64(served, module->ticket - 1);
        }
    }
    cache.served = served;
}

// Of those that are done and that nobody holds. Null if the cache is within its bound.
static std::shared_ptr<Module> take_least_used() {
    auto none = cache.modules.end();
    auto least = none;
    for (auto i = cache.modules.begin(); cache.modules.size() > MOST_MODULES && i != none; ++i) {
        if (i->second.use_count() == 1 &&
            (least == none || i->second->last_use < least->second->last_use)) {
            least = i;
        }
    }
    return least == none ? nullptr : std::move(cache.modules.extract(least).mapped());
}

static void tell_listener() {
    std::lock_guard guard(cache.listener_lock);
    if (cache.notify) {
        cache.notify(cache.context);
    }
}

static void compile_first(std::unique_lock<std::mutex> &lock) {
    auto place = cache.waiting.begin();
    cache.compiling.splice(cache.compiling.end(), cache.waiting, place);
    Module &module = **place;
    Engine *engine = module.device->engine;
    lock.unlock();

    double start_ms = clock_ms();
    bool opened = open_library(module.device, module.source->c_str(),
                               template_instance(module.name), &module.library, &module.error);
    if (!opened) {
        close_library(engine, &module.library);
        module.library = {};
    }

    lock.lock();
    module.is_done = true;
    module.done_ms = clock_ms();
    (opened ? cache.counts.compiled : cache.counts.failed)++;
    cache.counts.compiling_ms += module.done_ms - start_ms;
    std::shared_ptr<Module> evicted = take_least_used();
    cache.compiling.erase(place);
    update_served();
    cache.has_compiled.notify_all();
    lock.unlock();

    tell_listener();
    if (evicted) {
        close_library(engine, &evicted->library);
    }
    lock.lock();
}

static void serve() {
    std::unique_lock lock(cache.lock);
    while (!cache.is_stopping) {
        if (cache.waiting.empty()) {
            cache.has_work.wait(lock);
        } else {
            compile_first(lock);
        }
    }
}

// Throws if there is no memory, as do the two below.
static ModuleKey key_of(const Device *device, KernelTemplate name, const Signature &signature) {
    std::unique_ptr<char, decltype(&free)> source(kernel_source(name, &signature), free);
    if (!source) {
        throw std::bad_alloc();
    }
    return {card_of(device).architecture, source.get()};
}

static std::shared_ptr<Module> find_module(const ModuleKey &key) {
    auto found = cache.modules.find(key);
    if (found == cache.modules.end()) {
        return nullptr;
    }
    Module &module = *found->second;
    if (module.is_done && failed(&module.error) && clock_ms() > module.done_ms + FAILURE_KEPT_MS) {
        cache.modules.erase(found);
        return nullptr;
    }
    module.last_use = ++cache.uses;
    return found->second;
}

static std::shared_ptr<Module> find_or_queue(Device *device, KernelTemplate name, ModuleKey key) {
    if (std::shared_ptr<Module> known = find_module(key)) {
        return known;
    }
    size_t most_threads = std::clamp(device->engine->threads / 2, 1, MOST_COMPILER_THREADS);
    size_t unfinished = cache.waiting.size() + cache.compiling.size();
    if (cache.threads.size() < most_threads && cache.threads.size() <= unfinished) {
        cache.threads.emplace_back(serve);
    }
    auto module = std::make_shared<Module>();
    ModuleList added = {module};
    module->source = &cache.modules.emplace(std::move(key), module).first->first.second;
    module->name = name;
    module->device = device;
    module->ticket = ++cache.tickets;
    module->last_use = ++cache.uses;
    cache.waiting.splice(cache.waiting.end(), added);
    cache.has_work.notify_one();
    return module;
}

static void move_to_front(const std::shared_ptr<Module> &module) {
    auto place = std::find(cache.waiting.begin(), cache.waiting.end(), module);
    if (place != cache.waiting.end()) {
        cache.waiting.splice(cache.waiting.begin(), cache.waiting, place);
    }
}

HeldModule await_module(Run *run, KernelTemplate name, const Signature &signature) try {
    if (const char *why = why_no_compiler()) {
        fail(&run->error, STATUS_NO_DEVICE, "%s; use `device` \"auto\" or \"cpu\"", why);
    }
    if (failed(&run->error)) {
        return nullptr;
    }
    ModuleKey key = key_of(run->device, name, signature);
    std::unique_lock lock(cache.lock);
    std::shared_ptr<Module> module = find_or_queue(run->device, name, std::move(key));
    if (!module->is_done) {
        move_to_front(module);
    }
    while (!cache.has_compiled.wait_for(lock, BETWEEN_CHECKS, [&] { return module->is_done; })) {
        lock.unlock();
        if (!run_continues(run)) {
            return nullptr;
        }
        lock.lock();
    }
    if (failed(&module->error)) {
        fail(&run->error, STATUS_NO_DEVICE, "%s", module->error.message);
        return nullptr;
    }
    return module;
} catch (const std::exception &) {
    fail(&run->error, STATUS_NO_MEMORY, "the system refused memory or a thread for a compile");
    return nullptr;
}

Readiness module_readiness(const Device *device, KernelTemplate name, const Signature &signature,
                           const char **why) try {
    if (const char *problem = why_no_compiler()) {
        *why = problem;
        return KERNELS_UNAVAILABLE;
    }
    ModuleKey key = key_of(device, name, signature);
    std::lock_guard guard(cache.lock);
    std::shared_ptr<Module> module = find_module(key);
    if (!module || !module->is_done) {
        return KERNELS_TO_COMPILE;
    }
    if (failed(&module->error)) {
        *why = "NVRTC has just failed to make one of the job's GPU kernels";
        return KERNELS_UNAVAILABLE;
    }
    return KERNELS_READY;
} catch (const std::exception &) {
    return KERNELS_TO_COMPILE;
}

uint64_t request_module(Device *device, KernelTemplate name, const Signature &signature) try {
    ModuleKey key = key_of(device, name, signature);
    std::lock_guard guard(cache.lock);
    std::shared_ptr<Module> module = find_or_queue(device, name, std::move(key));
    return module->is_done ? 0 : module->ticket;
} catch (const std::exception &) {
    return 0; // The job asks again when it runs, and can then say what went wrong.
}

uint64_t compiler_served() {
    return cache.served;
}

void compiler_listen(void (*notify)(void *context), void *context) {
    std::lock_guard guard(cache.listener_lock);
    cache.notify = notify;
    cache.context = context;
}

CompilerCounts compiler_count() {
    std::lock_guard guard(cache.lock);
    CompilerCounts counts = cache.counts;
    counts.waiting = cache.waiting.size();
    counts.cached = cache.modules.size() - cache.waiting.size() - cache.compiling.size();
    return counts;
}

void compiler_stop(Engine *engine) {
    {
        std::lock_guard guard(cache.lock);
        cache.is_stopping = true;
        cache.has_work.notify_all();
    }
    for (std::thread &thread : cache.threads) {
        thread.join();
    }
    std::lock_guard guard(cache.lock);
    for (auto &[key, module] : cache.modules) {
        close_library(engine, &module->library);
    }
    cache.threads.clear();
    cache.waiting.clear();
    cache.modules.clear();
    update_served();
    cache.is_stopping = false;
}
