/* A .npy file of records, one for each entry, as a matrix is exported; or a plain array. */
#include "engine/base/integer.h"
#include "engine/io/formats/layout.h"
#include "engine/io/npy/stream.h"
#include "engine/runtime/memory.h"

enum { BATCH_BYTES = 2 << 20 };

typedef struct {
    NpyHeader header;
    const NpyField *ends[SIDE_COUNT];
    const NpyField *weight; /* Or NULL. */
} Records;

static bool choose_field(Intake *intake, const Records *records, const char *option,
                         const char *given, int usual, const Record *names,
                         const NpyField **field) {
    int column = given ? column_given(names, given) : usual;
    if (column == NO_COLUMN || column >= names->count) {
        return fail(&intake->run->error, STATUS_INVALID,
                    "the array's records have no field %s; give `%s` as a field's name or number",
                    given ? "by that name" : "with a usual name, such as row and col", option);
    }
    *field = &records->header.fields[column];
    return true;
}

static bool choose_fields(Intake *intake, Records *records) {
    const LoadOptions *options = intake->options;
    Record names = {.count = records->header.field_count};
    for (int i = 0; i < names.count; i++) {
        char *name = records->header.fields[i].name;
        names.fields[i] = (Field){name, strlen(name), BARE};
        intake_name_column(intake, name);
    }
    int usual_weight =
        column_given(&names, npy_field(&records->header, "value") ? "value" : "weight");
    intake->weighted =
        !intake_ignores_weights(intake) && (options->weight || names.count > SIDE_COUNT);
    if (!choose_field(intake, records, "source", options->source,
                      column_usual_for(&names, SIDE_ROWS, false), &names,
                      &records->ends[SIDE_ROWS]) ||
        !choose_field(intake, records, "target", options->target,
                      column_usual_for(&names, SIDE_COLS, false), &names,
                      &records->ends[SIDE_COLS]) ||
        (intake->weighted && !choose_field(intake, records, "weight", options->weight, usual_weight,
                                           &names, &records->weight))) {
        return false;
    }
    report_text(&intake->report, "source", records->ends[SIDE_ROWS]->name);
    report_text(&intake->report, "target", records->ends[SIDE_COLS]->name);
    report_text(&intake->report, "weight", records->weight ? records->weight->name : "none");
    return records->ends[SIDE_ROWS] != records->ends[SIDE_COLS] ||
           fail(&intake->run->error, STATUS_INVALID, "`source` and `target` are the same field");
}

/* The dtypes say what text would leave open: the weights' type, and the kind of each side's ids. */
static bool believe_dtypes(Intake *intake, const Records *records) {
    bool *text_ids = intake->text_ids;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        text_ids[side] = strchr("SU", records->ends[side]->dtype.kind) != NULL;
    }
    intake->bipartite |=
        text_ids[SIDE_ROWS] != text_ids[SIDE_COLS] && intake->options->bipartite == CHOICE_AUTO;
    Type own = TYPE_AUTO;
    if (records->weight && !npy_number_type(records->weight->dtype, &own, &intake->run->error)) {
        return false;
    }
    intake->type = intake->type == TYPE_AUTO ? own : intake->type;
    return true;
}

/* `ids` is scratch, with an item for each of the records in `bytes`. */
static bool add_batch(Intake *intake, const Records *records, char *bytes, uint64_t first,
                      IdList ids) {
    Run *run = intake->run;
    Batch *batch = intake_add_batch(intake);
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
        if (!npy_convert(run, items, intake->type, batch->columns[WEIGHTS].numbers)) {
            return false;
        }
    }
    return batch_close(batch);
}

static bool read_records(Intake *intake, Stream *stream) {
    Run *run = intake->run;
    Records records = {0};
    const NpyHeader *header = &records.header;
    if (!npy_read_header(stream, &records.header)) {
        return false;
    }
    if (header->field_count == 0) {
        if (intake_check_array_options(intake)) {
            intake->array = npy_read_matrix(stream, header, intake->type);
        }
        return intake->array != NULL;
    }
    if (!choose_fields(intake, &records) || !believe_dtypes(intake, &records)) {
        return false;
    }
    uint64_t most = min_u64(header->count, divide_up(BATCH_BYTES, header->dtype.size));
    SCOPED_MEMORY char *bytes = memory_allocate(run, most, header->dtype.size);
    SCOPED_MEMORY Id *ids = memory_allocate(run, most, sizeof *ids);
    uint64_t done = 0;
    do {
        uint64_t count = min_u64(most, header->count - done);
        if (!bytes || !ids || !npy_read_exactly(stream, bytes, count * header->dtype.size) ||
            !add_batch(intake, &records, bytes, done, (IdList){ids, count})) {
            return false;
        }
        done += count;
        intake->is_partial = stream->abandoned = done < header->count && intake->options->preview;
    } while (done < header->count && !intake->is_partial);
    return intake->is_partial || npy_read_end(stream);
}

const Reader NPY_READER = {
    .recognises_bytes = npy_has_magic,
    .read_bytes = read_records,
    .repeats = DUPLICATES_AUTO,
};
