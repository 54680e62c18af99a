#include "engine/io/formats/sample.h"

#include <ctype.h>

#include "engine/io/formats/layout.h"

void take_sample(const TextFile *file, Sample *sample) {
    Record record;
    Scanner scanner = file->head;
    scanner.fault = &sample->fault;
    sample->options = file->loader->options;
    sample->before[0] = scanner;
    while (sample->count < SAMPLE_ROWS && scanner_next(&scanner, &record)) {
        sample->before[++sample->count] = scanner;
    }
    sample->is_whole = file->ended && !scanner_next(&scanner, &record) && !scanner_failed(&scanner);
}

void move_head(TextFile *file, const Sample *sample, int row) {
    file->head = sample->before[row];
    file->head.fault = &file->fault;
}

void sample_row(const Sample *sample, int row, Record *record) {
    record->count = record->width = 0;
    if (row < sample->count) {
        Scanner scanner = sample->before[row];
        scanner_next(&scanner, record);
        if (scanner.dialect.delimiter == BLANKS && has_arrow(record)) {
            record->fields[1].length = 0;
        }
    }
}

static TextField sample_field(const Sample *sample, int row, int column) {
    Record record;
    sample_row(sample, row, &record);
    return record_field(&record, column);
}

bool sample_is_digits(const Sample *sample, int row, int column) {
    uint64_t number = 0;
    for (int below = row; below < sample->count; below++) {
        if (!field_as_digits(sample_field(sample, below, column), &number)) {
            return false;
        }
    }
    return row < sample->count;
}

bool sample_is_distinct(const Sample *sample, int row, int column) {
    TextField seen[SAMPLE_ROWS];
    for (int below = row; below < sample->count; below++) {
        seen[below] = sample_field(sample, below, column);
        for (int above = row; above < below; above++) {
            if (fields_equal(seen[above], seen[below])) {
                return false;
            }
        }
    }
    return row < sample->count;
}

bool sample_counts_up(const Sample *sample, int row, int column) {
    uint64_t previous = 0;
    for (int below = row; below < sample->count; below++) {
        uint64_t number = 0;
        if (!field_as_digits(sample_field(sample, below, column), &number) ||
            (below > row && number != previous + 1)) {
            return false;
        }
        previous = number;
    }
    return row < sample->count;
}

bool has_row_names(const Sample *sample, int row) {
    Record record;
    sample_row(sample, row, &record);
    int names = record.count;
    bool are_quoted = true;
    for (int below = row + 1; below < sample->count; below++) {
        sample_row(sample, below, &record);
        if (record.count != names + 1) {
            return false;
        }
        are_quoted &= record.fields[0].quoting != BARE;
    }
    return names >= 2 && (are_quoted || sample_is_digits(sample, row + 1, 0)) &&
           sample_is_distinct(sample, row + 1, 0);
}

bool record_is_digits(const Record *record, int from) {
    uint64_t number = 0;
    for (int column = from; column < record->count; column++) {
        if (!field_as_digits(record->fields[column], &number)) {
            return false;
        }
    }
    return from < record->count;
}

bool is_figure(TextField field) {
    return field.length > 0 && !isalpha((unsigned char)field.text[0]) && field_is_numeric(field);
}
