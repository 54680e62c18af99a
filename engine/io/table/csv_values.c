/* A CSV file's fields as values of their columns' types. */
#include <math.h>

#include "engine/io/table/csv.h"

static bool read_bool(TextField field, Scalar *value) {
    *value = scalar_bool(field_is_among(field, "true t yes y 1"));
    return value->as.boolean || field_is_among(field, "false f no n 0");
}

static bool read_time(const ColumnSchema *schema, DateOrder order, TextField field, Scalar *value) {
    Moment moment;
    *value = scalar_int64(0);
    return moment_parse(field, &moment) &&
           moment_as_ticks(&moment, order, schema->ticks_per_second, &value->as.int64);
}

/* An append may lose no more than a first load would: 007 does not join a column as 7. */
static bool would_be_inferred(TextField field, Type type) {
    Spelling spelling = spelling_of(field);
    uint64_t natural = 0;
    if (type == TYPE_UINT64 && *field.text != '0' &&
        parse_uint64(field.text, field.length, &natural) == PARSE_OK) {
        return true;
    }
    return (spelling.fits & FITS_NUMBER) &&
           !(type_is_float(type) && (spelling.seen & SEEN_LONG_INTEGER));
}

static bool read_number(const Csv *csv, int column, TextField field, Scalar *value) {
    Type type = csv->schema[column].type;
    Decimal decimal = csv->columns[column].decimal == DECIMAL_COMMA ? DECIMAL_COMMA : DECIMAL_POINT;
    return number_parse(field, type, decimal, value) == NUMBER_OK &&
           !isnan(scalar_to_double(*value)) && weight_cast(value, type) &&
           (!csv->options->like || would_be_inferred(field, type));
}

static const char *advice_on(const Csv *csv, int column) {
    if (csv->schema[column].content == HOLDS_TIMES && csv->options->date_order != DATE_AUTO) {
        return "; check `date_order`";
    }
    return csv->options->like ? "; to keep such values, load the table with other `types`"
                              : "; if it stands for no value, give it as `null`";
}

bool csv_store_value(const Csv *csv, int column, Scanner *scanner, TextField field, void *values,
                     uint64_t row) {
    const ColumnSchema *schema = &csv->schema[column];
    Scalar value;
    bool fits = schema->content == HOLDS_TIMES
                    ? read_time(schema, csv->columns[column].date_order, field, &value)
                : schema->type == TYPE_BOOL ? read_bool(field, &value)
                                            : read_number(csv, column, field, &value);
    if (!fits) {
        return scanner_refuse(scanner, csv->options->like ? STATUS_MISMATCH : STATUS_INVALID,
                              "%s does not fit the column \"%.80s\", which is %s%s",
                              field_quote(field).text, schema->name, column_full_type(schema).text,
                              advice_on(csv, column));
    }
    scalar_store(value, values, row);
    return true;
}
