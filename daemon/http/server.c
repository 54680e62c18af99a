#include "daemon/http/server.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "daemon/http/delivery.h"
#include "daemon/http/exchange.h"
#include "engine/base/clock.h"

enum {
    /* Larger uploads faster, but libmicrohttpd clears all of it after every request. */
    CONNECTION_BUFFER_BYTES = 128 << 10,
    LEAST_BYTES_PER_MS = 1,
    MOST_IDLE_TIMEOUTS_EARNED = 5,
    SWEEP_MS = 500,
};

static void on_daemon_timer(uv_timer_t *timer);

static void run_daemon(Server *server) {
    MHD_run(server->daemon);
    MHD_UNSIGNED_LONG_LONG timeout_ms = 0;
    if (MHD_get_timeout(server->daemon, &timeout_ms) != MHD_YES) {
        uv_timer_stop(&server->timer);
    } else if (timeout_ms > 0) {
        uv_timer_start(&server->timer, on_daemon_timer, timeout_ms, 0);
    } else {
        /* libuv would repeat a timer of 0 ms without looking at anything else. */
        uv_async_send(&server->wakeup);
    }
}

static void on_daemon_timer(uv_timer_t *timer) {
    run_daemon(timer->data);
}

static void on_sockets_ready(uv_poll_t *poll, int status, int events) {
    (void)status;
    (void)events;
    run_daemon(poll->data);
}

static void resume(Connection *connection) {
    if (connection && connection->is_suspended) {
        connection->is_suspended = false;
        connection_expect(connection);
        note_upload_progress(connection->exchange, true);
        MHD_resume_connection(connection->handle);
    }
}

void server_wake(void *call) {
    Exchange *exchange = call;
    Server *server = exchange->server;
    pthread_mutex_lock(&server->lock);
    if (!exchange->is_woken) {
        exchange->is_woken = true;
        exchange->next_woken = server->woken;
        server->woken = exchange_retain(exchange);
        uv_async_send(&server->wakeup);
    }
    pthread_mutex_unlock(&server->lock);
}

static Exchange *take_woken(Server *server) {
    pthread_mutex_lock(&server->lock);
    Exchange *exchange = server->woken;
    if (exchange) {
        server->woken = exchange->next_woken;
        exchange->is_woken = false;
    }
    pthread_mutex_unlock(&server->lock);
    return exchange;
}

static void resume_woken(Server *server) {
    for (Exchange *exchange = take_woken(server); exchange; exchange = take_woken(server)) {
        resume(exchange->connection);
        exchange_release(exchange);
    }
}

static void on_wakeup(uv_async_t *wakeup) {
    resume_woken(wakeup->data);
    run_daemon(wakeup->data);
}

static int socket_of(const Connection *connection) {
    return MHD_get_connection_info(connection->handle, MHD_CONNECTION_INFO_CONNECTION_FD)
        ->connect_fd;
}

void connection_allow_slow_reading(Connection *connection) {
    MHD_set_connection_option(connection->handle, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
}

void connection_reset_if_cut(Connection *connection, bool is_on) {
    struct linger linger = {.l_onoff = is_on, .l_linger = 0};
    setsockopt(socket_of(connection), SOL_SOCKET, SO_LINGER, &linger, sizeof linger);
    connection->resets_if_cut = is_on;
}

void connection_cut(const Connection *connection) {
    if (connection->resets_if_cut) { /* This resets it now, before any shutdown can send a FIN. */
        struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
        (void)!connect(socket_of(connection), &nowhere, sizeof nowhere);
    }
    shutdown(socket_of(connection), SHUT_RDWR);
}

/* libmicrohttpd misses a client's leaving while the connection is suspended, and also when the end
 * arrives with the last bytes, since it waits for edges. Shutting our side makes a new edge. */
static void notice_hang_up(Connection *connection) {
    struct pollfd watched = {.fd = socket_of(connection), .events = POLLRDHUP};
    if (poll(&watched, 1, 0) <= 0) {
        return;
    }
    connection->has_hung_up = true;
    int unread = 0;
    if (connection->resets_if_cut) {
        connection_cut(connection);
    }
    if (connection->is_suspended) {
        server_wake(connection->exchange);
    } else if (ioctl(watched.fd, FIONREAD, &unread) == 0 && unread == 0) {
        shutdown(watched.fd, SHUT_RD);
    }
}

static void on_sweep(uv_timer_t *timer) {
    Server *server = timer->data;
    for (Connection *connection = LIST_FIRST(&server->connections); connection;
         connection = LIST_NEXT(connection, link)) {
        notice_hang_up(connection);
    }
    if (__atomic_exchange_n(&server->service->has_refused_memory, false, __ATOMIC_RELAXED)) {
        drop_stalled_uploads_for_memory(server);
    }
}

static void on_connection_timer(uv_timer_t *timer);

static void set_timer(Connection *connection, double ms) {
    uv_timer_start(&connection->timer, on_connection_timer, (uint64_t)ceil(fmax(ms, 1)), 0);
}

static double idle_ms(const Connection *connection) {
    return connection->server->service->config->idle_timeout * 1e3;
}

/* A slow reader takes minutes to make room in the socket's megabytes of buffer, so it is judged by
 * what it acknowledges. Even that comes in steps of 100 KB or so, each of which must earn it the
 * time until the next. */
static bool credit_delivery(Connection *connection) {
    Delivery delivery = socket_delivery(socket_of(connection));
    if (!delivery.has_more || delivery.acknowledged_bytes <= connection->credited_bytes) {
        return false;
    }
    double earned_ms =
        (double)(delivery.acknowledged_bytes - connection->credited_bytes) / LEAST_BYTES_PER_MS;
    connection->credited_bytes = delivery.acknowledged_bytes;
    set_timer(connection, fmin(earned_ms, MOST_IDLE_TIMEOUTS_EARNED * idle_ms(connection)));
    return true;
}

static void on_connection_timer(uv_timer_t *timer) {
    Connection *connection = timer->data;
    if (connection->is_suspended) {
        server_wake(connection->exchange);
    } else if (!credit_delivery(connection)) {
        connection_cut(connection);
    }
}

void connection_expect(Connection *connection) {
    set_timer(connection, idle_ms(connection));
}

void connection_credit(Connection *connection, uint64_t bytes) {
    double left_ms = (double)uv_timer_get_due_in(&connection->timer);
    if (left_ms < idle_ms(connection)) {
        set_timer(connection,
                  fmin(idle_ms(connection), left_ms + (double)bytes / LEAST_BYTES_PER_MS));
    }
}

void connection_suspend(Connection *connection, double until_ms) {
    connection->is_suspended = true;
    MHD_suspend_connection(connection->handle);
    if (until_ms > 0) {
        set_timer(connection, until_ms - clock_ms());
    } else {
        uv_timer_stop(&connection->timer);
    }
}

static Connection *open_connection(Server *server, struct MHD_Connection *handle) {
    Connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        return NULL;
    }
    connection->server = server;
    connection->handle = handle;
    uv_ip_name(MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
               connection->client, sizeof connection->client);
    uv_timer_init(server->loop, &connection->timer);
    connection->timer.data = connection;
    connection_expect(connection);
    LIST_INSERT_HEAD(&server->connections, connection, link);
    __atomic_add_fetch(&server->service->connections, 1, __ATOMIC_RELAXED);
    return connection;
}

static void free_connection(uv_handle_t *timer) {
    free(timer->data);
}

static void on_connection(void *context, struct MHD_Connection *handle, void **state,
                          enum MHD_ConnectionNotificationCode change) {
    Server *server = context;
    Connection *connection = *state;
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = open_connection(server, handle);
    } else if (connection) {
        LIST_REMOVE(connection, link);
        uint64_t open = __atomic_fetch_sub(&server->service->connections, 1, __ATOMIC_RELAXED);
        if (open >= server->service->config->max_connections) {
            uv_async_send(&server->wakeup); /* It listens again only from its next run. */
        }
        uv_close((uv_handle_t *)&connection->timer, free_connection);
    }
}

/* Each part is unescaped later, so that %2F and %00 cannot change which route or name is meant. */
static size_t keep_escaped(void *context, struct MHD_Connection *handle, char *text) {
    (void)context;
    (void)handle;
    return strlen(text);
}

static bool read_tls_files(Server *server, const Config *config, Error *error) {
    return !config->tls_cert ||
           (read_secret("--tls-cert", config->tls_cert, &server->certificate, error) &&
            read_secret("--tls-key", config->tls_key, &server->key, error));
}

static bool start_daemon(Server *server, const Listener *listener, Error *error) {
    const Config *config = server->service->config;
    if (!read_tls_files(server, config, error)) {
        return false;
    }
    if (listen(listener->descriptor, SOMAXCONN) != 0) {
        return fail(error, STATUS_CONFLICT, "cannot listen on %s: %m", listener->url);
    }
    struct MHD_OptionItem tls_options[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, server->certificate.data},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, server->key.data},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener->descriptor, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)config->max_connections, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER_BYTES, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)fmin(ceil(config->idle_timeout), 1e6), NULL},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)exchange_end, server},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)keep_escaped, NULL},
        {config->tls_cert ? MHD_OPTION_ARRAY : MHD_OPTION_END, 0, tls_options},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags =
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (config->tls_cert ? MHD_USE_TLS : 0);
    server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, exchange_advance, server,
                                      MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    return server->daemon ||
           fail(error, STATUS_INVALID, "cannot serve %s%s", listener->url,
                config->tls_cert ? ": --tls-cert and --tls-key must be a matching pair of PEM "
                                   "files, the key with no passphrase"
                                 : "");
}

Server *server_start(Service *service, const Route *routes, const Listener *listener,
                     uv_loop_t *loop, Error *error) {
    Server *server = calloc(1, sizeof *server);
    if (!server) {
        fail(error, STATUS_NO_MEMORY, "the system refused memory for the server");
        return NULL;
    }
    *server =
        (Server){.service = service, .routes = routes, .loop = loop, .serials = serial_start()};
    pthread_mutex_init(&server->lock, NULL);
    if (!start_daemon(server, listener, error)) {
        server_free(server);
        return NULL;
    }
    uv_async_init(loop, &server->wakeup, on_wakeup);
    uv_timer_init(loop, &server->timer);
    uv_timer_init(loop, &server->sweep);
    uv_poll_init(loop, &server->poll,
                 MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    server->wakeup.data = server;
    server->timer.data = server;
    server->sweep.data = server;
    server->poll.data = server;
    uv_timer_start(&server->sweep, on_sweep, SWEEP_MS, SWEEP_MS);
    uv_poll_start(&server->poll, UV_READABLE, on_sockets_ready);
    return server;
}

bool server_is_idle(const Server *server) {
    return server->exchange_count == 0;
}

void server_cancel_calls(Server *server, bool should_disconnect) {
    for (Connection *connection = LIST_FIRST(&server->connections); connection;
         connection = LIST_NEXT(connection, link)) {
        if (connection->exchange) {
            __atomic_store_n(&connection->exchange->call.control.cancelled, true, __ATOMIC_RELAXED);
        }
        if (connection->exchange && should_disconnect) {
            connection_cut(connection);
        }
    }
}

void server_stop(Server *server) {
    resume_woken(server);
    uv_close((uv_handle_t *)&server->poll, NULL);
    MHD_stop_daemon(server->daemon);
}

void server_free(Server *server) {
    text_free(&server->certificate);
    text_free(&server->key);
    pthread_mutex_destroy(&server->lock);
    free(server);
}
