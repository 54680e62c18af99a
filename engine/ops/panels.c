#include "engine/ops/panels.h"

#include "engine/device/memory.h"
#include "engine/matrix/derived.h"
#include "engine/ops/panel_feed.h"
#include "engine/ops/panel_steps.h"

static bool take_matrix(Run *run, Matrix *matrix, PanelScratch scratch, Panels *panels) {
    if (!matrix) {
        return false;
    }
    bool is_iso = matrix_is_iso(matrix);
    panels->matrix = matrix_retain(matrix);
    panels->source = is_iso ? matrix_pattern(run, matrix) : matrix_retain(matrix);
    panels->entry_bytes =
        sizeof(uint32_t) + (is_iso ? 0 : type_size(matrix->type)) + scratch.entry_bytes;
    panels->row_bytes = sizeof(uint32_t) + scratch.row_bytes;
    if (panels->source && matrix_share(run, panels->source)) {
        matrix_view(run->host, panels->source, READ_ENTRIES, &panels->whole);
    }
    return run_take_error(run, &run->host->error) && !failed(&run->error);
}

static Span rows_of(const Panels *panels, uint32_t number) {
    return (Span){panels->cuts[number], panels->cuts[number + 1]};
}

static uint64_t weigh(const Panels *panels, Span rows) {
    uint64_t entries =
        view_offset(&panels->whole, rows.end) - view_offset(&panels->whole, rows.begin);
    return entries * panels->entry_bytes + (rows.end - rows.begin) * panels->row_bytes;
}

/* A row that outweighs a panel is one by itself. */
static uint32_t end_of_panel(const Panels *panels, uint32_t first_row, uint64_t panel_bytes) {
    uint32_t low = first_row + 1;
    for (uint32_t high = panels->whole.stored_rows; low < high;) {
        uint32_t middle = high - (high - low) / 2;
        if (weigh(panels, (Span){first_row, middle}) <= panel_bytes) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return low;
}

static bool cut(Run *run, Panels *panels, const Panels *alike) {
    uint64_t panel_bytes = run->streaming->layout.panel_bytes;
    Span all = {0, panels->whole.stored_rows};
    /* Any two neighbours outweigh a panel in one of the matrices. */
    uint64_t most =
        min_u64(2 * ((weigh(panels, all) + weigh(alike, all)) / panel_bytes) + 2, all.end);
    panels->cuts = memory_zeroed(run, most + 1, sizeof *panels->cuts);
    for (uint32_t row = 0; panels->cuts && row < all.end;) {
        row = (uint32_t)min_u64(end_of_panel(panels, row, panel_bytes),
                                end_of_panel(alike, row, panel_bytes));
        panels->cuts[++panels->count] = row;
    }
    return panels->cuts != NULL;
}

bool panels_open(Run *run, Matrix *compressed, PanelScratch scratch, Panels *panels) {
    return take_matrix(run, compressed, scratch, panels) && cut(run, panels, panels);
}

bool panels_open_alike(Run *run, Matrix *const compressed[2], const PanelScratch scratch[2],
                       Panels panels[2]) {
    return take_matrix(run, compressed[0], scratch[0], &panels[0]) &&
           take_matrix(run, compressed[1], scratch[1], &panels[1]) &&
           cut(run, &panels[0], &panels[1]) && cut(run, &panels[1], &panels[0]);
}

void panels_close(Panels *panels) {
    matrix_release(panels->matrix);
    matrix_release(panels->source);
    memory_free(panels->cuts);
}

static DerivedKey key_of(const Panels *panels, uint32_t number) {
    Span rows = rows_of(panels, number);
    return (DerivedKey){PANEL_ITEM, {rows.begin, rows.end}};
}

static bool is_resident(const Run *run, const Panels *panels, uint32_t number) {
    return derived_exists(panels->source, run->device, key_of(panels, number));
}

/* A kept panel that is evicted does not come back in the same run, to evict the next in its turn:
 * its share of the allowance is spent. */
static bool claim_place(Run *run, const Panels *panels, uint32_t number) {
    Streaming *streaming = run->streaming;
    Span rows = rows_of(panels, number);
    uint64_t bytes = weigh(panels, rows);
    bool has_place = weigh(panels, (Span){0, rows.end}) <= streaming->layout.kept_bytes &&
                     bytes <= streaming->allowance;
    streaming->allowance -= has_place ? bytes : 0;
    return has_place;
}

static bool adopt_panel(Run *run, Matrix *source, const void *arrived, Derived *derived) {
    (void)run;
    (void)source;
    derived->matrix = matrix_retain((Matrix *)arrived);
    return arrived != NULL;
}

/* The kept panel, which `arrived` becomes if there is none. NULL with no error if both are missing.
 */
static Matrix *kept_panel(Run *run, const Panels *panels, uint32_t number, Matrix *arrived) {
    run->local_depth++;
    Matrix *kept = derive_matrix(run, panels->source, key_of(panels, number), adopt_panel, arrived);
    run->local_depth--;
    return kept;
}

static Matrix *with_own_value(Run *run, const Panels *panels, Matrix *sent) {
    return sent && panels->source != panels->matrix
               ? matrix_with_iso(run, sent, panels->matrix->iso_value)
               : matrix_retain(sent);
}

/* The one panel that is on its way. */
typedef struct {
    Inbound inbound;
    uint32_t number;
    bool is_kept;
} Feed;

static void feed_drop(Feed *feed) {
    inbound_drop(&feed->inbound);
}

static bool feed_start(Feed *feed, const Panels *panels, uint32_t number, bool may_keep) {
    feed->number = number;
    feed->is_kept = may_keep && claim_place(feed->inbound.run, panels, number);
    return send_rows(&feed->inbound, panels->source, &panels->whole, rows_of(panels, number),
                     feed->is_kept);
}

static Matrix *feed_take(Feed *feed, const Panels *panels) {
    SCOPED_MATRIX *arrived = receive_rows(&feed->inbound);
    return arrived && feed->is_kept ? kept_panel(feed->inbound.run, panels, feed->number, arrived)
                                    : matrix_retain(arrived);
}

static Matrix *fetch(Run *run, const Panels *panels, uint32_t number, bool may_keep) {
    Matrix *kept = is_resident(run, panels, number) ? kept_panel(run, panels, number, NULL) : NULL;
    if (kept || failed(&run->error)) {
        return kept;
    }
    CLEANUP(feed_drop) Feed feed = {.inbound.run = run};
    return feed_start(&feed, panels, number, may_keep) ? feed_take(&feed, panels) : NULL;
}

Matrix *panels_fetch(Run *run, const Panels *panels, uint32_t number) {
    SCOPED_MATRIX *sent = fetch(run, panels, number, false);
    return with_own_value(run, panels, sent);
}

/* It waits, so that the budget never counts as free what a queued kernel still reads. */
static bool visit_panel(Run *run, const Panel *panel, PanelVisitor *visit, void *context) {
    run->local_depth++;
    run->progress_depth++;
    bool is_visited = panel->matrix && visit(run, panel, context);
    run->progress_depth--;
    run->local_depth--;
    return is_visited && run_wait(run) && run_continues(run);
}

/* `needed` has a flag for each panel, or is NULL for all. */
static bool sweep(Run *run, const Panels *panels, const uint8_t *needed, PanelVisitor *visit,
                  void *context) {
    CLEANUP(feed_drop) Feed feed = {.inbound.run = run};
    uint32_t ahead = 0; /* The first that has not been considered for sending. */
    for (uint32_t number = 0; number < panels->count; number++) {
        if (needed && !needed[number]) {
            continue;
        }
        SCOPED_PINS(run);
        SCOPED_MATRIX *sent = feed.inbound.matrix && feed.number == number
                                  ? feed_take(&feed, panels)
                                  : fetch(run, panels, number, true);
        ahead = ahead > number ? ahead : number + 1;
        for (; sent && !feed.inbound.matrix && ahead < panels->count; ahead++) {
            if ((!needed || needed[ahead]) && !is_resident(run, panels, ahead) &&
                !feed_start(&feed, panels, ahead, true)) {
                return false;
            }
        }
        SCOPED_MATRIX *matrix = with_own_value(run, panels, sent);
        if (!visit_panel(run, &(Panel){matrix, panels->cuts[number], NULL}, visit, context)) {
            return false;
        }
        run_progress(run, (number + 1.0) / panels->count);
    }
    return true;
}

bool panels_sweep(Run *run, const Panels *panels, PanelVisitor *visit, void *context) {
    return sweep(run, panels, NULL, visit, context);
}

/* A flag for each panel, on the host. */
static uint8_t *find_needed(Run *run, const Panels *panels, WantedRows list) {
    SCOPED_BUFFER *cuts = buffer_from_host(run, panels->cuts, panels->count, sizeof *panels->cuts);
    SCOPED_BUFFER *flags = cuts ? buffer_create(run, panels->count, 1) : NULL;
    uint8_t *needed = flags ? memory_allocate(run, panels->count, 1) : NULL;
    if (!needed ||
        !RUN_STEP(flag_panels, run, list, buffer_data(cuts), panels->count, buffer_data(flags)) ||
        !copy_to_host(run, needed, buffer_data(flags), panels->count)) {
        memory_free(needed);
        return NULL;
    }
    return needed;
}

bool panels_sweep_holding(Run *run, const Panels *panels, WantedRows list, PanelVisitor *visit,
                          void *context) {
    SCOPED_MEMORY uint8_t *needed = find_needed(run, panels, list);
    return needed && sweep(run, panels, needed, visit, context);
}

/* In the time that the link takes for a byte. The host misses its cache for each row, and a device
 * reads its own memory far faster than the link. */
static bool gathering_pays(const Run *run, const Panels *panels, const uint8_t *needed,
                           uint64_t rows, uint64_t entries) {
    enum { GATHERED_ROW = 96, GATHERED_ENTRY = 16, RESIDENT_GAIN = 16 };
    uint64_t sweeping = 0;
    for (uint32_t number = 0; number < panels->count; number++) {
        uint64_t bytes = needed[number] ? weigh(panels, rows_of(panels, number)) : 0;
        sweeping += bytes > 0 && is_resident(run, panels, number) ? bytes / RESIDENT_GAIN : bytes;
    }
    return rows * GATHERED_ROW + entries * GATHERED_ENTRY < sweeping;
}

/* How many of the rows make a panel: at least one. */
static uint32_t count_fitting(const Panels *panels, const uint32_t *rows, uint64_t count,
                              uint64_t panel_bytes) {
    uint32_t taken = 0;
    for (uint64_t bytes = 0; taken < count; taken++) {
        bytes += weigh(panels, (Span){rows[taken], rows[taken] + 1});
        if (bytes > panel_bytes) {
            break;
        }
    }
    return taken > 0 ? taken : 1;
}

static bool visit_gathered(Run *run, const Panels *panels, WantedRows list, PanelVisitor *visit,
                           void *context) {
    SCOPED_MEMORY uint32_t *rows = memory_allocate(run, list.count, sizeof *rows);
    bool is_well = rows && copy_to_host(run, rows, list.rows, list.count * sizeof *rows);
    for (uint64_t first = 0; is_well && first < list.count;) {
        uint32_t count = count_fitting(panels, rows + first, list.count - first,
                                       run->streaming->layout.panel_bytes);
        SCOPED_INBOUND inbound = {.run = run};
        send_listed_rows(&inbound, &panels->whole, rows + first, count);
        SCOPED_MATRIX *matrix = receive_rows(&inbound);
        is_well = visit_panel(run, &(Panel){matrix, 0, list.rows + first}, visit, context);
        first += count;
    }
    return is_well;
}

bool panels_visit_rows(Run *run, const Panels *panels, WantedRows list, uint64_t entries,
                       PanelVisitor *visit, void *context) {
    SCOPED_MEMORY uint8_t *needed = find_needed(run, panels, list);
    if (!needed) {
        return false;
    }
    return gathering_pays(run, panels, needed, list.count, entries)
               ? visit_gathered(run, panels, list, visit, context)
               : sweep(run, panels, needed, visit, context);
}
