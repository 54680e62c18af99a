/* An append adds its rows as a segment, and joins the last segments while they are of like size. So
 * there are few segments, and a row is copied a logarithmic number of times. */
#include "engine/device/memory.h"
#include "engine/graph/table.h"
#include "engine/matrix/view.h"

/* No join makes a longer segment, which bounds the time that any one append takes. */
enum { MAX_JOINED_ROWS = 1 << 22 };

static bool has_same_type(const ColumnSchema *a, const ColumnSchema *b) {
    return a->content == b->content && a->type == b->type &&
           (a->content != HOLDS_TIMES ||
            (a->ticks_per_second == b->ticks_per_second && a->has_zone == b->has_zone));
}

static int find_same_name(const Table *table, const ColumnSchema *column) {
    return table_find_column(table, column->name, strlen(column->name));
}

static bool check_same_schema(Run *run, const Table *table, const Table *added) {
    for (int column = 0; column < added->column_count; column++) {
        const ColumnSchema *theirs = &added->schema[column];
        int own = find_same_name(table, theirs);
        if (own < 0) {
            return refuse_extra_column(&run->error, theirs->name);
        }
        if (!has_same_type(&table->schema[own], theirs)) {
            return fail(&run->error, STATUS_MISMATCH,
                        "the column \"%s\" is %s in the file, but %s in the table", theirs->name,
                        column_full_type(theirs).text, column_full_type(&table->schema[own]).text);
        }
    }
    for (int column = 0; column < table->column_count; column++) {
        if (find_same_name(added, &table->schema[column]) < 0) {
            return fail(&run->error, STATUS_MISMATCH, "the file lacks the table's column \"%s\"",
                        table->schema[column].name);
        }
    }
    return true;
}

/* One column through the segments of a table, and then through those that are added. */
typedef struct {
    const Table *table;
    int column;
    const Table *added;
    int added_column;
} SegmentRun;

static const TableSegment *segment_at(const Table *table, const Table *added, int position) {
    return position < table->segment_count ? &table->segments[position]
                                           : &added->segments[position - table->segment_count];
}

static const TableColumn *piece_at(const SegmentRun *series, int position) {
    int column = position < series->table->segment_count ? series->column : series->added_column;
    return &segment_at(series->table, series->added, position)->columns[column];
}

/* From the last, so that the longest is copied only once. */
static Ids *unite_dictionaries(Run *run, const SegmentRun *series, int begin, int end) {
    Ids *all = ids_retain(piece_at(series, end - 1)->dictionary);
    for (int position = end - 2; all && position >= begin; position--) {
        SCOPED_IDS *later = all;
        all = ids_union(run, piece_at(series, position)->dictionary, later);
    }
    return all;
}

static bool copy_piece(Run *run, const TableColumn *piece, const Ids *texts, Matrix *joined,
                       uint32_t first_row) {
    View view;
    if (!matrix_view(run, piece->values, READ_ENTRIES, &view)) {
        return false;
    }
    size_t size = type_size(joined->type);
    void *values = (char *)values_of(joined) + first_row * size;
    memcpy(values, view.values, view.cols * size);
    column_set_present(joined, first_row, view.bitmap, view.cols);
    if (texts == piece->dictionary) {
        return true;
    }
    SCOPED_MEMORY uint32_t *map = ids_map(run, piece->dictionary, texts);
    uint32_t *indices = values;
    for (uint32_t row = 0; map && row < view.cols; row++) {
        indices[row] = view_present(&view, row) ? map[indices[row]] : 0;
    }
    return map != NULL;
}

static bool join_pieces(Run *run, const SegmentRun *series, int begin, int end,
                        TableColumn *column) {
    const ColumnSchema *schema = &series->table->schema[series->column];
    uint32_t rows = 0;
    uint32_t entries = 0;
    for (int position = begin; position < end; position++) {
        rows += piece_at(series, position)->values->cols;
        entries += piece_at(series, position)->values->entries;
    }
    bool is_text = schema->content == HOLDS_TEXT;
    SCOPED_IDS *texts = is_text ? unite_dictionaries(run, series, begin, end) : NULL;
    SCOPED_MATRIX *joined = column_create(run, schema->type, rows, rows - entries);
    if (!joined || (is_text && !texts)) {
        return false;
    }
    uint32_t first_row = 0;
    for (int position = begin; position < end; position++) {
        const TableColumn *piece = piece_at(series, position);
        if (!copy_piece(run, piece, texts, joined, first_row)) {
            return false;
        }
        first_row += piece->values->cols;
    }
    return column_keep(run, column, joined, texts);
}

/* Where the segments that become the last one begin. */
static int first_joined(const Table *table, const Table *added) {
    int first = table->segment_count + added->segment_count - 1;
    uint64_t rows = first >= 0 ? segment_at(table, added, first)->rows : 0;
    for (; first > 0; first--) {
        uint64_t earlier = segment_at(table, added, first - 1)->rows;
        if (earlier >= 2 * rows || earlier + rows > MAX_JOINED_ROWS) {
            break;
        }
        rows += earlier;
    }
    return first;
}

Table *table_append(Run *run, const Table *table, const Table *added) {
    if (!check_same_schema(run, table, added)) {
        return NULL;
    }
    int end = table->segment_count + added->segment_count;
    int last = first_joined(table, added);
    SCOPED_TABLE *next = table_create(run, table->schema, table->column_count, last + 1);
    if (!next) {
        return NULL;
    }
    next->rows = table->rows + added->rows;
    for (int position = 0; position < end; position++) {
        next->segments[position < last ? position : last].rows +=
            segment_at(table, added, position)->rows;
    }
    int kept = last == end - 1 ? end : last;
    for (int column = 0; column < table->column_count; column++) {
        SegmentRun series = {table, column, added, find_same_name(added, &table->schema[column])};
        for (int position = 0; position < kept; position++) {
            const TableColumn *piece = piece_at(&series, position);
            next->segments[position].columns[column] =
                (TableColumn){matrix_retain(piece->values), ids_retain(piece->dictionary)};
        }
        if (kept < end &&
            !join_pieces(run, &series, last, end, &next->segments[last].columns[column])) {
            return NULL;
        }
    }
    return table_retain(next);
}
