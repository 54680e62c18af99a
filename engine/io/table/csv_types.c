/* From what a CSV file's columns could be, to what they are. */
#include <inttypes.h>

#include "engine/io/table/csv.h"

enum { MICROSECONDS_PER_SECOND = 1000000 };

/* The decimal marks that some column of the file can only have. */
static unsigned marks_in_use(const Csv *csv) {
    unsigned marks = 0;
    for (int column = 0; column < csv->column_count; column++) {
        Spelling spelling = csv->columns[column].survey.spelling;
        if (spelling.fits == FITS_POINT ||
            (spelling.fits == FITS_COMMA && (spelling.seen & SEEN_COMMA))) {
            marks |= spelling.fits;
        }
    }
    return marks;
}

static bool refuse_decimal(const Csv *csv, int column) {
    const ColumnSurvey *survey = &csv->columns[column].survey;
    Witness witness = survey->doubtful.line ? survey->doubtful : survey->first;
    return fail(&csv->run->error, STATUS_AMBIGUOUS,
                "line %" PRIu64 ": %s in the column \"%.80s\" depends on the decimal mark; give "
                "decimal=comma or decimal=point, or make the column text with `types`",
                witness.line, field_quote(witness.field).text, csv->schema[column].name);
}

/* Leaves it unstated for a column that is then no numbers. */
static bool settle_decimal(Csv *csv, int column, unsigned marks) {
    CsvColumn *own = &csv->columns[column];
    Spelling spelling = own->survey.spelling;
    unsigned fits = spelling.fits & FITS_NUMBER;
    Decimal given = csv->loader->decimal;
    bool has_comma = spelling.seen & SEEN_COMMA;
    if (fits == FITS_POINT || (fits == FITS_NUMBER && !(spelling.seen & SEEN_TWO_READINGS))) {
        own->decimal = DECIMAL_POINT;
    } else if (given != DECIMAL_UNSTATED) {
        own->decimal =
            fits & (given == DECIMAL_POINT ? FITS_POINT : FITS_COMMA) ? given : DECIMAL_UNSTATED;
    } else if (fits == FITS_COMMA && (marks & FITS_COMMA)) {
        /* Only where commas do not part the fields is 1,5 likelier a number than a list. */
        own->decimal = DECIMAL_COMMA;
        return csv->dialect.delimiter == ';' || own->has_type || refuse_decimal(csv, column);
    } else if (fits == FITS_NUMBER) {
        own->decimal = has_comma && marks == FITS_COMMA ? DECIMAL_COMMA : DECIMAL_POINT;
        bool is_clear =
            has_comma ? marks == FITS_COMMA || marks == FITS_POINT : !(marks & FITS_COMMA);
        return is_clear || refuse_decimal(csv, column);
    }
    return true;
}

static bool settle_date_order(Csv *csv, int column) {
    CsvColumn *own = &csv->columns[column];
    unsigned orders = own->survey.spelling.fits & FITS_TIME;
    own->date_order = csv->options->date_order;
    if (own->date_order != DATE_AUTO) {
        return true;
    }
    own->date_order = orders ? (DateOrder)lowest_bit(orders) : DATE_YMD;
    if (count_bits(orders) <= 1 || !(own->survey.spelling.seen & SEEN_TWO_READINGS)) {
        return true;
    }
    Witness witness = own->survey.doubtful;
    bool is_day_or_month = (orders >> DATE_DMY & 1) && (orders >> DATE_MDY & 1);
    return fail(&csv->run->error, STATUS_AMBIGUOUS,
                "line %" PRIu64
                ": %s in the column \"%.80s\" could be %s; give `date_order` as dmy, mdy or ymd",
                witness.line, field_quote(witness.field).text, csv->schema[column].name,
                is_day_or_month ? "day or month first" : "year first or last");
}

static void infer_type(const CsvColumn *own, ColumnSchema *schema) {
    Spelling spelling = own->survey.spelling;
    schema->content = HOLDS_TEXT;
    schema->type = TYPE_INT32;
    if (!(spelling.seen & SEEN_VALUE)) {
        return;
    }
    if (spelling.fits & FITS_TIME) {
        schema->content = HOLDS_TIMES;
        schema->type = TYPE_INT64;
    } else if (spelling.fits & FITS_BOOL) {
        schema->content = HOLDS_NUMBERS;
        schema->type = TYPE_BOOL;
    } else if (own->decimal != DECIMAL_UNSTATED) {
        unsigned fraction =
            own->decimal == DECIMAL_COMMA ? SEEN_COMMA_FRACTION : SEEN_POINT_FRACTION;
        schema->content = HOLDS_NUMBERS;
        schema->type = spelling.seen & fraction ? TYPE_FP64 : TYPE_INT64;
    }
}

static bool settle_column(Csv *csv, int column, unsigned marks) {
    const CsvColumn *own = &csv->columns[column];
    ColumnSchema *schema = &csv->schema[column];
    if (!settle_decimal(csv, column, marks) || !settle_date_order(csv, column)) {
        return false;
    }
    if (!own->has_type) {
        infer_type(own, schema);
    }
    /* Never coarser than microseconds, so that the rows of a later append may have fractions. */
    if (schema->content == HOLDS_TIMES && schema->ticks_per_second == 0) {
        unsigned seen = own->survey.spelling.seen;
        schema->ticks_per_second =
            seen & SEEN_NANOSECONDS ? NANOSECONDS_PER_SECOND : MICROSECONDS_PER_SECOND;
        schema->has_zone = seen & SEEN_ZONE;
    }
    Witness misfit = own->survey.misfit;
    if (misfit.line > 0 && 2 * own->survey.sampled_words < own->survey.sampled && !own->has_type &&
        !csv->quotes_mean_text) {
        report_warning(csv->report, "the column \"%.60s\" is text, because line %" PRIu64 " has %s",
                       schema->name, misfit.line, field_quote(misfit.field).text);
    }
    return true;
}

/* The first line is in doubt if some field of it is like those below, and none is unlike them. */
static bool check_header_is_no_row(const Csv *csv) {
    if (csv->options->file.header != CHOICE_AUTO || csv->options->like || csv->quotes_mean_text) {
        return true;
    }
    TextField alike = {0};
    for (int column = 0; column < csv->column_count; column++) {
        TextField name = record_field(csv->first_row, column);
        Spelling own = spelling_of(name);
        Spelling below = csv->columns[column].survey.spelling;
        if (own.fits & below.fits) {
            alike = (own.seen & SEEN_VALUE) && !alike.text ? name : alike;
        } else if (below.fits && (below.seen & SEEN_VALUE)) {
            return true;
        }
    }
    return !alike.text ||
           fail(&csv->run->error, STATUS_AMBIGUOUS,
                "the first line has %s, so it may be a row and not the columns' names; give "
                "header=false or header=true",
                field_quote(alike).text);
}

/* A delimiter at the end of each line makes no column. */
static void drop_last_empty_columns(Csv *csv) {
    for (; csv->column_count > 1; csv->column_count--) {
        const CsvColumn *last = &csv->columns[csv->column_count - 1];
        if (!last->is_unnamed || last->has_type || last->survey.has_fields) {
            return;
        }
    }
}

bool csv_settle_types(Csv *csv) {
    if (!csv->options->columns) {
        drop_last_empty_columns(csv);
        csv->kept_count = csv->column_count;
    }
    unsigned marks = marks_in_use(csv);
    bool is_settled = check_header_is_no_row(csv);
    for (int column = 0; is_settled && column < csv->column_count; column++) {
        is_settled = settle_column(csv, column, marks);
    }
    return is_settled;
}
