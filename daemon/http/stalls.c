/* An upload that has stalled keeps what it holds until the idle timeout, unless others need it. */
#include "daemon/http/exchange.h"
#include "engine/base/clock.h"

enum {
    /* An upload has stalled if it has not sent this much in this time. */
    STRIDE_BYTES = 64 << 10,
    STALL_MS = 1000,
    /* One that has sent more has earned its memory, and would be costly to send again. */
    MOST_DROPPED_FOR_MEMORY = 32 << 20,
};

void note_upload_progress(Exchange *exchange, bool has_waited_for_us) {
    if (has_waited_for_us || exchange->received >= exchange->stride_start + STRIDE_BYTES) {
        exchange->stride_start = exchange->received;
        exchange->stride_began_ms = clock_ms();
    }
}

/* Only a thread or a receiver holds any of the budget. */
static bool has_stalled(const Exchange *exchange, double now_ms) {
    return exchange && exchange->is_admitted && !exchange->has_body_ended &&
           !exchange->is_dropped && (exchange->has_started || exchange->call.receiver) &&
           !exchange->connection->is_suspended && now_ms - exchange->stride_began_ms > STALL_MS;
}

static void drop(Exchange *exchange) {
    exchange->is_dropped = true;
    connection_cut(exchange->connection);
}

void drop_stalled_upload_for(const Exchange *waiting) {
    /* If places are left, what keeps it waiting is its own team's share. */
    bool may_be_any = io_pool_is_full(&waiting->server->service->io_threads, IO_UPLOAD);
    double now_ms = clock_ms();
    Exchange *longest = NULL;
    for (Connection *connection = LIST_FIRST(&waiting->server->connections); connection;
         connection = LIST_NEXT(connection, link)) {
        Exchange *other = connection->exchange;
        if (has_stalled(other, now_ms) && other->has_started && !call_is_answered(&other->call) &&
            (may_be_any || other->call.tenant == waiting->call.tenant) &&
            (!longest || other->stride_began_ms < longest->stride_began_ms)) {
            longest = other;
        }
    }
    if (longest) {
        drop(longest);
    }
}

void drop_stalled_uploads_for_memory(Server *server) {
    double now_ms = clock_ms();
    for (Connection *connection = LIST_FIRST(&server->connections); connection;
         connection = LIST_NEXT(connection, link)) {
        Exchange *exchange = connection->exchange;
        if (has_stalled(exchange, now_ms) && exchange->received <= MOST_DROPPED_FOR_MEMORY) {
            drop(exchange);
        }
    }
}
