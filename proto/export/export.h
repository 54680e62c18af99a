/* Results, graphs and vectors as files. Each format writes into a Text with a sink, so the memory
 * it takes does not grow with the listing, and it stops soon after the sink fails. */
#pragma once

#include "proto/export/listing.h"
#include "proto/text/writer.h"

typedef enum {
    EXPORT_JSON,
    EXPORT_NDJSON,
    EXPORT_CSV,
    EXPORT_TSV,
    EXPORT_MTX,
    EXPORT_NPY,
    EXPORT_NPZ,
    EXPORT_PARQUET,
    EXPORT_ARROW,
    EXPORT_ARROW_STREAM,
    EXPORT_COUNT
} ExportFormat;

extern const char *const EXPORT_NAMES[EXPORT_COUNT];
extern const char *const EXPORT_MEDIA_TYPES[EXPORT_COUNT];

typedef struct {
    ExportFormat format;
    Scalar fill;    /* For absent entries in a dense .npy. TYPE_AUTO for the result's own. */
    bool verbatim;  /* CSV leaves text that looks like a formula unmarked. */
    bool records;   /* .npy and .npz list the entries with their ids. */
    bool dense;     /* A matrix's .npy is an array of two dimensions. */
    bool is_stored; /* A named graph or vector, not a job's result. */
} ExportOptions;

static inline bool export_is_columnar(ExportFormat format) {
    return format == EXPORT_PARQUET || format == EXPORT_ARROW || format == EXPORT_ARROW_STREAM;
}

/* Whether the export is an array with a cell for every position. */
static inline bool export_is_dense(const Graph *whole, const ExportOptions *options) {
    return options->format == EXPORT_NPY && !options->records &&
           (options->dense || (graph_is_vector(whole) && !whole->record));
}

/* Refuses what the format cannot hold, while an error can still be the reply. */
bool export_check(const Listing *listing, const ExportOptions *options, Error *error);

/* What an .npz of the listing takes while it is written. The other formats take nothing. */
uint64_t npz_scratch_bytes(const Listing *listing);

typedef void Exporter(Text *text, const Listing *listing, const ExportOptions *options);

Exporter export_listing; /* By one of those below. The columnar formats have their own. */
Exporter export_json;
Exporter export_ndjson;
Exporter export_csv; /* And TSV. */
Exporter export_mtx;
Exporter export_npy;
Exporter export_npz;

/* The members of a job's `result`. */
void write_result_members(Writer *writer, const Listing *listing);

/* A number's name, or a record as a request spells it. */
void write_value_type(Writer *writer, const char *key, ValueType type);

/* The CSV of a stored graph names its columns so that the file loads again as it is. */
const char *column_heading(const Listing *listing, const ListingColumn *column,
                           const ExportOptions *options);

/* A cell of text in a CSV file. Unless `verbatim`, a formula gets a guard. */
void csv_add_text(Text *text, ListingCell cell, bool verbatim, bool is_quoted);
bool csv_needs_quotes(ListingCell cell);

/* Whether the text gets a guard or has a line break, so that the header must be marked. */
bool csv_needs_vouching(ListingCell cell);

/* An array's item. */
void write_id(Writer *writer, const Ids *ids, uint32_t index);

/* A number as text; a complex one as its two parts, with `separator` between them. */
void add_number_parts(Text *text, Scalar value, char separator);

/* Whether every entry is `true`, as in a graph with no weights. */
bool is_unweighted(const Graph *graph);
