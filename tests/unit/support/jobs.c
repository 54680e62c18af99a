#include "tests/unit/support/jobs.h"

#include <stdio.h>
#include <stdlib.h>

#include "proto/request/job.h"

static Graph *find_by_letter(void *graphs, const char *name) {
    return graph_retain(((Graph **)graphs)[*name - 'g']);
}

Job parse_job(Request *request, Engine *engine, Graph **graphs, const char *text) {
    Error error = {0};
    JobRequest parsed;
    *request =
        (Request){.engine = engine, .names = {find_by_letter, graphs, NULL}, .error = &error};
    for (int i = 0; graphs[i]; i++) {
        snprintf(graphs[i]->name, sizeof graphs[i]->name, "%c", 'g' + i);
    }
    char json[1024];
    snprintf(json, sizeof json, "%s", text);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    if (!request_parse_body(request, json, strlen(json)) ||
        !read_job_request(request, NULL, &parsed)) {
        fprintf(stderr, "%s: %s\n", text, error.message);
        abort();
    }
    request->error = NULL;
    return parsed.job;
}
