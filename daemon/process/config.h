/* The daemon's settings, from flags and the environment. Strings are borrowed from those. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "engine/device/engine.h"

typedef struct {
    char host[256];
    uint16_t port;
} Address;

enum { CPU_RANK = -1 };

typedef struct {
    bool is_all;
    int count;
    int ordinals[MAX_DEVICES]; /* CUDA's numbers, or CPU_RANK. */
} DeviceList;

/* Where a setting has no default, it is 0 or NULL until given. */
typedef struct {
    Address listen;
    DeviceList devices;
    bool unified_memory;
    uint64_t gpu_memory;
    uint64_t host_memory;
    uint64_t threads;
    double gpu_chunk;
    bool is_cluster;
    double cluster_timeout;
    bool distributes_all; /* The default of the load option `distributed`, whatever the size. */

    const char *data_dir;
    const char *import_dir;

    const char *token_file;
    const char *read_token_file;
    const char *teams_file;
    bool allow_anonymous;
    const char *allow_hosts;
    const char *tls_cert;
    const char *tls_key;

    uint64_t max_upload;
    uint64_t max_unpacked;
    uint64_t max_disk;
    uint64_t max_queue;
    uint64_t max_connections;
    uint64_t max_results;
    uint64_t max_result_memory;
    double max_result_age;
    double max_timeout;
    double idle_timeout;
    double drain_timeout;

    bool log_as_json;
    bool log_warnings_only;
    bool wants_help;
    bool wants_version;
} Config;

/* A flag beats its environment variable, which beats the default. */
bool config_read(Config *config, int argc, char **argv, Error *error);

void config_print_help(FILE *stream);

/* As a flag takes one, such as 512M. */
bool config_parse_size(const char *text, uint64_t *bytes);

static inline bool config_has_tokens(const Config *config) {
    return config->token_file || config->read_token_file || config->teams_file;
}
