/* All that is decided from a request's line and headers. */
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "daemon/http/exchange.h"
#include "proto/request/accept.h"

/* More than any route takes. It bounds the query's memory, which is outside the budget. */
enum { MAX_PARAMETERS = 64 };

enum { MAX_AUTHORITY_LENGTH = 261 }; /* A host's name and a port. */

/* Returns a copy, or NULL if the text holds a NUL or there is no memory. */
static char *unescape(const char *text, size_t length) {
    char *copy = strndup(text, length);
    if (copy) {
        length = MHD_http_unescape(copy);
    }
    if (copy && length != strlen(copy)) {
        free(copy);
        return NULL;
    }
    return copy;
}

RequestTarget split_target(const char *url) {
    static const char *const SCHEMES[] = {"http://", "https://"};
    for (size_t i = 0; *url != '/' && i < COUNT_OF(SCHEMES); i++) {
        if (strncasecmp(url, SCHEMES[i], strlen(SCHEMES[i])) == 0) {
            const char *authority = url + strlen(SCHEMES[i]);
            size_t length = strcspn(authority, "/");
            return (RequestTarget){authority, length, authority[length] ? authority + length : "/"};
        }
    }
    return (RequestTarget){.path = url};
}

static bool check_authority(Call *call, RequestTarget target) {
    size_t length = target.authority_length;
    return !target.authority ||
           (length > 0 && length <= MAX_AUTHORITY_LENGTH &&
            !memchr(target.authority, '@', length)) ||
           fail(call_error(call), STATUS_BAD_REQUEST,
                "the URL in the request's line must name a host, and no user");
}

typedef struct {
    const char *start;
    size_t length;
} PathSegment;

static bool path_matches(const char *pattern, const char *url, PathSegment *variable) {
    *variable = (PathSegment){url, 0};
    size_t fixed = strcspn(pattern, "{");
    if (pattern[fixed] == '\0') {
        return strcmp(pattern, url) == 0;
    }
    if (strncmp(pattern, url, fixed) != 0) {
        return false;
    }
    *variable = (PathSegment){url + fixed, strcspn(url + fixed, "/")};
    return variable->length > 0 &&
           strcmp(strchr(pattern, '}') + 1, variable->start + variable->length) == 0;
}

/* Also gathers the methods that the path takes. */
static PathSegment find_route(Call *call, const Route *routes, const char *method,
                              const char *url) {
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    char *allow = call->allowed_methods;
    PathSegment variable = {url, 0};
    for (const Route *route = routes; route->path && !call->route; route++) {
        if (!path_matches(route->path, url, &variable)) {
            continue;
        }
        if (strcmp(route->method, wanted) == 0) {
            call->route = route;
            *allow = '\0';
        } else {
            size_t length = strlen(allow);
            snprintf(allow + length, MAX_HEADER_VALUE - length, "%s%s", length ? ", " : "",
                     strcmp(route->method, "GET") == 0 ? "GET, HEAD" : route->method);
        }
    }
    return variable;
}

static bool check_route(Call *call, const char *method, const char *url) {
    if (!call->route && call->allowed_methods[0]) {
        return fail(call_error(call), STATUS_BAD_METHOD, "%.200s takes %s, not %.16s", url,
                    call->allowed_methods, method);
    }
    return call->route || fail(call_error(call), STATUS_NOT_FOUND,
                               "there is no route %.200s; /openapi.json lists them", url);
}

static const char *header(struct MHD_Connection *handle, const char *name) {
    return MHD_lookup_connection_value(handle, MHD_HEADER_KIND, name);
}

static bool check_role(Call *call, struct MHD_Connection *handle, RequestTarget target) {
    Role needed = call->route ? call->route->role : ROLE_READER;
    if (needed == ROLE_ANYONE) {
        return true;
    }
    const char *host = header(handle, MHD_HTTP_HEADER_HOST);
    char authority[MAX_AUTHORITY_LENGTH + 1];
    if (target.authority) { /* It overrules Host: RFC 9112, section 3.2.2. */
        snprintf(authority, sizeof authority, "%.*s", (int)target.authority_length,
                 target.authority);
        host = authority;
    }
    Credentials credentials = {header(handle, MHD_HTTP_HEADER_AUTHORIZATION), host,
                               header(handle, MHD_HTTP_HEADER_ORIGIN),
                               header(handle, "Sec-Fetch-Site"), header(handle, "Sec-Fetch-Dest")};
    if (!access_identify(&call->service->access, credentials, &call->role, &call->tenant,
                         call_error(call))) {
        return false;
    }
    memcpy(call->prefix, call->tenant->quota.prefix, sizeof call->prefix);
    return call->role >= needed || require_writer(call, "change graphs, vectors or tables");
}

static bool read_name(Call *call, PathSegment variable) {
    if (variable.length == 0) {
        return true;
    }
    char *name = unescape(variable.start, variable.length);
    if (!name) {
        return fail(call_error(call), STATUS_BAD_REQUEST, "the path may not hold %%00");
    }
    snprintf(call->name, sizeof call->name, "%s", name);
    free(name);
    return !strstr(call->route->path, "{name}") || request_may_name(&call->request, call->name);
}

static bool add_parameter(Call *call, const char *key, const char *value) {
    if (key && json_object_get(call->query, key)) {
        return fail(call_error(call), STATUS_BAD_FIELD, "the parameter `%.64s` is given twice",
                    key);
    }
    if (json_object_size(call->query) == MAX_PARAMETERS) {
        return fail(call_error(call), STATUS_BAD_REQUEST, "a query may have at most %d parameters",
                    MAX_PARAMETERS);
    }
    if (!call->query) {
        call->query = json_object();
    }
    return json_object_set_new(call->query, key, json_string(value)) == 0 ||
           fail(call_error(call), STATUS_BAD_REQUEST, "the query must be UTF-8, with no %%00");
}

static enum MHD_Result on_parameter(void *call, enum MHD_ValueKind kind, const char *escaped_key,
                                    const char *escaped_value) {
    (void)kind;
    if (!*escaped_key && !escaped_value) {
        return MHD_YES; /* A stray "&". */
    }
    char *key = unescape(escaped_key, SIZE_MAX);
    char *value = unescape(escaped_value ? escaped_value : "", SIZE_MAX);
    bool is_added = add_parameter(call, key, value);
    free(key);
    free(value);
    return is_added ? MHD_YES : MHD_NO;
}

/* Probes and browsers add parameters of their own to the open routes. */
static bool read_query(Call *call, struct MHD_Connection *handle) {
    if (call->route->role == ROLE_ANYONE) {
        return true;
    }
    MHD_get_connection_values(handle, MHD_GET_ARGUMENT_KIND, on_parameter, call);
    return !failed(call_error(call)) &&
           (call->route->has_query || call_read_query(call, NULL, NULL));
}

static bool has_media_type(struct MHD_Connection *handle, const char *type) {
    const char *given = header(handle, MHD_HTTP_HEADER_CONTENT_TYPE);
    return given && strncasecmp(given, type, strlen(type)) == 0;
}

static bool check_media_type(Call *call, struct MHD_Connection *handle) {
    BodyKind body = call->route->body;
    call->may_be_stripped = body == BODY_FILE && call->body_bytes > 0 &&
                            has_media_type(handle, MHD_HTTP_POST_ENCODING_FORM_URLENCODED);
    if (body == BODY_NONE || body == BODY_JSON ||
        !has_media_type(handle, MHD_HTTP_POST_ENCODING_MULTIPART_FORMDATA)) {
        return true;
    }
    if (body == BODY_JOB) {
        return receive_multipart(call, handle);
    }
    return fail(call_error(call), STATUS_BAD_REQUEST,
                "the body is a multipart form; send the file itself, as `curl %sFILE` does",
                body == BODY_FILE ? "-T " : "--data-binary @");
}

typedef struct {
    const char *name;
    Text values;
} HeaderList;

static enum MHD_Result on_header(void *context, enum MHD_ValueKind kind, const char *name,
                                 const char *value) {
    (void)kind;
    HeaderList *list = context;
    if (strcasecmp(name, list->name) == 0) {
        text_format(&list->values, "%s,", value ? value : "");
    }
    return MHD_YES;
}

/* A list may be spread over several lines of one name. */
static bool read_header_list(Call *call, struct MHD_Connection *handle, const char *name,
                             const char **values) {
    HeaderList list = {.name = name};
    MHD_get_connection_values(handle, MHD_HEADER_KIND, on_header, &list);
    SCOPED_TEXT joined = list.values;
    if (joined.failed) {
        return fail(call_error(call), STATUS_NO_MEMORY, "the system refused memory for %s", name);
    }
    if (joined.length == 0) {
        return true;
    }
    char *copy = request_allocate(&call->request, joined.length + 1, 1);
    *values = copy ? memcpy(copy, joined.data, joined.length) : NULL;
    return copy != NULL;
}

static bool read_conditions(Call *call, struct MHD_Connection *handle) {
    if (header(handle, MHD_HTTP_HEADER_CONTENT_RANGE)) {
        return fail(call_error(call), STATUS_BAD_REQUEST,
                    "Content-Range says that the body is only a part, and an upload cannot be "
                    "resumed; send all of it, without curl's -C");
    }
    return read_header_list(call, handle, MHD_HTTP_HEADER_IF_MATCH, &call->if_match) &&
           read_header_list(call, handle, MHD_HTTP_HEADER_IF_NONE_MATCH, &call->if_none_match);
}

static bool read_key(Call *call, struct MHD_Connection *handle) {
    const char *key = call->route->takes_key ? header(handle, "Idempotency-Key") : NULL;
    if (!key) {
        return true;
    }
    size_t length = strlen(key);
    if (length == 0 || length > MAX_KEY_LENGTH) {
        return fail(call_error(call), STATUS_BAD_REQUEST,
                    "an Idempotency-Key must have 1 to %d bytes", MAX_KEY_LENGTH);
    }
    char *copy = request_allocate(&call->request, length + 1, 1);
    call->key = copy ? memcpy(copy, key, length + 1) : NULL;
    return copy != NULL;
}

static bool is_upload(const Call *call) {
    const Route *route = call->route;
    return call->receiver || (route && (route->body == BODY_FILE || route->body == BODY_ARRAY));
}

uint64_t body_limit(const Call *call) {
    return is_upload(call) ? call->service->config->max_upload : MAX_JSON_BYTES;
}

bool check_body_size(const Call *call, uint64_t bytes, Error *error) {
    if (bytes <= body_limit(call)) {
        return true;
    }
    if (is_upload(call)) {
        return fail(
            error, STATUS_TOO_LARGE,
            "an upload may have at most %" PRIu64 " bytes (--max-upload)%s", body_limit(call),
            call->route->body == BODY_FILE ? "; compress the file, or load it by `path`" : "");
    }
    return refuse_large_json(error);
}

bool admit_request(Call *call, const Route *routes, struct MHD_Connection *handle,
                   const char *method, RequestTarget target) {
    PathSegment variable = find_route(call, routes, method, target.path);
    if (!check_authority(call, target) || !check_role(call, handle, target) ||
        !check_route(call, method, target.path)) {
        return false;
    }
    const Route *route = call->route;
    uint64_t body_bytes = call->body_bytes;
    call->request.accepted = format_accepted(header(handle, MHD_HTTP_HEADER_ACCEPT));
    return (!route->is_new_work || service_check_ready(call->service, call_error(call))) &&
           check_media_type(call, handle) &&
           (body_bytes == UNKNOWN_LENGTH || check_body_size(call, body_bytes, call_error(call))) &&
           read_name(call, variable) && read_query(call, handle) && read_conditions(call, handle) &&
           read_key(call, handle) && (!route->precheck || route->precheck(call));
}
