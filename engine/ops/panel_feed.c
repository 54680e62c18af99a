#include "engine/ops/panel_feed.h"

#include "engine/device/memory.h"
#include "engine/matrix/derived.h"

enum { COPY_PIECE_BYTES = 256 << 10, STEPS_PER_LISTED_ROW = 16 };

/* A panel's arrays on the host. Its entries are too few for wide offsets. */
typedef struct {
    uint32_t rows;
    uint64_t entries;
    const uint32_t *offsets;
    const uint32_t *indices;
    const char *values; /* NULL if iso. */
    bool is_pinned;
} HostPanel;

static size_t value_size(const View *whole) {
    return whole->values ? type_size(whole->type) : 0;
}

static uint64_t offsets_bytes(const HostPanel *panel) {
    return ((uint64_t)panel->rows + 1) * sizeof(uint32_t);
}

static bool send_panel(Inbound *inbound, const View *whole, const HostPanel *panel) {
    Run *run = inbound->run;
    Matrix *matrix = inbound->matrix =
        matrix_create(run, FORMAT_SPARSE, whole->type, panel->rows, whole->cols);
    if (!matrix) {
        return false;
    }
    matrix->entries = panel->entries;
    const struct {
        Component component;
        const void *source;
        uint64_t bytes;
    } arrays[] = {
        {COMPONENT_OFFSETS, panel->offsets, offsets_bytes(panel)},
        {COMPONENT_INDICES, panel->indices, panel->entries * sizeof(uint32_t)},
        {COMPONENT_VALUES, panel->values, panel->entries * value_size(whole)},
    };
    for (size_t i = 0; i < COUNT_OF(arrays) && arrays[i].source && !failed(&run->error); i++) {
        matrix->components[arrays[i].component] =
            buffer_send(run, arrays[i].source, arrays[i].bytes, panel->is_pinned);
    }
    return !failed(&run->error);
}

/* All but its offsets, which must start from zero. */
static HostPanel panel_in_place(const View *whole, Span rows) {
    uint64_t first = view_offset(whole, rows.begin);
    return (HostPanel){
        .rows = (uint32_t)(rows.end - rows.begin),
        .entries = view_offset(whole, rows.end) - first,
        .indices = whole->indices + first,
        .values = whole->values ? (const char *)whole->values + first * value_size(whole) : NULL,
    };
}

static void write_offsets(const View *whole, Span rows, uint32_t *offsets) {
    uint64_t first = view_offset(whole, rows.begin);
    for (uint64_t row = rows.begin; row <= rows.end; row++) {
        offsets[row - rows.begin] = (uint32_t)(view_offset(whole, row) - first);
    }
}

static void copy_with_threads(const Run *run, void *to, const void *from, uint64_t bytes) {
#pragma omp parallel for num_threads(run_threads(run, bytes / sizeof(uint64_t)))
    for (uint64_t done = 0; done < bytes; done += COPY_PIECE_BYTES) {
        memcpy((char *)to + done, (const char *)from + done,
               min_u64(COPY_PIECE_BYTES, bytes - done));
    }
}

/* A pinned copy is one block: the values, the indices and the offsets, each thus aligned. */
static uint64_t block_bytes(const View *whole, const HostPanel *panel) {
    return panel->entries * (value_size(whole) + sizeof(uint32_t)) + offsets_bytes(panel) +
           sizeof(uint32_t);
}

static HostPanel panel_in_block(const View *whole, Span rows, const char *block) {
    HostPanel panel = panel_in_place(whole, rows);
    uint64_t value_words = divide_up(panel.entries * value_size(whole), sizeof(uint32_t));
    panel.values = panel.values ? block : NULL;
    panel.indices = (const uint32_t *)block + value_words;
    panel.offsets = panel.indices + panel.entries;
    panel.is_pinned = true;
    return panel;
}

typedef struct {
    Device *device;
    const View *whole;
    Span rows;
} Pinning;

static bool build_pinned_copy(Run *host, Matrix *matrix, const void *argument, Derived *derived) {
    (void)matrix;
    const Pinning *pinning = argument;
    const View *whole = pinning->whole;
    HostPanel from = panel_in_place(whole, pinning->rows);
    uint64_t bytes = block_bytes(whole, &from);
    char *block = memory_pinned(host, pinning->device, bytes);
    derived->parts[0] = buffer_adopt(host, block, bytes, 1);
    if (!derived->parts[0]) {
        return false;
    }
    HostPanel to = panel_in_block(whole, pinning->rows, block);
    if (from.values) {
        copy_with_threads(host, block, from.values, from.entries * value_size(whole));
    }
    copy_with_threads(host, (void *)to.indices, from.indices, from.entries * sizeof(uint32_t));
    write_offsets(whole, pinning->rows, (uint32_t *)to.offsets);
    return true;
}

/* A copy that evicted another would be pinned anew in every sweep. */
static bool host_has_room(const Device *host, uint64_t bytes) {
    return __atomic_load_n(&host->used, __ATOMIC_RELAXED) + bytes <= host->budget / 8 * 7;
}

/* NULL with no error if the rows are to be staged instead. */
static Buffer *pinned_copy(Run *run, Matrix *matrix, const View *whole, Span rows) {
    Run *host = run->host;
    DerivedKey key = {PANEL_ITEM, {rows.begin, rows.end}};
    HostPanel panel = panel_in_place(whole, rows);
    bool would_pin =
        run->streaming->layout.pins && host_has_room(host->device, block_bytes(whole, &panel));
    if (!device_pins_memory(run->device) ||
        !(would_pin || derived_exists(matrix, host->device, key))) {
        return NULL;
    }
    SCOPED_PINS(host);
    const Derived *copy =
        derive(host, matrix, key, build_pinned_copy, &(Pinning){run->device, whole, rows});
    if (host->error.status == STATUS_NO_MEMORY) {
        error_clear(&host->error);
        run->streaming->layout.pins = false;
    }
    return run_take_error(run, &host->error) && copy ? buffer_retain(copy->parts[0]) : NULL;
}

bool send_rows(Inbound *inbound, Matrix *matrix, const View *whole, Span rows, bool is_kept) {
    Run *run = inbound->run;
    inbound->pinned = is_kept ? NULL : pinned_copy(run, matrix, whole, rows);
    if (inbound->pinned) {
        HostPanel copy = panel_in_block(whole, rows, buffer_host_data(inbound->pinned));
        return send_panel(inbound, whole, &copy);
    }
    HostPanel panel = panel_in_place(whole, rows);
    SCOPED_MEMORY uint32_t *offsets = memory_allocate(run, offsets_bytes(&panel), 1);
    if (!offsets) {
        return false;
    }
    write_offsets(whole, rows, offsets);
    panel.offsets = offsets;
    return send_panel(inbound, whole, &panel);
}

bool send_listed_rows(Inbound *inbound, const View *whole, const uint32_t *rows, uint32_t count) {
    Run *run = inbound->run;
    SCOPED_MEMORY uint32_t *offsets = memory_allocate(run, (uint64_t)count + 1, sizeof *offsets);
    if (!offsets) {
        return false;
    }
    offsets[0] = 0;
    for (uint32_t i = 0; i < count; i++) {
        offsets[i + 1] = offsets[i] + (uint32_t)view_row_length(whole, rows[i]);
    }
    uint64_t entries = offsets[count];
    SCOPED_MEMORY uint32_t *indices = memory_allocate(run, entries, sizeof *indices);
    if (!indices) {
        return false;
    }
#pragma omp parallel for schedule(guided)                                                          \
    num_threads(run_threads(run, entries + (uint64_t)count * STEPS_PER_LISTED_ROW))
    for (uint32_t i = 0; i < count; i++) {
        memcpy(indices + offsets[i], whole->indices + view_offset(whole, rows[i]),
               (offsets[i + 1] - offsets[i]) * sizeof *indices);
    }
    return send_panel(inbound, whole, &(HostPanel){count, entries, offsets, indices, NULL, false});
}

Matrix *receive_rows(Inbound *inbound) {
    Run *run = inbound->run;
    SCOPED_MATRIX *matrix = inbound->matrix;
    SCOPED_BUFFER *pinned = inbound->pinned;
    *inbound = (Inbound){.run = run};
    return matrix && await_sent(run) && !failed(&run->error) ? matrix_retain(matrix) : NULL;
}
