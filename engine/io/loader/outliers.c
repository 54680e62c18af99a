/* A few words among ids that are otherwise numbers. They may be vertices, but a total, a second
 * header or a mark for a missing value would become one too, and turn every id into text. */
#include <ctype.h>

#include "engine/io/loader/loader.h"

enum { MOST_OUTLIERS = 8 };

/* The ids of one side that are not numbers, if they are few. */
typedef struct {
    const Ids *ids;
    uint32_t indices[MOST_OUTLIERS];
    uint32_t count;
} Outliers;

static TextField text_of(const Ids *ids, uint32_t index) {
    Id id = ids_get(ids, index);
    return (TextField){(char *)id.text, id.length, BARE};
}

static Outliers find_outliers(const Ids *ids) {
    Outliers outliers = {.ids = ids};
    for (uint32_t index = ids->kind == IDS_TEXT ? ids->count : 0; index-- > 0;) {
        TextField id = text_of(ids, index);
        if (field_is_numeric(id) && !isalpha((unsigned char)id.text[0])) {
            continue;
        }
        if (outliers.count == MOST_OUTLIERS) {
            return (Outliers){.ids = ids};
        }
        outliers.indices[outliers.count++] = index;
    }
    outliers.count = 2 * outliers.count <= ids->count ? outliers.count : 0;
    return outliers;
}

static bool is_outlier(const Outliers *outliers, uint32_t index) {
    for (uint32_t i = 0; i < outliers->count; i++) {
        if (outliers->indices[i] == index) {
            return true;
        }
    }
    return false;
}

static bool name_no_vertex(const Outliers *outliers) {
    for (uint32_t i = 0; i < outliers->count; i++) {
        if (!field_is_among(text_of(outliers->ids, outliers->indices[i]),
                            "na n/a #n/a <na> nan null (null) \\n none nil - ? . #ref! #value! "
                            "total total: sum")) {
            return false;
        }
    }
    return outliers->count > 0;
}

/* Whether no edge joins an outlier to any other id. */
static bool stand_apart(const Loader *loader, const Outliers outliers[SIDE_COUNT]) {
    if (outliers[SIDE_ROWS].count == 0 || outliers[SIDE_COLS].count == 0) {
        return false;
    }
    for (size_t i = 0; i < loader->batches.count; i++) {
        const Batch *batch = loader_read_batch(loader, i);
        for (uint64_t entry = 0; batch_has_entries(batch) && entry < batch->count; entry++) {
            if (is_outlier(&outliers[SIDE_ROWS], batch->columns[SIDE_ROWS].codes[entry]) !=
                is_outlier(&outliers[SIDE_COLS], batch->columns[SIDE_COLS].codes[entry])) {
                return false;
            }
        }
    }
    return true;
}

bool loader_has_text_unasked(const Loader *loader) {
    const Graph *start = loader->options->ids_from;
    return loader->noted_lines[NOTE_TEXT_ID] != 0 && loader->options->id_type == ID_TYPE_AUTO &&
           !(start && start->col_ids->kind == IDS_TEXT);
}

bool loader_check_outliers(const Loader *loader, const Ids *row_ids, const Ids *col_ids) {
    if (!loader->may_have_outliers || loader->more_vertices) {
        return true;
    }
    Outliers outliers[SIDE_COUNT] = {find_outliers(row_ids)};
    outliers[SIDE_COLS] = col_ids == row_ids ? outliers[SIDE_ROWS] : find_outliers(col_ids);
    const Outliers *suspect =
        &outliers[name_no_vertex(&outliers[SIDE_COLS]) ? SIDE_COLS : SIDE_ROWS];
    if (!name_no_vertex(suspect) && !stand_apart(loader, outliers)) {
        return true;
    }
    return fail(&loader->run->error, STATUS_AMBIGUOUS,
                "the id %s stands among numbers, and may be from a header, a total or a missing "
                "value; remove such rows, which id_type=integer finds, or give id_type=text if it "
                "is a vertex",
                id_quote(ids_get(suspect->ids, suspect->indices[0])).text);
}
