/* What the fuzz targets share. A target fails by aborting. */
#pragma once

#include "proto/export/export.h"
#include "proto/request/request.h"

typedef struct {
    const uint8_t *data;
    size_t size;
} FuzzBytes;

/* Each target defines this. The run is fresh, and all that the target takes it must give back. */
void fuzz(Run *run, FuzzBytes input);

#define REQUIRE(condition) REQUIRE_SAYING(condition, #condition)
#define REQUIRE_SAYING(condition, words)                                                           \
    ((condition) ? (void)0 : report_breach(words, __FILE__, __LINE__))
_Noreturn void report_breach(const char *condition, const char *file, int line);

/* Reads and uses up the bytes, a few hundred at a time. */
ByteSource source_of(FuzzBytes *bytes);

/* Takes a first line such as directed=false&weight=3 off the input. */
json_t *take_query(FuzzBytes *input);

/* Loads a file that must be sound. */
Graph *load_text(Run *run, const char *text, const LoadOptions *options);

/* A request that knows the graphs `g` (integer ids) and `t` (text ids), the vector `v` and the
 * table `tx`. */
Request request_on(Run *run);

/* Takes what a reader returned, and releases it. NULL must come with a reason that blames the
 * input. A graph must keep its format's rules, and is exported in each format. */
void examine(Run *run, Graph *graph);

/* All of a table. */
void export_rows(Run *run, const Graph *holder, ExportFormat format, Text *text);

/* Requires that the graph's CSV loads as the same entries. */
void require_round_trip(Run *run, Graph *graph);
