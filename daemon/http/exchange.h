/* The loop's side of a request: shared by the files that speak to libmicrohttpd. Only the loop's
 * thread touches these, unless a comment says otherwise. */
#pragma once

#include <microhttpd.h>

#include "daemon/http/call.h"
#include "daemon/http/server.h"

typedef struct Exchange Exchange;

typedef struct Connection {
    Server *server;
    struct MHD_Connection *handle;
    Exchange *exchange; /* The request under way, or NULL. */
    char client[INET6_ADDRSTRLEN];
    bool is_suspended;
    bool has_hung_up;   /* The client sends no more, and has most likely left. */
    bool resets_if_cut; /* Its end is the only sign of the reply's end. */
    /* Ends a suspended connection's wait, and drops any other whose client is too slow. */
    uv_timer_t timer;
    uint64_t credited_bytes; /* Of those that the client has acknowledged. */
    LIST_ENTRY(Connection) link;
} Connection;

struct Exchange {
    Call call; /* First, so that a call leads to its exchange. */
    Server *server;
    int references;         /* Atomic: I/O threads and the wake list hold them too. */
    Connection *connection; /* NULL once the request is over. */

    char id[SERIAL_SIZE];
    char method[16];
    char path[256]; /* For the log. */
    double arrived_ms;
    uint64_t received;
    uint64_t discarded;
    uint64_t sent;
    unsigned status;   /* 0 until the reply is queued. */
    const char *code;  /* The problem's, if that is the reply. */
    const char *fault; /* Its detail, if the daemon is to blame. */

    Error refusal; /* The loop's own verdict. It overrules the handler's. */
    Reply problem; /* Apart from the call's reply, which a handler may still be writing. */
    bool is_http_1_0;
    bool is_admitted;
    bool has_started;
    bool has_body_ended;
    bool has_continuation_begun;
    Watcher watcher;

    /* Kept by stalls.c. */
    uint64_t stride_start;
    double stride_began_ms;
    bool is_dropped;

    /* Under the server's lock. */
    bool is_woken;
    Exchange *next_woken;
};

struct Server {
    Service *service;
    const Route *routes;
    struct MHD_Daemon *daemon;
    Text certificate;
    Text key;
    uv_loop_t *loop;
    uv_poll_t poll;
    uv_timer_t timer;
    uv_timer_t sweep;
    uv_async_t wakeup;
    LIST_HEAD(, Connection) connections;
    uint64_t exchange_count;
    uint64_t serials;

    pthread_mutex_t lock;
    Exchange *woken;
};

/* server.c */

/* Any thread: has the loop look at the call's connection again. */
void server_wake(void *call);

/* Until the exchange is woken or, if it is not 0, `until_ms`. */
void connection_suspend(Connection *connection, double until_ms);

/* Gives the client the idle timeout. */
void connection_expect(Connection *connection);

/* For a reply that may outlast the idle timeout: the connection's timer alone judges the client. */
void connection_allow_slow_reading(Connection *connection);

/* The client has moved some bytes, which earns it time, up to the idle timeout. */
void connection_credit(Connection *connection, uint64_t bytes);

/* While this is on, the client gets a reset however the connection ends, even by a crash. */
void connection_reset_if_cut(Connection *connection, bool is_on);

/* libmicrohttpd sees the socket end, and closes the connection in its usual way. */
void connection_cut(const Connection *connection);

/* exchange.c */

Exchange *exchange_retain(Exchange *exchange);
void exchange_release(void *argument);

enum MHD_Result exchange_advance(void *server, struct MHD_Connection *handle, const char *url,
                                 const char *method, const char *version, const char *data,
                                 size_t *size, void **state);
void exchange_end(void *server, struct MHD_Connection *handle, void **state,
                  enum MHD_RequestTerminationCode reason);

/* admission.c */

/* A request's target, less its query. One in absolute form, as a proxy may send, names a host. */
typedef struct {
    const char *authority; /* Not terminated; NULL if the target is a path alone. */
    size_t authority_length;
    const char *path;
} RequestTarget;

RequestTarget split_target(const char *url);

/* Finds the route and the role, reads the query, and checks all that the headers
 * allow. Fails through the call's error. */
bool admit_request(Call *call, const Route *routes, struct MHD_Connection *handle,
                   const char *method, RequestTarget target);
uint64_t body_limit(const Call *call);

/* stalls.c */

/* `has_waited_for_us` starts its clock again. */
void note_upload_progress(Exchange *exchange, bool has_waited_for_us);

/* Frees a place for an upload that waits for one, if some other has stalled. */
void drop_stalled_upload_for(const Exchange *waiting);
void drop_stalled_uploads_for_memory(Server *server);

/* multipart.c: sets the call's receiver. */
bool receive_multipart(Call *call, struct MHD_Connection *handle);

/* response.c */
enum MHD_Result send_reply(Exchange *exchange, Reply *reply);
