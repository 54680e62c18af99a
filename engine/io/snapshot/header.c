/* What follows from a header, in any version. */
#include "engine/io/snapshot/format.h"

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

bool header_is_in_range(const SnapshotHeader *header, uint64_t file_bytes) {
    if (header->flags > ALL_FLAGS || header->format >= COUNT_OF(STORED_FORMATS) ||
        header->rows > MAX_DIMENSION || header->cols > MAX_DIMENSION ||
        header->notes_bytes > MAX_NOTES_BYTES || header->self_loops > header->entries ||
        header->version < 0) {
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

static bool stored_component(const SnapshotHeader *header, Component component, uint64_t *bytes) {
    Format format = STORED_FORMATS[header->format];
    bool dense = format_is_dense(format);
    uint64_t slots = dense ? header->rows * header->cols : header->entries;
    switch (component) {
    case COMPONENT_OFFSETS:
        *bytes = (header->stored_rows + 1) * (header->flags & FLAG_WIDE_OFFSETS ? 8 : 4);
        return !dense;
    case COMPONENT_ROW_LIST:
        *bytes = header->stored_rows * sizeof(uint32_t);
        return format == FORMAT_HYPERSPARSE;
    case COMPONENT_BITMAP:
        *bytes = slots;
        return format == FORMAT_BITMAP;
    case COMPONENT_INDICES:
        *bytes = slots * sizeof(uint32_t);
        return !dense;
    default:
        *bytes = slots * type_size(header->type);
        return !(header->flags & FLAG_ISO);
    }
}

bool stored_array(const SnapshotHeader *header, int array, uint64_t *bytes) {
    if (array == ARRAY_NOTES) {
        *bytes = header->notes_bytes;
        return true;
    }
    if (array >= ARRAY_FIRST_COMPONENT) {
        return stored_component(header, STORED_COMPONENTS[array - ARRAY_FIRST_COMPONENT], bytes);
    }
    int set = (array - ARRAY_FIRST_IDS) / 2;
    const StoredIds *ids = &header->ids[set];
    bool is_text = ids->kind == STORED_TEXTS;
    if (array == array_of_ids(set)) {
        *bytes = (ids->count + is_text) * sizeof(uint64_t);
        return is_text || ids->kind == STORED_INTEGERS;
    }
    *bytes = ids->text_bytes;
    return is_text;
}

uint32_t bool_bytes(const SnapshotHeader *header) {
    uint32_t bytes = header->type == TYPE_BOOL;
    for (int i = 0; i < header->record.count; i++) {
        const RecordField *field = &header->record.fields[i];
        bytes |= (uint32_t)(field->type == TYPE_BOOL) << field->offset;
    }
    return bytes;
}
