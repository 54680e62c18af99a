/* A reader's guesses that only the whole file can confirm. */
#include <ctype.h>
#include <inttypes.h>

#include "engine/base/integer.h"
#include "engine/device/memory.h"
#include "engine/io/loader/loader.h"

enum { SPREADSHEET_DIGITS = 11 }; /* The most that one shows in full. */
enum { LEAST_GROUPED = 1000, DOS_END_OF_FILE = 0x1a };

static bool first_id_appears_again(const Loader *loader) {
    uint32_t first[SIDE_COUNT] = {NO_INDEX, NO_INDEX};
    for (size_t i = 0; i < loader->batches.count; i++) {
        const Batch *batch = loader_read_batch(loader, i);
        if (!batch_has_entries(batch)) {
            continue;
        }
        const uint32_t *rows = batch->columns[SIDE_ROWS].codes;
        const uint32_t *cols = batch->columns[SIDE_COLS].codes;
        for (uint64_t entry = 0; entry < batch->count; entry++) {
            if (first[SIDE_ROWS] == NO_INDEX) {
                first[SIDE_ROWS] = rows[entry];
                first[SIDE_COLS] = cols[entry];
            } else if (rows[entry] == first[SIDE_ROWS] || cols[entry] == first[SIDE_COLS] ||
                       (!loader->bipartite &&
                        (rows[entry] == first[SIDE_COLS] || cols[entry] == first[SIDE_ROWS]))) {
                return true;
            }
        }
    }
    return false;
}

static bool check_first_row(const Loader *loader) {
    return loader->possible_header_line == 0 || first_id_appears_again(loader) ||
           fail(&loader->run->error, STATUS_AMBIGUOUS,
                "line %" PRIu64 ": it may be a header or an edge, since its ids appear nowhere "
                "else; give header=true or header=false",
                loader->possible_header_line);
}

/* A vertex that is both a source and a target, or NO_INDEX. `sides` starts zeroed. */
static uint32_t find_on_both_sides(const Loader *loader, uint8_t *sides) {
    for (size_t i = 0; i < loader->batches.count; i++) {
        const Batch *batch = loader_read_batch(loader, i);
        for (uint64_t entry = 0; entry < batch->count; entry++) {
            for (Side side = 0; side < SIDE_COUNT; side++) {
                uint32_t vertex = batch->columns[side].codes[entry];
                sides[vertex] |= 1 << side;
                if (sides[vertex] == (1 << SIDE_COUNT) - 1) {
                    return vertex;
                }
            }
        }
    }
    return NO_INDEX;
}

static bool check_ends(const Loader *loader, const Ids *ids) {
    const Error *ambiguity = &loader->ambiguity_of_ends;
    if (!failed(ambiguity) && !loader->may_have_two_kinds) {
        return true;
    }
    SCOPED_MEMORY uint8_t *sides = memory_zeroed(loader->run, ids->count, sizeof *sides);
    if (!sides) {
        return false;
    }
    uint32_t shared = find_on_both_sides(loader, sides);
    if (shared == NO_INDEX) {
        return run_take_error(loader->run, ambiguity);
    }
    return !loader->may_have_two_kinds ||
           fail(&loader->run->error, STATUS_AMBIGUOUS,
                "the ends are named as two kinds of thing, and both have the id %s; give "
                "bipartite=true to keep them apart, or bipartite=false if that is one vertex",
                id_quote(ids_get(ids, shared)).text);
}

/* A spreadsheet shows 123456789012 as 1.23457E+11, and saves what it shows. */
static bool is_rounded(TextField id) {
    const char *exponent = memmem(id.text, id.length, "E+", 2);
    const char *end = id.text + id.length;
    uint64_t power = 0;
    return exponent && field_is_numeric(id) && id.text[1] == '.' &&
           field_as_digits((TextField){(char *)exponent + 2, end - exponent - 2, BARE}, &power) &&
           power > (uint64_t)(exponent - id.text - 2) && power >= SPREADSHEET_DIGITS;
}

/* A data frame writes one column of ids as 7.0 if it has held a gap, and the other as 7. R writes
 * 100000 as 1e+05 in a column of floats. Leading zeros are not in doubt, since codes have them. */
static bool is_respelt(TextField id, int64_t *whole) {
    return (memchr(id.text, '.', id.length) || memchr(id.text, '+', id.length)) &&
           field_as_whole(id, whole);
}

static bool is_grouped(TextField id, int64_t *whole) {
    Scalar number;
    uint64_t digits = 0;
    bool is_whole =
        !field_as_digits(id, &digits) &&
        number_parse(id, TYPE_AUTO, memchr(id.text, '.', id.length) ? DECIMAL_COMMA : DECIMAL_POINT,
                     &number) == NUMBER_OK &&
        number.type == TYPE_INT64 && number.as.int64 >= LEAST_GROUPED;
    *whole = is_whole ? number.as.int64 : 0;
    return is_whole;
}

/* U+FF10 to U+FF19. */
static bool starts_with_wide_digit(TextField id) {
    return id.length >= 3 && field_starts_with(id, "\xef\xbc") &&
           (unsigned char)id.text[2] - 0x90U < 10;
}

static bool check_number(Error *error, const Ids *ids, Id id) {
    TextField field = {(char *)id.text, id.length, BARE};
    Id plain = {0};
    if (is_rounded(field)) {
        return fail(error, STATUS_AMBIGUOUS,
                    "the id %s looks rounded by a spreadsheet, which would merge vertices; "
                    "save the ids in full, or give id_type=text if it is meant",
                    id_quote(id).text);
    }
    if (starts_with_wide_digit(field)) {
        return fail(error, STATUS_AMBIGUOUS,
                    "the id %s has full-width digits, and stands among numbers; type it in ASCII, "
                    "or give id_type=text if it is meant",
                    id_quote(id).text);
    }
    const char *advice = is_respelt(field, &plain.integer)   ? "give id_type=integer"
                         : is_grouped(field, &plain.integer) ? "save them with no separators"
                                                             : NULL;
    return !advice || ids_find(ids, plain) == NO_INDEX ||
           fail(error, STATUS_AMBIGUOUS,
                "the file has the ids %s and %" PRId64
                "; %s if they are one vertex, or give id_type=text if they are two",
                id_quote(id).text, plain.integer, advice);
}

/* NumPy's savetxt writes every id as a float. As text they would be in another order, which arrays
 * in id order and the choice of labels depend on. */
static bool check_not_all_floats(Error *error, const Ids *ids) {
    uint32_t respelt = NO_INDEX;
    for (uint32_t i = 0; i < ids->count; i++) {
        Id id = ids_get(ids, i);
        TextField field = {(char *)id.text, id.length, BARE};
        int64_t whole = 0;
        if (!field_as_whole(field, &whole)) {
            return true;
        }
        respelt = respelt == NO_INDEX && memchr(id.text, '.', id.length) ? i : respelt;
    }
    return respelt == NO_INDEX ||
           fail(error, STATUS_AMBIGUOUS,
                "the ids are whole numbers, but written as %s is; give id_type=integer, or "
                "id_type=text to keep their spelling",
                id_quote(ids_get(ids, respelt)).text);
}

/* What is left of an id such as "b;" or "2,3" without the mark and what follows; else nothing. */
static Id before_delimiter(Id id) {
    const char last = id.text[id.length - 1];
    uint32_t digits = 0;
    while (digits < id.length && isdigit((unsigned char)id.text[digits])) {
        digits++;
    }
    bool is_list = digits < id.length && id.text[digits] == ',' && isdigit((unsigned char)last);
    bool is_ended = last == ',' || last == ';' || last == DOS_END_OF_FILE;
    id.length = is_list ? digits : is_ended ? id.length - 1 : 0;
    return id;
}

/* A second delimiter makes another vertex of each id that it follows. Among many names, a few such
 * as "10,000" and "10" are only chance. */
static bool check_delimiters(const Loader *loader, const Ids *ids) {
    const uint32_t one_in = 8;
    uint64_t needed = loader->has_numbers_as_text ? 1 : divide_up(ids->count, one_in);
    for (uint32_t i = 0; i < ids->count; i++) {
        Id id = ids_get(ids, i);
        Id start = id.length > 0 ? before_delimiter(id) : id;
        if (start.length > 0 && ids_find(ids, start) != NO_INDEX && --needed == 0) {
            return fail(&loader->run->error, STATUS_AMBIGUOUS,
                        "the file has the ids %s and %s; divide all the fields in one way and put "
                        "nothing after the last, or give id_type=text if they are two vertices",
                        id_quote(id).text, id_quote(start).text);
        }
    }
    return true;
}

static bool check_spellings(const Loader *loader, const Ids *ids) {
    Error *error = &loader->run->error;
    if (ids->kind != IDS_TEXT) {
        return true;
    }
    for (uint32_t i = 0; loader->has_numbers_as_text && i < ids->count; i++) {
        if (!check_number(error, ids, ids_get(ids, i))) {
            return false;
        }
    }
    /* A file that quotes its ids says by that where each one ends. */
    bool is_quoted = loader->noted_lines[NOTE_QUOTED_ID] != 0;
    return !loader->may_have_outliers ||
           ((is_quoted || check_delimiters(loader, ids)) &&
            (!loader->has_numbers_as_text || check_not_all_floats(error, ids)));
}

bool loader_check_ambiguities(Loader *loader, const Ids *row_ids, const Ids *col_ids) {
    Error *error = &loader->run->error;
    if (!check_spellings(loader, row_ids) ||
        (col_ids != row_ids && !check_spellings(loader, col_ids))) {
        return false;
    }
    if (check_ends(loader, row_ids) && check_first_row(loader)) {
        return loader->is_partial || loader_check_outliers(loader, row_ids, col_ids);
    }
    if (!loader->is_partial || error->status != STATUS_AMBIGUOUS) {
        return false;
    }
    report_warning(&loader->report, "unless the rest of the file settles it, %s", error->message);
    error_clear(error);
    return true;
}
