/* Tables that would load as an edge list, and are not one. Each is refused with the option that
 * reads it, and the one that says it is an edge list after all. */
#include <math.h>

#include "engine/base/radix_sort.h"
#include "engine/device/memory.h"
#include "engine/io/formats/layout.h"

/* [1, 2] or (1, 2), whose brackets would become part of the ids. */
static bool check_not_bracketed(Scanner *head, const Record *first) {
    TextField source = first->fields[0];
    TextField last = first->fields[first->count - 1];
    const char *opening =
        source.length > 0 && source.quoting == BARE ? strchr("[({", source.text[0]) : NULL;
    if (!opening || !*opening) {
        return true;
    }
    char closing = (char)(*opening == '(' ? ')' : *opening + 2);
    bool is_closed_later = !memchr(source.text, closing, source.length) &&
                           memchr(source.text, closing, last.text + last.length - source.text);
    return !is_closed_later ||
           scanner_refuse(head, STATUS_BAD_FILE,
                          "the file looks like JSON lines or a printed list, since a bracket spans "
                          "its fields; save it as CSV, with quotes round any id that holds the "
                          "delimiter");
}

/* A database's shell and Markdown rule a line under the header, which would become an edge. */
static bool check_not_ruled(Scanner *head, const Sample *sample, int row) {
    const uint32_t shortest = 3;
    const Record *record = sample_row(sample, row);
    bool is_rule = record->count > 0;
    for (const TextField *field = record->fields; field < record->fields + record->count; field++) {
        is_rule &= field->length == 0 || (field->length >= shortest && field->quoting == BARE &&
                                          strspn(field->text, "-=+:") >= field->length);
    }
    head->line = is_rule ? sample_line(sample, row) : head->line;
    return !is_rule ||
           scanner_refuse(head, STATUS_AMBIGUOUS,
                          "it looks like the rule under a printed table's header; remove it and "
                          "any footer, or give format=edges if it is an edge");
}

/* The numbers of a table, less its labels. */
typedef struct {
    int row;
    int column;
} Corner;

enum { SMALL_SQUARE = 7 };

/* A few rows of three or four numbers are square by chance, so they must also look like a matrix.
 */
static bool small_square_is_matrix(const Sample *sample, Corner corner, int size) {
    double cells[SMALL_SQUARE][SMALL_SQUARE] = {0};
    bool is_binary = true;
    bool has_fraction_for_id = false;
    for (int row = 0; row < size; row++) {
        for (int col = 0; col < size; col++) {
            Scalar number = scalar_fp64(0);
            number_parse(sample_field(sample, corner.row + row, corner.column + col), TYPE_FP64,
                         DECIMAL_POINT, &number);
            double cell = cells[row][col] = number.as.fp64;
            is_binary &= cell == 0 || cell == 1;
            has_fraction_for_id |= corner.column + col < SIDE_COUNT && cell != floor(cell);
        }
    }
    bool is_symmetric = true;
    bool has_even_diagonal = true;
    int zeros = 0;
    for (int row = 0; row < size; row++) {
        has_even_diagonal &= cells[row][row] == cells[0][0];
        for (int col = 0; col < size; col++) {
            is_symmetric &= cells[row][col] == cells[col][row];
            zeros += cells[row][col] == 0;
        }
    }
    return is_binary || has_fraction_for_id || 2 * zeros > size * size ||
           (has_even_diagonal && cells[0][0] == 0) ||
           (is_symmetric && (has_even_diagonal || size > 3));
}

/* The size of the square of numbers that starts at the corner, or 0. A sample may show only the top
 * of a large one. */
static int square_size(const Sample *sample, Corner corner) {
    int rows = sample->count - corner.row;
    int most = 0;
    int narrowest = INT32_MAX;
    for (int row = corner.row; row < sample->count; row++) {
        const Record *record = sample_row(sample, row);
        for (int column = corner.column; column < record->count; column++) {
            if (record->fields[column].length > 0 && !field_is_numeric(record->fields[column])) {
                return 0;
            }
        }
        most = (int)max_u64(most, record->count);
        narrowest = (int)min_u64(narrowest, record->width);
        if (narrowest - corner.column < rows) {
            return 0;
        }
    }
    int size = most - corner.column;
    return narrowest >= most && (sample->is_whole ? size <= rows : size > rows)
               ? (int)max_u64(size, rows)
               : 0;
}

/* Whether the header ends with the labels that start the rows. */
static bool labels_agree(const Sample *sample, int row, const Record *header, int size) {
    int skipped = header->count - size;
    for (int below = row + 1; below < sample->count; below++) {
        if (!fields_equal(sample_field(sample, below, 0),
                          record_field(header, skipped + below - row - 1))) {
            return false;
        }
    }
    return skipped >= 0;
}

static bool is_square_table(const Sample *sample, int row, const Layout *layout) {
    const Record *first = sample_row(sample, row);
    bool may_have_header =
        layout->skips_row || !is_figure(record_field(first, 0)) || has_default_names(first, 0);
    bool may_have_labels =
        !is_figure(sample_field(sample, row + 1, 0)) || layout->has_index || layout->has_row_names;
    for (int top = 0; top <= may_have_header; top++) {
        for (int left = 0; left <= 1; left++) {
            Corner corner = {row + top, left};
            int size = square_size(sample, corner);
            if (top && left && size >= 2 && labels_agree(sample, row, first, size)) {
                return true;
            }
            bool is_large = size > (top || left ? SMALL_SQUARE : 4);
            if (size >= 3 && (!left || may_have_labels) &&
                (is_large || (sample->is_whole && small_square_is_matrix(sample, corner, size)))) {
                return true;
            }
        }
    }
    return false;
}

/* "VERTICES EDGES", and then a row of neighbours for each vertex that has any. */
static bool is_like_metis(const Sample *sample, int row, const Record *first) {
    uint64_t vertices = 0;
    uint64_t edges = 0;
    uint64_t code = 0;
    if (first->count < 2 || first->count > 4 || !record_is_digits(first, 0)) {
        return false;
    }
    field_as_digits(first->fields[0], &vertices);
    field_as_digits(first->fields[1], &edges);
    field_as_digits(record_field(first, 2), &code);
    uint64_t constraints = code / 10 % 10;
    field_as_digits(record_field(first, 3), &constraints);
    uint64_t leading = code / 100 + constraints;
    uint64_t stride = 1 + code % 10;
    uint64_t ends = 0;
    for (int below = row + 1; below < sample->count && stride <= 2; below++) {
        const Record *record = sample_row(sample, below);
        for (uint64_t column = leading; column < (uint64_t)record->count;
             column += stride, ends++) {
            uint64_t neighbour = 0;
            if (!field_as_digits(record->fields[column], &neighbour) || neighbour - 1 >= vertices) {
                return false;
            }
        }
    }
    return code <= 111 && ends > 0 && (uint64_t)(sample->count - row - 1) <= vertices &&
           (sample->is_whole ? ends == 2 * edges : ends < 2 * edges);
}

typedef struct {
    int fewest;
    int most;
    int shortest_row;
    int odd_row;     /* The first whose length is not the first row's. */
    bool may_be_ids; /* Every field is of the first field's kind. */
    bool has_repeat; /* Within a row. */
    uint64_t largest;
} Lengths;

static Lengths measure_rows(const Sample *sample, int from) {
    Lengths lengths = {.fewest = MAX_COLUMNS + 1, .may_be_ids = true};
    bool are_numbers = false;
    for (int row = from; row < sample->count; row++) {
        const Record *record = sample_row(sample, row);
        are_numbers |= row == from && is_figure(record->fields[0]);
        if (row > from && lengths.fewest == lengths.most && record->count != lengths.most) {
            lengths.odd_row = row;
        }
        lengths.shortest_row = record->count < lengths.fewest ? row : lengths.shortest_row;
        lengths.fewest = (int)min_u64(lengths.fewest, record->count);
        lengths.most = (int)max_u64(lengths.most, record->count);
        lengths.may_be_ids &= !has_attributes(record);
        for (int column = 0; column < record->count; column++) {
            TextField field = record->fields[column];
            int64_t whole = 0;
            bool is_whole = field_as_whole(field, &whole);
            bool is_vertex_with_colon =
                column == 0 && field.length > 0 && field.text[field.length - 1] == ':';
            lengths.may_be_ids &= field.length > 0 && (is_whole || is_vertex_with_colon ||
                                                       (!are_numbers && !is_figure(field)));
            lengths.has_repeat |= column > 0 && (fields_equal(field, record->fields[0]) ||
                                                 fields_equal(field, record->fields[column - 1]));
            lengths.largest = max_u64(lengths.largest, is_whole ? (uint64_t)whole : UINT64_MAX);
        }
    }
    return lengths;
}

static bool refuse_counts(Scanner *head, const Layout *layout, int fields) {
    return scanner_refuse(
        head, STATUS_AMBIGUOUS,
        "it looks like counts of the vertices and of the rows below; give %sheader=true "
        "to pass over it, %sor header=false if it is an edge",
        fields == 3 ? "format=mtx if the file is Matrix Market with no banner, " : "",
        layout->may_be_metis ? "format=metis if the file is METIS, " : "");
}

/* For a first row that is not as long as the others, and so cannot be parsed as an edge. */
static bool check_not_counts(Scanner *head, const Sample *sample, int row, const Record *first,
                             const Layout *layout) {
    Lengths below = measure_rows(sample, row + 1);
    uint64_t rows = sample->count - row - 1;
    uint64_t stated = 0;
    if (rows == 0 || first->count > 3 || below.fewest != below.most || below.most == first->count ||
        below.most < 2 || !record_is_digits(first, 0) ||
        !field_as_digits(first->fields[first->count - 1], &stated)) {
        return true;
    }
    bool counts_rows = sample->is_whole ? stated == rows : stated > rows;
    return !(counts_rows || first->count == 1) || refuse_counts(head, layout, first->count);
}

/* pandas names the columns 0, 1, 2 if they have no names. */
static bool check_not_default_names(Scanner *head, const Sample *sample, int row,
                                    const Record *first) {
    for (int column = 0; column < SIDE_COUNT && has_default_names(first, 0); column++) {
        bool is_text = row + 1 < sample->count;
        for (int below = row + 1; is_text && below < sample->count; below++) {
            TextField id = sample_field(sample, below, column);
            is_text = id.length > 0 && !is_figure(id);
        }
        if (is_text) {
            return scanner_refuse(
                head, STATUS_AMBIGUOUS,
                "it may be an edge, or the columns' default names above text ids; "
                "give header=true or header=false");
        }
    }
    return true;
}

/* Each vertex in turn, with the same number of neighbours. Larger numbers are likelier to be times.
 */
static bool is_like_regular_adjacency(const Sample *sample, int row, Lengths lengths) {
    const uint64_t most_vertices = 100000000;
    uint64_t rows = sample->count - row;
    return lengths.most > 3 && rows >= (uint64_t)lengths.most && !lengths.has_repeat &&
           lengths.largest <= (sample->is_whole ? rows : most_vertices) &&
           sample_counts_up(sample, row, 0);
}

static bool check_not_adjacency(TextFile *file, const Sample *sample, int row, Layout *layout) {
    Scanner *head = &file->head;
    Lengths lengths = measure_rows(sample, row);
    bool is_uneven = lengths.fewest < lengths.most;
    layout->may_be_adjacency = lengths.may_be_ids && is_uneven;
    if (!lengths.may_be_ids || layout->has_header || row == sample->count) {
        return true;
    }
    if (!is_uneven) {
        return !is_like_regular_adjacency(sample, row, lengths) ||
               scanner_refuse(
                   head, STATUS_AMBIGUOUS,
                   "each row looks like a vertex and its neighbours; give format=adjacency, or "
                   "format=edges if the file is an edge list");
    }
    if (lengths.fewest < layout_fields_used(layout)) {
        head->line = sample_line(sample, lengths.shortest_row);
        return scanner_refuse(head, STATUS_BAD_FILE,
                              "the %s is missing; if each row is a vertex and its neighbours, give "
                              "format=adjacency; otherwise complete the line%s",
                              lengths.fewest < SIDE_COUNT ? "target" : "weight",
                              lengths.fewest < SIDE_COUNT ? ""
                                                          : ", or give format=edges&weight=none");
    }
    if (lengths.most > layout->most_fields) {
        return true; /* Parsing refuses it, with all that may be the cause. */
    }
    head->line = sample_line(sample, lengths.odd_row);
    return (loader_ignores_weights(file->loader) && lengths.most - lengths.fewest < 2) ||
           scanner_refuse(
               head, STATUS_AMBIGUOUS,
               "the rows have from %d to %d fields; give format=adjacency if each is a "
               "vertex and its neighbours, or format=edges if the last fields do not matter",
               lengths.fewest, lengths.most);
}

bool check_shape(TextFile *file, const Sample *sample, int row, Layout *layout) {
    const LoadOptions *options = file->loader->options;
    Scanner *head = &file->head;
    const Record *first = sample_row(sample, row);
    bool is_guessed = options->format == FILE_AUTO && layout->ends_by_position &&
                      (!options->weight || loader_ignores_weights(file->loader));
    if (is_guessed && !check_not_bracketed(head, first)) {
        return false;
    }
    if (options->format == FILE_AUTO && !check_not_ruled(head, sample, row + 1)) {
        return false;
    }
    /* R names a matrix's columns V1, V2 and so on, which are also usual for the ends. */
    if (options->format == FILE_AUTO && !options->source && !options->target &&
        !has_usual_ends(&layout->names, true) && is_square_table(sample, row, layout)) {
        return scanner_refuse(
            head, STATUS_AMBIGUOUS,
            "the table is square, as an adjacency matrix is; give format=matrix, or "
            "format=edges if each row is an edge");
    }
    Lengths all = measure_rows(sample, row);
    layout->may_be_metis = is_guessed && is_like_metis(sample, row, first);
    if (layout->may_be_metis && all.fewest < all.most &&
        !(first->count == 3 && measure_rows(sample, row + 1).most == 2)) {
        return scanner_refuse(head, STATUS_AMBIGUOUS,
                              "it looks like the counts that open a METIS file; give format=metis, "
                              "or format=edges if the file is an edge list");
    }
    if (layout->may_open_with_counts && (!check_not_counts(head, sample, row, first, layout) ||
                                         !check_not_default_names(head, sample, row, first))) {
        return false;
    }
    return !is_guessed || check_not_adjacency(file, sample, row + layout->skips_row, layout);
}

/* Whether the ids below the first row go up to `rows` and `cols` at most, or number just `rows`. */
static bool sizes_fit(const Loader *loader, uint64_t rows, uint64_t cols) {
    uint64_t ends = 2 * (loader_entries(loader) - 1);
    SCOPED_MEMORY uint64_t *ids = memory_allocate(loader->run, ends, 2 * sizeof *ids);
    uint64_t count = 0;
    bool are_within = true;
    for (size_t i = 0; ids && i < loader->batches.count; i++) {
        const Batch *batch = loader_read_batch(loader, i);
        for (Side side = 0; side < SIDE_COUNT; side++) {
            if (batch->columns[side].encoded) {
                return rows <= ends && rows * rows >= ends / 2; /* Its ids cannot be read yet. */
            }
            for (uint64_t entry = batch->is_first; entry < batch->count; entry++) {
                ids[count] = batch->columns[side].codes[entry];
                are_within &= ids[count++] <= (side == SIDE_ROWS ? rows : cols);
            }
        }
    }
    return ids && (are_within || sort_distinct_keys(ids, ids + ends, count, 32) == rows);
}

bool check_first_row_is_edge(TextFile *file, const Layout *layout, const Record *first) {
    Loader *loader = file->loader;
    uint64_t sizes[3] = {0};
    if (loader->is_partial || !layout->ends_by_position ||
        !(layout->may_open_with_counts || layout->may_have_title_for_header) || first->count < 2 ||
        first->count > 3 || !record_is_digits(first, 0)) {
        return true;
    }
    for (int i = 0; i < first->count; i++) {
        field_as_digits(first->fields[i], &sizes[i]);
    }
    uint64_t stated = sizes[first->count - 1];
    uint64_t least = first->count == 2 ? 2 : 1; /* "2 1" above one row is an edge. */
    if (stated < least || stated + 1 != loader_entries(loader) ||
        !sizes_fit(loader, sizes[0], sizes[first->count - 2])) {
        return !failed(&loader->run->error);
    }
    if (layout->has_header) {
        return scanner_refuse(&file->head, STATUS_AMBIGUOUS,
                              "it may be a title, since the next row looks like counts of the "
                              "vertices and of the rows below; remove both, or give "
                              "source=1&target=2 if that row is an edge");
    }
    return refuse_counts(&file->head, layout, first->count);
}
