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

static TextField trimmed(char *begin, const char *end) {
    for (;;) {
        if (end > begin && (end[-1] == ' ' || end[-1] == '\t')) {
            end--;
        } else if (end - begin >= 2 && end[-2] == '\xc2' && end[-1] == '\xa0') {
            end -= 2;
        } else {
            return (TextField){begin, (uint32_t)(end - begin), BARE};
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

static inline bool is_at_delimiter(const char *at, const Dialect *dialect) {
    const char *rest = dialect->delimiter_rest;
    return *at == dialect->delimiter && (!rest[0] || strncmp(at + 1, rest, strlen(rest)) == 0);
}

/* Each scan_ function returns where its field stops: at a delimiter or a line's end. */
static inline char *scan_plain(char *at, const Dialect *dialect, TextField *field) {
    char *stop = at;
    if (dialect->delimiter == BLANKS) {
        while ((unsigned char)*stop > ' ' ||
               !(*stop == ' ' || *stop == '\t' || is_line_end(*stop))) {
            stop++;
        }
    } else {
        while (!is_line_end(*stop) && !is_at_delimiter(stop, dialect)) {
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
static char *scan_quoted(Scanner *scanner, char *opening, TextField *field) {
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
    if (!is_line_end(*stop) &&
        (delimiter == BLANKS ? stop == closing + 1 : !is_at_delimiter(stop, &scanner->dialect))) {
        /* Text goes on after the quotes, so they are part of it: "Weird Al" Yankovic. */
        return lines == 0 ? scan_plain(opening, &scanner->dialect, field) : NULL;
    }
    scanner->lines_passed += lines;
    *field =
        (TextField){opening + 1, (uint32_t)(closing - opening - 1), escaped ? ESCAPED : QUOTED};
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

/* A comment after an edge. */
static inline bool is_remark(const char *at, int column, const Dialect *dialect) {
    return column >= 2 && dialect->delimiter == BLANKS && !dialect->no_comments &&
           is_comment_mark(at);
}

static bool is_tag(const char *mark, char delimiter) {
    const char *at = mark + (*mark == '/' ? 2 : 1);
    if (!is_comment_mark(mark) || space_width(at, delimiter) > 0) {
        return false;
    }
    while (!is_line_end(*at) && !isalnum((unsigned char)*at) && (unsigned char)*at < 0x80) {
        at++;
    }
    return !is_line_end(*at);
}

static void note_tag(Scanner *scanner, const char *mark) {
    if (scanner->tagged_line == 0 && is_tag(mark, scanner->dialect.delimiter)) {
        scanner->tagged_line = scanner->line;
    }
}

/* NULL if a quote is left open. */
static inline char *scan_field(Scanner *scanner, char *at, const Dialect *dialect,
                               TextField *field) {
    return *at == '"' && dialect->quotes ? scan_quoted(scanner, at, field)
                                         : scan_plain(at, dialect, field);
}

static inline char *pass_delimiter(char *at, const Dialect *dialect) {
    if (is_line_end(*at)) {
        return at;
    }
    at += dialect->delimiter_rest[0] ? strlen(dialect->delimiter_rest) : 0;
    return skip_spaces(at + (dialect->delimiter != BLANKS), dialect->delimiter);
}

/* Returns where the record's last line ends, or NULL if a quote is left open. */
static inline char *scan_fields(Scanner *scanner, char *at, Record *record) {
    const Dialect dialect = scanner->dialect;
    int column = 0;
    const char *stop = at;
    for (; !is_line_end(*at); column++) {
        if (is_remark(at, column, &dialect)) {
            note_tag(scanner, at);
            at = line_end(at);
            break;
        }
        TextField field;
        stop = at = scan_field(scanner, at, &dialect, &field);
        if (!at) {
            return NULL;
        }
        if (column < MAX_COLUMNS) {
            record->fields[column] = field;
            record->count = field.length > 0 ? column + 1 : record->count;
        }
        at = pass_delimiter(at, &dialect);
    }
    record->width = column + (stop != at && dialect.delimiter != BLANKS);
    return at;
}

static void pass_comment(Scanner *scanner, char *at, Record *record) {
    char *end = line_end(at);
    scanner->comment = at + 1;
    if (!scanner->dialect.keeps_tags) {
        note_tag(scanner, at);
    } else if (is_tag(at, scanner->dialect.delimiter)) {
        Scanner line = *scanner; /* A quote in a comment must not reach past it. */
        line.end = end + 1;
        line.dialect.no_comments = true;
        if (!scan_fields(&line, at, record)) {
            record->count = 0;
        }
    }
    pass_line_end(scanner, end);
}

/* Passes one line or record. False if a quote is left open. */
static inline bool scan_record(Scanner *scanner, Record *record) {
    const Dialect *dialect = &scanner->dialect;
    char *at = skip_spaces(scanner->at, dialect->delimiter);
    scanner->line = scanner->lines_passed + 1;
    record->count = 0;
    record->start = at;
    record->is_comment = (is_comment_mark(at) && !dialect->no_comments) ||
                         (dialect->c_comments && (*at == 'c' || *at == 'C'));
    if (record->is_comment) {
        pass_comment(scanner, at, record);
        return true;
    }
    at = scan_fields(scanner, at, record);
    if (at) {
        pass_line_end(scanner, at);
    }
    return at != NULL;
}

bool scanner_next(Scanner *scanner, Record *record) {
    while (scanner->at < scanner->end) {
        const char *start = scanner->at;
        if (!scan_record(scanner, record)) {
            return scanner_refuse(scanner, STATUS_BAD_FILE,
                                  "a quote is not closed; if the file's quotation marks are only "
                                  "text, give quotes=none");
        }
        if (scanner->at - start > MAX_LINE_BYTES) {
            return scanner_refuse(scanner, STATUS_TOO_LARGE,
                                  "it is longer than the limit of %d bytes", MAX_LINE_BYTES);
        }
        if (record->count > 0 || (scanner->dialect.keeps_blank_lines && !record->is_comment)) {
            return true;
        }
    }
    return false;
}

bool scanner_peek(Scanner scanner, Record *record) {
    scanner.fault = &(Fault){0};
    bool exists = scanner_next(&scanner, record);
    record->count = exists ? record->count : 0;
    return exists;
}

bool cursor_next_field(FieldCursor *cursor, TextField *field) {
    Scanner *scanner = &cursor->scanner;
    const Dialect *dialect = &scanner->dialect;
    if (is_line_end(*scanner->at) || is_remark(scanner->at, cursor->passed, dialect)) {
        return false;
    }
    scanner->at = pass_delimiter(scan_field(scanner, scanner->at, dialect, field), dialect);
    cursor->passed++;
    return true;
}

bool scanner_next_line(Scanner *scanner, TextField *line) {
    if (scanner->at == scanner->end) {
        return false;
    }
    scanner->line = scanner->lines_passed + 1;
    pass_line_end(scanner, scan_plain(skip_spaces(scanner->at, BLANKS),
                                      &(Dialect){.delimiter = WHOLE_LINE}, line));
    return true;
}

Scanner scanner_on_comment(Scanner scanner) {
    scanner.at = scanner.comment;
    scanner.end = line_end(scanner.comment) + 1;
    return scanner;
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
