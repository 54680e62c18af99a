#include <inttypes.h>

#include "engine/io/formats/formats.h"

char declared_delimiter(const Draft *draft, Field line) {
    if (draft->delimiter) {
        return draft->delimiter;
    }
    uint32_t length = line.length;
    while (length > 0 && strchr(",;|", line.text[length - 1])) {
        length--;
    }
    for (const char *candidate = ";|,"; *candidate; candidate++) {
        if (memchr(line.text, *candidate, length)) {
            return *candidate;
        }
    }
    return BLANKS;
}

bool scan_size(Scanner *scanner, Field field, const char *name, uint64_t limit, uint64_t *size) {
    Scalar number = scalar_zero(TYPE_FP64);
    int64_t whole = 0;
    bool is_number = number_parse(field, TYPE_FP64, DECIMAL_UNSTATED, &number) == NUMBER_OK;
    if (is_number && number.as.fp64 > (double)limit) {
        return scanner_refuse(scanner, STATUS_TOO_LARGE,
                              "the number of %s, %s, is past the limit of %" PRIu64, name,
                              field_quote(field).text, limit);
    }
    if (!field_as_whole(field, &whole) || whole < 0) {
        return scanner_refuse(scanner, STATUS_BAD_FILE,
                              "the number of %s must be a whole number, 0 or more, but is %s", name,
                              field.length > 0 ? field_quote(field).text : "missing");
    }
    *size = whole;
    return true;
}

void declare_shape(Draft *draft, uint64_t rows, uint64_t cols) {
    draft->declared = true;
    draft->rows = rows;
    draft->cols = cols;
    draft->bipartite |= rows != cols;
}

bool check_extra_fields(const Draft *draft, Part *part, Scanner *scanner, const Record *record,
                        int used) {
    if (record->count <= used || draft_ignores_weights(draft)) {
        return true;
    }
    if (scanner->dialect.delimiter == ',' && draft->weighted) {
        return scanner_refuse(scanner, STATUS_AMBIGUOUS,
                              "a comma follows the weight, and may be a decimal comma; quote such "
                              "weights and give decimal=comma, or remove the extra field");
    }
    part_note(part, NOTE_EXTRA_FIELDS, scanner->line);
    return true;
}

bool check_declared(Draft *draft, uint64_t entries, uint64_t line) {
    const LoadOptions *options = draft->options;
    uint64_t found = draft_entries(draft);
    if (found != entries) {
        return fail(&draft->run->error, STATUS_BAD_FILE,
                    "line %" PRIu64 ": it declares %" PRIu64 " entries, but the file has %" PRIu64
                    " when it ends at line %" PRIu64 "; %s",
                    line, entries, found, draft->lines,
                    found < entries ? "it may be cut off" : "correct the count");
    }
    if (draft->noted_lines[NOTE_EXTRA_FIELDS] != 0) {
        report_warning(&draft->report,
                       "fields beyond those that the header declares were left out, first on "
                       "line %" PRIu64,
                       draft->noted_lines[NOTE_EXTRA_FIELDS]);
    }
    if (options->source || options->target || options->header != CHOICE_AUTO ||
        (options->weight && !draft_ignores_weights(draft))) {
        report_warning(&draft->report, "`header` and the choice of columns are for edge lists, "
                                       "and had no effect on this format");
    }
    return true;
}

void warn_of_title(Draft *draft, uint64_t line) {
    report_warning(&draft->report, "the text above line %" PRIu64 " was left out as a title", line);
}
