/* Counting triangles in degree order.
 *
 * The vertices are renamed by falling degree, and L keeps each one's neighbours of smaller name,
 * so that even a hub's row is short. A triangle w < u < v is found once, at the entry (v, u): row
 * u is marked, and the part of row v that lies before that entry is streamed past the marks. The
 * entries are visited by column, so one marking serves them all. */
#include "engine/cpu/operations.h"
#include "engine/cpu/products/dot.h"
#include "engine/cpu/reorder.h"
#include "engine/cpu/support/parts.h"
#include "engine/cpu/support/slots.h"
#include "engine/device/pool.h"
#include "engine/matrix/derived.h"

enum { STEPS_PER_ENTRY = 16, PREFETCH_AHEAD = 8 };

/* L, and in parts[0] each vertex's name in it. */
static bool build_triangle(Run *run, Matrix *pattern, const void *argument, Derived *derived) {
    (void)argument;
    derived->parts[0] = buffer_create(run, pattern->rows, sizeof(uint32_t));
    if (!derived->parts[0]) {
        return false;
    }
    derived->matrix = lower_triangle_by_degree(run, pattern, buffer_data(derived->parts[0]));
    return derived->matrix != NULL;
}

/* One thread's tables, with a cell for each vertex. */
typedef struct {
    uint8_t *marks;
    uint32_t *tallies; /* Of triangles through each marked vertex, if they are wanted. */
} Tables;

typedef struct {
    Pool *pool;
    View lower;
    View by_column;
    Portion *portion; /* Of the columns, or NULL for all. */
    Tables *tables;
    int64_t *by_name; /* NULL if only the total is wanted. */
} TriangleCount;

static const Tables *tables_for(const TriangleCount *census, int thread) {
    Tables *tables = &census->tables[thread];
    if (!tables->marks) {
        tables->marks = pool_zeroed(census->pool, census->lower.rows, sizeof *tables->marks);
    }
    if (census->by_name && !tables->tallies) {
        tables->tallies = pool_zeroed(census->pool, census->lower.rows, sizeof *tables->tallies);
    }
    return failed(&census->pool->run->error) ? NULL : tables;
}

static void credit(const TriangleCount *census, uint32_t name, uint64_t triangles) {
    if (triangles > 0) {
        __atomic_fetch_add(&census->by_name[name], (int64_t)triangles, __ATOMIC_RELAXED);
    }
}

static uint64_t tally_marked(const Tables *tables, const uint32_t *indices, Span span) {
    const uint8_t *marks = tables->marks;
    uint32_t *tallies = tables->tallies;
    uint64_t count = 0;
    for (uint64_t slot = span.begin; slot < span.end; slot++) {
        uint32_t mark = marks[indices[slot]];
        tallies[indices[slot]] += mark;
        count += mark;
    }
    return count;
}

/* Some entries of the column whose own row is marked. */
static uint64_t count_in_column(const TriangleCount *census, const Tables *tables, Span entries,
                                Pacer *pacer) {
    const View *lower = &census->lower;
    const View *by_column = &census->by_column;
    uint64_t total = 0;
    for (uint64_t slot = entries.begin; slot < entries.end; slot++) {
        uint64_t ahead = min_u64(slot + PREFETCH_AHEAD, by_column->slots - 1);
        __builtin_prefetch(&lower->indices[original_slot(by_column, ahead)]);
        uint32_t v = by_column->indices[slot];
        Span before = {view_row(lower, v).begin, original_slot(by_column, slot)};
        if (census->by_name) {
            uint64_t count = tally_marked(tables, lower->indices, before);
            credit(census, v, count);
            total += count;
        } else {
            total += count_marked(tables->marks, lower->indices, before);
        }
        if (!pacer_continues(pacer, span_length(before))) {
            break;
        }
    }
    return total;
}

static void credit_column(const TriangleCount *census, const Tables *tables, uint32_t u, Span row,
                          uint64_t triangles) {
    credit(census, u, triangles);
    for (uint64_t slot = row.begin; slot < row.end; slot++) {
        uint32_t w = census->lower.indices[slot];
        credit(census, w, tables->tallies[w]);
        tables->tallies[w] = 0;
    }
}

/* Whether the entries are this portion's, whose work then grows by theirs. */
static bool claim_entries(const TriangleCount *census, uint32_t column, Span entries) {
    Portion *portion = census->portion;
    if (column % portion->count != portion->number) {
        return false;
    }
    uint64_t work = 0;
    for (uint64_t slot = entries.begin; slot < entries.end; slot++) {
        work += original_slot(&census->by_column, slot) -
                view_row(&census->lower, census->by_column.indices[slot]).begin;
    }
    __atomic_fetch_add(&portion->work, work, __ATOMIC_RELAXED);
    return true;
}

static uint64_t count_part(void *context, Part part) {
    const TriangleCount *census = context;
    const Tables *tables = tables_for(census, part.thread);
    Cursor cursor = cursor_on(&census->by_column);
    uint64_t total = 0;
    Pacer pacer = {census->pool->run, 0};
    for (uint64_t slot = part.begin; tables && !failed(&pacer.run->error) && slot < part.end;
         slot = cursor.span.end) {
        cursor_move(&cursor, slot);
        Span row = view_row(&census->lower, cursor.row);
        Span entries = {slot, min_u64(cursor.span.end, part.end)};
        if (span_length(row) == 0 ||
            (census->portion && !claim_entries(census, cursor.row, entries))) {
            continue;
        }
        set_marks(tables->marks, census->lower.indices, row, 1);
        uint64_t count = count_in_column(census, tables, entries, &pacer);
        set_marks(tables->marks, census->lower.indices, row, 0);
        if (census->by_name) {
            credit_column(census, tables, cursor.row, row, count);
        }
        total += count;
    }
    return total;
}

static bool take_census(Run *run, TriangleCount census, uint64_t *total) {
    Split split = split_steps(run, census.lower.slots, census.lower.slots * STEPS_PER_ENTRY);
    split.progress_to = 1;
    SCOPED_POOL pool = {.run = run};
    census.pool = &pool;
    census.tables = pool_zeroed(&pool, (uint64_t)split.threads, sizeof(Tables));
    return census.tables && parts_sum(run, split, count_part, &census, total);
}

static Matrix *take_census_by_vertex(Run *run, TriangleCount census, Buffer *names,
                                     uint64_t *total) {
    uint32_t vertices = census.lower.rows;
    SCOPED_MATRIX *by_vertex = vector_create(run, TYPE_INT64, vertices);
    SCOPED_MEMORY int64_t *by_name = memory_zeroed(run, vertices, sizeof *by_name);
    census.by_name = by_name;
    const uint32_t *name_of = buffer_read(run, names);
    if (!by_name || !name_of || !by_vertex || !take_census(run, census, total)) {
        return NULL;
    }
    int64_t *counts = values_of(by_vertex);
#pragma omp parallel for num_threads(run_threads(run, vertices))
    for (uint32_t vertex = 0; vertex < vertices; vertex++) {
        counts[vertex] = by_name[name_of[vertex]];
    }
    return matrix_retain(by_vertex);
}

bool cpu_count_triangles(Run *run, Matrix *pattern, Portion *portion, uint64_t *total,
                         Matrix **by_vertex) {
    DerivedKey key = {.name = "triangle"};
    const Derived *triangle = derive(run, pattern, key, build_triangle, NULL);
    SCOPED_MATRIX *by_column = triangle ? transposed_slots(run, triangle->matrix) : NULL;
    TriangleCount census = {.portion = portion};
    if (!by_column ||
        !matrix_view(run, triangle->matrix, READ_PATTERN | READ_LOOKUP, &census.lower) ||
        !matrix_view(run, by_column, READ_ENTRIES, &census.by_column)) {
        return false;
    }
    run_note_kernel(run, "triangles_by_degree");
    if (!by_vertex) {
        return take_census(run, census, total);
    }
    *by_vertex = take_census_by_vertex(run, census, triangle->parts[0], total);
    return *by_vertex != NULL;
}
