#include "daemon/cluster/neighbours.h"

#include <glob.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "daemon/cluster/cluster.h"
#include "daemon/cluster/transfer.h"
#include "daemon/cluster/world.h"

typedef struct {
    char release[32];
    int machine;
    cpu_set_t cores;
    uint64_t cards; /* Equal in processes that see the same cards, and ask for the same. */
} Introduction;

void undo_default_binding(void) {
    static const char *const CHOICES[] = {
        "OMPI_MCA_hwloc_base_binding_policy",
        "OMPI_MCA_hwloc_base_cpu_set",
        "OMPI_MCA_hwloc_base_cpu_list",
        "OMPI_MCA_rmaps_base_cpus_per_rank",
        "OMPI_MCA_orte_rankfile",
        "OMPI_MCA_rmaps_rank_file_path",
    };
    const char *mapping = getenv("OMPI_MCA_rmaps_base_mapping_policy");
    bool is_default =
        getenv("OMPI_MCA_orte_bound_at_launch") && !(mapping && strcasestr(mapping, "pe="));
    for (size_t i = 0; i < COUNT_OF(CHOICES); i++) {
        is_default &= !getenv(CHOICES[i]);
    }
    cpu_set_t cores;
    if (is_default && sched_getaffinity(getppid(), sizeof cores, &cores) == 0) {
        sched_setaffinity(0, sizeof cores, &cores);
    }
}

static uint64_t mix_text(uint64_t sum, const char *text) {
    return crc32_z(sum, (const Bytef *)text, strlen(text) + 1);
}

/* Slurm gives each task its own card as number 0, and hides the others' device files. */
static uint64_t fingerprint_cards(const DeviceList *devices) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    uint64_t sum = mix_text(devices->is_all, visible ? visible : "");
    sum = crc32_z(sum, (const Bytef *)devices->ordinals, devices->count * sizeof(int));
    glob_t files;
    bool has_files = glob("/dev/nvidia[0-9]*", 0, NULL, &files) == 0;
    for (size_t i = 0; has_files && i < files.gl_pathc; i++) {
        if (access(files.gl_pathv[i], R_OK | W_OK) == 0) {
            sum = mix_text(sum, files.gl_pathv[i]);
        }
    }
    globfree(&files);
    return sum;
}

static bool share_cores(const cpu_set_t *one, const cpu_set_t *other) {
    cpu_set_t both;
    CPU_AND(&both, one, other);
    return CPU_COUNT(&both) > 0;
}

bool neighbours_find(const Config *config, Neighbours *neighbours, Error *error) {
    Introduction own = {
        .release = SPARSED_VERSION,
        .machine = world_place()->machine,
        .cards = fingerprint_cards(&config->devices),
    };
    sched_getaffinity(0, sizeof own.cores, &own.cores);
    Introduction all[MAX_PROCESSES];
    Run before_engine = {0};
    if (!transfer_all_gather(&before_engine, &own, all, sizeof own)) {
        return world_check(error);
    }
    *neighbours = (Neighbours){0};
    for (int process = 0; process < cluster_size(); process++) {
        const Introduction *other = &all[process];
        if (strcmp(other->release, own.release) != 0) {
            return fail(error, STATUS_CONFLICT, "process %d is sparsed %s, and this one is %s",
                        process, other->release, own.release);
        }
        if (process != cluster_rank() && other->machine == own.machine) {
            neighbours->count++;
            neighbours->on_same_cores += share_cores(&own.cores, &other->cores);
            neighbours->on_same_cards += other->cards == own.cards;
            neighbours->earlier_on_cards += other->cards == own.cards && process < cluster_rank();
        }
    }
    return true;
}
