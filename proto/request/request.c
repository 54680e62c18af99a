#include "proto/request/request.h"

#include <stdalign.h>
#include <stdio.h>

#include "engine/base/charconv.h"
#include "engine/device/memory.h"
#include "proto/request/form.h"
#include "proto/request/tree.h"
#include "proto/text/text.h"

enum { FIRST_BODY_CAPACITY = 1000 };

struct Allocation {
    Allocation *next;
    alignas(max_align_t) char bytes[];
};

struct KeptArray {
    KeptArray *next;
    Graph *vector;
};

/* Like memory_resize, for a caller with no run. */
static void *resize(Request *request, void *memory, size_t bytes) {
    Run run;
    run_begin_on_host(&run, request->engine);
    void *resized = memory_resize(&run, memory, bytes, 1);
    run_end(&run);
    if (!resized) {
        fail(request->error, run.error.status, "%s", run.error.message);
    }
    return resized;
}

void *request_allocate(Request *request, size_t count, size_t size) {
    size_t bytes = count * size; /* The body's size bounds the count. */
    Allocation *allocation = resize(request, NULL, sizeof *allocation + bytes);
    if (!allocation) {
        return NULL;
    }
    allocation->next = request->allocations;
    request->allocations = allocation;
    return memset(allocation->bytes, 0, bytes);
}

bool refuse_large_json(Error *error) {
    return fail(error, STATUS_TOO_LARGE,
                "a JSON body may have at most %d MiB; send bulk data as a file, with PUT",
                MAX_JSON_BYTES >> 20);
}

static bool read_all(Request *request, ByteSource source, char **text, size_t *length) {
    size_t capacity = 0;
    for (;;) {
        if (*length > MAX_JSON_BYTES) {
            return refuse_large_json(request->error);
        }
        if (*length == capacity) {
            capacity = min_u64(max_u64(FIRST_BODY_CAPACITY, 4 * capacity), MAX_JSON_BYTES + 1);
            char *larger = resize(request, *text, capacity);
            if (!larger) {
                return false;
            }
            *text = larger;
        }
        int64_t count =
            source.read(source.context, *text + *length, capacity - *length, request->error);
        if (count <= 0) {
            return count == 0;
        }
        *length += (size_t)count;
    }
}

/* For what common tools write in place of JSON. */
static const char *advice_for(const json_error_t *problem) {
    static const char *const ADVICE[][2] = {
        {"near 'NaN", "; write it as the string \"NaN\""},
        {"near 'Infinity", "; write it as the string \"Infinity\""},
        {"near '-'", "; write an infinity as the string \"-Infinity\""},
        {"near '''", "; JSON takes double quotes, which the shell must pass on"},
        {"unable to decode", "; send UTF-8, not UTF-16 or compressed data"},
    };
    for (size_t i = 0; i < COUNT_OF(ADVICE); i++) {
        if (strstr(problem->text, ADVICE[i][0])) {
            return ADVICE[i][1];
        }
    }
    return "";
}

/* The length of the JSON string or number that `text` starts with, or else 1. */
static size_t token_length(const char *text, size_t length) {
    static const char IN_NUMBER[] = "0123456789+-.eE";
    size_t end = 1;
    if (*text == '"') {
        while (end < length && text[end] != '"') {
            end += text[end] == '\\' ? 2 : 1;
        }
        return min_u64(end + 1, length);
    }
    while (end < length && memchr(IN_NUMBER, *text, sizeof IN_NUMBER - 1) &&
           memchr(IN_NUMBER, text[end], sizeof IN_NUMBER - 1)) {
        end++;
    }
    return end;
}

/* jansson refuses an integer beyond 64 bits. As a string it loses no digit, and serves both as an
 * id and as a value. */
static json_t *load_with_huge_integers(Request *request, const char *text, size_t length,
                                       json_error_t *problem) {
    size_t most_bytes = length + length / 8; /* Two quotes for every 19 digits. */
    SCOPED_CHARGE charge = {0};
    SCOPED_TEXT quoted = {0};
    if (!charge_set(&charge, request->engine, most_bytes, request->error) ||
        !text_reserve(&quoted, most_bytes)) {
        return NULL;
    }
    for (size_t at = 0, count = 0; at < length; at += count) {
        count = token_length(text + at, length - at);
        int64_t integer = 0;
        if (spells_integer(text + at, count) &&
            parse_int64(text + at, count, &integer) != PARSE_OK) {
            text_quoted(&quoted, text + at, count);
        } else {
            text_bytes(&quoted, text + at, count);
        }
    }
    return tree_parse(request->engine, quoted.data, quoted.length, &request->body_charge, problem,
                      request->error);
}

static bool parse_body(Request *request, const char *text, size_t length) {
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    size_t skipped = length >= 3 && memcmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    json_error_t problem;
    request->body = tree_parse(request->engine, text + skipped, length - skipped,
                               &request->body_charge, &problem, request->error);
    if (!request->body && !failed(request->error) &&
        json_error_code(&problem) == json_error_numeric_overflow) {
        request->body =
            load_with_huge_integers(request, text + skipped, length - skipped, &problem);
    }
    if (request->body || failed(request->error)) {
        return request->body != NULL;
    }
    if (json_error_code(&problem) == json_error_out_of_memory) {
        return fail(request->error, STATUS_NO_MEMORY, "the body does not fit in memory");
    }
    return fail(request->error, STATUS_BAD_JSON, "line %d, column %d of the body: %s%s",
                problem.line, problem.column, problem.text, advice_for(&problem));
}

bool request_parse_body(Request *request, const char *text, size_t length) {
    return length == 0 || parse_body(request, text, length);
}

bool request_read_body(Request *request, ByteSource source) {
    SCOPED_MEMORY char *text = NULL;
    size_t length = 0;
    return read_all(request, source, &text, &length) && request_parse_body(request, text, length);
}

static bool is_within_prefix(const Request *request, const char *name) {
    const char *prefix = request->names.prefix;
    return !prefix || strncmp(name, prefix, strlen(prefix)) == 0;
}

bool request_may_name(const Request *request, const char *name) {
    return is_within_prefix(request, name) || fail(request->error, STATUS_FORBIDDEN,
                                                   "this token's team may use only names that "
                                                   "start with \"%s\", and \"%.128s\" does not",
                                                   request->names.prefix, name);
}

Graph *request_found(const Request *request, const char *name) {
    for (int i = 0; i < request->graph_count; i++) {
        if (strcmp(request->graphs[i]->name, name) == 0) {
            return request->graphs[i];
        }
    }
    return NULL;
}

/* Only a program names more than one call can. */
static bool make_room_for_graph(Request *request) {
    size_t count = (size_t)request->graph_count;
    if (count == MAX_REQUEST_GRAPHS) {
        return fail(request->error, STATUS_INVALID, "a job may name at most %d graphs and vectors",
                    MAX_REQUEST_GRAPHS);
    }
    if (count != 0 && count != MAX_CALL_INPUTS) {
        return true;
    }
    Graph **graphs = request_allocate(request, count == 0 ? MAX_CALL_INPUTS : MAX_REQUEST_GRAPHS,
                                      sizeof(Graph *));
    for (size_t i = 0; graphs && i < count; i++) {
        graphs[i] = request->graphs[i];
    }
    request->graphs = graphs ? graphs : request->graphs;
    return graphs != NULL;
}

bool request_keep_graph(Request *request, Graph *graph) {
    if (!make_room_for_graph(request)) {
        graph_release(graph);
        return false;
    }
    request->graphs[request->graph_count++] = graph;
    return true;
}

Graph *request_find(Request *request, const char *name) {
    Graph *graph = request_found(request, name);
    if (graph || !is_within_prefix(request, name)) {
        return graph;
    }
    graph = request->names.find(request->names.context, name);
    return graph && request_keep_graph(request, graph) ? graph : NULL;
}

Graph *request_keep_array(Request *request, Graph *vector, const char *name) {
    KeptArray *kept = vector ? request_allocate(request, 1, sizeof *kept) : NULL;
    if (!kept) {
        graph_release(vector);
        return NULL;
    }
    snprintf(vector->name, sizeof vector->name, "%s", name);
    *kept = (KeptArray){request->arrays, vector};
    request->arrays = kept;
    return vector;
}

void request_free(Request *request) {
    for (; request->arrays; request->arrays = request->arrays->next) {
        graph_release(request->arrays->vector);
    }
    while (request->graph_count > 0) {
        graph_release(request->graphs[--request->graph_count]);
    }
    if (request->owns_form) {
        form_free(request->form);
        request->owns_form = false;
    }
    json_decref(request->body);
    request->body = NULL;
    charge_free(&request->body_charge);
    while (request->allocations) {
        Allocation *allocation = request->allocations;
        request->allocations = allocation->next;
        memory_free(allocation);
    }
}

bool spells_integer(const char *text, size_t length) {
    size_t first = length > 0 && *text == '-';
    for (size_t i = first; i < length; i++) {
        if (text[i] < '0' || text[i] > '9') {
            return false;
        }
    }
    return length > first && (text[first] != '0' || length == first + 1);
}

bool name_is_valid(const char *name) {
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-");
    return length > 0 && length <= MAX_NAME_LENGTH && name[length] == '\0' && name[0] != '.' &&
           name[0] != '-';
}

bool check_name(const char *name, const char *field, Error *error) {
    return name_is_valid(name) ||
           fail(error, STATUS_BAD_FIELD,
                "`%s` must be 1 to %d letters, digits, '_', '.' or '-', and not start with '.' or "
                "'-'; \"%.140s\" is not",
                field, MAX_NAME_LENGTH, name);
}
