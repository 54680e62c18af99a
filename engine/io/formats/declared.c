#include <inttypes.h>

#include "engine/io/formats/formats.h"

static char delimiter_of(TextField line) {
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

Dialect declared_dialect(const Loader *loader, TextField line) {
    Dialect dialect = loader->dialect;
    dialect.no_comments = false;
    if (!dialect.delimiter) {
        dialect.delimiter = delimiter_of(line);
    }
    return dialect;
}

bool scan_size(Scanner *scanner, TextField field, const char *name, uint64_t limit,
               uint64_t *size) {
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

void declare_shape(Loader *loader, uint64_t rows, uint64_t cols) {
    loader->declared = true;
    loader->rows = rows;
    loader->cols = cols;
    loader->bipartite |= rows != cols;
}

bool check_extra_fields(const Loader *loader, Batch *batch, Scanner *scanner, const Record *record,
                        int used) {
    if (record->count <= used || loader_ignores_weights(loader)) {
        return true;
    }
    if (scanner->dialect.delimiter == ',' && loader->weighted) {
        return scanner_refuse(scanner, STATUS_AMBIGUOUS,
                              "a comma follows the weight, and may be a decimal comma; quote such "
                              "weights and give decimal=comma, or remove the extra field");
    }
    batch_note(batch, NOTE_EXTRA_FIELDS, scanner->line);
    return true;
}

bool check_declared(Loader *loader, uint64_t entries, uint64_t line) {
    const LoadOptions *options = loader->options;
    uint64_t found = loader_entries(loader);
    if (loader->is_partial ? found > entries : found != entries) {
        return fail(&loader->run->error, STATUS_BAD_FILE,
                    "line %" PRIu64 ": it declares %" PRIu64 " entries, but the file has %" PRIu64
                    " when it ends at line %" PRIu64 "; %s",
                    line, entries, found, loader->lines,
                    found < entries ? "it may be cut off" : "correct the count");
    }
    if (loader->noted_lines[NOTE_EXTRA_FIELDS] != 0) {
        report_warning(&loader->report,
                       "fields beyond those that the header declares were left out, first on "
                       "line %" PRIu64,
                       loader->noted_lines[NOTE_EXTRA_FIELDS]);
    }
    if (options->source || options->target || options->header != CHOICE_AUTO ||
        (options->weight && !loader_ignores_weights(loader))) {
        report_warning(&loader->report, "`header` and the choice of columns are for edge lists, "
                                        "and had no effect on this format");
    }
    return true;
}

void warn_of_title(Loader *loader, uint64_t line) {
    report_warning(&loader->report, "the text above line %" PRIu64 " was left out as a title",
                   line);
}
