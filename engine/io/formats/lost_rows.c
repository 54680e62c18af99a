/* Two ways in which rows could vanish: as comments, and into a quoted field. */
#include <inttypes.h>

#include "engine/io/formats/formats.h"

bool refuse_tag(Scanner *scanner) {
    return scanner_refuse(
        scanner, STATUS_AMBIGUOUS,
        "it may have a comment, or an id that starts with #, %% or //; give "
        "comments=none if such lines are data, or comments=usual if they are not");
}

bool check_tags(const Loader *loader) {
    uint64_t rows = 0;
    for (size_t i = 0; i < loader->batches.count; i++) {
        rows += loader->batches.items[i]->count;
    }
    Fault fault = {0};
    Scanner at_tag = {.fault = &fault, .line = loader->noted_lines[NOTE_TAGGED_COMMENT]};
    bool has_integer_ids = rows > 0 && loader->noted_lines[NOTE_TEXT_ID] == 0;
    if (at_tag.line == 0 || has_integer_ids || loader->options->comments != CHOICE_AUTO) {
        return true;
    }
    refuse_tag(&at_tag);
    return fault_raise(loader->run, &fault, 0);
}

void pass_opening_comments(Scanner *head) {
    Scanner scanner = *head;
    TextField line;
    while (!head->dialect.no_comments && scanner_next_line(&scanner, &line) &&
           (line.length == 0 || line.text[0] == '#' || line.text[0] == '%')) {
        if (line.length == 1 || (line.length > 1 && line.text[1] == ' ')) {
            *head = scanner;
        }
    }
}

static int count_leading_numbers(const Record *record) {
    int count = 0;
    while (count < record->count && field_is_numeric(record->fields[count])) {
        count++;
    }
    return count;
}

/* Text that truly has line breaks seldom has a row's fields on most of its lines. */
static bool lines_look_like_rows(Scanner lines, int least_width) {
    Record record;
    lines.dialect.quotes = false;
    lines.dialect.keeps_tags = false;
    lines.fault = &(Fault){0};
    if (!scanner_next(&lines, &record)) {
        return false;
    }
    int width = record.width;
    int numbers = count_leading_numbers(&record);
    if (numbers < 2 && width < least_width) {
        return false;
    }
    int like = 0;
    int unlike = 0;
    while (scanner_next(&lines, &record)) {
        int own = count_leading_numbers(&record);
        bool is_like = numbers >= 2 ? own >= 2 : record.width == width && own >= numbers;
        like += is_like;
        unlike += !is_like;
    }
    return like > unlike;
}

bool check_quotes(const Loader *loader, Scanner *scanner, const Record *record) {
    if (loader->options->quotes != CHOICE_AUTO || scanner->dialect.guards_formulas) {
        return true;
    }
    bool is_table = scanner->dialect.delimiter != WHOLE_LINE;
    int least_width = is_table && record->width < 2 ? 2 : record->width;
    Scanner lines = *scanner;
    lines.at = record->start;
    lines.end = scanner->at;
    return !lines_look_like_rows(lines, least_width) ||
           scanner_refuse(scanner, STATUS_AMBIGUOUS,
                          "a quote runs on over %" PRIu64 " more lines that look like rows; give "
                          "quotes=none if the file's quotation marks are only text, or "
                          "quotes=usual if a field holds those lines",
                          scanner->lines_passed - scanner->line);
}
