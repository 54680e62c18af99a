/* The commands on the daemon as a whole. */
#include "clients/cli/commands.h"
#include "clients/cli/display.h"
#include "clients/cli/http.h"

static void add_device(json_t *table, json_t *device, bool is_cluster) {
    json_t *row = pick_cells(device, NAMES("position", "name", "backend"));
    if (!json_object_get(device, "position")) {
        json_array_set_new(row, 0, json_string("cpu"));
    }
    for (const char *const *field = NAMES("used", "peak", "budget"); *field; field++) {
        json_array_append_new(row, display_bytes(json_object_get(device, *field)));
    }
    if (is_cluster) {
        json_array_append(row, json_object_get(device, "node"));
    }
    json_array_append_new(table, row);
}

/* The leader is the first, and its host is described apart. */
static void add_followers_hosts(json_t *table, json_t *processes) {
    for (size_t i = 1; i < json_array_size(processes); i++) {
        json_auto_t *host = json_pack("{ssss}", "name", "host", "backend", "cpu");
        json_object_update(host, json_array_get(processes, i));
        add_device(table, host, true);
    }
}

static void print_devices(json_t *node) {
    json_t *table = json_pack("[[ssssss]]", "DEVICE", "NAME", "BACKEND", "USED", "PEAK", "BUDGET");
    json_auto_t *resident = json_array();
    json_t *devices = json_object_get(node, "devices");
    json_t *host = json_object_get(node, "host");
    json_t *processes = json_object_get(node, "nodes");
    bool is_cluster = json_array_size(processes) > 1;
    if (is_cluster) {
        json_array_append_new(json_array_get(table, 0), json_string("NODE"));
    }
    add_device(table, host, is_cluster);
    add_followers_hosts(table, processes);
    json_array_extend(resident, json_object_get(host, "resident"));
    for (size_t i = 0; i < json_array_size(devices); i++) {
        add_device(table, json_array_get(devices, i), is_cluster);
        json_array_extend(resident, json_object_get(json_array_get(devices, i), "resident"));
    }
    print_table(table);
    print_resident(resident);
}

ExitCode command_devices(const Invocation *invocation) {
    return http_show(invocation, (HttpRequest){"GET", .path = "/v1/devices"}, print_devices);
}

ExitCode command_ready(const Invocation *invocation) {
    return http_show(invocation, (HttpRequest){"GET", .path = "/readyz"}, NULL);
}
