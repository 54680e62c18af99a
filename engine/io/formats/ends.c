/* An edge's ends are drawn from one set of ids. If the columns that were chosen by position share
 * none, and two others do, those are the likelier ends. */
#include <inttypes.h>
#include <stdio.h>

#include "engine/base/radix_sort.h"
#include "engine/device/memory.h"
#include "engine/io/formats/layout.h"

enum { LONG_NUMBER_BYTES = 5 };

typedef struct {
    uint64_t *hashes; /* Of its fields, with 0 for an empty one; in the end sorted, each once. */
    uint32_t distinct;
    bool has_text;
    bool has_fraction;
    uint32_t shortest;
} ColumnStatistics;

typedef struct {
    uint32_t rows;
    int count;
    ColumnStatistics columns[SURVEYED_COLUMNS];
    uint32_t alike[SURVEYED_COLUMNS]
                  [SURVEYED_COLUMNS]; /* Rows in which two columns are the same. */
} Survey;

typedef struct {
    int source;
    int target;
    uint64_t score; /* 0 if there is no such pair. */
} Pair;

/* FNV-1a, with the low bit set only for a single digit. */
static uint64_t hash_of(TextField field) {
    uint64_t hash = 0xcbf29ce484222325;
    for (uint32_t i = 0; i < field.length; i++) {
        hash = (hash ^ (unsigned char)field.text[i]) * 0x100000001b3;
    }
    bool is_digit = field.length == 1 && field.text[0] >= '0' && field.text[0] <= '9';
    return field.length == 0 ? 0 : hash << 1 | is_digit;
}

static void add_row(Survey *survey, const Record *record) {
    for (int column = 0; column < survey->count; column++) {
        ColumnStatistics *values = &survey->columns[column];
        TextField field = record_field(record, column);
        int64_t whole = 0;
        uint64_t hash = values->hashes[survey->rows] = hash_of(field);
        if (field.length > 0 && !field_as_whole(field, &whole)) {
            bool is_number = field_is_numeric(field);
            values->has_fraction |= is_number;
            values->has_text |= !is_number;
        }
        values->shortest = min_u64(values->shortest, field.length);
        for (int earlier = 0; earlier < column; earlier++) {
            survey->alike[earlier][column] += survey->columns[earlier].hashes[survey->rows] == hash;
        }
    }
    survey->rows++;
}

/* `room` holds SURVEYED_ROWS hashes for each column. */
static void begin_survey(int columns, uint64_t *room, Survey *survey) {
    *survey = (Survey){.count = columns};
    for (int column = 0; column < columns; column++) {
        survey->columns[column] = (ColumnStatistics){
            .hashes = room + (size_t)column * SURVEYED_ROWS, .shortest = UINT32_MAX};
    }
}

static void end_survey(Survey *survey) {
    uint64_t spare[SURVEYED_ROWS];
    for (ColumnStatistics *values = survey->columns; values < survey->columns + survey->count;
         values++) {
        values->distinct = sort_distinct_keys(values->hashes, spare, survey->rows, 64);
        bool has_empty = values->distinct > 0 && values->hashes[0] == 0;
        values->hashes += has_empty;
        values->distinct -= has_empty;
    }
}

static void take_survey(Scanner scanner, int columns, uint32_t rows, uint64_t *room,
                        Survey *survey) {
    Record record;
    scanner.fault = &(Fault){0};
    begin_survey(columns, room, survey);
    while (survey->rows < rows && scanner_next(&scanner, &record)) {
        add_row(survey, &record);
    }
    end_survey(survey);
}

static uint32_t count_shared(const ColumnStatistics *a, const ColumnStatistics *b,
                             bool with_digits) {
    uint32_t shared = 0;
    for (uint32_t i = 0, j = 0; i < a->distinct && j < b->distinct;) {
        uint64_t left = a->hashes[i];
        uint64_t right = b->hashes[j];
        shared += left == right && (with_digits || !(left & 1));
        i += left <= right;
        j += right <= left;
    }
    return shared;
}

static bool is_end(const Layout *layout, int column) {
    return column == layout->ids[SIDE_ROWS] || column == layout->ids[SIDE_COLS];
}

static bool may_hold_ids(const Survey *survey, const Layout *layout, int column) {
    TextField name = record_field(&layout->names, column);
    const ColumnStatistics *values = &survey->columns[column];
    return (values->has_text || !values->has_fraction) && !is_name_of_time(name) &&
           !(name.length > 0 && column == layout->weight) && column != layout->imaginary &&
           !(column == 0 && layout->has_index);
}

/* Ratings and small weights equal some ids by chance. They count only if they vary as ids do.
 * Single digits, and a rare match, count only if the end that they would replace is a time or a
 * label. */
static uint32_t count_shared_with_numbers(const Survey *survey, const Layout *layout, int end,
                                          int other) {
    const ColumnStatistics *ids = &survey->columns[end];
    const ColumnStatistics *numbers = &survey->columns[other];
    bool keeps_source = end == layout->ids[SIDE_ROWS];
    const ColumnStatistics *replaced =
        &survey->columns[layout->ids[keeps_source ? SIDE_COLS : SIDE_ROWS]];
    bool is_label = replaced->has_text && replaced->distinct < numbers->distinct;
    bool is_time =
        !keeps_source && (replaced->has_fraction || replaced->shortest >= LONG_NUMBER_BYTES);
    uint32_t shared = count_shared(ids, numbers, is_label || is_time);
    bool is_rare = !is_label && !is_time && 4 * shared < min_u64(ids->distinct, numbers->distinct);
    return is_rare || 4 * numbers->distinct < ids->distinct ? 0 : shared;
}

static uint64_t score_pair(const Survey *survey, const Layout *layout, int source, int target,
                           bool past_key) {
    const ColumnStatistics *a = &survey->columns[source];
    const ColumnStatistics *b = &survey->columns[target];
    if (!may_hold_ids(survey, layout, source) || !may_hold_ids(survey, layout, target) ||
        (is_end(layout, source) && is_end(layout, target)) ||
        2 * survey->alike[source][target] > survey->rows) {
        return 0;
    }
    bool may_be_weight = !past_key && is_end(layout, source) && !b->has_text;
    uint64_t shared = may_be_weight ? count_shared_with_numbers(survey, layout, source, target)
                                    : count_shared(a, b, true);
    bool is_named = name_hints_at(record_field(&layout->names, source), SIDE_ROWS) &&
                    name_hints_at(record_field(&layout->names, target), SIDE_COLS);
    const uint64_t above_any_count = (uint64_t)2 * SURVEYED_ROWS * SURVEYED_ROWS;
    return shared * (a->distinct + b->distinct - shared) +
           (is_named && !past_key ? above_any_count : 0);
}

static Pair likeliest_pair(const Survey *survey, const Layout *layout, bool past_key) {
    Pair best = {0};
    for (int source = past_key; source < survey->count; source++) {
        for (int target = source + 1; target < survey->count; target++) {
            uint64_t score = score_pair(survey, layout, source, target, past_key);
            best = score > best.score ? (Pair){source, target, score} : best;
        }
    }
    return best;
}

/* By more than chance, as when some of a column of times equal an id. */
static bool ends_overlap(const Survey *survey, const Layout *layout) {
    const ColumnStatistics *sources = &survey->columns[layout->ids[SIDE_ROWS]];
    const ColumnStatistics *targets = &survey->columns[layout->ids[SIDE_COLS]];
    return 10 * (uint64_t)count_shared(sources, targets, true) >
           min_u64(sources->distinct, targets->distinct);
}

/* Whether two columns have many values, and most of them in common. */
static bool are_one_set(const Survey *survey, Pair pair) {
    const uint32_t many = 20;
    const ColumnStatistics *a = &survey->columns[pair.source];
    const ColumnStatistics *b = &survey->columns[pair.target];
    uint32_t shared = count_shared(a, b, true);
    return shared >= many && 2 * shared > a->distinct + b->distinct - shared;
}

static bool report_ambiguity(Error *ambiguity, uint64_t line, const Layout *layout, Pair pair,
                             const char *reason) {
    const Record *names = &layout->names;
    char place[32] = ""; /* Parquet has no lines. */
    if (line > 0) {
        snprintf(place, sizeof place, "line %" PRIu64 ": ", line);
    }
    return fail(ambiguity, STATUS_AMBIGUOUS,
                "%s%s, and two columns look like an edge's ends; give source=%.60s&target=%.60s "
                "if they are, or else name the right columns as `source` and `target`",
                place, reason, column_label(names, pair.source).text,
                column_label(names, pair.target).text);
}

/* With no header, a first column that counts up may be each vertex in turn, as in a path or a tree.
 * It is likelier to be the rows' own numbers if the next two columns vary as one set of ids does.
 */
static bool follows_row_numbers(const Survey *survey) {
    const uint32_t many = 16;
    const ColumnStatistics *sources = &survey->columns[1];
    const ColumnStatistics *targets = &survey->columns[2];
    uint32_t fewer = min_u64(sources->distinct, targets->distinct);
    return !targets->has_fraction && targets->distinct >= many &&
           4 * targets->distinct >= sources->distinct && sources->distinct < survey->rows &&
           2 * count_shared(sources, targets, true) > fewer;
}

static TextField name_of_end(const Layout *layout, Side side) {
    return record_field(&layout->names, layout->ids[side]);
}

/* As in date,user,amount. */
static bool check_no_end_is_time(TextFile *file, const Layout *layout) {
    TextField first = name_of_end(layout, SIDE_ROWS);
    TextField second = name_of_end(layout, SIDE_COLS);
    return file->loader->bipartite || is_name_of_time(first) == is_name_of_time(second) ||
           scanner_refuse(&file->head, STATUS_AMBIGUOUS,
                          "the column %s would be an end of each edge; name the ends as `source` "
                          "and `target`",
                          field_quote(is_name_of_time(first) ? first : second).text);
}

/* As in to_address,from_address. */
static bool check_order_of_ends(TextFile *file, const Layout *layout) {
    TextField first = name_of_end(layout, SIDE_ROWS);
    TextField second = name_of_end(layout, SIDE_COLS);
    bool is_reversed = name_hints_at(first, SIDE_COLS) && name_hints_at(second, SIDE_ROWS) &&
                       !(name_hints_at(first, SIDE_ROWS) && name_hints_at(second, SIDE_COLS));
    Pair reversed = {.source = layout->ids[SIDE_COLS], .target = layout->ids[SIDE_ROWS]};
    return !is_reversed || report_ambiguity(&file->loader->run->error, file->head.line, layout,
                                            reversed, "the first column is named like a target");
}

/* Makes three fields of two, if one has a space and the last is then a number. */
static bool split_at_space(Record *record) {
    TextField *fields = record->fields;
    for (int column = 0; record->count == 2 && column < 2; column++) {
        TextField whole = fields[column];
        char *space = memchr(whole.text, ' ', whole.length);
        if (space) {
            uint32_t before = space - whole.text;
            fields[2] = fields[1];
            fields[column].length = before;
            fields[column + 1] = (TextField){space + 1, whole.length - before - 1, BARE};
            record->count = 3;
            return field_is_numeric(fields[2]);
        }
    }
    return false;
}

/* "AA BB<tab>4" has two fields by its tab, and three by its blanks. */
static void note_ambiguous_delimiter(TextFile *file, uint64_t *room) {
    Survey survey;
    Record record;
    Scanner scanner = file->head;
    scanner.fault = &(Fault){0};
    uint32_t rows = 0;
    bool blanks_would_do = scanner.dialect.delimiter == '\t';
    begin_survey(3, room, &survey);
    for (; rows < SURVEYED_ROWS && scanner_next(&scanner, &record); rows++) {
        blanks_would_do &= record.fields[0].quoting == BARE;
        if (split_at_space(&record)) {
            add_row(&survey, &record);
        }
    }
    end_survey(&survey);
    if (2 * survey.rows > rows && count_shared(&survey.columns[0], &survey.columns[1], true) > 0) {
        fail(&file->loader->ambiguity_of_ends, STATUS_AMBIGUOUS,
             "line %" PRIu64 ": the columns share no id, but do if spaces divide them too; %s",
             file->head.line,
             blanks_would_do
                 ? "give delimiter=space, or delimiter=tab if the ids hold spaces"
                 : "divide all the fields in one way, or give `delimiter` if the ids hold spaces");
    }
}

static bool check_end_values(TextFile *file, const Sample *sample, int first_edge,
                             const Layout *layout) {
    Loader *loader = file->loader;
    int columns = (int)min_u64(max_u64(sample_row(sample, first_edge)->count, layout->names.count),
                               SURVEYED_COLUMNS);
    bool may_be_blanks =
        columns == 2 && file->head.dialect.delimiter != BLANKS && !loader->options->delimiter;
    if (loader->bipartite || (columns <= SIDE_COUNT && !may_be_blanks) ||
        layout_fields_used(layout) > columns || layout->has_attributes || layout->has_row_names) {
        return true;
    }
    SCOPED_MEMORY uint64_t *room =
        memory_allocate(loader->run, (uint64_t)(columns + 1) * SURVEYED_ROWS, sizeof *room);
    if (!room) {
        return false;
    }
    Survey survey;
    take_survey(file->head, columns, SAMPLE_ROWS, room, &survey);
    bool counts_up = layout->ids[SIDE_ROWS] == 0 && sample_counts_up(sample, first_edge, 0);
    bool has_key = counts_up && is_name_of_key(record_field(&layout->names, 0));
    if (counts_up && layout->names.count == 0 && columns > SIDE_COUNT) {
        take_survey(file->head, columns, SURVEYED_ROWS, room, &survey);
        has_key = follows_row_numbers(&survey);
    }
    if (!has_key && ends_overlap(&survey, layout)) {
        return true;
    }
    if (may_be_blanks) {
        note_ambiguous_delimiter(file, room);
        return true;
    }
    take_survey(file->head, columns, SURVEYED_ROWS, room, &survey);
    Pair pair = likeliest_pair(&survey, layout, has_key);
    if (pair.score == 0) {
        return true;
    }
    uint64_t line = file->head.line;
    Error *error = &loader->run->error;
    if (has_key) {
        return report_ambiguity(error, line, layout, pair,
                                "the first column only numbers the rows");
    }
    if (!ends_overlap(&survey, layout) && are_one_set(&survey, pair)) {
        return report_ambiguity(error, line, layout, pair, "the first two columns share few ids");
    }
    report_ambiguity(&loader->ambiguity_of_ends, line, layout, pair,
                     "the first two columns share no id");
    return true;
}

bool check_ends(TextFile *file, const Sample *sample, int first_edge, const Layout *layout) {
    return !layout->ends_by_position ||
           (check_order_of_ends(file, layout) &&
            check_end_values(file, sample, first_edge, layout) &&
            (failed(&file->loader->ambiguity_of_ends) || check_no_end_is_time(file, layout)));
}
