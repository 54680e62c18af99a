/* Matrix Market: a banner, a line of sizes, and then an entry or an array's value on each line. */
#include <inttypes.h>

#include "engine/io/formats/mtx_banner.h"

static bool looks_like_mtx(Scanner head) {
    TextField line;
    bool titled = false;
    return find_banner(&head, &line, &titled);
}

static void apply_banner(TextFile *file, Banner *banner) {
    static const char *const VALUE_NAMES[] = {"pattern", "integer", "real", "complex"};
    static const char *const SYMMETRY_NAMES[] = {"general", "symmetric", "skew-symmetric",
                                                 "hermitian"};
    Loader *loader = file->loader;
    bool has_values = banner->values != VALUES_PATTERN;
    bool keeps_values = has_values && !loader_ignores_weights(loader);
    loader->is_dense_array = banner->is_array;
    loader->weighted = keeps_values;
    if (has_values && loader_seeks_zeros(loader)) {
        loader->weighted = true;
        loader->type = TYPE_BOOL;
    }
    if (loader->type == TYPE_AUTO && !loader_ignores_weights(loader)) {
        loader->type = banner->type;
    }
    if (banner->symmetry == HERMITIAN && !(keeps_values && type_is_complex(loader->type))) {
        banner->symmetry =
            SYMMETRIC; /* All that is kept of a value is the same in its conjugate. */
    }
    loader->mirrored = banner->symmetry == SYMMETRIC || (banner->symmetry == SKEW && !keeps_values);
    loader->undirected = banner->symmetry == SYMMETRIC;
    report_text(&loader->report, "layout", banner->is_array ? "array" : "coordinate");
    report_text(&loader->report, "field", VALUE_NAMES[banner->values]);
    report_text(&loader->report, "symmetry", SYMMETRY_NAMES[banner->symmetry]);
}

static bool next_size_line(TextFile *file, Record *record) {
    Scanner *head = &file->head;
    TextField line;
    for (Scanner before = *head; scanner_next_line(head, &line); before = *head) {
        head->dialect = declared_dialect(file->loader, line);
        before.dialect = head->dialect;
        before.end = head->at;
        TextField first = take_word(&line, SEPARATORS);
        if (first.length > 0 && first.text[0] != '%' && scanner_next(&before, record)) {
            return true;
        }
    }
    text_file_refuse_end(file, "the line that gives the sizes");
    return false;
}

static bool read_sizes(TextFile *file, const Banner *banner, const Record *record,
                       uint64_t *entries) {
    Scanner *head = &file->head;
    uint64_t rows = 0;
    uint64_t cols = 0;
    if (!scan_size(head, record_field(record, 0), "rows", MAX_DIMENSION, &rows) ||
        !scan_size(head, record_field(record, 1), "columns", MAX_DIMENSION, &cols) ||
        (!banner->is_array &&
         !scan_size(head, record_field(record, 2), "entries", INT64_MAX, entries))) {
        return false;
    }
    if (banner->symmetry != GENERAL && rows != cols) {
        return scanner_refuse(
            head, STATUS_BAD_FILE,
            "a symmetric matrix must be square, but this is %" PRIu64 " by %" PRIu64, rows, cols);
    }
    if (banner->is_array) {
        *entries = banner->symmetry == GENERAL ? rows * cols
                   : banner->symmetry == SKEW  ? rows * (rows + 1) / 2 - rows
                                               : rows * (rows + 1) / 2;
    }
    declare_shape(file->loader, rows, cols);
    return true;
}

/* Makes it the weight of the entry across the diagonal. False if its type cannot hold that. */
static bool reflect(Scalar *weight, Symmetry symmetry) {
    Type type = weight->type;
    if (type_is_inexact(type)) {
        double real = scalar_to_double(*weight);
        *weight = scalar_cast(
            scalar_fc64(symmetry == SKEW ? -real : real, 0 - scalar_imaginary(*weight)), type);
        return true;
    }
    if (type == TYPE_BOOL || type_is_unsigned(type)) {
        return type == TYPE_BOOL || scalar_is_zero(*weight);
    }
    Scalar negated = scalar_int64((int64_t)(0 - (uint64_t)scalar_to_int64(*weight)));
    *weight = scalar_cast(negated, type);
    return negated.as.int64 != INT64_MIN && scalar_to_int64(*weight) == negated.as.int64;
}

static bool parse_weight(const Banner *banner, const Loader *loader, Batch *batch, Scanner *scanner,
                         const Record *record, int column) {
    Scalar weight;
    if (!(banner->values == VALUES_COMPLEX
              ? scan_complex_weight(scanner, record_field(record, column),
                                    record_field(record, column + 1), loader->type, loader->decimal,
                                    &weight)
              : scan_weight(scanner, record_field(record, column), loader->type, loader->decimal,
                            &weight))) {
        return false;
    }
    batch_set_number(batch, WEIGHTS, weight);
    return banner->symmetry != SKEW || reflect(&weight, SKEW) ||
           scanner_refuse(scanner, STATUS_BAD_FILE,
                          "the weight overflows %s when it is negated; give type=fp64",
                          TYPE_NAMES[loader->type]);
}

static bool parse_entry(const void *format, const Loader *loader, Batch *batch, Scanner *scanner,
                        const Record *record) {
    const Banner *banner = format;
    int indices = banner->is_array ? 0 : 2;
    if (indices > 0 &&
        (!loader_scan_index(loader, batch, SIDE_ROWS, scanner, record->fields[0]) ||
         !loader_scan_index(loader, batch, SIDE_COLS, scanner, record_field(record, 1)))) {
        return false;
    }
    if (loader->weighted && !parse_weight(banner, loader, batch, scanner, record, indices)) {
        return false;
    }
    batch->count++;
    int used = indices + (banner->values != VALUES_PATTERN) + (banner->values == VALUES_COMPLEX);
    return record->count <= used || check_extra_fields(loader, batch, scanner, record, used);
}

/* An array lists its columns in turn: whole, or from or below the diagonal. */
static uint32_t first_row_of(const Banner *banner, uint32_t col) {
    return banner->symmetry == GENERAL ? 0 : col + (banner->symmetry == SKEW);
}

static void move_on(const Loader *loader, const Banner *banner, uint64_t steps, uint64_t *row,
                    uint32_t *col) {
    *row += steps;
    while (*row >= loader->rows && *col + 1 < loader->cols) {
        *row = *row - loader->rows + first_row_of(banner, ++*col);
    }
}

static void place_array_values(const Loader *loader, const Banner *banner) {
    uint64_t row = first_row_of(banner, 0);
    uint32_t col = 0;
    int threads = loader_threads(loader);
#pragma omp parallel num_threads(threads)
#pragma omp single
    for (size_t i = 0; i < loader->batches.count && loader->rows > 0; i++) {
        Batch *batch = loader_change_batch(loader, i);
#pragma omp task firstprivate(row, col) if (threads > 1)
        for (uint64_t entry = 0; entry < batch->count; entry++) {
            batch->columns[SIDE_ROWS].codes[entry] = row;
            batch->columns[SIDE_COLS].codes[entry] = col;
            move_on(loader, banner, 1, &row, &col);
        }
        move_on(loader, banner, batch->count, &row, &col);
    }
}

static void add_entry(const Loader *loader, Batch *batch, uint32_t row, uint32_t col,
                      Scalar weight) {
    batch_set_index(batch, SIDE_ROWS, row);
    batch_set_index(batch, SIDE_COLS, col);
    if (loader->weighted) {
        batch_set_number(batch, WEIGHTS, weight);
    }
    batch->count++;
}

static void reflect_batch(const Loader *loader, const Batch *batch, Symmetry symmetry,
                          Batch *mirror) {
    for (uint64_t entry = 0; entry < batch->count; entry++) {
        uint32_t source = batch->columns[SIDE_ROWS].codes[entry];
        uint32_t target = batch->columns[SIDE_COLS].codes[entry];
        Scalar weight = scalar_load(loader->type, batch->columns[WEIGHTS].numbers, entry);
        if (source != target && reflect(&weight, symmetry)) {
            add_entry(loader, mirror, target, source, weight);
        }
    }
    batch_close(mirror);
}

static bool add_reflections(Loader *loader, Symmetry symmetry) {
    size_t given = loader->batches.count;
    /* Adding a batch may deal out one that another thread is reading. */
    int threads = loader->deal ? 1 : loader_threads(loader);
#pragma omp parallel num_threads(threads)
#pragma omp single
    for (size_t i = 0; i < given; i++) {
        Batch *mirror = loader_add_batch(loader);
        const Batch *batch = loader_read_batch(loader, i);
        if (!mirror || !batch_reserve(mirror, batch->count)) {
            break;
        }
#pragma omp task if (threads > 1)
        reflect_batch(loader, batch, symmetry, mirror);
    }
    return run_continues(loader->run);
}

static bool add_zero_diagonal(Loader *loader) {
    Batch *batch = loader_add_batch(loader);
    if (!batch || !batch_reserve(batch, loader->rows)) {
        return false;
    }
    for (uint32_t i = 0; i < loader->rows; i++) {
        add_entry(loader, batch, i, i, scalar_zero(loader->type));
    }
    return batch_close(batch);
}

static bool has_both_triangles(const Loader *loader) {
    bool above = false;
    bool below = false;
#pragma omp parallel for reduction(| : above, below) num_threads(loader_threads(loader))
    for (size_t i = 0; i < loader->batches.count; i++) {
        const Batch *batch = loader_read_batch(loader, i);
        const uint32_t *rows = batch->columns[SIDE_ROWS].codes;
        const uint32_t *cols = batch->columns[SIDE_COLS].codes;
        for (uint64_t entry = 0; entry < batch->count; entry++) {
            above |= rows[entry] < cols[entry];
            below |= rows[entry] > cols[entry];
        }
    }
    return above && below;
}

/* Refuses a coordinate file whose last comment is three numbers, which count the rows where the
 * first row does not, as far as the head shows. */
static bool check_sizes_not_commented(TextFile *file) {
    Scanner scanner = file->head;
    scanner.fault = &(Fault){0};
    Record record;
    if (!scanner_next(&scanner, &record) || !scanner.comment) {
        return true;
    }
    uint64_t own_count = 0;
    bool has_own_count = field_as_digits(record_field(&record, 2), &own_count);
    Scanner comment = scanner_on_comment(scanner);
    uint64_t sizes[3] = {0};
    bool is_sizes = scanner_next(&comment, &record) && record.count == 3;
    for (int i = 0; is_sizes && i < 3; i++) {
        is_sizes = field_as_digits(record.fields[i], &sizes[i]);
    }
    if (!is_sizes) {
        return true;
    }
    file->head.line = scanner.line;
    uint64_t below = 0;
    while (scanner_next(&scanner, &record)) {
        below++;
    }
    bool counts_the_rest = has_own_count && (file->ended ? own_count == below : own_count >= below);
    bool comment_counts = file->ended ? sizes[2] == below + 1 : sizes[2] > below;
    return counts_the_rest || !comment_counts ||
           scanner_refuse(&file->head, STATUS_BAD_FILE,
                          "it is an entry, and the sizes are in the comment above; remove that "
                          "comment's %%, or give format=edges to load the entries as an edge list");
}

static bool read_head(TextFile *file, Banner *banner, uint64_t *entries) {
    Scanner past_banner = file->head;
    Record sizes;
    TextField line;
    bool titled = false;
    if (!find_banner(&past_banner, &line, &titled)) {
        if (!next_size_line(file, &sizes)) {
            return false;
        }
        Record first;
        bool is_pattern = sizes.count > 2 && scanner_peek(file->head, &first) && first.count == 2;
        *banner = (Banner){.is_array = sizes.count == 2,
                           .values = is_pattern ? VALUES_PATTERN : VALUES_REAL};
        banner->type = is_pattern ? TYPE_AUTO : TYPE_FP64;
        report_warning(&file->loader->report, "there is no banner, so it was read as %s general",
                       is_pattern ? "pattern" : "real");
        apply_banner(file, banner);
        return read_sizes(file, banner, &sizes, entries);
    }
    file->head = past_banner;
    if (titled) {
        warn_of_title(file->loader, file->head.line);
    }
    bool keeps_type = file->loader->options->type == TYPE_DECLARED;
    if (!read_banner(&file->head, line, keeps_type, banner)) {
        return false;
    }
    apply_banner(file, banner);
    return (banner->is_array || check_sizes_not_commented(file)) && next_size_line(file, &sizes) &&
           read_sizes(file, banner, &sizes, entries);
}

static bool read_mtx(TextFile *file) {
    Loader *loader = file->loader;
    Banner banner = {0};
    uint64_t entries = 0;
    if (!read_head(file, &banner, &entries)) {
        return false;
    }
    file->has_plain_lines =
        !banner.is_array && banner.symmetry != SKEW && banner.values != VALUES_COMPLEX;
    if (!text_file_parse(file, parse_entry, &banner) ||
        !check_declared(loader, entries, file->head.line)) {
        return false;
    }
    if (banner.is_array) {
        place_array_values(loader, &banner);
    }
    /* Summing would double a matrix that was written out whole under a symmetric banner. */
    if (banner.symmetry != GENERAL && loader->weighted && has_both_triangles(loader)) {
        loader->repeats = DUPLICATES_AUTO;
    }
    if (banner.symmetry != SKEW) {
        return banner.symmetry != HERMITIAN || add_reflections(loader, HERMITIAN);
    }
    return (loader->mirrored || add_reflections(loader, SKEW)) &&
           (!banner.is_array || add_zero_diagonal(loader));
}

const Reader MTX_READER = {
    .recognises_text = looks_like_mtx,
    .read_text = read_mtx,
    .first_id = 1,
    .repeats = DUPLICATES_SUM,
};
