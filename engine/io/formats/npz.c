#include "engine/io/formats/npz.h"

#include <inttypes.h>

#include "engine/base/integer.h"
#include "engine/device/memory.h"
#include "engine/io/formats/formats.h"

enum { SPOOLED_SLICE_ENTRIES = 1 << 17 };

static const char *const ARRAY_NAMES[NPZ_ARRAY_COUNT] = {
    [NPZ_FORMAT] = "format",   [NPZ_SHAPE] = "shape", [NPZ_DATA] = "data", [NPZ_INDPTR] = "indptr",
    [NPZ_INDICES] = "indices", [NPZ_ROW] = "row",     [NPZ_COL] = "col",   [NPZ_COORDS] = "coords",
};

static NpzArray array_at(const char *path) {
    for (NpzArray array = 0; array < NPZ_ARRAY_COUNT; array++) {
        size_t length = strlen(ARRAY_NAMES[array]);
        if (strncmp(path, ARRAY_NAMES[array], length) == 0 && strcmp(path + length, ".npy") == 0) {
            return array;
        }
    }
    return NPZ_ARRAY_COUNT;
}

bool npz_is_array(const char *path, const InputStream *peeked) {
    return array_at(path) != NPZ_ARRAY_COUNT && npy_has_magic(peeked->peeked, peeked->peeked_end);
}

static bool refuse_array(Run *run, NpzArray array, const char *fault) {
    return fail(&run->error, STATUS_BAD_FILE,
                "the .npz file's `%s` %s; save the matrix with scipy.sparse.save_npz",
                ARRAY_NAMES[array], fault);
}

static bool read_values(NpzArrays *arrays, const Dealer *dealer, InputStream *stream,
                        NpzArray array, Type type) {
    const NpyHeader *header = &arrays->headers[array];
    if (!dealer || array == NPZ_FORMAT || array == NPZ_SHAPE || array == NPZ_INDPTR) {
        arrays->items[array] = npy_read_values(stream, header, type);
        return arrays->items[array] != NULL;
    }
    arrays->spools[array] = spool_create(stream->run, dealer);
    return arrays->spools[array] && npy_spool_values(stream, header, type, arrays->spools[array]);
}

/* Offsets and sizes are int64, and indices int32. */
static bool read_integers(NpzArrays *arrays, const Dealer *dealer, InputStream *stream,
                          NpzArray array) {
    Run *run = stream->run;
    if (!strchr("iu", arrays->headers[array].dtype.kind)) {
        return refuse_array(run, array, "does not hold integers");
    }
    Type type = array == NPZ_SHAPE || array == NPZ_INDPTR ? TYPE_INT64 : TYPE_INT32;
    bool is_read = read_values(arrays, dealer, stream, array, type);
    if (run->error.status == STATUS_INVALID) {
        error_clear(&run->error);
        fail(&run->error, STATUS_TOO_LARGE,
             "the .npz file's `%s` goes past the limit of %" PRIu32 " rows or columns",
             ARRAY_NAMES[array], MAX_DIMENSION);
    }
    return is_read;
}

static bool read_data(NpzArrays *arrays, const LoadOptions *options, InputStream *stream) {
    arrays->type = options_ignore_weights(options) ? TYPE_BOOL : options->type;
    return npy_number_type(arrays->headers[NPZ_DATA].dtype, &arrays->type, &stream->run->error) &&
           read_values(arrays, options->dealer, stream, NPZ_DATA, arrays->type);
}

static bool has_come(const NpzArrays *arrays, NpzArray array) {
    return arrays->items[array] || arrays->spools[array];
}

bool npz_read_array(NpzArrays *arrays, const LoadOptions *options, const char *path,
                    InputStream *stream) {
    NpzArray array = array_at(path);
    arrays->found = true;
    if (has_come(arrays, array)) {
        return refuse_array(stream->run, array, "comes twice");
    }
    if (!npy_read_header(stream, &arrays->headers[array])) {
        return false;
    }
    return array == NPZ_FORMAT ? read_values(arrays, NULL, stream, array, TYPE_AUTO)
           : array == NPZ_DATA ? read_data(arrays, options, stream)
                               : read_integers(arrays, options->dealer, stream, array);
}

void npz_free(NpzArrays *arrays) {
    for (NpzArray array = 0; array < NPZ_ARRAY_COUNT; array++) {
        memory_free(arrays->items[array]);
        spool_free(arrays->spools[array]);
    }
}

static bool has_array(const NpzArrays *arrays, Run *run, NpzArray array) {
    return has_come(arrays, array) || refuse_array(run, array, "is missing");
}

static void *copy_items(const NpzArrays *arrays, Run *run, NpzArray array, Span items,
                        size_t size) {
    uint64_t count = items.end - items.begin;
    void *copy = memory_allocate(run, count, size);
    if (copy && arrays->items[array]) {
        memcpy(copy, (const char *)arrays->items[array] + items.begin * size, count * size);
    } else if (copy && !spool_read(arrays->spools[array], items.begin * size, copy, count * size)) {
        memory_free(copy);
        return NULL;
    }
    return copy;
}

/* An array that is in memory is wanted all at once. */
static void *take_items(NpzArrays *arrays, Run *run, NpzArray array, Span items, size_t size) {
    void *whole = arrays->items[array];
    arrays->items[array] = NULL;
    return whole ? whole : copy_items(arrays, run, array, items, size);
}

/* SciPy's name for the layout, such as csr. It is bytes or UTF-32, as SciPy's versions differ. */
typedef struct {
    char text[8];
} LayoutName;

static LayoutName layout_name(const NpzArrays *arrays) {
    LayoutName name = {0};
    const NpyHeader *header = &arrays->headers[NPZ_FORMAT];
    const char *bytes = arrays->items[NPZ_FORMAT];
    size_t length = 0;
    for (size_t i = 0; i < header->count * header->dtype.size && length + 1 < sizeof name; i++) {
        name.text[length] = bytes[i];
        length += bytes[i] != '\0';
    }
    return name;
}

static bool read_shape(const NpzArrays *arrays, Loader *loader) {
    Run *run = loader->run;
    const int64_t *shape = arrays->items[NPZ_SHAPE];
    if (arrays->headers[NPZ_SHAPE].count != 2) {
        return fail(&run->error, STATUS_INVALID,
                    "the .npz file's array has %" PRIu64 " dimensions, and a matrix has 2",
                    arrays->headers[NPZ_SHAPE].count);
    }
    if (shape[0] < 0 || shape[1] < 0) {
        return refuse_array(run, NPZ_SHAPE, "is negative");
    }
    if (shape[0] > MAX_DIMENSION || shape[1] > MAX_DIMENSION) {
        return fail(&run->error, STATUS_TOO_LARGE,
                    "the .npz file's `shape` is past the limit of %" PRIu32 " rows or columns",
                    MAX_DIMENSION);
    }
    declare_shape(loader, shape[0], shape[1]);
    return true;
}

typedef struct {
    bool is_compressed;
    Side major; /* CSR compresses the rows, and CSC the columns. */
    uint64_t count;
    uint32_t largest[SIDE_COUNT]; /* Of the indices so far. */
} NpzEntries;

/* As in SciPy, items after the last offset are spare room. */
static bool count_compressed(const NpzArrays *arrays, Run *run, uint32_t size, uint64_t *count) {
    if (!has_array(arrays, run, NPZ_INDPTR) || !has_array(arrays, run, NPZ_INDICES)) {
        return false;
    }
    const int64_t *offsets = arrays->items[NPZ_INDPTR];
    bool ascends = arrays->headers[NPZ_INDPTR].count == (uint64_t)size + 1 && offsets[0] == 0;
    for (uint32_t i = 0; ascends && i < size; i++) {
        ascends = offsets[i] <= offsets[i + 1];
    }
    uint64_t most = min_u64(arrays->headers[NPZ_INDICES].count, arrays->headers[NPZ_DATA].count);
    if (!ascends || (uint64_t)offsets[size] > most) {
        return refuse_array(run, NPZ_INDPTR, "does not agree with its shape and entries");
    }
    *count = offsets[size];
    return true;
}

/* `coords` is `row` and `col` as one array of two rows. */
static bool count_coordinates(const NpzArrays *arrays, Run *run, uint64_t *count) {
    *count = arrays->headers[NPZ_DATA].count;
    if (has_come(arrays, NPZ_COORDS)) {
        const NpyHeader *header = &arrays->headers[NPZ_COORDS];
        return (header->rows == SIDE_COUNT && header->cols == *count) ||
               refuse_array(run, NPZ_COORDS, "does not have a pair for each entry");
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        NpzArray array = side == SIDE_ROWS ? NPZ_ROW : NPZ_COL;
        if (!has_array(arrays, run, array)) {
            return false;
        }
        if (arrays->headers[array].count != *count) {
            return refuse_array(run, array, "is not as long as its `data`");
        }
    }
    return true;
}

static bool count_entries(const NpzArrays *arrays, const Loader *loader, const char *layout,
                          NpzEntries *entries) {
    bool by_rows = strcmp(layout, "csr") == 0;
    *entries = (NpzEntries){.is_compressed = by_rows || strcmp(layout, "csc") == 0,
                            .major = by_rows ? SIDE_ROWS : SIDE_COLS};
    if (entries->is_compressed) {
        return count_compressed(arrays, loader->run, by_rows ? loader->rows : loader->cols,
                                &entries->count);
    }
    if (strcmp(layout, "coo") == 0) {
        return count_coordinates(arrays, loader->run, &entries->count);
    }
    return fail(&loader->run->error, STATUS_INVALID,
                "the .npz file's format is \"%s\", and csr, csc and coo are read; call tocsr() "
                "before saving it",
                layout);
}

static uint32_t *expand_offsets(const NpzArrays *arrays, Run *run, Span slice) {
    const uint64_t *offsets = arrays->items[NPZ_INDPTR];
    uint64_t size = arrays->headers[NPZ_INDPTR].count - 1;
    uint32_t *expanded = memory_allocate(run, slice.end - slice.begin, sizeof *expanded);
    if (!expanded) {
        return NULL;
    }
    uint32_t first = lower_bound_u64(offsets + 1, 0, size, slice.begin + 1);
    uint32_t end = lower_bound_u64(offsets, first, size, slice.end);
#pragma omp parallel for schedule(guided) num_threads(run_threads(run, slice.end - slice.begin))
    for (uint32_t i = first; i < end; i++) {
        uint64_t stop = min_u64(offsets[i + 1], slice.end);
        for (uint64_t entry = max_u64(offsets[i], slice.begin); entry < stop; entry++) {
            expanded[entry - slice.begin] = i;
        }
    }
    return expanded;
}

static uint32_t *split_coords(const NpzArrays *arrays, Run *run, Side side, Span slice) {
    const NpyHeader *header = &arrays->headers[NPZ_COORDS];
    if (!header->fortran_order) {
        Span items = {side * header->cols + slice.begin, side * header->cols + slice.end};
        return copy_items(arrays, run, NPZ_COORDS, items, sizeof(uint32_t));
    }
    uint64_t count = slice.end - slice.begin;
    SCOPED_MEMORY uint32_t *pairs = copy_items(arrays, run, NPZ_COORDS, slice, 2 * sizeof *pairs);
    uint32_t *indices = pairs ? memory_allocate(run, count, sizeof *indices) : NULL;
    for (uint64_t i = 0; indices && i < count; i++) {
        indices[i] = pairs[2 * i + side];
    }
    return indices;
}

static uint32_t *take_indices(NpzArrays *arrays, Run *run, const NpzEntries *entries, Side side,
                              Span slice) {
    if (entries->is_compressed) {
        return side == entries->major
                   ? expand_offsets(arrays, run, slice)
                   : take_items(arrays, run, NPZ_INDICES, slice, sizeof(uint32_t));
    }
    NpzArray own = side == SIDE_ROWS ? NPZ_ROW : NPZ_COL;
    return has_come(arrays, NPZ_COORDS) ? split_coords(arrays, run, side, slice)
                                        : take_items(arrays, run, own, slice, sizeof(uint32_t));
}

static uint32_t largest_index(Run *run, const uint32_t *indices, uint64_t count) {
    uint32_t largest = 0;
#pragma omp parallel for reduction(max : largest) num_threads(run_threads(run, count))
    for (uint64_t i = 0; i < count; i++) {
        largest = indices[i] > largest ? indices[i] : largest;
    }
    return largest;
}

static bool add_slice(NpzArrays *arrays, Loader *loader, NpzEntries *entries, Span slice) {
    Run *run = loader->run;
    Batch *batch = loader_add_batch(loader);
    if (!batch) {
        return false;
    }
    batch->count = batch->capacity = slice.end - slice.begin;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        uint32_t *indices = take_indices(arrays, run, entries, side, slice);
        batch->columns[side].codes = indices;
        if (!indices) {
            return false;
        }
        entries->largest[side] =
            max_u64(entries->largest[side], largest_index(run, indices, batch->count));
    }
    if (loader->weighted) {
        batch->columns[WEIGHTS].numbers =
            take_items(arrays, run, NPZ_DATA, slice, type_size(arrays->type));
    }
    return batch_close(batch);
}

/* A negative index is past every size, once it is unsigned. */
static bool check_indices(Run *run, const NpzEntries *entries, Side side, uint32_t size) {
    const char *name = side == SIDE_ROWS ? "row" : "column";
    return entries->count == 0 || entries->largest[side] < size ||
           fail(&run->error, STATUS_BAD_FILE,
                "the .npz file has the %s index %" PRId32 ", but declares %" PRIu32 " %ss", name,
                (int32_t)entries->largest[side], size, name);
}

bool npz_finish(NpzArrays *arrays, Loader *loader) {
    Run *run = loader->run;
    if (!has_array(arrays, run, NPZ_FORMAT) || !has_array(arrays, run, NPZ_SHAPE) ||
        !has_array(arrays, run, NPZ_DATA) || !read_shape(arrays, loader)) {
        return false;
    }
    LayoutName layout = layout_name(arrays);
    report_text(&loader->report, "layout", layout.text);
    loader->weighted = !loader_ignores_weights(loader) || loader_seeks_zeros(loader);
    loader->type = loader->weighted ? arrays->type : loader->type;
    NpzEntries entries;
    if (!count_entries(arrays, loader, layout.text, &entries)) {
        return false;
    }
    uint64_t most = arrays->spools[NPZ_DATA] ? SPOOLED_SLICE_ENTRIES : entries.count;
    Span slice = {0, 0};
    do {
        slice = (Span){slice.end, min_u64(slice.end + most, entries.count)};
        if (!add_slice(arrays, loader, &entries, slice)) {
            return false;
        }
    } while (slice.end < entries.count);
    return check_indices(run, &entries, SIDE_ROWS, loader->rows) &&
           check_indices(run, &entries, SIDE_COLS, loader->cols);
}

/* Called for a file, or an archive's member, that is none of SciPy's arrays. */
static bool refuse_other_file(Loader *loader, InputStream *stream) {
    (void)stream;
    return fail(&loader->run->error, STATUS_BAD_FILE,
                "the file is not an .npz, as scipy.sparse.save_npz writes");
}

const Reader NPZ_READER = {.read_bytes = refuse_other_file, .repeats = DUPLICATES_SUM};
