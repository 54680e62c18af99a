/* The log: one line an event on stderr, as text or JSON. Any thread may write, and none waits. */
#pragma once

#include "proto/text/writer.h"

typedef struct {
    bool as_json;
    bool warnings_only;
    int process; /* In a cluster. The first one's lines do not show it. */
} Log;

/* It is written at once, whatever the level. */
void log_message(const Log *log, const char *level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define log_notice(log, ...) log_message(log, "info", __VA_ARGS__)
#define log_warning(log, ...) log_message(log, "warning", __VA_ARGS__)
#define log_error(log, ...) log_message(log, "error", __VA_ARGS__)

/* A field has `text` or, if `is_number`, `number`. One with neither is left out. */
typedef struct {
    const char *key;
    const char *text;
    bool is_number;
    Scalar number;
} LogField;

LogField log_text(const char *key, const char *text);
LogField log_count(const char *key, uint64_t count);
LogField log_ms(const char *key, double ms);

/* A request or a job. It waits in a buffer for log_flush, unless it is an error. */
void log_event(const Log *log, bool is_error, const char *event, const LogField *fields,
               size_t count);
void log_flush(const Log *log);
