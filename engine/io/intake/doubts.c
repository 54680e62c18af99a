/* A reader's guesses that only the whole file can confirm. */
#include <inttypes.h>

#include "engine/io/intake/intake.h"
#include "engine/runtime/memory.h"

enum { SPREADSHEET_DIGITS = 11 }; /* The most that one shows in full. */

static bool first_id_appears_again(const Intake *intake) {
    const uint32_t *first[SIDE_COUNT] = {NULL, NULL};
    for (size_t i = 0; i < intake->batches.count; i++) {
        const Batch *batch = intake->batches.items[i];
        if (!batch_has_entries(batch)) {
            continue;
        }
        const uint32_t *rows = batch->columns[SIDE_ROWS].codes;
        const uint32_t *cols = batch->columns[SIDE_COLS].codes;
        for (uint64_t entry = 0; entry < batch->count; entry++) {
            if (!first[SIDE_ROWS]) {
                first[SIDE_ROWS] = &rows[entry];
                first[SIDE_COLS] = &cols[entry];
            } else if (rows[entry] == *first[SIDE_ROWS] || cols[entry] == *first[SIDE_COLS] ||
                       (!intake->bipartite &&
                        (rows[entry] == *first[SIDE_COLS] || cols[entry] == *first[SIDE_ROWS]))) {
                return true;
            }
        }
    }
    return false;
}

static bool check_first_row(const Intake *intake) {
    return intake->doubtful_line == 0 || first_id_appears_again(intake) ||
           fail(&intake->run->error, STATUS_AMBIGUOUS,
                "line %" PRIu64 ": it may be a header or an edge, since its ids appear nowhere "
                "else; give header=true or header=false",
                intake->doubtful_line);
}

static bool check_ends(const Intake *intake, uint32_t vertex_count) {
    const Error *doubt = &intake->doubt_of_ends;
    if (doubt->status == STATUS_OK) {
        return true;
    }
    SCOPED_MEMORY uint8_t *sides = memory_zeroed(intake->run, vertex_count, sizeof *sides);
    if (!sides) {
        return false;
    }
    for (size_t i = 0; i < intake->batches.count; i++) {
        const Batch *batch = intake->batches.items[i];
        for (uint64_t entry = 0; entry < batch->count; entry++) {
            for (Side side = 0; side < SIDE_COUNT; side++) {
                uint8_t *seen_on = &sides[batch->columns[side].codes[entry]];
                *seen_on |= 1 << side;
                if (*seen_on == (1 << SIDE_COUNT) - 1) {
                    return true;
                }
            }
        }
    }
    return fail(&intake->run->error, doubt->status, "%s", doubt->message);
}

/* A spreadsheet shows 123456789012 as 1.23457E+11, and saves what it shows. */
static bool is_rounded(Field id) {
    const char *exponent = memmem(id.text, id.length, "E+", 2);
    const char *end = id.text + id.length;
    uint64_t power = 0;
    return exponent && field_is_numeric(id) && id.text[1] == '.' &&
           field_as_digits((Field){(char *)exponent + 2, end - exponent - 2, BARE}, &power) &&
           power > (uint64_t)(exponent - id.text - 2) && power >= SPREADSHEET_DIGITS;
}

/* A data frame writes one column of ids as 7.0 if it has held a gap, and the other as 7. R writes
 * 100000 as 1e+05 in a column of floats. */
static bool check_spellings(const Intake *intake, const Ids *ids) {
    Error *error = &intake->run->error;
    for (uint32_t i = 0; intake->has_numbers_as_text && ids->kind == IDS_TEXT && i < ids->count;
         i++) {
        Id id = ids_get(ids, i);
        Field field = {(char *)id.text, id.length, BARE};
        Id plain = {0};
        if (is_rounded(field)) {
            return fail(error, STATUS_AMBIGUOUS,
                        "the id %s looks rounded by a spreadsheet, which would merge vertices; "
                        "save the ids in full, or give id_type=text if it is meant",
                        id_quote(id).text);
        }
        bool is_as_float = memchr(id.text, '.', id.length) || memmem(id.text, id.length, "e+", 2);
        if (is_as_float && field_as_whole(field, &plain.integer) &&
            ids_find(ids, plain) != NO_INDEX) {
            return fail(
                error, STATUS_AMBIGUOUS,
                "the file has the ids %s and %" PRId64
                "; give id_type=integer if they are one vertex, or id_type=text if they are two",
                id_quote(id).text, plain.integer);
        }
    }
    return true;
}

bool intake_check_doubts(Intake *intake, const Ids *row_ids, const Ids *col_ids) {
    Error *error = &intake->run->error;
    if (check_ends(intake, row_ids->count) && check_first_row(intake)) {
        return check_spellings(intake, row_ids) &&
               (col_ids == row_ids || check_spellings(intake, col_ids)) &&
               (intake->is_partial || intake_check_strays(intake, row_ids, col_ids));
    }
    if (!intake->is_partial || error->status != STATUS_AMBIGUOUS) {
        return false;
    }
    report_warning(&intake->report, "unless the rest of the file settles it, %s", error->message);
    error_clear(error);
    return true;
}
