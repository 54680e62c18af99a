#include "daemon/process/config.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "engine/base/charconv.h"
#include "engine/base/portable.h"

typedef struct {
    bool (*parse)(const char *text, void *target);
    const char *expected;
} Syntax;

static bool parse_path(const char *text, void *target) {
    *(const char **)target = text;
    return *text != '\0';
}

static bool parse_either(const char *text, const char *no, const char *yes, bool *target) {
    *target = strcasecmp(text, yes) == 0;
    return *target || strcasecmp(text, no) == 0;
}

static bool parse_switch(const char *text, void *target) {
    return parse_either(text, "false", "true", target) || parse_either(text, "0", "1", target);
}

static bool parse_memory_mode(const char *text, void *target) {
    return parse_either(text, "auto", "unified", target) || strcasecmp(text, "device") == 0;
}

static bool parse_distribution(const char *text, void *target) {
    return parse_either(text, "large", "all", target);
}

static bool parse_log_format(const char *text, void *target) {
    return parse_either(text, "text", "json", target);
}

static bool parse_log_level(const char *text, void *target) {
    return parse_either(text, "info", "warning", target);
}

static bool parse_within(const char *text, size_t length, int64_t low, int64_t high,
                         int64_t *value) {
    return parse_int64(text, length, value) == PARSE_OK && *value >= low && *value <= high;
}

static bool parse_count(const char *text, void *target) {
    return parse_within(text, strlen(text), 1, 1000000000, target);
}

static bool parse_threads(const char *text, void *target) {
    return parse_within(text, strlen(text), 1, 1024, target);
}

static bool parse_amount(const char *text, void *target) {
    double *amount = target;
    return parse_fp64(text, strlen(text), amount) == PARSE_OK && *amount > 0 && *amount <= 1e15;
}

static bool parse_size(const char *text, void *target) {
    static const char PREFIXES[] = "KMGT";
    size_t digits = strspn(text, "0123456789.");
    const char *unit = text + digits;
    double bytes = 0;
    if (parse_fp64(text, digits, &bytes) != PARSE_OK) {
        return false;
    }
    const char *prefix = *unit ? strchr(PREFIXES, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        bytes *= (double)((uint64_t)1 << (10 * (prefix - PREFIXES + 1)));
        unit += unit[1] == 'i' ? 2 : 1;
    }
    if ((*unit && strcasecmp(unit, "B") != 0) || bytes < 1 || bytes > 0x1p62) {
        return false;
    }
    *(uint64_t *)target = (uint64_t)bytes;
    return true;
}

bool config_parse_size(const char *text, uint64_t *bytes) {
    return parse_size(text, bytes);
}

static bool parse_address(const char *text, void *target) {
    Address *address = target;
    const char *colon = strrchr(text, ':');
    int64_t port = 0;
    if (!colon || !parse_within(colon + 1, strlen(colon + 1), 0, UINT16_MAX, &port)) {
        return false;
    }
    int length = (int)(colon - text);
    bool is_bracketed = length > 2 && text[0] == '[' && colon[-1] == ']';
    snprintf(address->host, sizeof address->host, "%.*s", length - 2 * is_bracketed,
             text + is_bracketed);
    address->port = (uint16_t)port;
    return length > 0 && length < (int)sizeof address->host;
}

static bool parse_devices(const char *text, void *target) {
    DeviceList *list = target;
    *list = (DeviceList){0};
    if (parse_either(text, "none", "all", &list->is_all)) {
        return true;
    }
    while (list->count < MAX_DEVICES) {
        text += strspn(text, " ");
        size_t length = strcspn(text, ",");
        int64_t ordinal = CPU_RANK;
        bool is_rank = length == 3 && strncasecmp(text, "cpu", length) == 0;
        if (!is_rank && !parse_within(text, length, 0, INT16_MAX, &ordinal)) {
            return false;
        }
        list->ordinals[list->count++] = (int)ordinal;
        if (text[length] == '\0') {
            return true;
        }
        text += length + 1;
    }
    return false;
}

static const Syntax PATH = {parse_path, "a path"};
static const Syntax NAMES = {parse_path, "names, separated by commas"};
static const Syntax SWITCH = {parse_switch, "true or false"};
static const Syntax COUNT = {parse_count, "a whole number from 1 to 1000000000"};
static const Syntax THREADS = {parse_threads, "a whole number from 1 to 1024"};
static const Syntax AMOUNT = {parse_amount, "a number above 0"};
static const Syntax SIZE = {parse_size, "a size, such as 512M or 20G"};
static const Syntax ADDRESS = {parse_address, "HOST:PORT, such as 127.0.0.1:7070 or [::1]:7070"};
static const Syntax DEVICES = {parse_devices, "all, none, or up to 8 cards, such as 0,1"};
static const Syntax MEMORY_MODE = {parse_memory_mode, "auto, device or unified"};
static const Syntax DISTRIBUTION = {parse_distribution, "large or all"};
static const Syntax LOG_FORMAT = {parse_log_format, "text or json"};
static const Syntax LOG_LEVEL = {parse_log_level, "info or warning"};

typedef struct {
    const char *name;
    const char *argument; /* NULL for a switch. */
    const Syntax *syntax;
    size_t offset;
    const char *fallback;
    const char *help;
} Setting;

#define AT(member) offsetof(Config, member)

static const Setting SETTINGS[] = {
    {"listen", "HOST:PORT", &ADDRESS, AT(listen), "127.0.0.1:7070", "Where to serve HTTP"},
    {"devices", "LIST", &DEVICES, AT(devices), "all", "GPUs to use, such as 0,1, or none"},
    {"memory", "MODE", &MEMORY_MODE, AT(unified_memory), "auto", "auto, device or unified"},
    {"gpu-memory", "SIZE", &SIZE, AT(gpu_memory), NULL,
     "Ceiling for each card (most of what is free)"},
    {"host-memory", "SIZE", &SIZE, AT(host_memory), NULL,
     "Ceiling for the host (most of what is free)"},
    {"threads", "N", &THREADS, AT(threads), NULL, "Cores for loads and CPU jobs (all)"},
    {"gpu-chunk", "WORK", &AMOUNT, AT(gpu_chunk), NULL,
     "Work that is worth a GPU (measured at start)"},
    {"cluster", NULL, &SWITCH, AT(is_cluster), NULL, "Be one daemon with mpirun's other processes"},
    {"cluster-timeout", "SECONDS", &AMOUNT, AT(cluster_timeout), "30",
     "Stop if one of them is silent this long"},
    {"distribute", "WHICH", &DISTRIBUTION, AT(distributes_all), "large",
     "Graphs to divide among them: large or all"},
    {"data-dir", "DIR", &PATH, AT(data_dir), NULL,
     "Keep graphs, vectors and tables across restarts"},
    {"import-dir", "DIR", &PATH, AT(import_dir), NULL, "The only place that `path` may read"},
    {"token-file", "FILE", &PATH, AT(token_file), NULL, "Bearer tokens that may do everything"},
    {"read-token-file", "FILE", &PATH, AT(read_token_file), NULL,
     "Bearer tokens that may read and run jobs"},
    {"teams-file", "FILE", &PATH, AT(teams_file), NULL,
     "Teams, each with its tokens, prefix and quotas"},
    {"allow-anonymous", NULL, &SWITCH, AT(allow_anonymous), NULL,
     "Listen beyond loopback with no token"},
    {"allow-hosts", "NAMES", &NAMES, AT(allow_hosts), NULL,
     "More Host names to accept with no token"},
    {"tls-cert", "FILE", &PATH, AT(tls_cert), NULL, "Serve HTTPS with this PEM certificate chain"},
    {"tls-key", "FILE", &PATH, AT(tls_key), NULL, "The certificate's PEM key"},
    {"max-upload", "SIZE", &SIZE, AT(max_upload), "64G", "Largest file, as it is sent"},
    {"max-unpacked", "SIZE", &SIZE, AT(max_unpacked), "256G", "Largest file, once unpacked"},
    {"max-disk", "SIZE", &SIZE, AT(max_disk), NULL, "Ceiling for --data-dir (the whole disk)"},
    {"max-queue", "N", &COUNT, AT(max_queue), "1024", "Jobs that may wait for a turn"},
    {"max-timeout", "SECONDS", &AMOUNT, AT(max_timeout), "3600",
     "A job's default and longest timeout"},
    {"max-connections", "N", &COUNT, AT(max_connections), "1024", "Open connections"},
    {"max-results", "N", &COUNT, AT(max_results), "4096", "Finished jobs to keep"},
    {"max-result-memory", "SIZE", &SIZE, AT(max_result_memory), NULL,
     "Memory for them (an eighth of the host's)"},
    {"max-result-age", "SECONDS", &AMOUNT, AT(max_result_age), "3600", "How long to keep them"},
    {"idle-timeout", "SECONDS", &AMOUNT, AT(idle_timeout), "60", "Drop a silent or slow client"},
    {"drain-timeout", "SECONDS", &AMOUNT, AT(drain_timeout), "20",
     "Time for work to end after SIGTERM"},
    {"log-format", "FORMAT", &LOG_FORMAT, AT(log_as_json), "text", "text or json"},
    {"log-level", "LEVEL", &LOG_LEVEL, AT(log_warnings_only), "info",
     "warning leaves out requests and jobs"},
};

enum { SETTING_COUNT = COUNT_OF(SETTINGS), FIRST_OPTION = 256, MAX_SPELLING = 48 };

static bool apply(Config *config, const Setting *setting, const char *prefix, const char *name,
                  const char *text, Error *error) {
    return setting->syntax->parse(text, (char *)config + setting->offset) ||
           fail(error, STATUS_BAD_FIELD, "%s%s must be %s, not \"%s\"", prefix, name,
                setting->syntax->expected, text);
}

static bool apply_environment(Config *config, const Setting *setting, Error *error) {
    char variable[MAX_SPELLING];
    snprintf(variable, sizeof variable, "SPARSED_%s", setting->name);
    for (char *letter = variable; *letter; letter++) {
        *letter = *letter == '-' ? '_' : (char)toupper((unsigned char)*letter);
    }
    const char *text = getenv(variable);
    text = text && *text ? text : setting->fallback;
    return !text || apply(config, setting, "", variable, text, error);
}

static bool apply_flags(Config *config, int argc, char **argv, bool given[SETTING_COUNT],
                        Error *error) {
    struct option options[SETTING_COUNT + 3] = {{"help", no_argument, NULL, 'h'},
                                                {"version", no_argument, NULL, 'V'}};
    for (int i = 0; i < SETTING_COUNT; i++) {
        int argument = SETTINGS[i].argument ? required_argument : optional_argument;
        options[i + 2] = (struct option){SETTINGS[i].name, argument, NULL, FIRST_OPTION + i};
    }
    for (int option = 0; (option = getopt_long(argc, argv, "+:hV", options, NULL)) != -1;) {
        if (option == ':' || option == '?') {
            return fail(error, STATUS_BAD_FIELD, "%s %s; see --help", argv[optind - 1],
                        option == ':' ? "needs a value" : "is not a flag");
        }
        config->wants_help |= option == 'h';
        config->wants_version |= option == 'V';
        if (option >= FIRST_OPTION) {
            const Setting *setting = &SETTINGS[option - FIRST_OPTION];
            given[option - FIRST_OPTION] = true;
            if (!apply(config, setting, "--", setting->name, optarg ? optarg : "true", error)) {
                return false;
            }
        }
    }
    return optind == argc ||
           fail(error, STATUS_BAD_FIELD, "%s is not a flag; see --help", argv[optind]);
}

bool config_read(Config *config, int argc, char **argv, Error *error) {
    *config = (Config){0};
    bool given[SETTING_COUNT] = {0};
    if (!apply_flags(config, argc, argv, given, error)) {
        return false;
    }
    if (config->wants_help || config->wants_version) {
        return true;
    }
    for (int i = 0; i < SETTING_COUNT; i++) {
        if (!given[i] && !apply_environment(config, &SETTINGS[i], error)) {
            return false;
        }
    }
    return !config->tls_cert == !config->tls_key ||
           fail(error, STATUS_BAD_FIELD, "--tls-cert and --tls-key go together; give both");
}

void config_print_help(FILE *stream) {
    fputs("Usage: sparsed [FLAG]...\n"
          "Keeps graphs on this node's GPUs, and serves sparse linear algebra and graph\n"
          "algorithms over HTTP.\n\n",
          stream);
    for (int i = 0; i < SETTING_COUNT; i++) {
        const Setting *setting = &SETTINGS[i];
        char usage[MAX_SPELLING];
        snprintf(usage, sizeof usage, "%s %s", setting->name,
                 setting->argument ? setting->argument : "");
        fprintf(stream, "  --%-24s %s", usage, setting->help);
        if (setting->fallback) {
            fprintf(stream, " (%s)", setting->fallback);
        }
        fputc('\n', stream);
    }
    fputs("  --help, --version\n\n"
          "Each flag is also an environment variable: --data-dir is SPARSED_DATA_DIR.\n",
          stream);
}
