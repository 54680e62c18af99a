/* libmicrohttpd, driven by the event loop. Everything here runs on the loop's thread. */
#pragma once

#include <uv.h>

#include "daemon/http/call.h"
#include "daemon/http/listener.h"

typedef struct Server Server;

/* `routes` ends with an empty one. */
Server *server_start(Service *service, const Route *routes, const Listener *listener,
                     uv_loop_t *loop, Error *error);

/* Whether no request is under way. Open connections do not count. */
bool server_is_idle(const Server *server);

/* Cancels the work of every request under way and, if asked, drops its connection. */
void server_cancel_calls(Server *server, bool should_disconnect);

/* Stops an idle server. Free it once the loop has closed its handles. */
void server_stop(Server *server);
void server_free(Server *server);
