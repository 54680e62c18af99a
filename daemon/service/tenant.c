#include "daemon/service/tenant.h"

#include <stdlib.h>

static void init_tenant(Tenant *tenant, char *team) {
    *tenant = (Tenant){.quota.max_bytes = NO_QUOTA, .team = team, .max_jobs = NO_QUOTA};
    metrics_init(&tenant->metrics, team);
    receipts_init(&tenant->receipts);
    for (int kind = 0; kind < SHELF_COUNT; kind++) {
        TAILQ_INIT(&tenant->shelves[kind].jobs);
    }
}

static void destroy_tenant(Tenant *tenant) {
    receipts_destroy(&tenant->receipts);
    metrics_destroy(&tenant->metrics);
    free(tenant->team);
}

void tenants_init(Tenant *operators) {
    init_tenant(operators, NULL);
}

void tenants_destroy(Tenant *operators) {
    for (Tenant *tenant = operators->next, *next = NULL; tenant; tenant = next) {
        next = tenant->next;
        destroy_tenant(tenant);
        free(tenant);
    }
    destroy_tenant(operators);
}

Tenant *tenants_find_or_add(Tenant *operators, const char *team, Error *error) {
    Tenant **link = &operators->next;
    while (*link && strcmp((*link)->team, team) != 0) {
        link = &(*link)->next;
    }
    if (*link) {
        return *link;
    }
    Tenant *tenant = malloc(sizeof *tenant);
    char *name = tenant ? strdup(team) : NULL;
    if (!name) {
        free(tenant);
        fail(error, STATUS_NO_MEMORY, "the system refused memory for a team");
        return NULL;
    }
    init_tenant(tenant, name);
    __atomic_store_n(link, tenant, __ATOMIC_RELEASE);
    return tenant;
}
