/* Requests that make, extend or export a table. */
#pragma once

#include "engine/io/table/load.h"
#include "proto/export/table.h"
#include "proto/request/request.h"

typedef struct {
    const char *name; /* An upload's is in its URL instead. */
    const char *path; /* Or NULL, for the body. */
    bool replace;
    int64_t if_version; /* Or NOT_GIVEN. */
    TableOptions options;
} TableRequest;

/* PUT /v1/tables/{name} */
bool read_table_query(Request *request, json_t *query, TableRequest *parsed);

/* POST /v1/tables */
bool read_table_request(Request *request, json_t *query, TableRequest *parsed);

/* POST /v1/tables/{name}/rows */
bool read_append_query(Request *request, json_t *query, TableRequest *parsed);

typedef struct {
    ExportOptions options;
    uint64_t offset;
    uint64_t limit;
    const char *columns; /* Or NULL for all. */
} RowsRequest;

/* GET /v1/tables/{name}/rows */
bool read_rows_query(Request *request, json_t *query, RowsRequest *parsed);

/* The part of a table that it asks for. */
bool choose_page(Request *request, const RowsRequest *parsed, const Graph *holder, TablePage *page);
