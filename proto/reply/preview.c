#include "proto/reply/preview.h"

#include "proto/reply/description.h"

static void write_id(Writer *writer, const Ids *ids, uint32_t index) {
    Id id = ids_get(ids, index);
    if (!ids_need_strings(ids)) {
        write_integer(writer, NULL, id.integer);
        return;
    }
    IdDigits digits;
    id = id_as_text(id, &digits);
    write_key(writer, NULL);
    text_quoted(writer->text, id.text, id.length);
}

void write_preview_members(Writer *writer, const Graph *start, const Preview *preview) {
    write_flag(writer, "directed", start->directed);
    write_string(writer, "type", TYPE_NAMES[start->matrix->type]);
    write_load_report(writer, &start->load);
    begin_array(writer, "columns");
    for (int i = 0; i < preview->column_count; i++) {
        write_string(writer, NULL, preview->columns[i].text);
    }
    end_array(writer);
    begin_array(writer, "edges");
    for (const PreviewEdge *edge = preview->edges; edge < preview->edges + preview->edge_count;
         edge++) {
        begin_array(writer, NULL);
        write_id(writer, start->row_ids, edge->row);
        write_id(writer, start->col_ids, edge->col);
        if (preview->weighted) {
            write_scalar(writer, NULL, edge->weight);
        }
        end_array(writer);
    }
    end_array(writer);
}
