/* Handing a reply to libmicrohttpd. A response holds its exchange, and so its bytes. */
#include "daemon/http/exchange.h"

enum {
    STREAM_BLOCK_BYTES = 128 << 10,
    SHORT_REPLY_BYTES = 16 << 10, /* The socket takes this much at once. */
};

static const char CONTENT_POLICY[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

static ssize_t read_stream(void *context, uint64_t position, char *destination, size_t capacity) {
    (void)position;
    Exchange *exchange = context;
    int64_t count = pipe_read(&exchange->call.download, destination, capacity, PIPE_POLL);
    if (count == PIPE_BROKEN) {
        connection_cut(exchange->connection);
        return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    if (count == PIPE_END) {
        if (exchange->connection->resets_if_cut) {
            connection_reset_if_cut(exchange->connection, false);
        }
        return MHD_CONTENT_READER_END_OF_STREAM;
    }
    if (count > 0) {
        exchange->sent += (uint64_t)count;
        connection_credit(exchange->connection, (uint64_t)count);
    } else if (!exchange->connection->is_suspended) {
        connection_suspend(exchange->connection, 0);
    }
    return count;
}

static struct MHD_Response *create_stream(Exchange *exchange) {
    struct MHD_Response *response = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES, read_stream, exchange, exchange_release);
    if (response && strcmp(exchange->method, MHD_HTTP_METHOD_HEAD) == 0) {
        /* Or libmicrohttpd sends a last chunk, which the client takes for its next reply. */
        MHD_set_response_options(response, MHD_RF_HTTP_VERSION_1_0_ONLY, MHD_RO_END);
    } else if (response && exchange->is_http_1_0) { /* It has no last chunk to leave out. */
        connection_reset_if_cut(exchange->connection, true);
    }
    return response;
}

static struct MHD_Response *create_response(Exchange *exchange, const Reply *reply) {
    if (reply == &exchange->call.reply && exchange->call.is_streaming) {
        return create_stream(exchange);
    }
    exchange->sent = reply->body.length + reply->borrowed_length;
    if (reply->body.length > 0 && reply->borrowed_length > 0) {
        struct MHD_IoVec pieces[] = {{reply->body.data, reply->body.length},
                                     {reply->borrowed, reply->borrowed_length}};
        return MHD_create_response_from_iovec(pieces, COUNT_OF(pieces), exchange_release, exchange);
    }
    const char *bytes = reply->borrowed_length > 0 ? reply->borrowed : reply->body.data;
    return MHD_create_response_from_buffer_with_free_callback_cls(exchange->sent, (void *)bytes,
                                                                  exchange_release, exchange);
}

static void add_header(struct MHD_Response *response, const char *name, const char *value) {
    if (value && *value) {
        MHD_add_response_header(response, name, value);
    }
}

static void add_headers(struct MHD_Response *response, const Exchange *exchange,
                        const Reply *reply) {
    add_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply->media_type);
    for (int i = 0; i < reply->header_count; i++) {
        add_header(response, reply->headers[i].name, reply->headers[i].value);
    }
    add_header(response, "X-Request-Id", exchange->id);
    add_header(response, "X-Content-Type-Options", "nosniff");
    if (exchange->call.route && exchange->call.route->role == ROLE_ANYONE) {
        add_header(response, "Content-Security-Policy", CONTENT_POLICY);
        add_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
    }
    if (reply->status == MHD_HTTP_UNAUTHORIZED) {
        add_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer realm=\"sparsed\"");
    } else if (reply->status == MHD_HTTP_METHOD_NOT_ALLOWED) {
        add_header(response, MHD_HTTP_HEADER_ALLOW, exchange->call.allowed_methods);
    } else if (reply->status == MHD_HTTP_TOO_MANY_REQUESTS ||
               reply->status == MHD_HTTP_SERVICE_UNAVAILABLE) {
        add_header(response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    }
}

enum MHD_Result send_reply(Exchange *exchange, Reply *reply) {
    struct MHD_Response *response = create_response(exchange, reply);
    if (!response) {
        return MHD_NO;
    }
    exchange_retain(exchange);
    exchange->status = reply->status;
    add_headers(response, exchange, reply);
    connection_expect(exchange->connection);
    if (exchange->sent > SHORT_REPLY_BYTES ||
        (reply == &exchange->call.reply && exchange->call.is_streaming)) {
        connection_allow_slow_reading(exchange->connection);
    }
    enum MHD_Result queued =
        MHD_queue_response(exchange->connection->handle, reply->status, response);
    MHD_destroy_response(response);
    return queued;
}
