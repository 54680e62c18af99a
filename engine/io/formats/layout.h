/* Working out how an edge list is laid out, from a sample of its first rows. */
#pragma once

#include "engine/base/integer.h"
#include "engine/io/formats/sample.h"

enum { NO_COLUMN = -1 };

/* How much of a file check_ends looks at. */
enum { SURVEYED_ROWS = 4096, SURVEYED_COLUMNS = 16 };

#define VERTEX_COLUMN_NAMES "id ids vertex vertices node nodes name vertex_id node_id nodeid"

typedef struct {
    int ids[SIDE_COUNT]; /* The columns of the source and the target. */
    int weight;
    int imaginary;   /* Beside a weight that is a real part. */
    int direction;   /* Gephi's Type, which is Directed or Undirected. */
    int most_fields; /* A row with more is refused, since its fields may have been split wrongly. */
    bool skips_row;  /* The first row is no edge. */
    bool has_header; /* It also names the columns. */
    bool has_index;  /* The first column numbers the rows. */
    bool has_attributes; /* The weight is in NetworkX's {'weight': 3}. */
    bool has_arrows;     /* The second field says which way the edge goes. */
    Record names;        /* The header, or the comment that names the columns, or empty. */

    /* What the sample shows, or leaves in doubt. */
    bool is_digits[SIDE_COUNT]; /* Every id on that side is. */
    bool has_numeric_ids;       /* Most are. */
    bool may_group_by_points;   /* The weights are like 7, 250 and 1.500. */
    bool has_row_names;         /* The header is one field short, as R writes it. */
    bool ends_by_position;
    bool may_open_with_counts;
    bool may_have_title_for_header; /* A blank row follows it. */
    bool may_be_adjacency;
    bool may_be_metis;
    int unread_numbers; /* In a file with no weights, a column that might hold them. */
} Layout;

static inline int layout_fields_used(const Layout *layout) {
    return (int)max_u64(max_u64(layout->ids[SIDE_ROWS], layout->ids[SIDE_COLS]) + 1,
                        max_u64(layout->weight + 1, layout->imaginary + 1));
}

/* Moves the head past the title and the header. `headless` is for formats that never have one. */
bool choose_layout(TextFile *file, bool headless, Layout *layout);

/* The same for columns that have these names, and whose first rows, if any, are at the head. */
bool choose_named_layout(TextFile *file, const Record *names, Layout *layout);

/* Reports which columns were chosen, and which left out. `first` is the first edge's row. */
void report_columns(Loader *loader, const Layout *layout, const Record *first);

/* Whether the column, going by its name, may hold weights that were not asked for. */
bool may_hold_weights(const Layout *layout, int column);

/* Readies the loader for a list of vertices. */
bool begin_vertices(Loader *loader);

/* Refuses a file that is probably no edge list, naming what it may be. `row` is the first below
 * the title. */
bool check_shape(TextFile *file, const Sample *sample, int row, Layout *layout);

/* After parsing: refuses a first row that counts the vertices and the other rows. */
bool check_first_row_is_edge(TextFile *file, const Layout *layout, const Record *first);

/* If other columns are likelier to be the ends, refuses the file or sets the loader's ambiguity. */
bool check_ends(TextFile *file, const Sample *sample, int first_edge, const Layout *layout);

/* Takes up what the header says besides where the columns are. */
void believe_names(TextFile *file, const Sample *sample, int first_edge, Layout *layout);

/* Finds the column that an option names, by its 1-based number or among `names`. */
bool find_column(Scanner *head, const Record *names, const char *option, const char *given,
                 int *column);

/* What follows looks at names alone. */

/* The column that an option gives by number or by one of these names, or NO_COLUMN. */
int column_given(const Record *names, const char *given);

/* The first column with a name that is usual for that end of an edge, or NO_COLUMN. Some of these
 * names, such as u or node1, are as likely to be ids; `surely` leaves them out. */
int column_usual_for(const Record *names, Side side, bool surely);

bool has_usual_ends(const Record *names, bool surely);

/* The column named weight or the like, value beside row and col, or w beside u and v; or
 * NO_COLUMN. */
int column_of_weights(const Record *names);

/* Sets the weight's two columns, if there are both as a CSV export names them. */
void find_complex_weights(Layout *layout);

/* As userId and movieId are, in either order. */
bool are_names_of_two_kinds(TextField a, TextField b);

/* Whether the name holds a word such as `from`, as from_account does. */
bool name_hints_at(TextField name, Side side);

bool is_name_of_time(TextField name);

/* A data frame's index has an empty name, or the one that pandas then gives it. */
bool is_name_of_index(TextField name);

/* Such as id, which may be a vertex's or the row's own. */
bool is_name_of_key(TextField name);

/* Whether the names, from this column on, are 0, 1, 2 and so on. */
bool has_default_names(const Record *names, int from);

/* The column's name, or else its number from 1, as an option would give it. */
QuotedId column_label(const Record *names, int column);

/* What follows is for edges that are not written as a table. */

/* Whether the row is like `a -> b`. */
bool has_arrow(const Record *record);

bool arrow_points_back(TextField arrow);

/* Whether the row is like `a b {'weight': 3}`, as NetworkX writes by default. */
bool has_attributes(const Record *record);

/* The weight among those attributes, or an empty field. */
TextField weight_attribute(const Record *record);
