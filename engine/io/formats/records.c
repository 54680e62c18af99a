/* A .npy file of records, one for each entry, as a matrix is exported; or a plain array. */
#include "engine/base/integer.h"
#include "engine/device/memory.h"
#include "engine/io/formats/layout.h"
#include "engine/io/npy/stream.h"

enum { BATCH_BYTES = 2 << 20 };

typedef struct {
    NpyHeader header;
    const NpyField *ends[SIDE_COUNT];
    const NpyField *weight; /* Or NULL. */
} Records;

static bool choose_field(Loader *loader, const Records *records, const char *option,
                         const char *given, int usual, const Record *names,
                         const NpyField **field) {
    int column = given ? column_given(names, given) : usual;
    if (column == NO_COLUMN || column >= names->count) {
        return fail(&loader->run->error, STATUS_INVALID,
                    "the array's records have no field %s; give `%s` as a field's name or number",
                    given ? "by that name" : "with a usual name, such as row and col", option);
    }
    *field = &records->header.fields[column];
    return true;
}

static bool choose_fields(Loader *loader, Records *records) {
    const LoadOptions *options = loader->options;
    Record names = {.count = records->header.field_count};
    for (int i = 0; i < names.count; i++) {
        char *name = records->header.fields[i].name;
        names.fields[i] = (TextField){name, strlen(name), BARE};
        loader_name_column(loader, name);
    }
    int usual_weight =
        column_given(&names, npy_field(&records->header, "value") ? "value" : "weight");
    loader->weighted =
        !loader_ignores_weights(loader) && (options->weight || names.count > SIDE_COUNT);
    if (!choose_field(loader, records, "source", options->source,
                      column_usual_for(&names, SIDE_ROWS, false), &names,
                      &records->ends[SIDE_ROWS]) ||
        !choose_field(loader, records, "target", options->target,
                      column_usual_for(&names, SIDE_COLS, false), &names,
                      &records->ends[SIDE_COLS]) ||
        (loader->weighted && !choose_field(loader, records, "weight", options->weight, usual_weight,
                                           &names, &records->weight))) {
        return false;
    }
    report_text(&loader->report, "source", records->ends[SIDE_ROWS]->name);
    report_text(&loader->report, "target", records->ends[SIDE_COLS]->name);
    report_text(&loader->report, "weight", records->weight ? records->weight->name : "none");
    return records->ends[SIDE_ROWS] != records->ends[SIDE_COLS] ||
           fail(&loader->run->error, STATUS_INVALID, "`source` and `target` are the same field");
}

/* The dtypes say what text would leave open: the weights' type, and the kind of each side's ids. */
static bool believe_dtypes(Loader *loader, const Records *records) {
    bool *text_ids = loader->text_ids;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        text_ids[side] = strchr("SU", records->ends[side]->dtype.kind) != NULL;
    }
    loader->bipartite |=
        text_ids[SIDE_ROWS] != text_ids[SIDE_COLS] && loader->options->bipartite == CHOICE_AUTO;
    if (!records->weight) {
        return true;
    }
    loader->type = loader->options->type;
    return npy_number_type(records->weight->dtype, &loader->type, &loader->run->error);
}

/* `ids` is scratch, with an item for each of the records in `bytes`. */
static bool add_batch(Loader *loader, const Records *records, char *bytes, uint64_t first,
                      IdList ids) {
    Run *run = loader->run;
    Batch *batch = loader_add_batch(loader);
    if (!batch || !batch_reserve(batch, ids.count)) {
        return false;
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (!npy_read_ids(run, &records->header, records->ends[side], bytes, first, ids)) {
            return false;
        }
        for (batch->count = 0; batch->count < ids.count; batch->count++) {
            if (!batch_set_id(batch, side, ids.items[batch->count])) {
                return false;
            }
        }
    }
    const NpyField *weight = records->weight;
    if (weight) {
        NpyItems items = {weight->dtype, bytes + weight->offset, records->header.dtype.size,
                          ids.count, first};
        if (!npy_convert(run, items, loader->type, batch->columns[WEIGHTS].numbers)) {
            return false;
        }
    }
    return batch_close(batch);
}

static bool read_records(Loader *loader, InputStream *stream) {
    Run *run = loader->run;
    Records records = {0};
    const NpyHeader *header = &records.header;
    if (!npy_read_header(stream, &records.header)) {
        return false;
    }
    if (header->field_count == 0) {
        if (loader_check_array_options(loader)) {
            loader->array = npy_read_matrix(stream, header, loader->options->type);
        }
        return loader->array != NULL;
    }
    if (!choose_fields(loader, &records) || !believe_dtypes(loader, &records)) {
        return false;
    }
    uint64_t most = min_u64(header->count, divide_up(BATCH_BYTES, header->dtype.size));
    SCOPED_MEMORY char *bytes = memory_allocate(run, most, header->dtype.size);
    SCOPED_MEMORY Id *ids = memory_allocate(run, most, sizeof *ids);
    uint64_t done = 0;
    do {
        uint64_t count = min_u64(most, header->count - done);
        if (!bytes || !ids || !npy_read_exactly(stream, bytes, count * header->dtype.size) ||
            !add_batch(loader, &records, bytes, done, (IdList){ids, count})) {
            return false;
        }
        done += count;
        loader->is_partial = stream->abandoned = done < header->count && loader->options->preview;
    } while (done < header->count && !loader->is_partial);
    return loader->is_partial || npy_read_end(stream);
}

const Reader NPY_READER = {
    .recognises_bytes = npy_has_magic,
    .read_bytes = read_records,
    .repeats = DUPLICATES_AUTO,
};
