#include "daemon/routes/routes.h"

#define CHANGES .role = ROLE_WRITER, .blocks = true, .is_new_work = true
#define EXPORTS .role = ROLE_READER, .blocks = true, .has_query = true
#define EXPORTS_BY_BODY .role = ROLE_READER, .blocks = true, .body = BODY_JSON

const Route ROUTES[] = {
    {"POST", "/v1/jobs", submit_job, .role = ROLE_READER, .body = BODY_JOB, .has_query = true,
     .is_new_work = true, .takes_key = true},
    {"POST", "/v1/graphs/{name}/multiply", multiply, .role = ROLE_READER, .body = BODY_ARRAY,
     .has_query = true, .is_new_work = true, .precheck = begin_multiply},
    {"GET", "/v1/jobs", list_jobs, .role = ROLE_READER, .has_query = true},
    {"GET", "/v1/jobs/{id}", poll_job, .role = ROLE_READER, .has_query = true},
    {"DELETE", "/v1/jobs/{id}", delete_job, .role = ROLE_READER},
    {"GET", "/v1/jobs/{id}/result", export_result, EXPORTS},
    {"POST", "/v1/jobs/{id}/result", export_result, EXPORTS_BY_BODY},
    {"POST", "/v1/explain", explain_job, .role = ROLE_READER, .body = BODY_JOB},

    {"GET", "/v1/graphs", list_named, .role = ROLE_READER},
    {"POST", "/v1/graphs", create_graph, CHANGES, .body = BODY_JSON, .has_query = true,
     .takes_key = true},
    {"GET", "/v1/graphs/{name}", describe_named, .role = ROLE_READER},
    {"PUT", "/v1/graphs/{name}", upload_graph, CHANGES, .body = BODY_FILE, .has_query = true,
     .precheck = check_graph_upload},
    {"PATCH", "/v1/graphs/{name}", patch_graph, CHANGES, .body = BODY_JSON, .takes_key = true},
    {"POST", "/v1/graphs/{name}/edges", add_edges_of_file, CHANGES, .body = BODY_FILE,
     .has_query = true, .takes_key = true, .precheck = check_added_edges},
    {"DELETE", "/v1/graphs/{name}", delete_named, CHANGES},
    {"GET", "/v1/graphs/{name}/entries", export_named, EXPORTS},
    {"POST", "/v1/graphs/{name}/entries", export_named, EXPORTS_BY_BODY},
    {"GET", "/v1/graphs/{name}/vertices", export_vertices, EXPORTS},
    {"GET", "/v1/graphs/{name}/profile", profile_graph, .role = ROLE_READER, .blocks = true},
    {"POST", "/v1/graphs/{name}/prefetch", prefetch_graph, .role = ROLE_READER, .body = BODY_JSON,
     .blocks = true, .is_new_work = true},

    {"GET", "/v1/vectors", list_named, .role = ROLE_READER, .kind = KIND_VECTOR},
    {"GET", "/v1/vectors/{name}", export_named, EXPORTS, .kind = KIND_VECTOR},
    {"POST", "/v1/vectors/{name}", export_named, EXPORTS_BY_BODY, .kind = KIND_VECTOR},
    {"PUT", "/v1/vectors/{name}", upload_vector, CHANGES, .body = BODY_FILE, .has_query = true,
     .precheck = check_vector_upload},
    {"DELETE", "/v1/vectors/{name}", delete_named, CHANGES, .kind = KIND_VECTOR},
    {"POST", "/v1/vectors/{name}/prefetch", prefetch_graph, .role = ROLE_READER, .body = BODY_JSON,
     .blocks = true, .is_new_work = true, .kind = KIND_VECTOR},

    {"GET", "/v1/tables", list_named, .role = ROLE_READER, .kind = KIND_TABLE},
    {"POST", "/v1/tables", import_table, CHANGES, .body = BODY_JSON, .has_query = true,
     .takes_key = true},
    {"GET", "/v1/tables/{name}", describe_named, .role = ROLE_READER, .kind = KIND_TABLE},
    {"PUT", "/v1/tables/{name}", upload_table, CHANGES, .body = BODY_FILE, .has_query = true,
     .precheck = check_table_upload},
    {"DELETE", "/v1/tables/{name}", delete_named, CHANGES, .kind = KIND_TABLE},
    {"GET", "/v1/tables/{name}/rows", export_rows, EXPORTS, .kind = KIND_TABLE},
    {"POST", "/v1/tables/{name}/rows", append_rows, CHANGES, .body = BODY_FILE, .has_query = true,
     .takes_key = true, .precheck = check_append},

    {"GET", "/v1/devices", list_devices, .role = ROLE_READER},
    {"GET", "/metrics", report_metrics, .role = ROLE_READER},
    {"GET", "/openapi.json", serve_contract, .role = ROLE_READER},
    {"GET", "/healthz", report_health, .role = ROLE_ANYONE},
    {"GET", "/readyz", report_readiness, .role = ROLE_ANYONE},
    {"GET", "/", serve_console, .role = ROLE_ANYONE},
    {"GET", "/console/{file}", serve_console, .role = ROLE_ANYONE},
    {0},
};
