#include "engine/call/vertex_fields.h"

#include "engine/algebra/expression/code.h"
#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"

bool record_has_vertices(const RecordType *record) {
    for (int i = 0; record && i < record->count; i++) {
        if (record->fields[i].is_vertex) {
            return true;
        }
    }
    return false;
}

static bool is_vertex_at(const RecordType *record, uint32_t offset) {
    for (int i = 0; record && i < record->count; i++) {
        if (record->fields[i].offset == offset) {
            return record->fields[i].is_vertex;
        }
    }
    return false;
}

/* Where an instruction's value comes from. For a record, that is where its vertex fields do. */
typedef struct {
    int sources;
    const RecordType *record;
} Origin;

static Origin origin_of_input(const Function *function, FunctionInput input) {
    if (input != INPUT_X && input != INPUT_Y) {
        return (Origin){1 << input, NULL};
    }
    const RecordType *record = input == INPUT_X ? function->x.record : function->y.record;
    return (Origin){record_has_vertices(record) ? 1 << input : READS_NOTHING, record};
}

static Origin origin_of(const Function *function, const Instruction *instruction,
                        const Origin *origins) {
    Origin from[3] = {0};
    for (int i = 0; i < opcode_operand_count(instruction->opcode); i++) {
        from[i] = origins[instruction->operands[i]];
    }
    bool is_vertex = is_vertex_at(from[0].record, instruction->detail);
    switch ((Opcode)instruction->opcode) {
    case OPCODE_INPUT:
        return origin_of_input(function, instruction->detail);
    case OPCODE_CONSTANT:
        return (Origin){.record =
                            instruction->type == TYPE_RECORD ? function->output.record : NULL};
    case OPCODE_GET_FIELD:
        return (Origin){is_vertex ? from[0].sources : READS_NOTHING, NULL};
    case OPCODE_SET_FIELD:
        return (Origin){from[0].sources | (is_vertex ? from[1].sources : 0), from[0].record};
    case OPCODE_CHOOSE:
        return (Origin){from[1].sources | from[2].sources, from[1].record};
    case OPCODE_ARGUMENT:
    case OPCODE_CAST:
    case OPCODE_UNARY:
    case OPCODE_BINARY:
        break;
    }
    return (Origin){from[0].sources | from[1].sources, NULL};
}

int vertex_sources(const Function *function) {
    Origin origins[MAX_INSTRUCTIONS];
    int sources = READS_NOTHING;
    for (int i = 0; i < function->length; i++) {
        origins[i] = origin_of(function, &function->code[i], origins);
        if (function->code[i].opcode == OPCODE_GET_FIELD) {
            sources |= origins[i].sources & READS_BOTH;
        }
        if (i == function->result && function->output.record) {
            sources |= origins[i].sources;
        }
    }
    return sources;
}

bool picks_vertex_field(const Function *function) {
    const Instruction *widened = &function->code[function->result];
    if (widened->opcode != OPCODE_CAST || widened->type != TYPE_INT64) {
        return false;
    }
    const Instruction *read = &function->code[widened->operands[0]];
    return read->opcode == OPCODE_GET_FIELD &&
           function->code[read->operands[0]].opcode == OPCODE_INPUT &&
           is_vertex_at(function->x.record, read->detail);
}

/* The ids of the first of these positions that has any. */
static Ids *ids_of_positions(PositionIds at, int positions) {
    return positions & READS_K && at.k   ? at.k
           : positions & READS_I && at.i ? at.i
           : positions & READS_J         ? at.j
                                         : NULL;
}

bool check_vertex_sources(const Function *function, PositionIds at, const char *field,
                          Error *error) {
    int sources = vertex_sources(function);
    const Ids *chosen = ids_of_positions(at, sources);
    for (int position = READS_I; position <= READS_J; position *= 2) {
        const Ids *ids = ids_of_positions(at, position);
        if (sources & position && (!ids || !ids_equal(ids, chosen))) {
            return fail(
                error, STATUS_INVALID,
                "`%s`: a record's vertex fields name one set of vertices, and %s; make the "
                "field int32 to hold a bare position",
                field, ids ? "these positions count along two" : "this position counts along none");
        }
    }
    return true;
}

/* Those of the positions that the function stores, or else may compare with a vertex field. */
static Ids *ids_in_play(const Function *function, PositionIds at, int sources) {
    Ids *stored = ids_of_positions(at, sources);
    return stored ? stored : ids_of_positions(at, function->reads);
}

static Ids *labels_used(const Graph *const graphs[2], int sources, int side) {
    return sources & (side == 0 ? READS_X : READS_Y) && graphs[side] ? graphs[side]->labels : NULL;
}

Ids *likely_vertex_ids(const Function *function, PositionIds at, const Graph *const graphs[2]) {
    int sources = vertex_sources(function);
    Ids *choices[] = {ids_in_play(function, at, sources), labels_used(graphs, sources, 0),
                      labels_used(graphs, sources, 1)};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (choices[i]) {
            return choices[i];
        }
    }
    return ids_of_positions(at, READS_POSITION);
}

/* With no position in play any ids will do that hold the operands'. The job's own are best, since a
 * later job on the same graph then has nothing to match. */
static Ids *ids_holding_labels(Run *run, PositionIds at, Ids *x_labels, Ids *y_labels) {
    Ids *own = ids_of_positions(at, READS_POSITION);
    if (!x_labels && !y_labels) {
        return ids_retain(own);
    }
    SCOPED_IDS *both = x_labels && y_labels ? ids_union(run, x_labels, y_labels)
                                            : ids_retain(x_labels ? x_labels : y_labels);
    if (!both || !own || own->by_position) {
        return ids_retain(both);
    }
    SCOPED_IDS *all = aligned_union(run, own, both);
    return ids_retain(all && ids_equal(all, own) ? own : both);
}

bool match_vertex_fields(Run *run, const Function *function, PositionIds at, bool is_union,
                         const Graph *const graphs[2], Matrix **matrices[2], Ids **labels) {
    int sources = vertex_sources(function) | (is_union && function->output.record ? READS_BOTH : 0);
    bool gives_vertices = record_has_vertices(function->output.record);
    if (!gives_vertices && !(sources & READS_BOTH)) {
        return true;
    }
    Ids *from[] = {labels_used(graphs, sources, 0), labels_used(graphs, sources, 1)};
    Ids *in_play = ids_in_play(function, at, sources);
    SCOPED_IDS *ids = in_play ? ids_retain(in_play) : ids_holding_labels(run, at, from[0], from[1]);
    for (int side = 0; side < 2; side++) {
        if (ids && from[side]) {
            matrix_replace(
                matrices[side],
                relabel_vertex_fields(run, *matrices[side], graphs[side]->record, from[side], ids));
        }
    }
    *labels = gives_vertices ? ids_retain(ids) : NULL;
    return !failed(&run->error);
}

typedef struct {
    const RecordType *record;
    const Ids *from;
    const uint32_t *map;
} Relabelling;

/* A position outside its ids names no vertex. */
static bool relabel_record(Run *run, const Relabelling *relabelling, RecordBytes *value) {
    for (int i = 0; i < relabelling->record->count; i++) {
        const RecordField *field = &relabelling->record->fields[i];
        if (!field->is_vertex) {
            continue;
        }
        uint32_t position = 0;
        memcpy(&position, (char *)value + field->offset, sizeof position);
        bool is_named = position < relabelling->from->count;
        uint32_t moved = is_named ? relabelling->map[position] : NO_INDEX;
        if (is_named && moved == NO_INDEX) {
            return fail(&run->error, STATUS_UNKNOWN_ID,
                        "a record's `%s` is %s, which is not among the vertices that this job's "
                        "positions count along",
                        field->name, id_quote(ids_get(relabelling->from, position)).text);
        }
        memcpy((char *)value + field->offset, &moved, sizeof moved);
    }
    return true;
}

/* On the host, since it happens once: what comes of it has the new ids. */
static Matrix *relabel_values(Run *run, Matrix *matrix, const Relabelling *relabelling) {
    uint64_t count = matrix_slots(matrix);
    SCOPED_MEMORY RecordBytes *values = memory_allocate(run, count, sizeof *values);
    const void *source = values ? buffer_read(run, matrix->components[COMPONENT_VALUES]) : NULL;
    bool is_done = source && copy_to_host(run, values, source, count * sizeof *values);
    Pacer pacer = {run, 0};
    for (uint64_t i = 0; is_done && i < count; i++) {
        is_done = relabel_record(run, relabelling, &values[i]) && pacer_continues(&pacer, 1);
    }
    SCOPED_BUFFER *buffer = is_done ? buffer_from_host(run, values, count, sizeof *values) : NULL;
    return buffer ? matrix_with_values(run, matrix, TYPE_RECORD, buffer) : NULL;
}

Matrix *relabel_vertex_fields(Run *run, Matrix *matrix, const RecordType *record, const Ids *from,
                              const Ids *to) {
    if (!matrix || matrix->entries == 0 || !record_has_vertices(record) || ids_equal(from, to)) {
        return matrix_retain(matrix);
    }
    SCOPED_MEMORY uint32_t *map = ids_map(run, from, to);
    Relabelling relabelling = {record, from, map};
    if (!map) {
        return NULL;
    }
    if (matrix_is_iso(matrix)) {
        Scalar value = matrix->iso_value;
        return relabel_record(run, &relabelling, &value.as.record)
                   ? matrix_with_iso(run, matrix, value)
                   : NULL;
    }
    /* What a bitmap's absent slots hold names nothing. */
    SCOPED_MATRIX *entries =
        matrix->format == FORMAT_BITMAP ? matrix_as_compressed(run, matrix) : matrix_retain(matrix);
    return entries ? relabel_values(run, entries, &relabelling) : NULL;
}
