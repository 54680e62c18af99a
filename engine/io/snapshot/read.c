#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "engine/device/memory.h"
#include "engine/io/snapshot/dedup.h"
#include "engine/matrix/build.h"

/* The fingerprints of a file's contents, which join the table once all of it has proved sound. */
typedef struct {
    DedupTable *dedup;
    Fingerprint ids[ID_SETS];
    Fingerprint components[COMPONENT_COUNT];
} Sharing;

static bool read_opening(Sections *file) {
    Opening opening;
    if (!section_read(file, &opening, sizeof opening)) {
        return false;
    }
    if (memcmp(opening.magic, SNAPSHOT_MAGIC, sizeof opening.magic) != 0 || opening.version == 0) {
        return snapshot_damaged(file->run, "it does not open as one");
    }
    return opening.version <= SNAPSHOT_VERSION ||
           fail(&file->run->error, STATUS_CONFLICT,
                "the snapshot has format version %" PRIu32 ", and this release reads up to %d; "
                "use a newer release",
                opening.version, SNAPSHOT_VERSION);
}

static bool ids_are_in_range(const SnapshotHeader *header, int set, uint64_t file_bytes) {
    const StoredIds *ids = &header->ids[set];
    int64_t last = 0;
    if (ids->kind == STORED_AS_COLUMNS) {
        return set != COLUMN_IDS && header->ids[COLUMN_IDS].kind != STORED_NONE &&
               (set == LABEL_IDS || header->rows == header->cols);
    }
    if (ids->kind == STORED_NONE) {
        return set == LABEL_IDS || (header->rows == 1 && header->ids[ROW_IDS].kind == STORED_NONE);
    }
    return ids->kind <= STORED_TEXTS && ids->count <= MAX_DIMENSION &&
           ids->text_bytes <= file_bytes &&
           (set == LABEL_IDS || ids->count == (set == ROW_IDS ? header->rows : header->cols)) &&
           (ids->count == 0 || !__builtin_add_overflow(ids->first, ids->count - 1, &last));
}

/* Bounds each count by the file's size, so that no length that is made from them overflows. */
static bool header_is_in_range(const SnapshotHeader *header, uint64_t file_bytes) {
    if (header->flags > ALL_FLAGS || header->format >= COUNT_OF(STORED_FORMATS) ||
        header->type >= COUNT_OF(STORED_TYPES) || header->rows > MAX_DIMENSION ||
        header->cols > MAX_DIMENSION || header->notes_bytes > MAX_NOTES_BYTES ||
        header->self_loops > header->entries || header->version < 0) {
        return false;
    }
    for (int set = 0; set < ID_SETS; set++) {
        if (!ids_are_in_range(header, set, file_bytes)) {
            return false;
        }
    }
    Format format = STORED_FORMATS[header->format];
    uint64_t slots = format_is_dense(format) ? header->rows * header->cols : header->entries;
    return (format == FORMAT_HYPERSPARSE ? header->stored_rows <= header->rows
                                         : header->stored_rows == header->rows) &&
           (slots <= file_bytes || (format == FORMAT_FULL && (header->flags & FLAG_ISO)));
}

static bool read_header(Sections *file, SnapshotHeader *header) {
    struct stat status;
    if (!read_opening(file) || !section_read(file, header, sizeof *header)) {
        return false;
    }
    if (fstat(file->descriptor, &status) != 0) {
        return fail(&file->run->error, STATUS_INTERNAL, "cannot find the snapshot's size");
    }
    return (header_is_in_range(header, status.st_size) &&
            stored_bytes(header) == (uint64_t)status.st_size) ||
           snapshot_damaged(file->run, "its size is not what its header says");
}

static Ids *read_ids(Sections *file, const StoredIds *stored) {
    Run *run = file->run;
    SCOPED_IDS *ids = ids_range(run, stored->first, stored->count, stored->declared != 0);
    if (!ids) {
        return NULL;
    }
    ids->by_position = stored->declared == COUNT_OF_POSITIONS && stored->kind == STORED_RANGE &&
                       stored->first == 0;
    if (stored->kind == STORED_INTEGERS) {
        ids->kind = IDS_INTEGER;
        ids->integers = memory_allocate(run, stored->count, sizeof *ids->integers);
        section_read(file, ids->integers, stored->count * sizeof *ids->integers);
    } else if (stored->kind == STORED_TEXTS) {
        ids->kind = IDS_TEXT;
        ids->text_offsets = memory_allocate(run, stored->count + 1, sizeof(uint64_t));
        ids->text = memory_allocate(run, stored->text_bytes, 1);
        if (section_read(file, ids->text_offsets, (stored->count + 1) * sizeof(uint64_t)) &&
            section_read(file, ids->text, stored->text_bytes) &&
            ids->text_offsets[stored->count] != stored->text_bytes) {
            snapshot_damaged(run, "the ids do not fill their text");
        }
    }
    return !failed(&run->error) && check_stored_ids(run, ids) ? ids_retain(ids) : NULL;
}

static void make_valid_bools(Run *run, uint8_t *bytes, uint64_t count) {
#pragma omp parallel for num_threads(run_threads(run, count))
    for (uint64_t i = 0; i < count; i++) {
        bytes[i] = bytes[i] != 0;
    }
}

static bool read_component(Sections *file, const SnapshotHeader *header, Component component,
                           Sharing *sharing, Matrix *matrix) {
    Fingerprint fingerprint = fingerprint_of_component(file, header, component);
    sharing->components[component] = fingerprint;
    const DedupEntry *entry = dedup_find_component(sharing->dedup, file, fingerprint);
    if (entry) {
        matrix->components[component] = buffer_retain(entry->buffer);
        if (component == COMPONENT_ROW_LIST) {
            matrix->components[COMPONENT_ROW_HASH] = buffer_retain(entry->row_hash);
        }
        return true;
    }
    void *data = matrix_allocate(file->run, matrix, component, fingerprint.bytes, 1);
    if (!section_read(file, data, fingerprint.bytes)) {
        return false;
    }
    if (component == COMPONENT_VALUES && matrix->type == TYPE_BOOL) {
        make_valid_bools(file->run, data, fingerprint.bytes);
    }
    return true;
}

static Matrix *read_matrix(Sections *file, const SnapshotHeader *header, const Ids *labels,
                           Sharing *sharing) {
    Run *run = file->run;
    SCOPED_MATRIX *matrix = matrix_create(run, STORED_FORMATS[header->format],
                                          STORED_TYPES[header->type], header->rows, header->cols);
    if (!matrix) {
        return NULL;
    }
    matrix->entries = header->entries;
    matrix->stored_rows = header->stored_rows;
    matrix->wide_offsets = header->flags & FLAG_WIDE_OFFSETS;
    matrix->symmetric = header->flags & FLAG_SYMMETRIC;
    matrix->loop_free = header->flags & FLAG_LOOP_FREE;
    if (header->flags & FLAG_ISO) {
        int64_t bits = matrix->type == TYPE_BOOL ? header->iso_value != 0 : header->iso_value;
        memcpy(&matrix->iso_value.as, &bits, type_size(matrix->type));
    }
    for (size_t i = 0; i < COUNT_OF(STORED_COMPONENTS); i++) {
        uint64_t bytes = 0;
        if (stored_component(header, STORED_COMPONENTS[i], &bytes) &&
            !read_component(file, header, STORED_COMPONENTS[i], sharing, matrix)) {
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

static bool read_id_sets(Sections *file, const SnapshotHeader *header, Sharing *sharing,
                         IdSets *sets) {
    for (int set = 0; set < ID_SETS && !failed(&file->run->error); set++) {
        if (header->ids[set].kind == STORED_AS_COLUMNS) {
            sets->of[set] = ids_retain(sets->of[COLUMN_IDS]);
        } else if (header->ids[set].kind != STORED_NONE) {
            sharing->ids[set] = fingerprint_of_ids(file, &header->ids[set]);
            Ids *known = dedup_find_ids(sharing->dedup, file, sharing->ids[set]);
            sets->of[set] = known ? ids_retain(known) : read_ids(file, &header->ids[set]);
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

Graph *snapshot_read(Run *run, int descriptor, DedupTable *dedup) {
    Sharing sharing = {.dedup = dedup};
    Sections file = {.run = run, .descriptor = descriptor};
    SnapshotHeader header;
    if (!read_header(&file, &header)) {
        return NULL;
    }
    SCOPED_MEMORY char *notes = memory_zeroed(run, header.notes_bytes + 2, 1);
    CLEANUP(id_sets_release) IdSets ids = {0};
    if (!section_read(&file, notes, header.notes_bytes) ||
        !read_id_sets(&file, &header, &sharing, &ids)) {
        return NULL;
    }
    SCOPED_MATRIX *matrix = read_matrix(&file, &header, ids.of[LABEL_IDS], &sharing);
    SCOPED_GRAPH *graph = graph_keep(run, matrix, ids.of[ROW_IDS], ids.of[COLUMN_IDS]);
    if (!graph || (dedup && !add_to_dedup(run, &header, &sharing, &ids, graph->matrix))) {
        return NULL;
    }
    graph->labels = ids_retain(ids.of[LABEL_IDS]);
    graph->directed = header.flags & FLAG_DIRECTED;
    graph->self_loops = header.self_loops;
    graph->version = header.version;
    apply_notes(graph, notes, notes + header.notes_bytes);
    return graph_retain(graph);
}
