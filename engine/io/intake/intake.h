/* A graph between its file and its matrix: the entries as they were read, in parts that threads
 * fill side by side, and what the file said about them. */
#pragma once

#include "engine/io/intake/dictionary.h"
#include "engine/io/text/number.h"

typedef enum { SIDE_ROWS, SIDE_COLS, SIDE_COUNT } Side;

/* What a reader may want to warn of, with the first line on which it was seen. */
typedef enum {
    NOTE_EXTRA_FIELDS,
    NOTE_TEXT_ID,
    NOTE_TAGGED_COMMENT,
    NOTE_REPEATED_HEADER,
    NOTE_COUNT
} Note;

/* One end of a part's entries. */
typedef struct {
    /* Indices, if the file declares its sizes. Otherwise the ids themselves while each fits, and
     * else the dictionary's codes. NULL if the entries have no such end. */
    uint32_t *codes;
    uint32_t largest;
    bool encoded;
    Id *pending; /* The ids to encode when the part closes, once one has not fitted. */
} Ends;

typedef struct {
    uint64_t count;
    uint64_t capacity;
    Ends ends[SIDE_COUNT];
    void *weights;
    Type type; /* The intake's; if that is TYPE_AUTO, the widest so far, with bools as int64. */
    uint64_t lines;
    uint64_t noted_lines[NOTE_COUNT];
    Fault fault;
} Part;

typedef struct {
    Run *run;
    const LoadOptions *options;
    Decimal decimal;
    char delimiter; /* The option's, or 0. */
    LoadReport report;

    /* Set by the reader before it adds a part. */
    bool declared; /* The vertices are 1..rows and 1..cols. */
    uint32_t rows;
    uint32_t cols;
    bool vertices_only;
    bool bipartite;
    bool weighted;
    Type type;
    bool undirected;        /* Unless `directed` is given. */
    bool mirrored;          /* Each entry stands for its transpose too, whatever `directed` says. */
    Duplicates repeats;     /* Unless `duplicates` is given. */
    uint64_t doubtful_line; /* The first entry's, if it may be a header. */

    Ids *more_vertices;
    Part **parts;
    size_t part_count;
    size_t part_capacity;
    Dictionary *dictionaries[SIDE_COUNT];
    uint64_t lines;
    uint64_t noted_lines[NOTE_COUNT];
} Intake;

/* Checks the options. The intake may be freed even if this fails. */
bool intake_begin(Intake *intake, Run *run, const LoadOptions *options);
void intake_free(Intake *intake);

#define SCOPED_INTAKE CLEANUP(intake_free) Intake

/* Appends an empty part. One thread at a time. */
Part *intake_add_part(Intake *intake);

uint64_t intake_entries(const Intake *intake);

bool intake_ignores_weights(const Intake *intake);

/* Turns every part's codes into indices of the ids that it gives, one for each side. */
bool intake_resolve_ids(Intake *intake, Ids **row_ids, Ids **col_ids);

/* Uses up the parts. */
Graph *intake_finish(Intake *intake);

/* To fill a part: open it; for each entry, set its ends and weight and add 1 to `count`; close it.
 */
bool part_open(const Intake *intake, Part *part, uint64_t capacity);
bool part_close(const Intake *intake, Part *part);

/* Keeps an id for the dictionary. Its text must last until the part closes. */
bool part_defer_id(const Intake *intake, Part *part, Side side, Id id);

static inline bool part_set_id(const Intake *intake, Part *part, Side side, Id id) {
    Ends *ends = &part->ends[side];
    if (ends->pending || id.text || (uint64_t)id.integer > UINT32_MAX) {
        return part_defer_id(intake, part, side, id);
    }
    ends->codes[part->count] = id.integer;
    ends->largest = id.integer > ends->largest ? id.integer : ends->largest;
    return true;
}

/* `weight` has the intake's type, or is a bool, int64 or fp64 if that is TYPE_AUTO. */
void part_set_weight(const Intake *intake, Part *part, Scalar weight);

/* Widens the weights of a part of a TYPE_AUTO intake to `type`, which is how they are then kept. */
void part_settle_weights(Part *part, Type type);

/* These read a field of the scanner's latest record into the next entry, or refuse the line. */
bool part_scan_id(const Intake *intake, Part *part, Side side, Scanner *scanner, Field field);
bool part_scan_index(const Intake *intake, Part *part, Side side, Scanner *scanner, Field field);
bool part_scan_weight(const Intake *intake, Part *part, Scanner *scanner, Field field);

static inline void part_note(Part *part, Note note, uint64_t line) {
    if (part->noted_lines[note] == 0) {
        part->noted_lines[note] = line;
    }
}
