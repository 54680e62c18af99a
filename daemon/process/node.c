#include "daemon/process/node.h"

#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <omp.h>
#include <stdlib.h>
#include <uv.h>

#include "cuda/driver.h"
#include "engine/cpu/driver.h"

/* The rest is for connections, replies, libraries and the page cache. */
static const double USABLE_PART_OF_HOST = 0.8;

/* The rest of the first line of a file that starts with `prefix`. */
static bool find_line(const char *path, const char *prefix, char rest[PATH_MAX]) {
    FILE *file = fopen(path, "re");
    if (!file) {
        return false;
    }
    bool found = false;
    char line[PATH_MAX];
    while (!found && fgets(line, sizeof line, file)) {
        found = strncmp(line, prefix, strlen(prefix)) == 0;
    }
    fclose(file);
    if (found) {
        line[strcspn(line, "\n")] = '\0';
        snprintf(rest, PATH_MAX, "%s", line + strlen(prefix));
    }
    return found;
}

/* UINT64_MAX where there is no such number. */
static uint64_t find_number(const char *path, const char *prefix) {
    char rest[PATH_MAX];
    uint64_t number = find_line(path, prefix, rest) ? strtoull(rest, NULL, 10) : 0;
    return number ? number : UINT64_MAX;
}

/* The tightest limit that a file sets in this process's cgroup and those above it, in version 2. */
static uint64_t cgroup_limit(const char *file, uint64_t (*read_limit)(const char *path)) {
    uint64_t limit = UINT64_MAX;
    char group[PATH_MAX];
    if (!find_line("/proc/self/cgroup", "0::", group)) {
        return limit;
    }
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[PATH_MAX + 32];
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", group, file);
        limit = min_u64(limit, read_limit(path));
    }
    return limit;
}

static uint64_t read_number(const char *path) {
    return find_number(path, "");
}

/* Before 1.45, libuv knows only version 1 of cgroups. */
static uint64_t cgroup_memory_limit(void) {
    uint64_t limit = uv_get_constrained_memory();
    return min_u64(limit ? limit : UINT64_MAX, cgroup_limit("memory.max", read_number));
}

static uint64_t cores_of_quota(uint64_t quota, uint64_t period) {
    bool is_limited = quota > 0 && quota < UINT64_MAX && period > 0 && period < UINT64_MAX;
    return is_limited ? divide_up(quota, period) : UINT64_MAX;
}

/* The file holds a quota, or "max", and then a period. */
static uint64_t read_cpu_max(const char *path) {
    char line[PATH_MAX];
    if (!find_line(path, "", line)) {
        return UINT64_MAX;
    }
    char *period = NULL;
    uint64_t quota = strtoull(line, &period, 10);
    return cores_of_quota(quota, strtoull(period, NULL, 10));
}

/* More threads than the quota would spend it early in each period, and then all stand still. */
static int default_threads(Neighbours neighbours) {
    uint64_t in_version_1 = cores_of_quota(read_number("/sys/fs/cgroup/cpu/cpu.cfs_quota_us"),
                                           read_number("/sys/fs/cgroup/cpu/cpu.cfs_period_us"));
    uint64_t allowed = min_u64(in_version_1, cgroup_limit("cpu.max", read_cpu_max));
    uint64_t cores = (uint64_t)omp_get_num_procs() / (1 + neighbours.on_same_cores);
    return (int)max_u64(min_u64(allowed / (1 + neighbours.count), cores), 1);
}

static uint64_t default_host_memory(Neighbours neighbours) {
    uint64_t available_kib =
        min_u64(find_number("/proc/meminfo", "MemAvailable:"), uv_get_total_memory() >> 10);
    uint64_t available = min_u64(available_kib << 10, cgroup_memory_limit());
    return (uint64_t)((double)available * USABLE_PART_OF_HOST / (1 + neighbours.count));
}

static bool count_cards(int *count, Error *error) {
    *count = 0;
    return !cuda_driver() || cuda_driver()->count_devices(count, error);
}

/* The cards are dealt out to the processes or, if they are too few, the processes to the cards.
 * Gives how many processes use the card, or 0 if this one does not. */
static int sharers_of_card(int card, int cards, Neighbours neighbours) {
    int processes = 1 + neighbours.on_same_cards;
    if (processes <= cards) {
        return card % processes == neighbours.earlier_on_cards;
    }
    int sharers = processes / cards + (card < processes % cards);
    return neighbours.earlier_on_cards % cards == card ? sharers : 0;
}

/* Nobody asked for these cards by name, so one that fails is reported and passed over. */
static void add_all_cards(Engine *engine, const Config *config, Neighbours neighbours,
                          const Log *log) {
    Error error = {0};
    int cards = 0;
    if (!count_cards(&cards, &error)) {
        log_error(log, "A GPU IS PRESENT BUT UNUSABLE, so jobs run on the CPU: %s", error.message);
        return;
    }
    if (cards == 0) {
        log_notice(log, "%s, so jobs run on the CPU",
                   cuda_driver() ? "no GPU was found" : "this build has no CUDA");
    }
    for (int card = 0; card < cards; card++) {
        int sharers = sharers_of_card(card, cards, neighbours);
        if (sharers > 0 &&
            !engine_add_device(engine, cuda_driver(), card, config->gpu_memory, sharers, &error)) {
            log_error(log, "GPU %d IS PRESENT BUT UNUSABLE: %s", card, error.message);
            error_clear(&error);
        }
    }
}

static bool add_card(Engine *engine, const Config *config, int card, int processes, Error *error) {
    int cards = 0;
    if (!count_cards(&cards, error)) {
        return false;
    }
    if (card >= cards) {
        return fail(error, STATUS_NO_DEVICE, "--devices names GPU %d, but %s", card,
                    cuda_driver() ? "this machine has no such card" : "this build has no CUDA");
    }
    int sharers = 0;
    for (int i = 0; i < config->devices.count; i++) {
        sharers += config->devices.ordinals[i] == card;
    }
    return engine_add_device(engine, cuda_driver(), card, config->gpu_memory, sharers * processes,
                             error);
}

static bool add_listed_devices(Engine *engine, const Config *config, Neighbours neighbours,
                               Error *error) {
    bool added = true;
    for (int i = 0; added && i < config->devices.count; i++) {
        int ordinal = config->devices.ordinals[i];
        added = ordinal == CPU_RANK
                    ? engine_add_device(engine, cpu_driver(), i, config->gpu_memory, 1, error)
                    : add_card(engine, config, ordinal, 1 + neighbours.on_same_cards, error);
    }
    return added;
}

/* CUDA cannot be asked, since it reads its settings as it starts. */
static bool may_use_several_cards(const DeviceList *devices) {
    if (devices->is_all) {
        const char *visible = getenv("CUDA_VISIBLE_DEVICES");
        glob_t nodes;
        bool has_several = glob("/dev/nvidia[0-9]*", 0, NULL, &nodes) == 0 && nodes.gl_pathc > 1;
        globfree(&nodes);
        return has_several && (!visible || strchr(visible, ','));
    }
    int card = CPU_RANK;
    for (int i = 0; i < devices->count; i++) {
        int ordinal = devices->ordinals[i];
        if (ordinal != CPU_RANK && card != CPU_RANK && ordinal != card) {
            return true;
        }
        card = ordinal == CPU_RANK ? card : ordinal;
    }
    return false;
}

Engine *node_open_engine(const Config *config, Neighbours neighbours, const Log *log,
                         Error *error) {
    /* Loading a kernel at its first use waits for the card, which can deadlock a collective. */
    if (config->is_cluster || may_use_several_cards(&config->devices)) {
        setenv("CUDA_MODULE_LOADING", "EAGER", false);
    }
    if (!config->is_cluster) {
        setenv("NCCL_SOCKET_IFNAME", "lo", false); /* All ranks are on this machine. */
    }
    EngineConfig settings = {
        .host_driver = cpu_driver(),
        .threads = config->threads ? (int)config->threads : default_threads(neighbours),
        .host_memory = config->host_memory ? config->host_memory : default_host_memory(neighbours),
        .gpu_chunk = config->gpu_chunk,
    };
    Engine *engine = engine_create(&settings, error);
    if (!engine) {
        return NULL;
    }
    if (config->devices.is_all) {
        add_all_cards(engine, config, neighbours, log);
    }
    if (!add_listed_devices(engine, config, neighbours, error)) {
        engine_destroy(engine);
        return NULL;
    }
    log_notice(log, "host: %d threads, a budget of %" PRIu64 " MiB", engine->threads,
               engine->host.budget >> 20);
    for (int i = 0; i < engine->device_count; i++) {
        log_notice(log, "device %d: %s, a budget of %" PRIu64 " MiB", i, engine->devices[i].name,
                   engine->devices[i].budget >> 20);
    }
    return engine;
}
