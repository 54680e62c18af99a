/* The options that choose which entries come back, and in what form. */
#pragma once

#include "proto/export/export.h"
#include "proto/request/request.h"

/* Their target is a Selection. */
extern const Field SELECTION_FIELDS[];

/* The query of POST /v1/jobs: an export's options without a selection, and `more`. */
bool read_format_query(Request *request, json_t *query, ExportOptions *options, FieldGroup more);

/* The query of a route that returns entries. */
bool read_export_query(Request *request, json_t *query, Selection *selection,
                       ExportOptions *options);

/* The same parameters, as the fields of a JSON body. */
bool read_export_body(Request *request, Selection *selection, ExportOptions *options);

/* The query, with `side`. */
bool read_vertices_query(Request *request, json_t *query, Selection *selection,
                         ExportOptions *options, bool *by_col);
