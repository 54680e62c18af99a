#include "engine/io/formats/sample.h"

#include <ctype.h>

#include "engine/device/memory.h"
#include "engine/io/formats/layout.h"

bool take_sample(const TextFile *file, Sample *sample) {
    Record record;
    Scanner scanner = file->head;
    scanner.fault = &sample->fault;
    *sample = (Sample){.options = file->loader->options, .before[0] = scanner};
    while (sample->count < SAMPLE_ROWS && scanner_next(&scanner, &record)) {
        sample->before[++sample->count] = scanner;
    }
    sample->is_whole = file->ended && !scanner_next(&scanner, &record) && !scanner_failed(&scanner);
    sample->rows = memory_allocate(file->loader->run, sample->count, sizeof record);
    for (int row = 0; sample->rows && row < sample->count; row++) {
        scanner_peek(sample->before[row], &sample->rows[row]);
        if (scanner.dialect.delimiter == BLANKS && has_arrow(&sample->rows[row])) {
            sample->rows[row].fields[1].length = 0;
        }
    }
    return sample->rows != NULL;
}

void sample_close(Sample *sample) {
    memory_free(sample->rows);
}

void move_head(TextFile *file, const Sample *sample, int row) {
    file->head = sample->before[row];
    file->head.fault = &file->fault;
}

const Record *sample_row(const Sample *sample, int row) {
    static const Record NONE;
    return row < sample->count ? &sample->rows[row] : &NONE;
}

TextField sample_field(const Sample *sample, int row, int column) {
    return record_field(sample_row(sample, row), column);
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
    for (int below = row; below < sample->count; below++) {
        for (int above = row; above < below; above++) {
            if (fields_equal(sample_field(sample, above, column),
                             sample_field(sample, below, column))) {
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
    int names = sample_row(sample, row)->count;
    bool are_quoted = true;
    for (int below = row + 1; below < sample->count; below++) {
        const Record *record = sample_row(sample, below);
        if (record->count != names + 1) {
            return false;
        }
        are_quoted &= record->fields[0].quoting != BARE;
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
