/* A call is one request and its reply, as a route's handler sees it.
 *
 * A handler runs on the event loop, unless its route blocks, its body is large or its job is slow
 * to check: then it gets an I/O thread. It fills in the reply and returns true, or sets the error
 * and returns false. */
#pragma once

#include "daemon/http/pipe.h"
#include "daemon/service/service.h"

#define UNKNOWN_LENGTH UINT64_MAX

typedef struct Call Call;
typedef bool Handler(Call *call);

typedef enum {
    BODY_NONE,
    BODY_JSON,
    BODY_JOB,   /* JSON, or a multipart form that holds it. */
    BODY_FILE,  /* The handler reads it as it arrives. */
    BODY_ARRAY, /* The route's precheck sets a receiver, which leaves the handler little to do. */
} BodyKind;

/* Takes a body on the loop as it arrives, with no pipe and no thread. `finish` runs just before
 * the handler. Both fail through the call's error. */
typedef struct Receiver Receiver;
struct Receiver {
    bool (*take)(Receiver *receiver, const char *bytes, size_t count);
    bool (*finish)(Receiver *receiver);
    void (*destroy)(Receiver *receiver);
};

typedef struct {
    const char *method;
    const char *path; /* One part may be a name in braces. */
    Handler *handle;
    Role role; /* The least that may call it. */
    BodyKind body;
    Kind kind;      /* Of what the path names, for a handler that serves both graphs and vectors. */
    bool has_query; /* The handler reads the query; for other routes it must be empty. */
    bool blocks;    /* The handler may compute, or wait for the disk, a worker or the client. */
    bool is_new_work;  /* Refused once the daemon is stopping. */
    bool takes_key;    /* An Idempotency-Key. Other routes are safe to repeat without one. */
    Handler *precheck; /* Runs on the loop, to refuse an upload before it is sent. */
} Route;

enum { MAX_HEADER_VALUE = 200, MAX_REPLY_HEADERS = 8 };

typedef struct {
    const char *name;
    char value[MAX_HEADER_VALUE];
} HttpHeader;

typedef struct {
    unsigned status;
    const char *media_type;
    Text body;
    const char *borrowed; /* Follows `body`, and lasts as long as the call. */
    size_t borrowed_length;
    HttpHeader headers[MAX_REPLY_HEADERS];
    int header_count;
} Reply;

/* `name` is a string literal. */
void reply_add_header(Reply *reply, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

struct Call {
    Service *service;
    const Route *route;
    char name[MAX_NAME_LENGTH + 2]; /* The path's variable part; cut just past what is valid. */
    json_t *query;                  /* An object of strings, or NULL. */
    Role role;
    Tenant *tenant;
    char prefix[MAX_NAME_LENGTH + 1]; /* The tenant's, as the request arrived. */
    /* A file that is labelled as by `curl -d`, which drops line ends and NULs, and has had none. */
    bool may_be_stripped;
    char allowed_methods[MAX_HEADER_VALUE]; /* If the path is known, but not the method. */

    uint64_t body_bytes;  /* As declared, or UNKNOWN_LENGTH. */
    const char *if_match; /* These headers' lists, in the request's memory, or NULL. */
    const char *if_none_match;
    const char *key;    /* The Idempotency-Key, likewise. */
    Digest body_digest; /* Kept only if there is a key. */
    bool frees_key;     /* The handler changed nothing and made no job, so nothing is kept. */
    Receiver *receiver; /* Or NULL. The call owns it. */

    Request request; /* With the JSON body, if the route takes one. */
    Run run;         /* On the host. Its error is the call's. */
    RunControl control;
    Reply reply;
    Charge reply_charge;

    /* Set by call_await. The call owns the reference. */
    JobRecord *job;
    double wait_until_ms;
    Handler *after_wait;
    bool client_has_left;  /* So the wait ended early. */
    bool job_needs_client; /* It is cancelled unless the whole reply goes out. */
    /* A handler on the loop may leave its reply to this, which runs on an I/O thread. */
    Handler *continuation;

    /* Kept by call.c. */
    IoPlace place; /* Of the thread that handles it. */
    Pipe upload;
    Pipe download;
    void (*wake)(void *call);
    bool is_answered; /* Atomic. The reply is ready or, if it streams, has begun. */
    bool is_streaming;
    bool has_read_input;
};

/* For the server. `wake` is called on any thread when the call can make progress. */
void call_init(Call *call, Service *service, uint64_t body_bytes, void (*wake)(void *call));
void call_destroy(Call *call);
void call_handle(Call *call); /* Runs the route's handler, or else the continuation. */
/* Reads a small body that has arrived, to tell whether the handler may run on the loop. */
bool call_is_quick(Call *call);
bool call_is_answered(const Call *call);
bool call_take_place(Call *call, IoPool pool, Error *error);

/* A reply that does not stream is held until its client has read it. This fails the call if that
 * does not fit. */
void call_charge_reply(Call *call);

/* Fills in a zeroed reply. `job` may be NULL. */
void reply_with_problem(Reply *reply, const Error *error, const JobRecord *job);

/* The rest is for handlers. */

static inline Error *call_error(Call *call) {
    return &call->run.error;
}

/* Reads the query by `fields`, which end with an empty one. */
bool call_read_query(Call *call, const Field *fields, void *target);

/* Fails for a read token, saying what it may not do. */
bool require_writer(Call *call, const char *action);

/* Fails if the route takes no body of this size. */
bool check_body_size(const Call *call, uint64_t bytes, Error *error);

ByteSource call_body(Call *call);

/* Reads past what is left of the body. Fails if it did not arrive whole. */
bool call_finish_body(Call *call);

/* Begins a JSON reply, which the handler ends with end_document. */
Writer call_reply_json(Call *call, unsigned status);

/* A body that is sent as it is written, for a route that blocks. A long one may fail the call. */
Text *call_reply_stream(Call *call, const char *media_type);

/* The reply is left to `after`, which runs on the loop when call->job has ended or time is up.
 * `seconds` may be infinite. */
void call_await(Call *call, double seconds, Handler *after);
