/* A few words among ids that are otherwise numbers. They may be vertices, but a total, a second
 * header or a mark for a missing value would become one too, and turn every id into text. */
#include <ctype.h>

#include "engine/io/loader/loader.h"

enum { MOST_STRAYS = 8 };

/* The ids of one side that are not numbers, if they are few. */
typedef struct {
    const Ids *ids;
    uint32_t indices[MOST_STRAYS];
    uint32_t count;
} Strays;

static Field text_of(const Ids *ids, uint32_t index) {
    Id id = ids_get(ids, index);
    return (Field){(char *)id.text, id.length, BARE};
}

static Strays find_strays(const Ids *ids) {
    Strays strays = {.ids = ids};
    for (uint32_t index = ids->kind == IDS_TEXT ? ids->count : 0; index-- > 0;) {
        Field id = text_of(ids, index);
        if (field_is_numeric(id) && !isalpha((unsigned char)id.text[0])) {
            continue;
        }
        if (strays.count == MOST_STRAYS) {
            return (Strays){.ids = ids};
        }
        strays.indices[strays.count++] = index;
    }
    strays.count = 2 * strays.count <= ids->count ? strays.count : 0;
    return strays;
}

static bool is_stray(const Strays *strays, uint32_t index) {
    for (uint32_t i = 0; i < strays->count; i++) {
        if (strays->indices[i] == index) {
            return true;
        }
    }
    return false;
}

static bool name_no_vertex(const Strays *strays) {
    for (uint32_t i = 0; i < strays->count; i++) {
        if (!field_is_among(text_of(strays->ids, strays->indices[i]),
                            "na n/a #n/a <na> nan null (null) \\n none nil - ? . #ref! #value! "
                            "total total: sum")) {
            return false;
        }
    }
    return strays->count > 0;
}

/* Whether no edge joins a stray to any other id. */
static bool stand_apart(const Loader *loader, const Strays strays[SIDE_COUNT]) {
    if (strays[SIDE_ROWS].count == 0 || strays[SIDE_COLS].count == 0) {
        return false;
    }
    for (size_t i = 0; i < loader->batches.count; i++) {
        const Batch *batch = loader->batches.items[i];
        for (uint64_t entry = 0; batch_has_entries(batch) && entry < batch->count; entry++) {
            if (is_stray(&strays[SIDE_ROWS], batch->columns[SIDE_ROWS].codes[entry]) !=
                is_stray(&strays[SIDE_COLS], batch->columns[SIDE_COLS].codes[entry])) {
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

bool loader_check_strays(const Loader *loader, const Ids *row_ids, const Ids *col_ids) {
    if (!loader->may_have_strays || loader->more_vertices) {
        return true;
    }
    Strays strays[SIDE_COUNT] = {find_strays(row_ids)};
    strays[SIDE_COLS] = col_ids == row_ids ? strays[SIDE_ROWS] : find_strays(col_ids);
    const Strays *suspect = &strays[name_no_vertex(&strays[SIDE_COLS]) ? SIDE_COLS : SIDE_ROWS];
    if (!name_no_vertex(suspect) && !stand_apart(loader, strays)) {
        return true;
    }
    return fail(&loader->run->error, STATUS_AMBIGUOUS,
                "the id %s stands among numbers, and may be from a header, a total or a missing "
                "value; remove such rows, which id_type=integer finds, or give id_type=text if it "
                "is a vertex",
                id_quote(ids_get(suspect->ids, suspect->indices[0])).text);
}
