#include "engine/io/vector.h"

#include <inttypes.h>

#include "engine/device/memory.h"
#include "engine/graph/array.h"
#include "engine/io/records.h"
#include "engine/ops/settle.h"

static Graph *finish_vector(Run *run, Matrix *matrix, Ids *ids, const char *format) {
    SCOPED_MATRIX *settled = matrix_settle(run, matrix, FORMAT_AUTO, false);
    Graph *vector = graph_create(run, settled, NULL, ids, true);
    if (vector) {
        report_text(&vector->load, "format", format);
    }
    return vector;
}

Graph *vector_from_array(Run *run, void *values, uint64_t count, Type type, Ids *ids_from,
                         const char *format) {
    SCOPED_BUFFER *buffer = buffer_adopt(run, values, count, type_size(type));
    if (ids_from && ids_from->count != count) {
        fail(&run->error, STATUS_MISMATCH,
             "the array has %" PRIu64 " values, but the graph in `ids_from` has %" PRIu32
             " vertices",
             count, ids_from->count);
        return NULL;
    }
    SCOPED_MATRIX *matrix = array_matrix(run, buffer, type, 1, count);
    return finish_vector(run, matrix, ids_from, format);
}

static void *typed_values(Run *run, const Literal *literal, Type *type) {
    if (!type_is_given(*type)) {
        *type = literal->count > 0 ? TYPE_BOOL : TYPE_FP64;
        for (size_t i = 0; i < literal->count; i++) {
            *type = type_promote(*type, type_as_written(literal->values[i]));
        }
    }
    void *values = memory_allocate(run, literal->count, type_size(*type));
    for (size_t i = 0; values && i < literal->count; i++) {
        if (!value_store(run, literal->values[i], *type, values, i, i)) {
            memory_free(values);
            return NULL;
        }
    }
    return values;
}

static bool find_columns(Run *run, IdList listed, const Ids *ids, uint32_t *columns) {
    for (size_t i = 0; i < listed.count; i++) {
        Id id = listed.items[i];
        if (!id_check_listed(run, "ids", i, &id)) {
            return false;
        }
        columns[i] = ids_find(ids, id);
        if (columns[i] == NO_INDEX) {
            return fail(&run->error, STATUS_UNKNOWN_ID,
                        "`ids` names %s, which is not a vertex of the graph in `ids_from`",
                        id_quote(id).text);
        }
    }
    return true;
}

/* Takes over `values`. */
static Matrix *place_by_id(Run *run, IdList listed, const Ids *ids, Type type, void *values) {
    Triples piece = {listed.count, memory_zeroed(run, listed.count, sizeof(uint32_t)),
                     memory_allocate(run, listed.count, sizeof(uint32_t)), values};
    if (!ids || !piece.row_of || !piece.col_of || !find_columns(run, listed, ids, piece.col_of)) {
        triples_free(&piece);
        return NULL;
    }
    BuildShape shape = {
        .rows = 1, .cols = ids->count, .type = type, .duplicates = DUPLICATES_ERROR};
    BuildReport built;
    Matrix *matrix = matrix_build(run, &shape, &piece, 1, &built);
    if (run->error.status == STATUS_AMBIGUOUS) {
        error_clear(&run->error);
        fail(&run->error, STATUS_INVALID, "`ids` names %s more than once",
             id_quote(ids_get(ids, built.conflict_col)).text);
    }
    return matrix;
}

Graph *vector_from_entries(Run *run, IdList listed, void *values, Type type, Ids *ids_from,
                           const char *format) {
    SCOPED_IDS *ids = ids_from ? ids_retain(ids_from) : ids_from_list(run, listed);
    SCOPED_MATRIX *matrix = place_by_id(run, listed, ids, type, values);
    return finish_vector(run, matrix, ids, format);
}

Graph *vector_from_literal(Run *run, const Literal *literal, Ids *ids_from, Type type) {
    if (literal->record) {
        return vector_of_records(run, literal, ids_from, NULL, "json");
    }
    void *values = typed_values(run, literal, &type);
    if (!values) {
        return NULL;
    }
    if (!literal->ids) {
        return vector_from_array(run, values, literal->count, type, ids_from, "json");
    }
    IdList listed = {literal->ids, literal->count};
    return vector_from_entries(run, listed, values, type, ids_from, "json");
}
