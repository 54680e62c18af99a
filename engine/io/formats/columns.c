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
static bool name_is_among(TextField name, const char *words) {
    char letters[32];
    uint32_t length = 0;
    for (uint32_t i = 0; i < name.length && length < sizeof letters; i++) {
        unsigned char c = name.text[i];
        if (isalnum(c) || c >= 0x80) {
            letters[length++] = (char)c;
        }
    }
    return length > 0 && field_is_among((TextField){letters, length, BARE}, words);
}

/* neo4j writes weight:float, and personId:START_ID(Person). */
typedef struct {
    TextField name;
    TextField type;
    TextField group;
} TypedName;

static TypedName split_name(TextField whole) {
    char *end = whole.text + whole.length;
    char *colon = memchr(whole.text, ':', whole.length);
    char *type = colon ? colon + 1 : end;
    char *bracket = memchr(type, '(', end - type);
    char *group = bracket ? bracket : end;
    return (TypedName){{whole.text, (uint32_t)((colon ? colon : end) - whole.text), BARE},
                       {type, (uint32_t)(group - type), BARE},
                       {group, (uint32_t)(end - group), BARE}};
}

static Type type_named(TextField name) {
    TextField type = split_name(name).type;
    return field_is_among(type, "float double")                  ? TYPE_FP64
           : field_is_among(type, "byte short int integer long") ? TYPE_INT64
           : field_is(type, "boolean")                           ? TYPE_BOOL
                                                                 : TYPE_AUTO;
}

static Type type_declared(TextField name) {
    static const char *const NEO4J_NAMES[NUMBER_TYPE_COUNT] = {
        [TYPE_BOOL] = "boolean", [TYPE_INT8] = "byte",          [TYPE_INT16] = "short",
        [TYPE_INT32] = "int",    [TYPE_INT64] = "long integer", [TYPE_FP32] = "float",
        [TYPE_FP64] = "double"};
    TextField given = split_name(name).type;
    for (int type = 0; type < NUMBER_TYPE_COUNT; type++) {
        if (NEO4J_NAMES[type] && field_is_among(given, NEO4J_NAMES[type])) {
            return (Type)type;
        }
    }
    return TYPE_AUTO;
}

static int column_among(const Record *names, const char *words) {
    for (int column = 0; column < names->count; column++) {
        TextField type = split_name(names->fields[column]).type;
        if (name_is_among(field_is_among(type, "START_ID END_ID") ? type : names->fields[column],
                          words)) {
            return column;
        }
    }
    return NO_COLUMN;
}

int column_usual_for(const Record *names, Side side, bool surely) {
    int column = column_among(names, SURE_NAMES[side]);
    return column != NO_COLUMN || surely ? column : column_among(names, LIKELY_NAMES[side]);
}

bool has_usual_ends(const Record *names, bool surely) {
    return column_usual_for(names, SIDE_ROWS, surely) != NO_COLUMN &&
           column_usual_for(names, SIDE_COLS, surely) != NO_COLUMN;
}

int column_of_weights(const Record *names) {
    int weight = column_given(names, "weight");
    if (weight != NO_COLUMN) {
        return weight;
    }
    if (column_given(names, "row") != NO_COLUMN && column_among(names, "col column") != NO_COLUMN) {
        return column_given(names, "value");
    }
    bool has_letters =
        column_given(names, "u") != NO_COLUMN && column_given(names, "v") != NO_COLUMN;
    return column_among(names, has_letters ? "weights edgeweight w" : "weights edgeweight");
}

void find_complex_weights(Layout *layout) {
    int real = column_among(&layout->names, "weightre valuere");
    int imaginary = column_among(&layout->names, "weightim valueim");
    if (real != NO_COLUMN && imaginary != NO_COLUMN) {
        layout->weight = real;
        layout->imaginary = imaginary;
    }
}

bool are_names_of_two_kinds(TextField a, TextField b) {
    static const char PEOPLE[] = "user userid customer customerid";
    static const char THINGS[] = "item itemid movie movieid product productid";
    return (name_is_among(a, PEOPLE) && name_is_among(b, THINGS)) ||
           (name_is_among(b, PEOPLE) && name_is_among(a, THINGS));
}

bool name_hints_at(TextField name, Side side) {
    static const char *const WORDS[SIDE_COUNT] = {"from source src origin sender start",
                                                  "to target dst dest destination receiver end"};
    for (uint32_t begin = 0, end = 0; begin < name.length; begin = end + 1) {
        end = begin;
        while (end < name.length && isalpha((unsigned char)name.text[end])) {
            end++;
        }
        if (end > begin &&
            field_is_among((TextField){name.text + begin, end - begin, BARE}, WORDS[side])) {
            return true;
        }
    }
    return false;
}

bool is_name_of_index(TextField name) {
    return name.length == 0 || name_is_among(name, "unnamed0");
}

bool is_name_of_key(TextField name) {
    return name_is_among(name, "id index idx key no nr number edge edgeid rowid x");
}

bool has_default_names(const Record *names, int from) {
    for (int column = from; column < names->count; column++) {
        uint64_t number = 0;
        if (!field_as_digits(names->fields[column], &number) ||
            number != (uint64_t)(column - from)) {
            return false;
        }
    }
    return names->count - from >= 2;
}

QuotedId column_label(const Record *names, int column) {
    QuotedId label;
    TextField name = record_field(names, column);
    if (name.length > 0) {
        snprintf(label.text, sizeof label.text, "%.*s", (int)name.length, name.text);
    } else {
        snprintf(label.text, sizeof label.text, "%d", column + 1);
    }
    return label;
}

void believe_names(TextFile *file, const Sample *sample, int first_edge, Layout *layout) {
    Loader *loader = file->loader;
    const Record *names = &layout->names;
    if (loader->type == TYPE_AUTO && layout->imaginary != NO_COLUMN) {
        loader->type = TYPE_FC64;
    } else if (loader->type == TYPE_AUTO) {
        TextField name = record_field(names, layout->weight);
        loader->type =
            loader->options->type == TYPE_DECLARED ? type_declared(name) : type_named(name);
    }
    TypedName source = split_name(record_field(names, layout->ids[SIDE_ROWS]));
    TypedName target = split_name(record_field(names, layout->ids[SIDE_COLS]));
    loader->bipartite |= loader->options->bipartite == CHOICE_AUTO &&
                         field_is(source.type, "START_ID") &&
                         !fields_equal(source.group, target.group);
    loader->may_have_two_kinds = loader->options->bipartite == CHOICE_AUTO && !loader->bipartite &&
                                 are_names_of_two_kinds(source.name, target.name);

    int type = column_given(names, "type");
    for (int row = first_edge; type != NO_COLUMN && row < sample->count; row++) {
        if (field_is_among(sample_field(sample, row, type), "directed undirected mutual")) {
            layout->direction = type;
        }
    }
    believe_header(file, names);
}

bool is_name_of_time(TextField name) {
    return name_is_among(name, "time timestamp ts unixts unixtime date datetime year epoch");
}

int column_given(const Record *names, const char *given) {
    TextField wanted = {(char *)given, strlen(given), BARE};
    uint64_t number = 0;
    if (field_as_digits(wanted, &number)) {
        return number >= 1 && number <= MAX_COLUMNS ? (int)number - 1 : NO_COLUMN;
    }
    int in_any_case = NO_COLUMN;
    for (int column = 0; column < names->count; column++) {
        if (fields_equal(names->fields[column], wanted)) {
            return column;
        }
        TextField name = names->fields[column];
        if (in_any_case == NO_COLUMN &&
            (field_is(name, given) ||
             (type_named(name) != TYPE_AUTO && field_is(split_name(name).name, given)))) {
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

bool arrow_points_back(TextField arrow) {
    return field_is_among(arrow, "<- <-- \xe2\x86\x90");
}

bool has_arrow(const Record *record) {
    return record->count >= 3 && record->fields[1].quoting == BARE &&
           (field_is_among(record->fields[1], "-> --> => \xe2\x86\x92 - -- <->") ||
            arrow_points_back(record->fields[1]));
}

bool has_attributes(const Record *record) {
    return field_starts_with(record_field(record, 2), "{'") ||
           field_is(record_field(record, 2), "{}");
}

TextField weight_attribute(const Record *record) {
    for (int column = 2; column + 1 < record->count; column++) {
        TextField value = record->fields[column + 1];
        if (field_is_among(record->fields[column], "{'weight': 'weight':") && value.length > 0) {
            value.length -=
                value.text[value.length - 1] == ',' || value.text[value.length - 1] == '}';
            return value;
        }
    }
    return record_field(record, NO_COLUMN);
}
