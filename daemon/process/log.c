#include "daemon/process/log.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "daemon/process/log_queue.h"

enum { MAX_MESSAGE = 1024, MAX_FIELD = 512 };

LogField log_text(const char *key, const char *text) {
    return (LogField){.key = key, .text = text && *text ? text : NULL};
}

LogField log_count(const char *key, uint64_t count) {
    return (LogField){.key = key, .is_number = true, .number = scalar_int64((int64_t)count)};
}

LogField log_ms(const char *key, double ms) {
    return (LogField){.key = key, .is_number = true, .number = scalar_fp64(round(ms * 1e3) / 1e3)};
}

static void format_time(char *text, size_t capacity) {
    struct timespec now;
    struct tm parts;
    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(text, capacity, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    snprintf(text + length, capacity - length, ".%03dZ", (int)(now.tv_nsec / 1000000));
}

/* Whatever could forge a line or a field, or steer a terminal, is written as a JSON string. */
static void add_plain_or_quoted(Text *line, const char *text, size_t limit, const char *special) {
    size_t length = strnlen(text, limit);
    bool is_plain = !strpbrk(text, special);
    for (size_t i = 0; i < length; i++) {
        is_plain = is_plain && text[i] >= ' ' && text[i] <= '~';
    }
    if (is_plain) {
        text_bytes(line, text, length);
    } else {
        text_quoted(line, text, length);
    }
}

static void add_field(const Log *log, Writer *writer, const LogField *field) {
    Text *line = writer->text;
    if (log->as_json) {
        write_key(writer, field->key);
    } else {
        text_char(line, ' ');
        text_add(line, field->key);
        text_char(line, '=');
    }
    if (field->is_number) {
        text_number(line, field->number);
    } else if (log->as_json) {
        text_quoted(line, field->text, strnlen(field->text, MAX_FIELD));
    } else {
        add_plain_or_quoted(line, field->text, MAX_FIELD, " \"=\\");
    }
}

static void write_line(const Log *log, const char *level, const char *message,
                       const LogField *fields, size_t count, bool is_urgent) {
    char time[40];
    format_time(time, sizeof time);
    SCOPED_TEXT line = {0};
    Writer writer = {.text = &line};
    if (log->as_json) {
        begin_object(&writer, NULL);
        write_string(&writer, "time", time);
        write_string(&writer, "level", level);
        write_string(&writer, "message", message);
    } else {
        text_format(&line, "%s %s ", time, level);
        add_plain_or_quoted(&line, message, MAX_MESSAGE, "");
    }
    for (size_t i = 0; i < count; i++) {
        if (fields[i].text || fields[i].is_number) {
            add_field(log, &writer, &fields[i]);
        }
    }
    if (log->process > 0) {
        LogField process = log_count("process", (uint64_t)log->process);
        add_field(log, &writer, &process);
    }
    text_add(&line, log->as_json ? "}\n" : "\n");
    if (!line.failed) {
        log_queue_add(line.data, line.length, is_urgent);
    }
}

void log_flush(const Log *log) {
    uint64_t gap = log_queue_take_gap();
    if (gap > 0) {
        log_warning(log, "%" PRIu64 " lines were dropped, as standard error was not being read",
                    gap);
    }
    log_queue_flush();
}

void log_event(const Log *log, bool is_error, const char *event, const LogField *fields,
               size_t count) {
    if (is_error || !log->warnings_only) {
        write_line(log, is_error ? "error" : "info", event, fields, count, is_error);
    }
}

void log_message(const Log *log, const char *level, const char *format, ...) {
    char message[MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    write_line(log, level, message, NULL, 0, true);
}
