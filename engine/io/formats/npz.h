/* SciPy's .npz: a zip of .npy files, as scipy.sparse.save_npz writes. They come in any order, so
 * each is kept until the archive ends. */
#pragma once

#include "engine/io/loader/loader.h"
#include "engine/io/npy/stream.h"

typedef enum {
    NPZ_FORMAT,
    NPZ_SHAPE,
    NPZ_DATA,
    NPZ_INDPTR,
    NPZ_INDICES,
    NPZ_ROW,
    NPZ_COL,
    NPZ_COORDS,
    NPZ_ARRAY_COUNT
} NpzArray;

/* Start with one that is zeroed. */
typedef struct {
    bool found;
    Type type; /* Of `data`. */
    NpyHeader headers[NPZ_ARRAY_COUNT];
    /* An array that has come is in one of these: a spool if it has an item for each entry of a
     * graph that may be distributed. */
    void *items[NPZ_ARRAY_COUNT];
    Spool *spools[NPZ_ARRAY_COUNT];
} NpzArrays;

/* Whether an archive's member is one of SciPy's arrays. */
bool npz_is_array(const char *path, const InputStream *peeked);

bool npz_read_array(NpzArrays *arrays, const LoadOptions *options, const char *path,
                    InputStream *stream);

/* Hands the entries over to the loader. */
bool npz_finish(NpzArrays *arrays, Loader *loader);

void npz_free(NpzArrays *arrays);
