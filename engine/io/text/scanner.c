#include "engine/io/text/scanner.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/base/integer.h"

static inline bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

/* The width of the space at `at`, or 0. Text pasted from a page brings no-break spaces, and files
 * joined end to end bring byte-order marks. Reads no further than the line's end. */
static inline int space_width(const char *at, char delimiter) {
    if (*at == ' ' || *at == '\t') {
        return *at != delimiter || delimiter == BLANKS;
    }
    if (at[0] == '\xc2' && at[1] == '\xa0') {
        return 2;
    }
    return at[0] == '\xef' && at[1] == '\xbb' && at[2] == '\xbf' ? 3 : 0;
}

static inline char *skip_spaces(char *at, char delimiter) {
    for (int width = 0; (width = space_width(at, delimiter)) > 0;) {
        at += width;
    }
    return at;
}

static Field trimmed(char *begin, const char *end) {
    for (;;) {
        if (end > begin && (end[-1] == ' ' || end[-1] == '\t')) {
            end--;
        } else if (end - begin >= 2 && end[-2] == '\xc2' && end[-1] == '\xa0') {
            end -= 2;
        } else {
            return (Field){begin, (uint32_t)(end - begin), BARE};
        }
    }
}

static char *line_end(char *at) {
    while (!is_line_end(*at)) {
        at++;
    }
    return at;
}

static inline void pass_line_end(Scanner *scanner, char *at) {
    scanner->at = at + 1 + (at[0] == '\r' && at + 1 < scanner->end && at[1] == '\n');
    scanner->lines_passed++;
}

/* Each scan_ function returns where its field stops: at a delimiter or a line's end. */
static inline char *scan_plain(char *at, char delimiter, Field *field) {
    char *stop = at;
    if (delimiter == BLANKS) {
        while ((unsigned char)*stop > ' ' ||
               !(*stop == ' ' || *stop == '\t' || is_line_end(*stop))) {
            stop++;
        }
    } else {
        while (*stop != delimiter && !is_line_end(*stop)) {
            stop++;
        }
    }
    *field = trimmed(at, stop);
    return stop;
}

uint64_t count_line_ends(const char *begin, const char *end) {
    enum { STRIDE = 240 }; /* Few enough to count in one byte, which vectorises best. */
    size_t length = end - begin;
    uint64_t lines = length > 0 && is_line_end(*begin);
    for (size_t first = 1; first < length; first += STRIDE) {
        size_t stop = min_u64(first + STRIDE, length);
        uint8_t count = 0;
#pragma omp simd reduction(+ : count)
        for (size_t i = first; i < stop; i++) {
            count += (begin[i] == '\r') | ((begin[i] == '\n') & (begin[i - 1] != '\r'));
        }
        lines += count;
    }
    return lines;
}

/* NULL if the quote is left open. */
static char *scan_quoted(Scanner *scanner, char *opening, Field *field) {
    const char delimiter = scanner->dialect.delimiter;
    bool escaped = false;
    char *closing = memchr(opening + 1, '"', scanner->end - opening - 1);
    while (closing && closing[1] == '"') {
        escaped = true;
        closing = memchr(closing + 2, '"', scanner->end - closing - 2);
    }
    if (!closing) {
        return NULL;
    }
    uint64_t lines = count_line_ends(opening, closing);
    char *stop = skip_spaces(closing + 1, delimiter);
    if (!is_line_end(*stop) && (delimiter == BLANKS ? stop == closing + 1 : *stop != delimiter)) {
        /* Text goes on after the quotes, so they are part of it: "Weird Al" Yankovic. */
        return lines == 0 ? scan_plain(opening, delimiter, field) : NULL;
    }
    scanner->lines_passed += lines;
    *field = (Field){opening + 1, (uint32_t)(closing - opening - 1), escaped ? ESCAPED : QUOTED};
    return stop;
}

/* What a spreadsheet saves for a formula that failed. Its row must not vanish as a comment. */
static bool is_error_cell(const char *at) {
    static const char *const ERRORS[] = {"#N/A",   "#REF!", "#VALUE!", "#DIV/0!",
                                         "#NAME?", "#NUM!", "#NULL!"};
    for (size_t i = 0; i < COUNT_OF(ERRORS); i++) {
        if (strncmp(at, ERRORS[i], strlen(ERRORS[i])) == 0) {
            return true;
        }
    }
    return false;
}

static inline bool is_comment_mark(const char *at) {
    return (*at == '#' && !is_error_cell(at)) || *at == '%' || (at[0] == '/' && at[1] == '/');
}

static void pass_comment(Scanner *scanner, char *at) {
    scanner->comment = at + 1;
    if (scanner->tagged_line == 0 && isalnum((unsigned char)at[1])) {
        scanner->tagged_line = scanner->line;
    }
    pass_line_end(scanner, line_end(at));
}

/* Passes one line or record. False if a quote is left open. */
static inline bool scan_record(Scanner *scanner, Record *record) {
    const Dialect dialect = scanner->dialect;
    char *at = skip_spaces(scanner->at, dialect.delimiter);
    scanner->line = scanner->lines_passed + 1;
    record->count = 0;
    if (is_comment_mark(at) || (dialect.c_comments && (*at == 'c' || *at == 'C'))) {
        pass_comment(scanner, at);
        return true;
    }
    for (int column = 0; !is_line_end(*at); column += column < MAX_COLUMNS) {
        if (column >= 2 && dialect.delimiter == BLANKS && is_comment_mark(at)) {
            at = line_end(at);
            break;
        }
        Field field;
        at = *at == '"' && dialect.quotes ? scan_quoted(scanner, at, &field)
                                          : scan_plain(at, dialect.delimiter, &field);
        if (!at) {
            return false;
        }
        if (column < MAX_COLUMNS) {
            record->fields[column] = field;
            record->count = field.length > 0 ? column + 1 : record->count;
        }
        if (!is_line_end(*at)) {
            at = skip_spaces(at + (dialect.delimiter != BLANKS), dialect.delimiter);
        }
    }
    pass_line_end(scanner, at);
    return true;
}

bool scanner_next(Scanner *scanner, Record *record) {
    while (scanner->at < scanner->end) {
        const char *start = scanner->at;
        if (!scan_record(scanner, record)) {
            return scanner_refuse(scanner, STATUS_BAD_FILE,
                                  "a quote is not closed; write a quote within a field twice, "
                                  "and put the field in quotes");
        }
        if (scanner->at - start > MAX_LINE_BYTES) {
            return scanner_refuse(scanner, STATUS_TOO_LARGE,
                                  "it is longer than the limit of %d bytes", MAX_LINE_BYTES);
        }
        if (record->count > 0) {
            return true;
        }
    }
    return false;
}

bool scanner_next_line(Scanner *scanner, Field *line) {
    if (scanner->at == scanner->end) {
        return false;
    }
    scanner->line = scanner->lines_passed + 1;
    pass_line_end(scanner, scan_plain(skip_spaces(scanner->at, BLANKS), WHOLE_LINE, line));
    return true;
}

char *scanner_last_boundary(Scanner scanner) {
    Record record;
    char *quote = NULL;
    while (scanner.dialect.quotes && (quote = memchr(scanner.at, '"', scanner.end - scanner.at))) {
        while (quote > scanner.at && !is_line_end(quote[-1])) {
            quote--;
        }
        scanner.at = quote;
        if (!scan_record(&scanner, &record)) {
            return quote;
        }
    }
    return scanner.end;
}

bool scanner_refuse(Scanner *scanner, Status status, const char *format, ...) {
    if (scanner_failed(scanner)) {
        return false;
    }
    Fault *fault = scanner->fault;
    fault->line = scanner->line;
    fault->error.status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->error.message, sizeof fault->error.message, format, arguments);
    va_end(arguments);
    return false;
}

bool fault_raise(Run *run, const Fault *fault, uint64_t lines_before) {
    return fail(&run->error, fault->error.status, "line %" PRIu64 ": %s",
                lines_before + fault->line, fault->error.message);
}
