#include "engine/io/formats/formats.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's low byte is its first digit");

enum { WORD_BYTES = 8, MOST_DIGITS = 18, MOST_WEIGHT_BYTES = 40 };

/* The lines nearer than this to the block's end are left, so that nothing below looks for it. */
enum { LONGEST_LINE = 2 * (MOST_DIGITS + 1) + MOST_WEIGHT_BYTES + 2 };

static const uint64_t EACH_BYTE = 0x0101010101010101;

/* Joins eight digits into pairs, then fours, then one number. */
static inline uint64_t join_digits(uint64_t digits) {
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
    return (digits * 10000 + (digits >> 32)) & 0xffffffff;
}

/* Returns where the digits end, or NULL if there are none or they have a leading zero. It reads a
 * word at once, since a loop would mispredict the length of every other number. */
static inline char *read_digits(char *at, uint64_t *value) {
    uint64_t word = 0;
    memcpy(&word, at, WORD_BYTES);
    word ^= '0' * EACH_BYTE;
    uint64_t others = (word | (word + (0x80 - 10) * EACH_BYTE)) & (0x80 * EACH_BYTE);
    int count = others ? __builtin_ctzll(others) / 8 : WORD_BYTES;
    if (count == 0 || (*at == '0' && count > 1)) {
        return NULL;
    }
    *value = join_digits(word << (8 * (WORD_BYTES - count)));
    for (; count < MOST_DIGITS && at[count] >= '0' && at[count] <= '9'; count++) {
        *value = *value * 10 + (at[count] - '0');
    }
    return at + count;
}

static inline bool is_delimiter(char c, char delimiter) {
    return c == delimiter || (c == '\t' && delimiter == BLANKS);
}

static inline bool is_part_of_number(char c) {
    return (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '+' || c == 'e' || c == 'E';
}

typedef struct {
    uint64_t ids[SIDE_COUNT];
    TextField weight;
} Line;

/* Returns where the next line starts, or NULL if this one is not plain. */
static inline char *read_line(char *at, char delimiter, bool weighted, Line *line) {
    at = read_digits(at, &line->ids[SIDE_ROWS]);
    at = at && is_delimiter(*at, delimiter) ? read_digits(at + 1, &line->ids[SIDE_COLS]) : NULL;
    if (!at || (weighted && !is_delimiter(*at, delimiter))) {
        return NULL;
    }
    if (weighted) {
        line->weight = (TextField){.text = ++at};
        while (line->weight.length < MOST_WEIGHT_BYTES && is_part_of_number(*at) &&
               *at != delimiter) {
            line->weight.length++;
            at++;
        }
    }
    at += at[0] == '\r' && at[1] == '\n';
    return *at == '\n' ? at + 1 : NULL;
}

static inline bool set_ends(const Loader *loader, Batch *batch, const uint64_t ids[SIDE_COUNT]) {
    if (!loader->declared) {
        return batch_set_id(batch, SIDE_ROWS, (Id){.integer = (int64_t)ids[SIDE_ROWS]}) &&
               batch_set_id(batch, SIDE_COLS, (Id){.integer = (int64_t)ids[SIDE_COLS]});
    }
    batch_set_index(batch, SIDE_ROWS, ids[SIDE_ROWS] - 1);
    batch_set_index(batch, SIDE_COLS, ids[SIDE_COLS] - 1);
    return true;
}

bool take_plain_lines(const Loader *loader, Batch *batch, Scanner *scanner) {
    while (scanner->end - scanner->at >= LONGEST_LINE) {
        Line line = {0};
        char *next = read_line(scanner->at, scanner->dialect.delimiter, loader->weighted, &line);
        if (!next || (loader->declared && (line.ids[SIDE_ROWS] - 1 >= loader->rows ||
                                           line.ids[SIDE_COLS] - 1 >= loader->cols))) {
            break;
        }
        scanner->at = next;
        scanner->line = ++scanner->lines_passed;
        if (!set_ends(loader, batch, line.ids) ||
            (loader->weighted && !loader_scan_weight(loader, batch, scanner, line.weight))) {
            return false;
        }
        batch->count++;
    }
    return true;
}
