/* Columns' names, and the marks that stand in for columns. */
#include <ctype.h>
#include <stdio.h>

#include "engine/io/formats/layout.h"

static const char *const SURE_NAMES[SIDE_COUNT] = {
    "source src from origin sourceid srcid fromid originid startid sourcenode fromnode startnode "
    "sourcenodeid fromnodeid sourcevertex fromvertex sender row",
    "target dst to destination dest tgt targetid dstid toid destinationid destid endid targetnode "
    "tonode endnode targetnodeid tonodeid targetvertex tovertex receiver recipient col column",
};

static const char *const LIKELY_NAMES[SIDE_COUNT] = {
    "u i start node1 nodea id1 v1 vertex1 user userid parent",
    "v j end node2 nodeb id2 v2 vertex2 item itemid movie movieid product productid child",
};

/* Compares letters and digits alone, so that "Source ID" and source_id are one name. */
static bool name_is_among(Field name, const char *words) {
    char letters[32];
    uint32_t length = 0;
    for (uint32_t i = 0; i < name.length && length < sizeof letters; i++) {
        unsigned char c = name.text[i];
        if (isalnum(c) || c >= 0x80) {
            letters[length++] = (char)c;
        }
    }
    return length > 0 && field_is_among((Field){letters, length, BARE}, words);
}

static int column_among(const Record *names, const char *words) {
    for (int column = 0; column < names->count; column++) {
        if (name_is_among(names->fields[column], words)) {
            return column;
        }
    }
    return NO_COLUMN;
}

int column_usual_for(const Record *names, Side side, bool surely) {
    int column = column_among(names, SURE_NAMES[side]);
    return column != NO_COLUMN || surely ? column : column_among(names, LIKELY_NAMES[side]);
}

bool is_name_of_time(Field name) {
    return name_is_among(name, "time timestamp ts unixts unixtime date datetime year epoch");
}

int column_given(const Record *names, const char *given) {
    Field wanted = {(char *)given, strlen(given), BARE};
    uint64_t number = 0;
    if (field_as_digits(wanted, &number)) {
        return number >= 1 && number <= MAX_COLUMNS ? (int)number - 1 : NO_COLUMN;
    }
    int in_any_case = NO_COLUMN;
    for (int column = 0; column < names->count; column++) {
        if (fields_equal(names->fields[column], wanted)) {
            return column;
        }
        if (in_any_case == NO_COLUMN && field_is(names->fields[column], given)) {
            in_any_case = column;
        }
    }
    return in_any_case;
}

bool find_column(Scanner *head, const Record *names, const char *option, const char *given,
                 int *column) {
    *column = column_given(names, given);
    if (*column != NO_COLUMN) {
        return true;
    }
    char known[256] = "";
    for (int i = 0; i < names->count; i++) {
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", i == 0 ? ", or one of " : ", ",
                 field_quote(names->fields[i]).text);
    }
    return scanner_refuse(head, STATUS_INVALID,
                          "`%s` is \"%.80s\", but no column has that name; give a number from 1 to "
                          "%d%s",
                          option, given, MAX_COLUMNS, known);
}

bool has_arrow(const Record *record) {
    return record->count >= 3 && record->fields[1].quoting == BARE &&
           field_is_among(record->fields[1], "-> --> => \xe2\x86\x92 - -- <->");
}

bool has_attributes(const Record *record) {
    return field_starts_with(record_field(record, 2), "{'") ||
           field_is(record_field(record, 2), "{}");
}

Field weight_attribute(const Record *record) {
    for (int column = 2; column + 1 < record->count; column++) {
        Field value = record->fields[column + 1];
        if (field_is_among(record->fields[column], "{'weight': 'weight':") && value.length > 0) {
            value.length -=
                value.text[value.length - 1] == ',' || value.text[value.length - 1] == '}';
            return value;
        }
    }
    return record_field(record, NO_COLUMN);
}
