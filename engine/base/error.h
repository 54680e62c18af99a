/* How the engine fails: a function returns false or NULL, frees what it took, and leaves a status
 * and a message in an Error (the Run's own, where it takes a Run). */
#pragma once

#include <stdbool.h>

typedef enum {
    STATUS_OK,
    STATUS_BAD_REQUEST,
    STATUS_BAD_JSON,
    STATUS_UNKNOWN_FIELD,
    STATUS_BAD_FIELD,
    STATUS_BAD_FILE,
    STATUS_BAD_EXPRESSION,
    STATUS_UNAUTHORIZED,
    STATUS_FORBIDDEN,
    STATUS_NOT_FOUND,
    STATUS_BAD_METHOD,
    STATUS_CONFLICT,
    STATUS_CANCELLED,
    STATUS_PRECONDITION,
    STATUS_TOO_LARGE,
    STATUS_AMBIGUOUS,
    STATUS_INVALID,
    STATUS_MISMATCH,
    STATUS_UNKNOWN_ID,
    STATUS_OVERFLOW,
    STATUS_NO_DEVICE,
    STATUS_NO_MODULE,
    STATUS_TIMEOUT,
    STATUS_QUEUE_FULL,
    STATUS_INTERNAL,
    STATUS_DEVICE_FAULT,
    STATUS_SHUTTING_DOWN,
    STATUS_NOT_WRITABLE,
    STATUS_NO_MEMORY,
    STATUS_NO_SPACE,
} Status;

typedef struct {
    Status status;
    char message[512]; /* May quote users' bytes, cut anywhere: not always valid UTF-8. */
} Error;

/* Records a failure and returns false. The first one stands, also among racing threads. */
bool fail(Error *error, Status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Safe to poll while other threads may be failing. */
bool failed(const Error *error);

/* Forgets a failure that the caller has dealt with. */
void error_clear(Error *error);
