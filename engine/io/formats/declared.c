#include <inttypes.h>

#include "engine/io/formats/formats.h"

static char delimiter_of(Field line) {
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

Dialect declared_dialect(const Intake *intake, Field line) {
    Dialect dialect = intake->dialect;
    dialect.no_comments = false;
    if (!dialect.delimiter) {
        dialect.delimiter = delimiter_of(line);
    }
    return dialect;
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

void declare_shape(Intake *intake, uint64_t rows, uint64_t cols) {
    intake->declared = true;
    intake->rows = rows;
    intake->cols = cols;
    intake->bipartite |= rows != cols;
}

bool check_extra_fields(const Intake *intake, Batch *batch, Scanner *scanner, const Record *record,
                        int used) {
    if (record->count <= used || intake_ignores_weights(intake)) {
        return true;
    }
    if (scanner->dialect.delimiter == ',' && intake->weighted) {
        return scanner_refuse(scanner, STATUS_AMBIGUOUS,
                              "a comma follows the weight, and may be a decimal comma; quote such "
                              "weights and give decimal=comma, or remove the extra field");
    }
    batch_note(batch, NOTE_EXTRA_FIELDS, scanner->line);
    return true;
}

bool check_declared(Intake *intake, uint64_t entries, uint64_t line) {
    const LoadOptions *options = intake->options;
    uint64_t found = intake_entries(intake);
    if (intake->is_partial ? found > entries : found != entries) {
        return fail(&intake->run->error, STATUS_BAD_FILE,
                    "line %" PRIu64 ": it declares %" PRIu64 " entries, but the file has %" PRIu64
                    " when it ends at line %" PRIu64 "; %s",
                    line, entries, found, intake->lines,
                    found < entries ? "it may be cut off" : "correct the count");
    }
    if (intake->noted_lines[NOTE_EXTRA_FIELDS] != 0) {
        report_warning(&intake->report,
                       "fields beyond those that the header declares were left out, first on "
                       "line %" PRIu64,
                       intake->noted_lines[NOTE_EXTRA_FIELDS]);
    }
    if (options->source || options->target || options->header != CHOICE_AUTO ||
        (options->weight && !intake_ignores_weights(intake))) {
        report_warning(&intake->report, "`header` and the choice of columns are for edge lists, "
                                        "and had no effect on this format");
    }
    return true;
}

void warn_of_title(Intake *intake, uint64_t line) {
    report_warning(&intake->report, "the text above line %" PRIu64 " was left out as a title",
                   line);
}
