/* Cutting text into records and fields. A line ends with LF, CRLF or CR. A record is a line, or
 * several where a quoted field spans them. */
#pragma once

#include "engine/io/load.h"

/* As a delimiter, BLANKS is any run of spaces and tabs, and WHOLE_LINE makes each line one field.
 */
enum { BLANKS = ' ', WHOLE_LINE = '\n' };

enum { MAX_DELIMITER_BYTES = 4 };

/* A line that starts with #, % or // is a comment. It is also a tag if it may as well start with an
 * id, as #tea does and "# tea" does not. */
typedef struct {
    char delimiter;
    char delimiter_rest[MAX_DELIMITER_BYTES]; /* Of one such as ::, terminated. */
    bool quotes;                              /* RFC 4180's. */
    bool no_comments;
    bool c_comments;        /* DIMACS's lines that start with c are comments too. */
    bool keeps_tags;        /* A tag comes as a record, for the reader to judge. */
    bool keeps_blank_lines; /* So does a blank line, with no fields. */
    bool guards_formulas;   /* As formula.h has it. */
} Dialect;

/* An ESCAPED field was quoted, and the quotes within it are still doubled. */
typedef enum { BARE, QUOTED, ESCAPED } Quoting;

/* Without its quotes or the spaces around it. It points into the text. */
typedef struct {
    char *text;
    uint32_t length;
    Quoting quoting;
} TextField;

typedef struct {
    int count; /* Up to the last field that is not empty. */
    int width; /* With the empty fields, and those past MAX_COLUMNS. */
    bool is_comment;
    char *start;
    TextField fields[MAX_COLUMNS];
} Record;

/* What is wrong with a line. It is kept apart from the run's error until the number of lines in
 * the earlier blocks is known. */
typedef struct {
    uint64_t line;
    Error error;
} Fault;

/* Reads [at, end), whose last byte ends a line. A copy reads on without moving the original. */
typedef struct {
    char *at;
    char *end;
    Dialect dialect;
    Fault *fault;
    uint64_t lines_passed;
    uint64_t line;        /* Where the latest record starts, from 1. */
    char *comment;        /* The latest comment passed, after its mark. */
    uint64_t tagged_line; /* The first tag that was passed, whether a line or the end of one. */
} Scanner;

/* The next record that is neither blank nor a comment. False at the end, or with a fault. */
bool scanner_next(Scanner *scanner, Record *record);

/* The same, on a copy, and silent about a fault. If there is none, the record has no fields. */
bool scanner_peek(Scanner scanner, Record *record);

/* For formats whose rows may be longer than a Record holds. */
typedef struct {
    Scanner scanner;
    int passed;
} FieldCursor;

/* Stands before the first field of the scanner's latest record. */
static inline FieldCursor record_cursor(const Scanner *scanner, const Record *record) {
    FieldCursor cursor = {.scanner = *scanner};
    cursor.scanner.at = record->start;
    return cursor;
}

bool cursor_next_field(FieldCursor *cursor, TextField *field);

/* Passes the next line, whatever it holds, and gives it without the spaces around it. */
bool scanner_next_line(Scanner *scanner, TextField *line);

/* A scanner over the latest comment alone, after its mark. There must be one. */
Scanner scanner_on_comment(Scanner scanner);

uint64_t count_line_ends(const char *begin, const char *end);

/* Where the last whole record in the scanner's text ends. */
char *scanner_last_boundary(Scanner scanner);

/* Records a fault on the latest record's line, and returns false. */
bool scanner_refuse(Scanner *scanner, Status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline bool scanner_failed(const Scanner *scanner) {
    return scanner->fault->error.status != STATUS_OK;
}

/* Makes a fault the run's error, and returns false. */
bool fault_raise(Run *run, const Fault *fault, uint64_t lines_before);

/* An empty field if the record is shorter. */
static inline TextField record_field(const Record *record, int column) {
    return column >= 0 && column < record->count ? record->fields[column] : (TextField){.text = ""};
}

/* Undoubles the quotes, in the text itself. */
void field_unescape(TextField *field);

/* Refuses the line if the field is not UTF-8, or has a null character. */
bool check_utf8(Scanner *scanner, TextField field);

/* Takes the next word off a line. It is empty if there is none. */
TextField take_word(TextField *line, const char *separators);

/* These three ignore letter case. `words` is separated by spaces. */
bool field_is(TextField field, const char *word);
bool field_is_among(TextField field, const char *words);
bool field_starts_with(TextField field, const char *prefix);

bool fields_equal(TextField a, TextField b);

static inline QuotedId field_quote(TextField field) {
    return id_quote((Id){.text = field.text, .length = field.length});
}
