/* Working out how an edge list is laid out, from a sample of its first rows. */
#pragma once

#include "engine/io/formats/formats.h"

enum { SAMPLE_ROWS = 128, NO_COLUMN = -1 };

typedef struct {
    int ids[SIDE_COUNT]; /* The columns of the source and the target. */
    int weight;
    int most_fields; /* A row with more is refused, since its fields may have been split wrongly. */
    bool has_header;
    bool has_attributes;      /* The weight is in NetworkX's {'weight': 3}. */
    bool has_numeric_ids;     /* In most of the sample. */
    bool may_group_by_points; /* The sample's weights are like 7, 250 and 1.500. */
    Record names;             /* The header, or the comment that names the columns, or empty. */
} Layout;

/* Sets the head's dialect, and moves it past a spreadsheet's `sep=` line. */
void choose_dialect(TextFile *file);

/* Moves the head past the title and the header. `headless` is for formats that never have one. */
bool choose_layout(TextFile *file, bool headless, Layout *layout);

/* Finds the column that an option names, by its 1-based number or among `names`. */
bool find_column(Scanner *head, const Record *names, const char *option, const char *given,
                 int *column);

/* What follows looks at names alone. */

/* The column that an option gives by number or by one of these names, or NO_COLUMN. */
int column_given(const Record *names, const char *given);

/* The first column with a name that is usual for that end of an edge, or NO_COLUMN. Some of these
 * names, such as u or node1, are as likely to be ids; `surely` leaves them out. */
int column_usual_for(const Record *names, Side side, bool surely);

bool is_name_of_time(Field name);

/* What follows is for edges that are not written as a table. */

/* Whether the row is like `a -> b`. */
bool has_arrow(const Record *record);

/* Whether the row is like `a b {'weight': 3}`, as NetworkX writes by default. */
bool has_attributes(const Record *record);

/* The weight among those attributes, or an empty field. */
Field weight_attribute(const Record *record);
