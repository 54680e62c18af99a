/* Each delimiter is tried on the sample, and the one that makes the likeliest edges wins. */
#include "engine/io/formats/layout.h"

static const char CANDIDATES[] = {'\t', ';', '|', ',', BLANKS}; /* The earlier wins a tie. */

enum { SCORE_SPLIT = 2, SCORE_CLEAN = 3, SCORE_NUMBERS = 4 };

static bool holds_delimiter(Field field) {
    for (size_t i = 0; CANDIDATES[i] != BLANKS; i++) {
        if (memchr(field.text, CANDIDATES[i], field.length)) {
            return true;
        }
    }
    return false;
}

static int score_row(const Record *record, char delimiter) {
    Field ids[2];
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
    if (holds_delimiter(ids[0]) || holds_delimiter(ids[1])) {
        return SCORE_SPLIT;
    }
    /* A decimal comma in the weight is no delimiter. */
    Field third = record_field(record, 2);
    if (memchr(third.text, ',', third.length) && field_is_numeric(third)) {
        return SCORE_NUMBERS;
    }
    return delimiter == BLANKS ? SCORE_SPLIT : SCORE_CLEAN; /* Names hold spaces more often. */
}

static int score_sample(Scanner scanner, char delimiter) {
    Record record;
    int score = 0;
    scanner.dialect = (Dialect){delimiter, .quotes = true};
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

static char likeliest_delimiter(Scanner head) {
    char best = BLANKS;
    int best_score = 0;
    for (size_t i = 0; i < COUNT_OF(CANDIDATES); i++) {
        int score = score_sample(head, CANDIDATES[i]);
        if (score > best_score) {
            best = CANDIDATES[i];
            best_score = score;
        }
    }
    return best;
}

void choose_dialect(TextFile *file) {
    char delimiter = file->intake->delimiter;
    Scanner past_first = file->head;
    Field line;
    if (scanner_next_line(&past_first, &line) && field_starts_with(line, "sep=") &&
        line.length <= 5) {
        file->head = past_first;
        if (!delimiter && line.length == 5 && strchr(",;|:", line.text[4])) {
            delimiter = line.text[4];
        }
    }
    if (!delimiter) {
        delimiter = likeliest_delimiter(file->head);
    }
    file->head.dialect = (Dialect){delimiter, .quotes = true};
}
