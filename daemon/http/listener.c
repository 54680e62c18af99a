#include "daemon/http/listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

static bool is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET6) {
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    }
    uint32_t number = ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
    return number >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool describe(Listener *listener, const Config *config) {
    struct sockaddr_storage bound;
    socklen_t length = sizeof bound;
    char port[NI_MAXSERV];
    if (getsockname(listener->descriptor, (struct sockaddr *)&bound, &length) != 0 ||
        getnameinfo((struct sockaddr *)&bound, length, NULL, 0, port, sizeof port,
                    NI_NUMERICSERV) != 0) {
        return false;
    }
    bool needs_brackets = strchr(config->listen.host, ':');
    snprintf(listener->url, sizeof listener->url, "%s://%s%s%s:%s",
             config->tls_cert ? "https" : "http", needs_brackets ? "[" : "", config->listen.host,
             needs_brackets ? "]" : "", port);
    return true;
}

static bool bind_to(Listener *listener, const Config *config, const struct addrinfo *address,
                    Error *error) {
    bool is_guarded = config_has_tokens(config) || config->allow_anonymous;
    listener->is_loopback = is_loopback(address->ai_addr);
    if (!is_guarded && !listener->is_loopback) {
        return fail(error, STATUS_FORBIDDEN,
                    "--listen %s reaches beyond this machine, and there is no token; give "
                    "--token-file, or --allow-anonymous to let anyone in",
                    config->listen.host);
    }
    int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    listener->descriptor = descriptor;
    int on = 1;
    if (descriptor >= 0 && setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(descriptor, address->ai_addr, address->ai_addrlen) == 0 &&
        describe(listener, config)) {
        return true;
    }
    fail(error, STATUS_CONFLICT, "cannot listen on %s:%u: %m; choose another with --listen",
         config->listen.host, config->listen.port);
    if (descriptor >= 0) {
        close(descriptor);
    }
    return false;
}

bool listener_bind(Listener *listener, const Config *config, Error *error) {
    char port[NI_MAXSERV];
    snprintf(port, sizeof port, "%u", config->listen.port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *addresses = NULL;
    int status = getaddrinfo(config->listen.host, port, &hints, &addresses);
    if (status != 0) {
        return fail(error, STATUS_INVALID, "cannot listen on %s: %s", config->listen.host,
                    gai_strerror(status));
    }
    bool is_bound = bind_to(listener, config, addresses, error);
    freeaddrinfo(addresses);
    return is_bound;
}
