/* The route behind the console's sparsity picture and degree plot. */
#include "daemon/routes/routes.h"
#include "daemon/service/part_counts.h"
#include "engine/device/memory.h"

static void write_blocks(Writer *writer, const Profile *profile) {
    write_count(writer, "block_rows", profile->block_rows);
    write_count(writer, "block_cols", profile->block_cols);
    begin_array(writer, "blocks");
    for (uint32_t row = 0; row < profile->down; row++) {
        begin_array(writer, NULL);
        for (uint32_t col = 0; col < profile->across; col++) {
            write_count(writer, NULL, profile->entries[row][col]);
        }
        end_array(writer);
    }
    end_array(writer);
}

static void write_degrees(Writer *writer, const Profile *profile) {
    write_count(writer, "max_degree", profile->max_degree);
    begin_array(writer, "degrees");
    for (int bin = 0; bin <= degree_bin(profile->max_degree); bin++) {
        uint64_t next = (uint64_t)1 << bin;
        begin_object(writer, NULL);
        write_count(writer, "from", next / 2);
        write_count(writer, "to", next - 1);
        write_count(writer, "vertices", profile->rows_by_degree[bin]);
        end_object(writer);
    }
    end_array(writer);
}

bool profile_graph(Call *call) {
    SCOPED_GRAPH *graph =
        catalog_get(call->service->catalog, call->name, KIND_GRAPH, call_error(call));
    SCOPED_MEMORY Profile *profile = graph ? graph_profile(&call->run, graph) : NULL;
    if (!profile) {
        return false;
    }
    Writer writer = call_reply_json(call, 200);
    write_string(&writer, "name", graph->name);
    write_integer(&writer, "version", graph->version);
    write_blocks(&writer, profile);
    write_degrees(&writer, profile);
    end_document(&writer);
    return true;
}
