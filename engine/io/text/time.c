#include "engine/io/text/time.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

const char *const DATE_ORDER_NAMES[DATE_ORDER_COUNT] = {
    [DATE_DMY] = "dmy", [DATE_MDY] = "mdy", [DATE_YMD] = "ymd"};

enum {
    SECONDS_PER_DAY = 86400,
    DAYS_PER_ERA = 146097,   /* 400 years. */
    DAYS_TO_1970 = 719468,   /* From 1 March of the year 0. */
    FIRST_SHORT_YEAR = 1969, /* As POSIX has it, 69 is this, and 68 is 2068. */
};

static const int64_t START_OF_YEAR_1 = -62135596800;
static const int64_t START_OF_YEAR_10000 = 253402300800;

static const char *const MONTHS[] = {"january",  "february", "march",  "april",     "may",
                                     "june",     "july",     "august", "september", "october",
                                     "november", "december", NULL};
static const char *const WEEKDAYS[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday",    NULL};

typedef struct {
    const char *at;
    const char *end;
} TimeCursor;

typedef struct {
    int value;
    int digits;
} Figure;

static bool at_digit(const TimeCursor *cursor) {
    return cursor->at < cursor->end && (unsigned)(*cursor->at - '0') <= 9;
}

static size_t count_letters(const TimeCursor *cursor) {
    const char *at = cursor->at;
    while (at < cursor->end && (unsigned)((*at | ' ') - 'a') < 26) {
        at++;
    }
    return at - cursor->at;
}

/* Passes one of these characters and returns it, or 0. */
static char take_mark(TimeCursor *cursor, const char *marks) {
    for (; cursor->at < cursor->end && *marks; marks++) {
        if (*cursor->at == *marks) {
            return *cursor->at++;
        }
    }
    return 0;
}

static bool take_text(TimeCursor *cursor, const char *text) {
    size_t length = strlen(text);
    bool is_there =
        (size_t)(cursor->end - cursor->at) >= length && strncasecmp(cursor->at, text, length) == 0;
    cursor->at += is_there ? length : 0;
    return is_there;
}

static void pass_marks(TimeCursor *cursor, const char *marks) {
    while (take_mark(cursor, marks)) {
    }
}

static Figure take_figure(TimeCursor *cursor, int most_digits) {
    Figure figure = {0};
    for (; figure.digits < most_digits && at_digit(cursor); figure.digits++) {
        figure.value = 10 * figure.value + (*cursor->at++ - '0');
    }
    return figure;
}

/* A name or its first three or more letters. Returns its number from 1, or 0. */
static int take_name(TimeCursor *cursor, const char *const *names) {
    size_t length = count_letters(cursor);
    for (int i = 0; length >= 3 && names[i]; i++) {
        if (strncasecmp(cursor->at, names[i], length) == 0) {
            cursor->at += length;
            return i + 1;
        }
    }
    return 0;
}

static int days_in_month(int year, int month) {
    static const int DAYS[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return DAYS[month - 1] + (month == 2 && is_leap);
}

/* Years are counted from March, so that a leap day is the last of its year. */
static int64_t days_since_1970(int year, int month, int day) {
    int64_t years = year - (month <= 2);
    int day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    return 365 * years + years / 4 - years / 100 + years / 400 + day_of_year - DAYS_TO_1970;
}

static void offer_date(Moment *moment, DateOrder order, Figure year, Figure month, Figure day) {
    int full_year = year.value;
    if (year.digits == 2) {
        full_year += year.value >= FIRST_SHORT_YEAR % 100 ? 1900 : 2000;
    }
    if ((year.digits == 2 || year.digits == 4) && full_year >= 1 && month.digits <= 2 &&
        month.value >= 1 && month.value <= 12 && day.digits <= 2 && day.value >= 1 &&
        day.value <= days_in_month(full_year, month.value)) {
        moment->orders |= 1U << order;
        moment->seconds[order] =
            SECONDS_PER_DAY * days_since_1970(full_year, month.value, day.value);
    }
}

static bool set_date(Moment *moment, Figure year, Figure month, Figure day) {
    offer_date(moment, DATE_YMD, year, month, day);
    moment->seconds[DATE_DMY] = moment->seconds[DATE_MDY] = moment->seconds[DATE_YMD];
    moment->orders = moment->orders ? (1U << DATE_ORDER_COUNT) - 1 : 0;
    return moment->orders != 0;
}

static bool take_fraction(TimeCursor *cursor, Moment *moment) {
    Figure fraction = take_figure(cursor, 9);
    moment->nanoseconds = fraction.value;
    for (int digit = fraction.digits; digit < 9; digit++) {
        moment->nanoseconds *= 10;
    }
    pass_marks(cursor, "0");
    return fraction.digits > 0;
}

/* Turns an hour before AM or PM into one from 0 to 23. */
static bool take_half_of_day(TimeCursor *cursor, int *hour) {
    TimeCursor ahead = *cursor;
    pass_marks(&ahead, " ");
    take_text(&ahead, "\xe2\x80\xaf"); /* The narrow space that Java and browsers put here. */
    char half = take_mark(&ahead, "aApP");
    if (!half || !(take_text(&ahead, "m") || take_text(&ahead, ".m."))) {
        return true;
    }
    *cursor = ahead;
    bool is_valid = *hour >= 1 && *hour <= 12;
    *hour = *hour % 12 + (half == 'p' || half == 'P' ? 12 : 0);
    return is_valid;
}

/* A zone's name other than these may mean several, as IST and CST do. */
static bool take_zone(TimeCursor *cursor, Moment *moment, int *seconds) {
    TimeCursor ahead = *cursor;
    pass_marks(&ahead, " ");
    bool is_named = take_mark(&ahead, "zZ") || take_text(&ahead, "UTC") || take_text(&ahead, "GMT");
    char sign = take_mark(&ahead, "+-");
    if (!is_named && !sign) {
        return true;
    }
    *cursor = ahead;
    moment->has_zone = true;
    if (!sign) {
        return true;
    }
    Figure hours = take_figure(cursor, 2);
    bool has_colon = take_mark(cursor, ":");
    Figure minutes = take_figure(cursor, 2);
    *seconds -= (sign == '-' ? -60 : 60) * (60 * hours.value + minutes.value);
    take_text(cursor, " UTC");
    return hours.digits >= 2 - is_named && hours.value <= 18 && minutes.value < 60 &&
           (minutes.digits == 2 || (minutes.digits == 0 && !has_colon));
}

/* Gives the seconds since midnight in UTC. A compact time has no colons. */
static bool take_time_of_day(TimeCursor *cursor, Moment *moment, bool is_compact, int *seconds) {
    Figure hour = take_figure(cursor, 2);
    if (hour.digits == 0 || !(take_mark(cursor, ":") || is_compact)) {
        return false;
    }
    Figure minute = take_figure(cursor, 2);
    Figure second = {0, 2};
    if (take_mark(cursor, ":") || (is_compact && at_digit(cursor))) {
        second = take_figure(cursor, 2);
        if (take_mark(cursor, ".,") && !take_fraction(cursor, moment)) {
            return false;
        }
    }
    if (!take_half_of_day(cursor, &hour.value) || hour.value > 23 || minute.digits != 2 ||
        minute.value > 59 || second.digits != 2 || second.value > 59) {
        return false;
    }
    *seconds = 60 * (60 * hour.value + minute.value) + second.value;
    return take_zone(cursor, moment, seconds);
}

static void pass_ordinal(TimeCursor *cursor) {
    if (count_letters(cursor) == 2 &&
        field_is_among((TextField){(char *)cursor->at, 2, BARE}, "st nd rd th")) {
        cursor->at += 2;
    }
}

/* March 1, 2024, and C's Mar  1 12:00:00 2024. */
static bool take_month_first(TimeCursor *cursor, Moment *moment, int *seconds) {
    Figure month = {take_name(cursor, MONTHS), 2};
    if (month.value == 0) {
        return false;
    }
    pass_marks(cursor, " .-/");
    Figure day = take_figure(cursor, 4);
    pass_ordinal(cursor);
    pass_marks(cursor, " ,-/");
    TimeCursor ahead = *cursor;
    if (take_figure(&ahead, 2).digits == 2 && take_mark(&ahead, ":")) {
        if (!take_time_of_day(cursor, moment, false, seconds)) {
            return false;
        }
        pass_marks(cursor, " ");
        return set_date(moment, take_figure(cursor, 4), month, day) && cursor->at == cursor->end;
    }
    return set_date(moment, take_figure(cursor, 4), month, day);
}

/* 1 March 2024, 01-Mar-24 and 2024-Mar-01, from after the first figure. */
static bool take_month_second(TimeCursor *cursor, Moment *moment, Figure first) {
    pass_ordinal(cursor);
    pass_marks(cursor, " .-/");
    Figure month = {take_name(cursor, MONTHS), 2};
    pass_marks(cursor, " .,-/");
    Figure last = take_figure(cursor, 4);
    return first.digits == 4 ? set_date(moment, first, month, last)
                             : set_date(moment, last, month, first);
}

static bool take_figure_first(TimeCursor *cursor, Moment *moment, bool *is_compact) {
    Figure first = take_figure(cursor, 4);
    *is_compact = at_digit(cursor);
    if (*is_compact) {
        Figure month = take_figure(cursor, 2);
        Figure day = take_figure(cursor, 2);
        moment->is_doubtful = cursor->at == cursor->end || *cursor->at != 'T';
        return day.digits == 2 && set_date(moment, first, month, day);
    }
    const char mark[] = {take_mark(cursor, "-/."), '\0'};
    if (!at_digit(cursor)) {
        return take_month_second(cursor, moment, first);
    }
    Figure second = take_figure(cursor, 2);
    if (!take_mark(cursor, mark)) {
        return false;
    }
    Figure third = take_figure(cursor, 4);
    bool is_alone = cursor->at == cursor->end;
    if (first.digits == 4) {
        /* 2024.1.2 is how releases are numbered. */
        moment->is_doubtful = is_alone && mark[0] == '.' && second.digits + third.digits < 4;
        return set_date(moment, first, second, third);
    }
    moment->is_doubtful = is_alone && mark[0] != '/' && third.digits < 4;
    offer_date(moment, DATE_DMY, third, second, first);
    offer_date(moment, DATE_MDY, third, first, second);
    offer_date(moment, DATE_YMD, first, second, third);
    return moment->orders != 0;
}

bool moment_parse(TextField field, Moment *moment) {
    *moment = (Moment){0};
    TimeCursor cursor = {field.text, field.text + field.length};
    if (take_name(&cursor, WEEKDAYS)) {
        pass_marks(&cursor, " .,");
    }
    int seconds = 0;
    bool is_compact = false;
    if (!(at_digit(&cursor) ? take_figure_first(&cursor, moment, &is_compact)
                            : take_month_first(&cursor, moment, &seconds))) {
        return false;
    }
    if (cursor.at < cursor.end) {
        bool is_parted = take_mark(&cursor, "Tt ,:_");
        pass_marks(&cursor, " ");
        take_text(&cursor, "at ");
        if (!(is_parted || is_compact) ||
            !take_time_of_day(&cursor, moment, is_compact, &seconds)) {
            return false;
        }
    }
    for (int order = 0; order < DATE_ORDER_COUNT; order++) {
        moment->seconds[order] += seconds;
        if (moment->seconds[order] < START_OF_YEAR_1 ||
            moment->seconds[order] >= START_OF_YEAR_10000) {
            moment->orders &= ~(1U << order); /* Its zone has moved it out of four digits. */
        }
    }
    return cursor.at == cursor.end && moment->orders != 0;
}

bool moment_as_ticks(const Moment *moment, DateOrder order, int64_t ticks_per_second,
                     int64_t *ticks) {
    int64_t tick = NANOSECONDS_PER_SECOND / ticks_per_second;
    __int128 all = (__int128)moment->seconds[order] * ticks_per_second + moment->nanoseconds / tick;
    *ticks = (int64_t)all;
    return (moment->orders >> order & 1) && moment->nanoseconds % tick == 0 && *ticks == all;
}

/* Rounds down, and leaves the remainder in `value`. */
static int64_t split_off(int64_t *value, int64_t divisor) {
    int64_t remainder = *value % divisor;
    int64_t quotient = *value / divisor - (remainder < 0);
    *value = remainder < 0 ? remainder + divisor : remainder;
    return quotient;
}

size_t format_time(char destination[MAX_TIME_LENGTH], int64_t ticks, int64_t ticks_per_second,
                   bool with_fraction) {
    int64_t second = split_off(&ticks, ticks_per_second);
    int64_t day = split_off(&second, SECONDS_PER_DAY) + DAYS_TO_1970;
    int64_t era = split_off(&day, DAYS_PER_ERA);
    int64_t year = (day - day / 1460 + day / 36524 - day / (DAYS_PER_ERA - 1)) / 365;
    day -= 365 * year + year / 4 - year / 100;
    int from_march = (int)(5 * day + 2) / 153;
    int length = snprintf(destination, MAX_TIME_LENGTH, "%04" PRId64 "-%02d-%02dT%02d:%02d:%02d",
                          400 * era + year + (from_march >= 10), (from_march + 2) % 12 + 1,
                          (int)day - (153 * from_march + 2) / 5 + 1, (int)second / 3600,
                          (int)second / 60 % 60, (int)second % 60);
    if (with_fraction) {
        destination[length++] = '.';
        for (int64_t unit = ticks_per_second / 10; unit > 0; unit /= 10) {
            destination[length++] = (char)('0' + ticks / unit % 10);
        }
    }
    return length;
}
