/* The routes' handlers. proto/openapi.in.yaml describes each. */
#pragma once

#include "daemon/http/call.h"

/* Ends with an empty one. */
extern const Route ROUTES[];

/* graphs.c */
Handler check_graph_upload;
Handler upload_graph;
Handler create_graph;
Graph *load_body(Call *call, const LoadOptions *options);
bool reply_with_preview(Call *call, const Graph *start, const Preview *preview);

/* changes.c */
Handler patch_graph;
Handler check_added_edges;
Handler add_edges_of_file;

/* Applies a change to what the path names, once the whole body has arrived, and describes that. */
bool publish_change(Call *call, const Conditions *conditions, const Change *change);

/* vectors.c */
Handler check_vector_upload;
Handler upload_vector;

/* tables.c */
Handler check_table_upload;
Handler upload_table;
Handler import_table;
Handler check_append;
Handler append_rows;
Handler export_rows;

/* entries.c */
Handler export_named;
Handler export_vertices;
Handler export_result;
Handler export_own_result; /* Of call->job, which asked for it and is done. */

/* Starts a reply that is a file in this format. */
Text *begin_export(Call *call, ExportFormat format, const char *file_name);

/* profile.c */
Handler profile_graph;

/* jobs.c */
Handler submit_job;
Handler list_jobs;
Handler poll_job;
Handler delete_job;
Handler explain_job;
Handler find_job; /* Sets call->job to the one that the path names. */

/* Sets call->job. `conditions` may be NULL if the job has no `store`. */
bool start_job(Call *call, const JobRequest *parsed, const Conditions *conditions);

/* For a reply that is a job's result alone: where the job ran, and how long it took. */
void add_job_headers(Reply *reply, const JobRecord *job);

/* Whether the wait for call->job ended because its client left. If `job_needs_client`, the job is
 * then cancelled, and the call fails. */
bool cancel_if_abandoned(Call *call);

/* multiply.c */
Handler begin_multiply;
Handler multiply;

/* devices.c */
Handler list_devices;
Handler prefetch_graph;

/* metrics.c */
Handler report_metrics;

/* system.c */
Handler report_health;
Handler report_readiness;
Handler serve_contract;
Handler serve_console;

/* named.c: what graphs, vectors and tables have in common. */
Handler describe_named;
Handler list_named;
Handler delete_named;
bool reply_with_description(Call *call, unsigned status, const Graph *graph);
void add_entity_tag(Reply *reply, const Graph *graph);
bool check_new_name(Call *call, const char *name, Kind kind, const Conditions *conditions);

/* These two, with the call's headers. */
Conditions call_conditions(const Call *call, bool replace, int64_t if_version);

/* A new reference to what the path names, if it passes If-Match. Its ETag goes in the reply. */
Graph *get_named(Call *call);

/* After a body that failed to load, or is suspect for another reason: fails the call if it may be a
 * file that `curl -d @FILE` has run into one line. */
bool check_line_ends(Call *call, bool is_suspect);

/* Puts a new graph or vector in the catalog and describes it, once the whole body has arrived. */
bool publish(Call *call, const char *name, Graph *graph, const Conditions *conditions);
