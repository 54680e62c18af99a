/* Each delimiter is tried on the sample, and the one that makes the likeliest edges wins. */
#include "engine/io/formats/layout.h"

/* The earlier wins a tie. */
static const char CANDIDATES[][MAX_DELIMITER_BYTES + 1] = {"\t", ";", "|", ",", {BLANKS}, "::"};

enum { SCORE_SPLIT = 2, SCORE_CLEAN = 3, SCORE_NUMBERS = 4 };

static bool holds_delimiter(TextField field) {
    for (size_t i = 0; CANDIDATES[i][0] != BLANKS; i++) {
        if (memchr(field.text, CANDIDATES[i][0], field.length)) {
            return true;
        }
    }
    return false;
}

static int score_row(const Record *record, char delimiter) {
    TextField ids[2];
    int found = 0;
    for (int column = 0; column < record->count && found < 2; column++) {
        ids[found] = record->fields[column];
        found += ids[found].length > 0;
    }
    if (found < 2) {
        return 0;
    }
    int64_t whole = 0;
    if (field_as_whole(ids[0], &whole) && field_as_whole(ids[1], &whole)) {
        return SCORE_NUMBERS;
    }
    if (delimiter == BLANKS && has_attributes(record)) {
        return SCORE_NUMBERS;
    }
    if (delimiter == ':') {
        return SCORE_SPLIT; /* IPv6 addresses and C++ names hold :: too, so any other split wins. */
    }
    if (holds_delimiter(ids[0]) || holds_delimiter(ids[1])) {
        return SCORE_SPLIT;
    }
    /* A decimal comma in the weight is no delimiter. */
    TextField third = record_field(record, 2);
    if (memchr(third.text, ',', third.length) && field_is_numeric(third)) {
        return SCORE_NUMBERS;
    }
    return delimiter == BLANKS ? SCORE_SPLIT : SCORE_CLEAN; /* Names hold spaces more often. */
}

static int score_sample(Scanner scanner, Dialect dialect) {
    const char delimiter = dialect.delimiter;
    Record record;
    int score = 0;
    scanner.dialect = dialect;
    scanner.fault = &(Fault){0};
    bool may_be_title = delimiter == BLANKS; /* Spaces split any prose above the numbers. */
    for (int row = 0; row < SAMPLE_ROWS && scanner_next(&scanner, &record); row++) {
        int points = score_row(&record, delimiter);
        if (may_be_title && points == SCORE_NUMBERS) {
            may_be_title = false;
            score = 0;
        }
        score += points;
    }
    return score;
}

static Dialect likeliest_dialect(Scanner head, Dialect given) {
    Dialect best = given;
    best.delimiter = BLANKS;
    int best_score = 0;
    for (size_t i = 0; i < COUNT_OF(CANDIDATES); i++) {
        Dialect dialect = given;
        dialect.delimiter = CANDIDATES[i][0];
        memcpy(dialect.delimiter_rest, CANDIDATES[i] + 1, MAX_DELIMITER_BYTES);
        int score = score_sample(head, dialect);
        if (score > best_score) {
            best = dialect;
            best_score = score;
        }
    }
    return best;
}

Dialect pass_separator_line(TextFile *file) {
    Dialect dialect = file->loader->dialect;
    Scanner past_first = file->head;
    TextField line;
    if (scanner_next_line(&past_first, &line) && field_starts_with(line, "sep=") &&
        line.length <= 5) {
        file->head = past_first;
        if (!dialect.delimiter && line.length == 5 && strchr(",;|:", line.text[4])) {
            dialect.delimiter = line.text[4];
        }
    }
    return dialect;
}

void choose_dialect(TextFile *file) {
    Dialect dialect = pass_separator_line(file);
    file->head.dialect = dialect.delimiter ? dialect : likeliest_dialect(file->head, dialect);
}

void report_delimiter(LoadReport *report, const Dialect *dialect) {
    char delimiter[MAX_DELIMITER_BYTES + 1] = {dialect->delimiter};
    memcpy(delimiter + 1, dialect->delimiter_rest, MAX_DELIMITER_BYTES);
    report_text(report, "delimiter", dialect->delimiter == BLANKS ? "space" : delimiter);
}

void believe_header(TextFile *file, const Record *names) {
    TextField first = record_field(names, 0);
    TextField second = record_field(names, 1);
    file->head.dialect.guards_formulas = first.quoting == QUOTED && second.quoting == BARE &&
                                         field_is_among(first, "source row id") &&
                                         field_is_among(second, "target col value value_re");
    /* An export quotes an integer only if it is text. */
    Record row;
    bool has_row = file->head.dialect.guards_formulas && scanner_peek(file->head, &row);
    for (Side side = 0; has_row && side < SIDE_COUNT; side++) {
        TextField id = record_field(&row, side);
        int64_t whole = 0;
        file->loader->text_ids[side] = id.quoting == QUOTED && field_as_whole(id, &whole);
    }
}
