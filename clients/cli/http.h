/* Requests to the daemon. A function that fails has already said why. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "clients/cli/invocation.h"

typedef struct {
    const char *method;
    const char *path;
    const json_t *body; /* At most one of `body` and `upload`. */
    json_t *files;      /* Paths by name, to go with the body as the parts of a form. */
    FILE *upload;
    FILE *download; /* Takes a successful answer in place of the reply. */
} HttpRequest;

typedef struct {
    char *text; /* As it came, so that --json changes no digit. */
    json_t *json;
} HttpReply;

void reply_free(HttpReply *reply);

#define SCOPED_REPLY __attribute__((cleanup(reply_free))) HttpReply

/* Replaces what the reply held, or ends the program if the request fails. */
void http_send(const Invocation *invocation, HttpRequest request, HttpReply *reply);

/* Prints the answer: as it is under --json, or else through `print`, if that is not NULL. */
ExitCode reply_show(const Invocation *invocation, const HttpReply *reply, void (*print)(json_t *));

/* Sends the request, and shows its answer. */
ExitCode http_show(const Invocation *invocation, HttpRequest request, void (*print)(json_t *));

/* The same for the file that the second operand names, where - is standard input. The first operand
 * and the fields go into `pattern`, as for route(). */
ExitCode http_upload(const Invocation *invocation, const char *method, const char *pattern,
                     void (*print)(json_t *));

/* Whether the daemon has this path, whose answer replaces what the reply held. It ends the program
 * only if the daemon does not answer. */
bool http_finds(const Invocation *invocation, const char *path, HttpReply *reply);

void print_reply(const HttpReply *reply);

/* Streams a graph or a result to --output or to standard output, in the format that the fields or
 * the file's name ask for. `pattern` and `name` are as for route(). */
ExitCode http_download(const Invocation *invocation, const char *pattern, const char *name,
                       Fields fields);

/* Runs a job whose reply is its result, and streams that in the same way. */
ExitCode http_download_job(const Invocation *invocation, const json_t *job, json_t *files);

/* Says what a problem document says. */
ExitCode report_problem(const json_t *problem, long status);
