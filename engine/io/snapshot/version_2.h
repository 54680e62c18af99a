/* Version 2 is a series of named sections, each a heading and a body in blocks of their own. */
#pragma once

#include "engine/io/snapshot/format.h"

/* Names are padded with zeros, and have at least one. */
enum { STORED_NAME_BYTES = 16, STORED_FIELD_NAME_BYTES = 32 };

/* A reader that does not know such a section may pass over it. It must refuse any other. */
enum { SECTION_OPTIONAL = 1 };

typedef struct {
    char name[STORED_NAME_BYTES];
    uint32_t flags;
    uint32_t index; /* Which it is, of several by one name. */
    uint64_t bytes; /* Of its body. */
} SectionHeading;

typedef struct {
    int64_t version;
    uint64_t flags;
    uint64_t format;
    uint64_t rows;
    uint64_t cols;
    uint64_t stored_rows;
    uint64_t entries;
    uint64_t self_loops;
    char type[STORED_NAME_BYTES];
    RecordBytes iso_value;
    StoredIds ids[ID_SETS];
} MatrixSection;

/* The section `record` has one for each field. */
typedef struct {
    char name[STORED_FIELD_NAME_BYTES];
    char type[STORED_NAME_BYTES];
    uint64_t offset;
} StoredField;

static_assert(sizeof(SectionHeading) == 32 && sizeof(MatrixSection) == 216 &&
                  sizeof(StoredField) == 56,
              "none may have padding");
static_assert(MAX_FIELD_NAME_LENGTH + 1 == STORED_FIELD_NAME_BYTES, "a field's name must fit");

/* A name from the file, as it can stand in a log. */
const char *printable(char *name, size_t capacity);

/* Both fail with STATUS_CONFLICT. */
bool refuse_section(Run *run, SectionHeading heading);
bool refuse_type(Run *run, const char *name);

/* With its heading and checksums. */
uint64_t section_bytes(uint64_t body_bytes);
bool write_section(SnapshotFile *file, int section, const void *body, uint64_t bytes);

/* A table has many of this name, after its `segments`. */
#define COLUMN_SECTION "column"

/* The arrays' sections come first in this numbering, as format.h has them. */
enum {
    SECTION_MATRIX = ARRAY_COUNT,
    SECTION_RECORD,
    SECTION_TABLE,
    SECTION_SEGMENTS,
    SECTION_PART,
    SECTION_END,
    SECTION_COUNT
};

static const struct {
    const char *name;
    uint32_t index;
} SECTIONS[SECTION_COUNT] = {
    {"notes", 0},
    {"ids", COLUMN_IDS},
    {"id_text", COLUMN_IDS},
    {"ids", ROW_IDS},
    {"id_text", ROW_IDS},
    {"ids", LABEL_IDS},
    {"id_text", LABEL_IDS},
    {"offsets", 0},
    {"row_list", 0},
    {"bitmap", 0},
    {"indices", 0},
    {"values", 0},
    [SECTION_MATRIX] = {"matrix", 0},
    [SECTION_RECORD] = {"record", 0},
    [SECTION_TABLE] = {"table", 0},
    [SECTION_SEGMENTS] = {"segments", 0},
    [SECTION_PART] = {"part", 0},
    [SECTION_END] = {"end", 0},
};
