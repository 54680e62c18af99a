/* The options that choose which entries come back, and in what form. */
#pragma once

#include "proto/export/export.h"
#include "proto/request/request.h"

/* Their target is a Selection. */
extern const Field SELECTION_FIELDS[];

/* The query of POST /v1/jobs: an export's options without a selection, and `more`. */
bool read_format_query(Request *request, json_t *query, ExportOptions *options, FieldGroup more);

/* The query or the body of a route that returns entries, with `more` fields or none. */
bool read_export(Input input, Selection *selection, ExportOptions *options, FieldGroup more);

/* Such a query, with `side`. */
bool read_vertices_query(Request *request, json_t *query, Selection *selection,
                         ExportOptions *options, bool *by_col);
