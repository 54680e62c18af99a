#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/device/memory.h"
#include "engine/io/snapshot/dedup.h"
#include "engine/io/snapshot/table.h"
#include "engine/matrix/build.h"

/* The fingerprints of a file's contents, which join the table once all of it has proved sound. */
typedef struct {
    DedupTable *dedup;
    Fingerprint ids[ID_SETS];
    Fingerprint components[COMPONENT_COUNT];
} Sharing;

bool read_opening_and_header(SnapshotFile *file, uint64_t limit, SnapshotHeader *header) {
    Opening opening;
    if (!block_read(file, &opening, sizeof opening)) {
        return false;
    }
    if (memcmp(opening.magic, SNAPSHOT_MAGIC, sizeof opening.magic) != 0 || opening.version == 0) {
        return snapshot_damaged(file->run, "it does not open as one");
    }
    if (opening.version > SNAPSHOT_VERSION) {
        return fail(&file->run->error, STATUS_CONFLICT,
                    "the snapshot has format version %" PRIu32 ", and this release reads up to %d; "
                    "use a newer release",
                    opening.version, SNAPSHOT_VERSION);
    }
    return opening.version == 1 ? read_version_1_header(file, limit, header)
                                : read_version_2_header(file, limit, header);
}

static Ids *read_integer_ids(const SnapshotFile *file, const StoredIds *stored, Place place) {
    int64_t *integers = memory_allocate(file->run, stored->count, sizeof *integers);
    block_read_at(file, place, integers);
    return ids_adopt_stored_integers(file->run, integers, stored->count);
}

static bool offsets_fill_text(const uint64_t *offsets, const StoredIds *stored) {
    bool fills = offsets[0] == 0 && offsets[stored->count] == stored->text_bytes;
    for (uint64_t index = 0; index < stored->count; index++) {
        fills &= offsets[index] <= offsets[index + 1];
    }
    return fills;
}

static Ids *read_text_ids(const SnapshotFile *file, const StoredIds *stored, const Place *places) {
    Run *run = file->run;
    uint64_t *offsets = memory_allocate(run, stored->count + 1, sizeof *offsets);
    char *text = memory_allocate(run, stored->text_bytes, 1);
    if (block_read_at(file, places[0], offsets) && block_read_at(file, places[1], text) &&
        !offsets_fill_text(offsets, stored)) {
        snapshot_damaged(run, "the ids do not fill their text in order");
    }
    return ids_adopt_stored_texts(run, offsets, text, stored->count);
}

Ids *read_stored_ids(const SnapshotFile *file, const StoredIds *stored, const Place *places) {
    Run *run = file->run;
    SCOPED_IDS *ids = stored->kind == STORED_INTEGERS ? read_integer_ids(file, stored, places[0])
                      : stored->kind == STORED_TEXTS
                          ? read_text_ids(file, stored, places)
                          : ids_range(run, stored->first, stored->count, false);
    if (!ids || failed(&run->error)) {
        return NULL;
    }
    ids->declared = stored->declared != 0;
    ids->by_position = stored->declared == COUNT_OF_POSITIONS && stored->kind == STORED_RANGE &&
                       stored->first == 0;
    return check_stored_ids(run, ids) ? ids_retain(ids) : NULL;
}

static void make_valid_bools(Run *run, const SnapshotHeader *header, uint8_t *values,
                             uint64_t count) {
    size_t size = type_size(header->type);
    for (uint32_t bools = bool_bytes(header); bools != 0; bools &= bools - 1) {
        uint8_t *first = values + __builtin_ctz(bools);
#pragma omp parallel for num_threads(run_threads(run, count))
        for (uint64_t i = 0; i < count; i++) {
            first[i * size] = first[i * size] != 0;
        }
    }
}

static bool read_component(const SnapshotFile *file, const SnapshotHeader *header, int array,
                           Sharing *sharing, Matrix *matrix) {
    Component component = STORED_COMPONENTS[array - ARRAY_FIRST_COMPONENT];
    Place place = header->places[array];
    Fingerprint fingerprint = fingerprint_of_component(file, header, array);
    sharing->components[component] = fingerprint;
    const DedupEntry *entry = dedup_find_component(sharing->dedup, file, place, fingerprint);
    if (entry) {
        matrix->components[component] = buffer_retain(entry->buffer);
        if (component == COMPONENT_ROW_LIST) {
            matrix->components[COMPONENT_ROW_HASH] = buffer_retain(entry->row_hash);
        }
        return true;
    }
    void *data = matrix_allocate(file->run, matrix, component, place.bytes, 1);
    if (!block_read_at(file, place, data)) {
        return false;
    }
    if (component == COMPONENT_VALUES) {
        make_valid_bools(file->run, header, data, matrix_slots(matrix));
    }
    return true;
}

static Matrix *read_matrix(const SnapshotFile *file, const SnapshotHeader *header,
                           const Ids *labels, Sharing *sharing) {
    Run *run = file->run;
    SCOPED_MATRIX *matrix = matrix_create(run, STORED_FORMATS[header->format], header->type,
                                          header->rows, header->cols);
    if (!matrix) {
        return NULL;
    }
    matrix->entries = header->entries;
    matrix->stored_rows = header->stored_rows;
    matrix->wide_offsets = header->flags & FLAG_WIDE_OFFSETS;
    matrix->symmetric = header->flags & FLAG_SYMMETRIC;
    matrix->loop_free = header->flags & FLAG_LOOP_FREE;
    if (header->flags & FLAG_ISO) {
        RecordBytes value = header->iso_value;
        make_valid_bools(run, header, (uint8_t *)&value, 1);
        memcpy(&matrix->iso_value.as, &value, type_size(matrix->type));
    }
    for (int array = ARRAY_FIRST_COMPONENT; array < ARRAY_COUNT; array++) {
        if (header->places[array].offset != 0 &&
            !read_component(file, header, array, sharing, matrix)) {
            return NULL;
        }
    }
    Buffer *row_list = matrix->components[COMPONENT_ROW_LIST];
    bool needs_hash = row_list && !matrix->components[COMPONENT_ROW_HASH];
    return check_stored_matrix(run, matrix, labels) &&
                   (!needs_hash || matrix_hash_rows(run, matrix, buffer_data(row_list)))
               ? matrix_retain(matrix)
               : NULL;
}

/* `notes` has two terminators beyond its end. A kind that is not known is passed over. */
static void apply_notes(Graph *graph, const char *notes, const char *end) {
    while (notes < end) {
        const char *name = notes + 1;
        const char *value = notes + strlen(notes) + 1;
        if (*notes == 'G') {
            snprintf(graph->name, sizeof graph->name, "%s", value);
        } else if (*notes == 'S') {
            graph->stamp = strtoull(value, NULL, 16);
        } else if (*notes == 'T') {
            report_text(&graph->load, name, value);
        } else if (*notes == 'N') {
            report_number(&graph->load, name, strtoll(value, NULL, 10));
        } else if (*notes == 'F') {
            report_flag(&graph->load, name, *value != '0');
        } else if (*notes == 'W') {
            report_warning(&graph->load, "%s", value);
        }
        notes = value + strlen(value) + 1;
    }
}

typedef struct {
    Ids *of[ID_SETS];
} IdSets;

static void id_sets_release(IdSets *sets) {
    for (int set = 0; set < ID_SETS; set++) {
        ids_release(sets->of[set]);
    }
}

static bool read_id_sets(const SnapshotFile *file, const SnapshotHeader *header, Sharing *sharing,
                         IdSets *sets) {
    for (int set = 0; set < ID_SETS && !failed(&file->run->error); set++) {
        if (header->ids[set].kind == STORED_AS_COLUMNS) {
            sets->of[set] = ids_retain(sets->of[COLUMN_IDS]);
        } else if (header->ids[set].kind != STORED_NONE) {
            const Place *places = &header->places[array_of_ids(set)];
            sharing->ids[set] = fingerprint_of_ids(file, header, set);
            Ids *known = dedup_find_ids(sharing->dedup, file, places, sharing->ids[set]);
            sets->of[set] =
                known ? ids_retain(known) : read_stored_ids(file, &header->ids[set], places);
        }
    }
    if (failed(&file->run->error)) {
        return false;
    }
    bool is_square = sets->of[ROW_IDS] && ids_equal(sets->of[ROW_IDS], sets->of[COLUMN_IDS]);
    return is_square || !sets->of[ROW_IDS] || (header->flags & FLAG_DIRECTED) ||
           snapshot_damaged(file->run, "it is undirected, but its rows are not its columns");
}

static bool add_to_dedup(Run *run, const SnapshotHeader *header, const Sharing *sharing,
                         const IdSets *sets, const Matrix *matrix) {
    bool is_offered = true;
    for (int set = 0; is_offered && set < ID_SETS; set++) {
        is_offered =
            !sets->of[set] || header->ids[set].kind == STORED_AS_COLUMNS ||
            dedup_add(run, sharing->dedup, (DedupEntry){sharing->ids[set], .ids = sets->of[set]});
    }
    for (size_t i = 0; is_offered && i < COUNT_OF(STORED_COMPONENTS); i++) {
        Component component = STORED_COMPONENTS[i];
        DedupEntry entry = {sharing->components[component],
                            .buffer = matrix->components[component]};
        if (component == COMPONENT_ROW_LIST) {
            entry.row_hash = matrix->components[COMPONENT_ROW_HASH];
        }
        is_offered = !entry.buffer || dedup_add(run, sharing->dedup, entry);
    }
    return is_offered;
}

static bool place_part(Run *run, const StoredPart *part, Graph *graph) {
    graph->stored_set = part->set;
    graph->place =
        (PartPlace){(int)part->count, (int)part->index, .rows = {part->first_row, part->end_row},
                    .is_symmetric = part->flags & PART_OF_SYMMETRIC};
    return check_stored_part(run, graph->matrix, graph->place.rows);
}

Graph *read_contents(SnapshotFile *file, uint64_t limit, DedupTable *dedup) {
    Run *run = file->run;
    Sharing sharing = {.dedup = dedup};
    SnapshotHeader header = {0};
    if (!read_opening_and_header(file, limit, &header)) {
        return NULL;
    }
    SCOPED_MEMORY char *notes = memory_zeroed(run, header.notes_bytes + 2, 1);
    CLEANUP(id_sets_release) IdSets ids = {0};
    if (!block_read_at(file, header.places[ARRAY_NOTES], notes) ||
        !read_id_sets(file, &header, &sharing, &ids)) {
        return NULL;
    }
    SCOPED_MATRIX *matrix = read_matrix(file, &header, ids.of[LABEL_IDS], &sharing);
    SCOPED_GRAPH *graph = graph_keep(run, matrix, ids.of[ROW_IDS], ids.of[COLUMN_IDS]);
    if (!graph ||
        !graph_set_record(run, graph, header.type == TYPE_RECORD ? &header.record : NULL) ||
        (header.part.count > 0 && !place_part(run, &header.part, graph)) ||
        (dedup && !add_to_dedup(run, &header, &sharing, &ids, graph->matrix))) {
        return NULL;
    }
    if (header.table.offset != 0 || header.segments.offset != 0) {
        graph->table = read_table_sections(file, &header);
        if (!graph->table) {
            return NULL;
        }
    }
    graph->labels = ids_retain(ids.of[LABEL_IDS]);
    graph->directed = header.flags & FLAG_DIRECTED;
    graph->self_loops = header.self_loops;
    graph->version = header.version;
    apply_notes(graph, notes, notes + header.notes_bytes);
    return graph_retain(graph);
}
