/* The two passes over a CSV file's rows. */
#include <inttypes.h>

#include "engine/device/pool.h"
#include "engine/io/formats/formats.h"
#include "engine/io/table/csv.h"
#include "engine/io/text/formula.h"

static bool repeats_header(const Csv *csv, const Record *record) {
    bool is_same = csv->has_header && !csv->quotes_mean_text && record->count > 1 &&
                   record->count == csv->first_row->count;
    for (int column = 0; is_same && column < record->count; column++) {
        is_same = fields_equal(record->fields[column], csv->first_row->fields[column]);
    }
    return is_same;
}

/* Passes over blank lines, unless they are the nulls of a single column, and over the headers of
 * files that were joined end to end. Each of the row's fields is set, also the empty ones. */
static bool next_row(const Csv *csv, CsvBlock *block, Scanner *scanner, Record *record) {
    for (;;) {
        for (int column = csv->least_width - 1; column < csv->width; column++) {
            record->fields[column] = (TextField){.text = ""};
        }
        record->width = 0;
        if (!scanner_next(scanner, record)) {
            return false;
        }
        if (repeats_header(csv, record)) {
            block->repeated_header_line =
                block->repeated_header_line ? block->repeated_header_line : scanner->line;
        } else if (record->count > 0 || record->width >= csv->least_width || csv->width == 1) {
            return true;
        }
    }
}

static bool check_width(const Csv *csv, Scanner *scanner, const Record *record) {
    bool is_short = record->width < csv->least_width && csv->width > 1;
    if (!is_short && record->count <= csv->width && record->width <= MAX_COLUMNS) {
        return true;
    }
    const char *advice = *record->start == '#' ? "if it is a comment, give comments=usual"
                         : is_short            ? "the file may be cut off, or need `delimiter`"
                         : csv->width == 1     ? "if the first line is a title, give `skip_lines`"
                                               : "quote a field that holds the delimiter";
    return scanner_refuse(scanner, STATUS_BAD_FILE, "it has %d field%s, and the %s has %d; %s",
                          record->width, record->width == 1 ? "" : "s",
                          csv->has_header ? "header" : "first row", csv->width, advice);
}

static bool is_surely_text(const Csv *csv, TextField field) {
    return csv->quotes_mean_text && field.quoting != BARE;
}

static bool is_null_anywhere(const Csv *csv, TextField field) {
    const char *null = csv->options->null;
    if (field.length == 0) {
        return !is_surely_text(csv, field);
    }
    return null && strlen(null) == field.length && memcmp(null, field.text, field.length) == 0;
}

/* A field that does not fit a type that is given is left for the second pass to refuse. */
static Spelling spelling_in_column(const Csv *csv, int column, TextField field) {
    if (!csv->columns[column].has_type) {
        return is_surely_text(csv, field) ? (Spelling){0, SEEN_VALUE} : spelling_of(field);
    }
    const ColumnSchema *schema = &csv->schema[column];
    if (schema->content == HOLDS_TEXT || schema->type == TYPE_BOOL || is_null_word(field)) {
        return NO_SPELLING;
    }
    Spelling spelling =
        schema->content == HOLDS_TIMES ? spelling_as_time(field) : spelling_as_number(field);
    spelling.seen &= ~SEEN_DISTANT_TIME;
    return spelling.fits ? spelling : NO_SPELLING;
}

static void survey_field(ColumnSurvey *survey, Spelling spelling, Witness witness) {
    if (!survey->first.line && (spelling.seen & SEEN_VALUE)) {
        survey->first = witness;
    }
    if (!survey->doubtful.line && (spelling.seen & (SEEN_TWO_READINGS | SEEN_COMMA))) {
        survey->doubtful = witness;
    }
    survey->spelling = spelling_join(survey->spelling, spelling);
    if (!survey->spelling.fits && !survey->misfit.line) {
        survey->misfit = witness;
    }
    if (survey->sampled < SAMPLED_VALUES && (spelling.seen & SEEN_VALUE)) {
        survey->sampled++;
        survey->sampled_words += !spelling.fits;
    }
}

static bool survey_row(const Csv *csv, CsvBlock *block, Scanner *scanner, const Record *record) {
    bool is_one_line = scanner->lines_passed == scanner->line;
    TextField whole = {record->start, (uint32_t)(scanner->at - record->start), BARE};
    if (!check_utf8(scanner, whole) || !check_width(csv, scanner, record) ||
        !(is_one_line || check_quotes(csv->loader, scanner, record))) {
        return false;
    }
    for (int column = 0; column < csv->width; column++) {
        TextField field = record->fields[column];
        ColumnSurvey *survey = &block->columns[column];
        survey->has_fields |= field.length > 0;
        bool is_open = survey->spelling.fits || survey->sampled < SAMPLED_VALUES;
        if (is_open && !is_null_anywhere(csv, field)) {
            survey_field(survey, spelling_in_column(csv, column, field),
                         (Witness){field, scanner->line});
        }
    }
    /* A writer quotes the null of a single column so that its row counts. */
    bool is_empty = record->count == 0 && !csv->quotes_mean_text &&
                    (csv->width > 1 || record->fields[0].quoting == BARE);
    block->last_empty_rows = is_empty ? block->last_empty_rows + 1 : 0;
    block->rows++;
    return true;
}

static void *add_block(void *context, Fault **fault) {
    Csv *csv = context;
    if (csv->block_count == csv->block_capacity) {
        size_t capacity = 2 * csv->block_capacity + 16;
        CsvBlock **blocks = memory_resize(csv->run, csv->blocks, capacity, sizeof(CsvBlock *));
        if (!blocks) {
            return NULL;
        }
        csv->blocks = blocks;
        csv->block_capacity = capacity;
    }
    CsvBlock *block = memory_zeroed(csv->run, 1, sizeof *block + csv->width * sizeof(ColumnSurvey));
    if (block) {
        csv->blocks[csv->block_count++] = block;
        *fault = &block->fault;
    }
    return block;
}

static bool survey_block(void *context, void *part, Scanner *given) {
    const Csv *csv = context;
    CsvBlock *block = part;
    size_t length = given->end - given->at;
    block->lines = given->lines_passed + count_line_ends(given->at, given->end);
    block->text = memory_allocate(csv->run, length, 1);
    if (!block->text) {
        return false;
    }
    block->start = *given;
    block->start.at = memcpy(block->text, given->at, length);
    block->start.end = block->text + length;
    for (int column = 0; column < csv->width; column++) {
        block->columns[column].spelling = NO_SPELLING;
    }
    Scanner scanner = block->start;
    Record record;
    while (next_row(csv, block, &scanner, &record) && survey_row(csv, block, &scanner, &record)) {
    }
    return !scanner_failed(&scanner);
}

static Witness after_lines(Witness witness, uint64_t lines) {
    witness.line += witness.line ? lines : 0;
    return witness;
}

static void add_survey(ColumnSurvey *all, const ColumnSurvey *next, uint64_t lines_before) {
    all->spelling = spelling_join(all->spelling, next->spelling);
    all->has_fields |= next->has_fields;
    if (!all->first.line) {
        all->first = after_lines(next->first, lines_before);
        all->sampled = next->sampled;
        all->sampled_words = next->sampled_words;
    }
    if (!all->doubtful.line) {
        all->doubtful = after_lines(next->doubtful, lines_before);
    }
    if (!all->misfit.line && !all->spelling.fits) {
        all->misfit = after_lines(next->misfit.line ? next->misfit : next->first, lines_before);
    }
}

/* A spreadsheet saves the rows below its table that were once in use. */
static void drop_last_empty_rows(Csv *csv) {
    for (size_t i = csv->block_count; i-- > 0;) {
        csv->blocks[i]->rows -= csv->blocks[i]->last_empty_rows;
        if (csv->blocks[i]->rows > 0) {
            return;
        }
    }
}

bool csv_survey(Csv *csv, TextFile *file) {
    text_file_read_blocks(file, (BlockReader){add_block, survey_block, csv});
    for (int column = 0; column < csv->width; column++) {
        csv->columns[column].survey.spelling = NO_SPELLING;
    }
    uint64_t lines = 0;
    bool has_warned = false;
    for (size_t i = 0; i < csv->block_count; i++) {
        const CsvBlock *block = csv->blocks[i];
        if (block->fault.error.status != STATUS_OK) {
            return fault_raise(csv->run, &block->fault, lines);
        }
        for (int column = 0; column < csv->width; column++) {
            add_survey(&csv->columns[column].survey, &block->columns[column], lines);
        }
        if (block->repeated_header_line && !has_warned) {
            has_warned = true;
            report_warning(csv->report,
                           "line %" PRIu64 " repeats the header; such lines are left out",
                           lines + block->repeated_header_line);
        }
        lines += block->lines;
    }
    report_number(csv->report, "lines", (int64_t)lines);
    drop_last_empty_rows(csv);
    return run_continues(csv->run) || text_file_locate_break(file, lines);
}

typedef struct {
    uint8_t *present;
    void *values; /* Of text, Ids that point into the block. */
} Cells;

static Id text_of(const Csv *csv, TextField field) {
    if (field.quoting == ESCAPED) {
        field_unescape(&field);
    }
    bool is_guarded = csv->dialect.guards_formulas && text_is_guarded(field.text, field.length);
    return (Id){.text = field.text + is_guarded, .length = field.length - is_guarded};
}

static bool store_row(const Csv *csv, Scanner *scanner, const Record *record, const Cells *cells,
                      uint64_t row) {
    for (int i = 0; i < csv->kept_count; i++) {
        int column = csv->kept[i];
        TextField field = record->fields[column];
        bool is_text = csv->schema[column].content == HOLDS_TEXT;
        bool is_null = is_null_anywhere(csv, field) ||
                       (!is_text && (field.length == 0 || is_null_word(field)));
        cells[i].present[row] = !is_null;
        if (is_null) {
            continue;
        }
        if (is_text) {
            ((Id *)cells[i].values)[row] = text_of(csv, field);
        } else if (!csv_store_value(csv, column, scanner, field, cells[i].values, row)) {
            return false;
        }
    }
    return true;
}

static Cells *allocate_cells(const Csv *csv, Pool *pool, uint64_t rows) {
    Cells *cells = pool_allocate(pool, csv->kept_count, sizeof *cells);
    for (int i = 0; cells && i < csv->kept_count; i++) {
        const ColumnSchema *schema = &csv->schema[csv->kept[i]];
        cells[i].present = pool_allocate(pool, rows, 1);
        cells[i].values = pool_allocate(
            pool, rows, schema->content == HOLDS_TEXT ? sizeof(Id) : type_size(schema->type));
        if (!cells[i].present || !cells[i].values) {
            return NULL;
        }
    }
    return cells;
}

static bool fill_batch(const Csv *csv, CsvBlock *block) {
    SCOPED_POOL pool = {.run = csv->run};
    const Cells *cells = allocate_cells(csv, &pool, block->rows);
    Scanner scanner = block->start;
    Record record;
    bool done = cells != NULL;
    for (uint64_t row = 0; done && row < block->rows; row++) {
        done = next_row(csv, block, &scanner, &record) &&
               store_row(csv, &scanner, &record, cells, row);
    }
    for (int i = 0; done && i < csv->kept_count; i++) {
        ColumnRows rows = {.present = cells[i].present};
        if (csv->schema[csv->kept[i]].content == HOLDS_TEXT) {
            rows.texts = (IdList){cells[i].values, block->rows};
        } else {
            rows.values = cells[i].values;
        }
        done = table_batch_set(block->batch, i, rows);
    }
    return done;
}

static TableBuilder *create_builder(const Csv *csv) {
    SCOPED_MEMORY ColumnSchema *schema = memory_allocate(csv->run, csv->kept_count, sizeof *schema);
    for (int i = 0; schema && i < csv->kept_count; i++) {
        schema[i] = csv->schema[csv->kept[i]];
    }
    return schema ? table_builder_create(csv->run, schema, csv->kept_count) : NULL;
}

Table *csv_build(Csv *csv) {
    Run *run = csv->run;
    SCOPED_TABLE_BUILDER *builder = create_builder(csv);
    for (size_t i = 0; !failed(&run->error) && i < csv->block_count; i++) {
        csv->blocks[i]->batch = table_builder_add(builder, csv->blocks[i]->rows);
    }
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(run_threads(run, (csv->block_count - 1) * BLOCK_BYTES))
    for (size_t i = 0; i < csv->block_count; i++) {
        CsvBlock *block = csv->blocks[i];
        if (run_continues(run) && fill_batch(csv, block)) {
            memory_free(block->text);
            block->text = NULL;
        }
    }
    uint64_t lines = 0;
    for (size_t i = 0; i < csv->block_count; i++) {
        if (csv->blocks[i]->fault.error.status != STATUS_OK) {
            fault_raise(run, &csv->blocks[i]->fault, lines);
        }
        lines += csv->blocks[i]->lines;
    }
    return failed(&run->error) ? NULL : table_builder_finish(builder);
}
