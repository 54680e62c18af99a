/* Dates and times as files spell them. */
#pragma once

#include "engine/io/text/scanner.h"

typedef enum {
    DATE_DMY,
    DATE_MDY,
    DATE_YMD,
    DATE_ORDER_COUNT,
    DATE_AUTO = DATE_ORDER_COUNT
} DateOrder;

extern const char *const DATE_ORDER_NAMES[DATE_ORDER_COUNT];

enum { NANOSECONDS_PER_SECOND = 1000000000 };

typedef struct {
    unsigned orders; /* A bit for each order in which it is a date: all, if it leaves no doubt. */
    int64_t seconds[DATE_ORDER_COUNT]; /* Since 1970 in UTC, for each of those. */
    int32_t nanoseconds;
    bool has_zone;
    bool is_doubtful; /* As 20240301 and 1.2.10 are, which are likelier to be no dates. */
} Moment;

/* A date, with or without a time of day and a zone. With no zone it is in UTC. */
bool moment_parse(TextField field, Moment *moment);

/* False if it is no date in that order, or if such ticks cannot hold it exactly. */
bool moment_as_ticks(const Moment *moment, DateOrder order, int64_t ticks_per_second,
                     int64_t *ticks);

enum { MAX_TIME_LENGTH = 48 };

/* ISO 8601 with no zone, and with every digit of a tick if `with_fraction`. Returns the length. */
size_t format_time(char destination[MAX_TIME_LENGTH], int64_t ticks, int64_t ticks_per_second,
                   bool with_fraction);
