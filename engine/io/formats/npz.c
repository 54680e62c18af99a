#include "engine/io/formats/npz.h"

#include <inttypes.h>

#include "engine/base/integer.h"
#include "engine/device/memory.h"
#include "engine/io/formats/formats.h"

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

/* Offsets and sizes are int64, and indices int32. */
static void *read_integers(InputStream *stream, const NpyHeader *header, NpzArray array) {
    Run *run = stream->run;
    if (!strchr("iu", header->dtype.kind)) {
        refuse_array(run, array, "does not hold integers");
        return NULL;
    }
    Type type = array == NPZ_SHAPE || array == NPZ_INDPTR ? TYPE_INT64 : TYPE_INT32;
    void *integers = npy_read_values(stream, header, type);
    if (run->error.status == STATUS_INVALID) {
        error_clear(&run->error);
        fail(&run->error, STATUS_TOO_LARGE,
             "the .npz file's `%s` goes past the limit of %" PRIu32 " rows or columns",
             ARRAY_NAMES[array], MAX_DIMENSION);
    }
    return integers;
}

static void *read_data(NpzArrays *arrays, const LoadOptions *options, InputStream *stream) {
    const NpyHeader *header = &arrays->headers[NPZ_DATA];
    arrays->type = options_ignore_weights(options) ? TYPE_BOOL : options->type;
    if (!npy_number_type(header->dtype, &arrays->type, &stream->run->error)) {
        return NULL;
    }
    return npy_read_values(stream, header, arrays->type);
}

bool npz_read_array(NpzArrays *arrays, const LoadOptions *options, const char *path,
                    InputStream *stream) {
    NpzArray array = array_at(path);
    NpyHeader *header = &arrays->headers[array];
    arrays->found = true;
    if (arrays->items[array]) {
        return refuse_array(stream->run, array, "comes twice");
    }
    if (!npy_read_header(stream, header)) {
        return false;
    }
    arrays->items[array] = array == NPZ_FORMAT ? npy_read_values(stream, header, TYPE_AUTO)
                           : array == NPZ_DATA ? read_data(arrays, options, stream)
                                               : read_integers(stream, header, array);
    return arrays->items[array] != NULL;
}

void npz_free(NpzArrays *arrays) {
    for (NpzArray array = 0; array < NPZ_ARRAY_COUNT; array++) {
        memory_free(arrays->items[array]);
    }
}

static bool has_array(const NpzArrays *arrays, Run *run, NpzArray array) {
    return arrays->items[array] || refuse_array(run, array, "is missing");
}

static void *take_array(NpzArrays *arrays, NpzArray array) {
    void *items = arrays->items[array];
    arrays->items[array] = NULL;
    return items;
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

/* CSR compresses the rows, and CSC the columns. As in SciPy, items after the last offset are spare
 * room. */
static bool take_compressed(NpzArrays *arrays, Batch *batch, Side major, uint32_t size) {
    Run *run = batch->run;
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
    batch->count = offsets[size];
    batch->columns[SIDE_COLS - major].codes = take_array(arrays, NPZ_INDICES);
    uint32_t *expanded = memory_allocate(run, batch->count, sizeof *expanded);
    batch->columns[major].codes = expanded;
    if (!expanded) {
        return false;
    }
#pragma omp parallel for schedule(guided) num_threads(run_threads(run, batch->count))
    for (uint32_t i = 0; i < size; i++) {
        for (int64_t entry = offsets[i]; entry < offsets[i + 1]; entry++) {
            expanded[entry] = i;
        }
    }
    return true;
}

/* `coords` is `row` and `col` as one array of two rows. */
static bool split_coords(const NpzArrays *arrays, Batch *batch) {
    const NpyHeader *header = &arrays->headers[NPZ_COORDS];
    const uint32_t *coords = arrays->items[NPZ_COORDS];
    if (header->rows != SIDE_COUNT || header->cols != batch->count) {
        return refuse_array(batch->run, NPZ_COORDS, "does not have a pair for each entry");
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        uint32_t *indices = memory_allocate(batch->run, batch->count, sizeof *indices);
        batch->columns[side].codes = indices;
        for (uint64_t i = 0; indices && i < batch->count; i++) {
            indices[i] = coords[header->fortran_order ? 2 * i + side : side * batch->count + i];
        }
    }
    return !failed(&batch->run->error);
}

static bool take_coordinates(NpzArrays *arrays, Batch *batch) {
    batch->count = arrays->headers[NPZ_DATA].count;
    if (arrays->items[NPZ_COORDS]) {
        return split_coords(arrays, batch);
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        NpzArray array = side == SIDE_ROWS ? NPZ_ROW : NPZ_COL;
        if (!has_array(arrays, batch->run, array)) {
            return false;
        }
        if (arrays->headers[array].count != batch->count) {
            return refuse_array(batch->run, array, "is not as long as its `data`");
        }
        batch->columns[side].codes = take_array(arrays, array);
    }
    return true;
}

/* A negative index is past every size, once it is unsigned. */
static bool check_indices(const Batch *batch, Side side, uint32_t size) {
    const uint32_t *indices = batch->columns[side].codes;
    uint32_t largest = 0;
#pragma omp parallel for reduction(max : largest) num_threads(run_threads(batch->run, batch->count))
    for (uint64_t i = 0; i < batch->count; i++) {
        largest = indices[i] > largest ? indices[i] : largest;
    }
    const char *name = side == SIDE_ROWS ? "row" : "column";
    return batch->count == 0 || largest < size ||
           fail(&batch->run->error, STATUS_BAD_FILE,
                "the .npz file has the %s index %" PRId32 ", but declares %" PRIu32 " %ss", name,
                (int32_t)largest, size, name);
}

static bool take_entries(NpzArrays *arrays, const Loader *loader, const char *layout,
                         Batch *batch) {
    if (strcmp(layout, "csr") == 0) {
        return take_compressed(arrays, batch, SIDE_ROWS, loader->rows);
    }
    if (strcmp(layout, "csc") == 0) {
        return take_compressed(arrays, batch, SIDE_COLS, loader->cols);
    }
    if (strcmp(layout, "coo") == 0) {
        return take_coordinates(arrays, batch);
    }
    return fail(&loader->run->error, STATUS_INVALID,
                "the .npz file's format is \"%s\", and csr, csc and coo are read; call tocsr() "
                "before saving it",
                layout);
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
    Batch *batch = loader_add_batch(loader);
    if (!batch || !take_entries(arrays, loader, layout.text, batch)) {
        return false;
    }
    if (loader->weighted) {
        batch->columns[WEIGHTS].numbers = take_array(arrays, NPZ_DATA);
    }
    return check_indices(batch, SIDE_ROWS, loader->rows) &&
           check_indices(batch, SIDE_COLS, loader->cols);
}

/* Called for a file, or an archive's member, that is none of SciPy's arrays. */
static bool refuse_other_file(Loader *loader, InputStream *stream) {
    (void)stream;
    return fail(&loader->run->error, STATUS_BAD_FILE,
                "the file is not an .npz, as scipy.sparse.save_npz writes");
}

const Reader NPZ_READER = {.read_bytes = refuse_other_file, .repeats = DUPLICATES_SUM};
