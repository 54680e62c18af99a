# `make generate` makes openapi.json of this and the operations' records. It is OpenAPI, less what
# make/generate/routes.py fills in, and with the short forms that it describes.
openapi: 3.1.0
info:
  title: sparsed
  version: 0.1.0
  description: >-
    Keeps graphs resident on a node's GPUs, and serves sparse linear algebra and graph algorithms.
    JSON bodies are read whatever their Content-Type. An unknown field or parameter is an error,
    and a field that is null counts as absent. Replies may gain fields in later releases.
  license: {name: Apache-2.0, identifier: Apache-2.0}
servers:
  - url: /
security:
  - bearer: []
  - {}

# The options that several routes take, in a query or in a body. Only their anchors are used.
shared:
  conditions: &conditions
    - &if-match
      name: If-Match
      in: header
      description: ETags, or *. It is 412 unless the name has one of them, and implies replace.
      schema: {type: string}
    - &if-none-match
      name: If-None-Match
      in: header
      description: ETags, or *. It is 412 if the name has one of them.
      schema: {type: string}
  key: &idempotency-key
    name: Idempotency-Key
    in: header
    description: A repeat by the same team gets the first one's job or reply. With another body it is 422.
    schema: {type: string, minLength: 1, maxLength: 255}
  replacing: &replacing
    replace: &replace {type: boolean, default: false, description: Else a taken name is 409.}
    if_version: &if-version
      type: integer
      minimum: 0
      description: Replaces this version, and any other is 409. A free name is at 0.
  matrix: &matrix-options
    <<: *replacing
    directed: {type: boolean, description: "By default the file's word, or true."}
    type: {$ref: "#/components/schemas/LoadType"}
    storage: {$ref: "#/components/schemas/Storage"}
    offsets: {enum: [64], description: Forces 64-bit offsets.}
    distributed:
      type: boolean
      description: >-
        Each process of a cluster holds some of the rows. By default true with --cluster for a
        large graph: one of 10 million edges, or fewer where memory is short.
  edges: &edge-options
    <<: *matrix-options
    id_type: &id-type {enum: [integer, text]}
    duplicates:
      enum: [sum, min, max, first, last, error]
      description: What becomes of repeated entries. Without weights, sum counts them.
    ids_from: &ids-from {$ref: "#/components/schemas/Name", description: A graph whose vertices to start from.}
    bipartite: {type: boolean, description: Rows and columns have their own ids.}
    zeros: &zeros {enum: [drop, keep], description: Whether a zero is an entry.}
    weight: {$ref: "#/components/schemas/Column"}
  reading: &reading-options
    format: {enum: [mtx, edges, dimacs, vertices, metis, adjacency, matrix, npy, npz, parquet, arrow]}
    preview: {type: boolean, description: Shows how the file reads and loads nothing.}
    first_id:
      enum: [0, 1]
      description: >-
        The id of the first vertex of a file that declares its size. By default 0 for an
        .npz, and otherwise 1.
    header: &header {type: boolean, description: Whether the first row names the columns.}
    delimiter: &delimiter {type: string, description: "Up to 4 punctuation marks, or tab, space, comma, semicolon or pipe."}
    comments: &comments {enum: [none, usual], description: "Whether a line that starts with #, % or // is a comment."}
    quotes: &quotes {enum: [none, usual], description: Whether a field can be quoted.}
    decimal: {enum: [point, comma], description: The decimal mark in weights.}
    encoding: &encoding {type: string, default: UTF-8}
    member: &member {type: string, description: "The file, or the folder of parts, to read from an archive."}
    source: {$ref: "#/components/schemas/Column"}
    target: {$ref: "#/components/schemas/Column"}
  file: &file-options
    <<: [*edge-options, *reading-options]
  patch: &patch-duplicates
    enum: [last, sum, min, max]
    default: last
    description: What becomes of an added edge that is already there, or is given twice.
  rows: &table-file-options
    format: {enum: [csv, parquet, arrow], description: By default the content tells it.}
    header: *header
    delimiter: *delimiter
    comments: *comments
    quotes: *quotes
    encoding: *encoding
    decimal: {enum: [point, comma], description: The decimal mark in numbers.}
    member: *member
    columns: {type: string, description: "Only these, in this order, separated by commas."}
    skip_lines: {type: integer, minimum: 0, description: "Lines above the table, such as a title."}
    date_order: {enum: [dmy, mdy, ymd], description: How to read a date such as 03/04/2024.}
    "null": {type: string, description: Text that stands for a null in every column.}
  table: &table-options
    <<: [*replacing, *table-file-options]
    types:
      type: string
      description: >-
        The types of some of a CSV file's columns, as in zip:text,amount:fp32, or as the text of a
        JSON object.
  selection: &selection
    top: &top {type: integer, minimum: 0, description: "The best values, ties by id."}
    top_per_row: &top-per-row {type: integer, minimum: 1, description: The best values of each row.}
    order: &order {enum: [desc, asc], default: desc, description: Which end is best.}
    vertices: {type: string, description: "Only these ids or rows, separated by commas."}
    missing: {enum: [error, skip], default: error, description: For an id in vertices that is not there.}
    offset: &offset {type: integer, minimum: 0, default: 0, description: Entries to pass over.}
    limit: {type: integer, minimum: 0}
  export: &export-options
    format:
      enum: &export-formats [json, ndjson, csv, tsv, mtx, npy, npz, parquet, arrow, arrows]
      default: json
      description: >-
        arrow is Arrow's file, or Feather, and arrows its stream. With no format, Accept may
        choose one of these or parquet.
    fill: &fill
      anyOf: [{type: number}, {$ref: "#/components/schemas/NotFinite"}]
      description: >-
        The value of a vector's absent entries in npy. By default it is what absence means: infinity
        for float distances and -1 for integer ones, the identity of a product's min, max, times or
        land, and otherwise 0.
    verbatim: &verbatim
      type: boolean
      default: false
      description: In CSV, do not put an apostrophe before text that looks like a formula.
    records:
      type: boolean
      default: false
      description: In npy, give a vector as (id, value) records, not as a dense array.
    dense:
      type: boolean
      default: false
      description: In npy, give a matrix as an array of two dimensions in id order, not as records.
  entries: &export-query
    <<: [*export-options, *selection]
  files: &export-files
    application/x-ndjson:
      schema: {type: string, description: An object on each line.}
    text/csv:
      schema: {type: string}
    text/tab-separated-values:
      schema: {type: string}
    text/plain:
      schema: {type: string, description: Matrix Market.}
    application/octet-stream:
      schema: {type: string, format: binary, description: NumPy's .npy.}
    application/zip:
      schema: {type: string, format: binary, description: SciPy's .npz.}
    application/vnd.apache.parquet: &columnar-file
      schema: {type: string, format: binary}
    application/vnd.apache.arrow.file: *columnar-file
    application/vnd.apache.arrow.stream: *columnar-file

paths:
  /v1/graphs:
    get:
      operationId: listGraphs
      summary: List the graphs, by name
      responses:
        "200":
          description: Their descriptions.
          json:
            properties:
              graphs!: {type: array, items: {$ref: "#/components/schemas/Graph"}}
    post:
      operationId: createGraph
      summary: Make a graph from a generator, a list of edges, or a file in --import-dir
      parameters: [*if-match, *if-none-match, *idempotency-key]
      query: *replacing
      requestBody:
        required: true
        json:
          oneOf:
            - $ref: "#/components/schemas/GraphFromGenerator"
            - $ref: "#/components/schemas/GraphFromEdges"
            - $ref: "#/components/schemas/GraphFromPath"
        example: {name: wheel, generate: {kind: wheel, spokes: 10}}
      responses:
        "200": {$ref: "#/components/responses/Preview"}
        "201": {$ref: "#/components/responses/Graph"}

  /v1/graphs/{name}:
    get:
      operationId: describeGraph
      summary: Describe a graph
      responses:
        "200": {$ref: "#/components/responses/Graph"}
    put:
      operationId: uploadGraph
      summary: Load a graph from the body, a file
      description: >-
        Matrix Market, an edge list, Parquet, Arrow, DIMACS, SciPy's .npz, NumPy records or a 2-D
        array; plain, compressed or in an archive. The content tells the format.
      parameters: *conditions
      query: *file-options
      requestBody:
        required: true
        content:
          text/plain:
            schema: {type: string}
            example: "1 2\n2 3\n"
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "200": {$ref: "#/components/responses/Preview"}
        "201": {$ref: "#/components/responses/Graph"}
    patch:
      operationId: patchGraph
      summary: Remove and then add edges, atomically, as a new version
      parameters: [*if-match, *if-none-match, *idempotency-key]
      requestBody:
        required: true
        json:
          fields:
            add: {$ref: "#/components/schemas/Edges"}
            remove: {$ref: "#/components/schemas/Edges"}
            duplicates: *patch-duplicates
            if_version: {type: integer, description: Any other version is 409.}
        example: {add: [[1, 3]], remove: [[1, 2]]}
      responses:
        "200": {$ref: "#/components/responses/Graph"}
    delete:
      operationId: deleteGraph
      summary: Delete a graph; jobs that have it finish
      parameters: *conditions
      responses:
        "204": {description: It is gone.}

  /v1/graphs/{name}/edges:
    post:
      operationId: addEdges
      summary: Add the edges of the body, a file, atomically, as a new version
      description: The file is read as in a load, with the graph's type, direction and sides.
      parameters: [*if-match, *if-none-match, *idempotency-key]
      query:
        <<: *reading-options
        duplicates: *patch-duplicates
        if_version: {type: integer, minimum: 0, description: Any other version is 409.}
        id_type: *id-type
        weight: {$ref: "#/components/schemas/Column"}
        zeros: *zeros
      requestBody:
        required: true
        content:
          text/plain:
            schema: {type: string}
            example: "1 3\n3 4\n"
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "200":
          description: The new version, or with preview how the file reads.
          json:
            anyOf: [{$ref: "#/components/schemas/Graph"}, {$ref: "#/components/schemas/Preview"}]

  /v1/graphs/{name}/entries:
    get:
      operationId: exportGraph
      summary: Stream a graph's entries
      query: *export-query
      responses: &entries
        "200": {$ref: "#/components/responses/Entries"}
    post: &export-by-body
      operationId: exportGraphByBody
      summary: The same as GET, with its parameters in the body
      requestBody: {$ref: "#/components/requestBodies/Export"}
      responses: *entries

  /v1/graphs/{name}/vertices:
    query:
      side: {enum: [rows, cols], default: rows, description: Whether to list the rows' ids or the columns'.}
    get:
      operationId: exportVertices
      summary: Stream a graph's ids, each valued by the entries in its row or column
      query: *export-query
      responses: *entries

  /v1/graphs/{name}/profile:
    get:
      operationId: profileGraph
      summary: Count a graph's entries by block, and its rows by degree
      responses:
        "200":
          description: The counts.
          json:
            properties:
              name!: {$ref: "#/components/schemas/Name"}
              version!: {type: integer}
              block_rows!: {type: integer, description: Rows in a block.}
              block_cols!: {type: integer, description: Columns in a block.}
              blocks!: {type: array, items: {type: array, items: {type: integer}}}
              max_degree!: {type: integer}
              degrees!:
                type: array
                items:
                  properties:
                    from!: {type: integer}
                    to!: {type: integer}
                    vertices!: {type: integer}

  /v1/graphs/{name}/prefetch:
    post:
      operationId: prefetchGraph
      summary: Make a graph's components resident on a device now
      requestBody: &prefetch-body
        json:
          fields:
            components:
              type: array
              description: By default all but plan, which builds the SpMV plan.
              items: {enum: [offsets, row_list, row_hash, bitmap, indices, values, plan]}
            device: {$ref: "#/components/schemas/Position"}
            pin: {type: boolean, description: Exempts them from eviction; false ends that.}
      responses: &prefetch-responses
        "200":
          description: What was moved, and what of the graph is now on the device.
          json:
            properties:
              name!: {$ref: "#/components/schemas/Name"}
              version!: {type: integer}
              device!: {$ref: "#/components/schemas/Position"}
              prefetched!: {$ref: "#/components/schemas/Prefetched"}
              timing_ms!: {$ref: "#/components/schemas/Timing"}
              resident!: {$ref: "#/components/schemas/Resident"}

  /v1/graphs/{name}/multiply:
    post:
      operationId: multiplyGraph
      summary: Multiply a graph by an array, keeping nothing
      query:
        transpose: {type: boolean, default: false}
        semiring: {$ref: "#/components/schemas/SemiringName"}
        type: {$ref: "#/components/schemas/Type"}
        fill: *fill
        deterministic: {type: boolean, default: false}
        device:
          type: string
          pattern: "^(auto|cpu|gpu|[0-9](,[0-9]){0,7})$"
          default: auto
          description: auto, cpu, gpu, or positions in --devices separated by commas.
        timeout:
          type: number
          exclusiveMinimum: 0
          description: Seconds from the body's end; by default, and at most, --max-timeout.
      requestBody:
        required: true
        description: x as .npy, in id order. It is a vector, or has a column or more.
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "200":
          description: A x as a dense .npy of the same rank.
          headers:
            X-Graph-Version: {required: true, schema: {type: integer}}
            <<: &job-headers
              X-Job-Id: {schema: {type: string}}
              X-Backend: {schema: {enum: [cpu, gpu]}}
              X-Kernel: {schema: {type: string}, description: "The kernels that ran, joined by +."}
              Server-Timing:
                schema: {type: string}
                description: "Milliseconds of queue, prefetch, plan, compute and total."
          content:
            application/octet-stream:
              schema: {type: string, format: binary}

  /v1/vectors:
    get:
      operationId: listVectors
      summary: List the named vectors
      responses:
        "200":
          description: Their descriptions.
          json:
            properties:
              vectors!: {type: array, items: {$ref: "#/components/schemas/Vector"}}

  /v1/vectors/{name}:
    get:
      operationId: exportVector
      summary: Stream a vector's entries
      query: *export-query
      responses: *entries
    post:
      <<: *export-by-body
      operationId: exportVectorByBody
    put:
      operationId: uploadVector
      summary: Store a vector, from JSON, or a .npy, Parquet or Arrow file
      parameters: *conditions
      query:
        <<: *replacing
        ids_from: *ids-from
        type:
          description: A record type is the text of its JSON.
          anyOf: [{$ref: "#/components/schemas/LoadType"}, {type: string, pattern: "^\\{"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/Values"
                - fields:
                    ids: {$ref: "#/components/schemas/Ids"}
                    values!:
                      oneOf:
                        - $ref: "#/components/schemas/Values"
                        - $ref: "#/components/schemas/RecordValues"
                    type: {$ref: "#/components/schemas/ValueType"}
                    name: &from-an-export {description: An export has this. It is passed over.}
                    version: *from-an-export
                    count: *from-an-export
                    truncated: *from-an-export
            example: {ids: [1, 2], values: [0.5, 2]}
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "201":
          description: The vector's description.
          json: {$ref: "#/components/schemas/Vector"}
    delete:
      operationId: deleteVector
      summary: Delete a vector
      parameters: *conditions
      responses:
        "204": {description: It is gone.}

  /v1/vectors/{name}/prefetch:
    post:
      operationId: prefetchVector
      summary: Make a vector resident on a device now
      requestBody: *prefetch-body
      responses: *prefetch-responses

  /v1/tables:
    get:
      operationId: listTables
      summary: List the tables, by name
      responses:
        "200":
          description: Their descriptions.
          json:
            properties:
              tables!: {type: array, items: {$ref: "#/components/schemas/Table"}}
    post:
      operationId: importTable
      summary: Load a table from a file in --import-dir
      parameters: [*if-match, *if-none-match, *idempotency-key]
      query: *replacing
      requestBody:
        required: true
        json:
          fields:
            <<: *table-options
            name!: {$ref: "#/components/schemas/Name"}
            path!: {type: string}
            columns:
              description: Only these, in this order.
              oneOf:
                - {type: array, items: {type: string}, minItems: 1}
                - {type: string}
            types:
              description: The types of some of a CSV file's columns, by their names.
              oneOf:
                - {type: object, additionalProperties: {$ref: "#/components/schemas/ColumnType"}}
                - {type: string}
        example: {name: payments, path: payments.csv}
      responses:
        "201": {$ref: "#/components/responses/Table"}

  /v1/tables/{name}:
    get:
      operationId: describeTable
      summary: Describe a table
      responses:
        "200": {$ref: "#/components/responses/Table"}
    put:
      operationId: uploadTable
      summary: Load a table from the body, a file
      parameters: *conditions
      query: *table-options
      requestBody:
        required: true
        content: &table-file
          text/csv:
            schema: {type: string}
            example: "from,to,amount\nann,bob,2.5\n"
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "201": {$ref: "#/components/responses/Table"}
    delete:
      operationId: deleteTable
      summary: Delete a table; jobs that have it finish
      parameters: *conditions
      responses:
        "204": {description: It is gone.}

  /v1/tables/{name}/rows:
    get:
      operationId: exportRows
      summary: Stream a table's rows
      query:
        format: {enum: [json, ndjson, csv, tsv, parquet, arrow, arrows], default: json}
        verbatim: *verbatim
        offset: {type: integer, minimum: 0, default: 0, description: Rows to pass over.}
        limit: {type: integer, minimum: 0}
        columns: {type: string, description: "Only these, in this order, separated by commas."}
      responses:
        "200":
          description: The rows, in the format asked for.
          content:
            application/json:
              schema:
                properties:
                  name!: {$ref: "#/components/schemas/Name"}
                  version!: {type: integer}
                  count!: {type: integer, description: The table's rows.}
                  truncated!: {type: boolean, description: More rows follow these.}
                  columns!: {type: array, items: {$ref: "#/components/schemas/TableColumn"}}
                  rows!: {type: array, items: {type: array}}
            application/vnd.apache.parquet: *columnar-file
            application/vnd.apache.arrow.file: *columnar-file
            application/vnd.apache.arrow.stream: *columnar-file
            application/x-ndjson:
              schema: {type: string, description: An object on each line.}
            text/csv:
              schema: {type: string}
            text/tab-separated-values:
              schema: {type: string}
    post:
      operationId: appendRows
      summary: Append a file's rows, atomically, as a new version
      parameters: [*if-match, *if-none-match, *idempotency-key]
      query:
        <<: *table-file-options
        if_version: {type: integer, minimum: 0, description: Any other version is 409.}
        path: {type: string, description: "A file in --import-dir, in place of the body."}
      requestBody:
        content: *table-file
      responses:
        "200": {$ref: "#/components/responses/Table"}

  /v1/jobs:
    get:
      operationId: listJobs
      summary: List the jobs under way and then the finished ones, newest first, without results
      query:
        state: {$ref: "#/components/schemas/State"}
        limit: {type: integer, minimum: 0, default: 1000}
      responses:
        "200":
          description: The jobs.
          json:
            properties:
              jobs!: {type: array, items: {$ref: "#/components/schemas/Job"}}
    post:
      operationId: submitJob
      summary: Run a job
      description: A job that fails while this request waits answers with its error.
      parameters: [*idempotency-key]
      query:
        <<: *export-options
        wait:
          type: number
          minimum: 0
          description: Seconds to wait for the job's end, up to 3600. By default 30, or with format until it ends.
        format: {enum: *export-formats, description: "Answers with the entries that the job selects, as an export."}
      requestBody: {$ref: "#/components/requestBodies/Job"}
      responses:
        "200":
          description: The job or, with format, its result. Only the result has the headers.
          headers:
            X-Count: {schema: {type: integer}, description: "The result's count, unless it is one number."}
            <<: *job-headers
          content:
            application/json:
              schema:
                anyOf: [{$ref: "#/components/schemas/Job"}, {$ref: "#/components/schemas/Result"}]
            <<: *export-files
        "202":
          description: The job is still queued or running.
          headers:
            Location: {required: true, schema: {type: string}, description: Where to poll it.}
          json: {$ref: "#/components/schemas/Job"}

  /v1/jobs/{id}:
    get:
      operationId: pollJob
      summary: Get a job, in whatever state it is
      query:
        wait: {type: number, minimum: 0, default: 0, description: "Seconds to wait for the job's end, up to 3600."}
      responses:
        "200": {$ref: "#/components/responses/Job"}
    delete:
      operationId: deleteJob
      summary: Cancel a job that is under way, or forget one that has ended
      responses:
        "200": {$ref: "#/components/responses/Job"}
        "204": {description: "The job had ended, and its result is freed."}

  /v1/jobs/{id}/result:
    get:
      operationId: exportResult
      summary: Stream a job's whole result
      description: The job's own top, vertices and limit do not apply here.
      query: *export-query
      responses: *entries
    post:
      <<: *export-by-body
      operationId: exportResultByBody

  /v1/explain:
    post:
      operationId: explainJob
      tags: [jobs]
      summary: Say where a job would run and what it would need, without running it
      requestBody: {$ref: "#/components/requestBodies/Job"}
      responses:
        "200":
          description: The placement.
          json:
            properties:
              op!: {type: string}
              versions!: {$ref: "#/components/schemas/Versions"}
              placement!: {$ref: "#/components/schemas/Placement"}
              memory_bytes!: {type: integer, description: "The estimated need, inputs included."}

  /v1/devices:
    get:
      operationId: listDevices
      summary: List the devices, and what is resident on each
      responses:
        "200":
          description: The devices and the host.
          json:
            properties:
              memory!: {enum: [device, unified]}
              threads!: {type: integer}
              devices!: {type: array, items: {$ref: "#/components/schemas/Device"}}
              host!: {$ref: "#/components/schemas/Device"}
              nodes!:
                type: array
                description: The daemon's processes, which are several with --cluster.
                items:
                  properties:
                    node!: {type: integer}
                    machine!: {type: string, description: Its host name.}
                    pid!: {type: integer}
                    threads!: {type: integer}
                    budget!: {type: integer, description: Bytes of host memory.}
                    used!: {type: integer}
                    peak!: {type: integer}

  /healthz:
    get:
      operationId: reportHealth
      summary: Whether the daemon answers
      security: []
      responses:
        "200": {$ref: "#/components/responses/Status"}

  /readyz:
    get:
      operationId: reportReadiness
      summary: Whether the daemon admits work; 503 while it stops
      security: []
      responses:
        "200": {$ref: "#/components/responses/Status"}

  /metrics:
    get:
      operationId: reportMetrics
      summary: Metrics for Prometheus
      responses:
        "200":
          description: The text exposition format.
          content:
            text/plain:
              schema: {type: string}

  /openapi.json:
    get:
      operationId: serveContract
      summary: This document
      responses:
        "200":
          description: OpenAPI, as JSON.
          json: {type: object}

  /:
    get:
      operationId: serveConsole
      summary: The web console
      security: []
      responses:
        "200":
          description: A page.
          content:
            text/html:
              schema: {type: string}

  /console/{file}:
    get:
      operationId: serveConsoleFile
      summary: One of the console's files
      security: []
      responses:
        "200":
          description: The file.
          content:
            text/html: &text {schema: {type: string}}
            text/css: *text
            text/javascript: *text
            image/svg+xml: *text

components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: >-
        Needed if the daemon has --token-file, --read-token-file or --teams-file. A team's token may
        use only names that start with its prefix, and sees only its team's jobs.

  requestBodies:
    Export:
      required: true
      json:
        fields:
          <<: [*export-options, *selection]
          vertices: {$ref: "#/components/schemas/Ids"}
          fill: {$ref: "#/components/schemas/Value"}
    Job:
      required: true
      content:
        application/json:
          schema: {$ref: "#/components/schemas/JobRequest"}
          example: {op: spmv, a: wheel, x: 1, top: 5}
        multipart/form-data:
          schema:
            properties:
              job!: {$ref: "#/components/schemas/JobRequest"}
            additionalProperties: {type: string, format: binary, description: NumPy's .npy.}

  responses:
    Problem:
      description: An error. 429 and 503 come with Retry-After.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Graph:
      description: The graph's description.
      headers:
        ETag: {required: true, schema: {type: string}, description: "It never repeats, even after a delete."}
      json: {$ref: "#/components/schemas/Graph"}
    Table:
      description: The table's description.
      headers:
        ETag: {required: true, schema: {type: string}}
      json: {$ref: "#/components/schemas/Table"}
    Preview:
      description: With `preview`, how the start of the file reads.
      json: {$ref: "#/components/schemas/Preview"}
    Job:
      description: The job.
      json: {$ref: "#/components/schemas/Job"}
    Entries:
      description: The entries, in the format asked for.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Result"}
        <<: *export-files
    Status:
      description: All is well.
      json:
        properties:
          status!: {enum: [ok, ready]}
          version!: {type: string}

  schemas:
    Name:
      type: string
      pattern: "^[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$"
      description: Graphs, vectors and tables share one namespace.
      examples: [wheel]
    Type:
      enum: [bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64, fp32, fp64, fc32, fc64]
    LoadType:
      description: declared keeps the type that the file names, which a load may otherwise widen.
      oneOf: [{$ref: "#/components/schemas/Type"}, {enum: [declared]}]
    Storage: {enum: [sparse, hypersparse, bitmap, full]}
    State: {enum: [queued, running, done, failed, cancelled]}
    Column:
      type: [string, integer]
      description: A column's name or 1-based number. The weight may also be none.
    Position:
      description: A position in --devices, or the host.
      oneOf: [{type: integer, minimum: 0}, {enum: [cpu]}]
    Id:
      type: [integer, string]
      description: Replies give integer ids as strings if any is beyond 2^53.
    Ids: {type: array, items: {$ref: "#/components/schemas/Id"}}
    Part:
      fields: &part-properties
        part!: {type: string, description: The name of a .npy part of the multipart form.}
    JobIds:
      oneOf: [{$ref: "#/components/schemas/Ids"}, {$ref: "#/components/schemas/Part"}]
    NotFinite: {enum: ["Infinity", "-Infinity", "NaN"]}
    Real:
      anyOf:
        - type: number
        - $ref: "#/components/schemas/NotFinite"
        - {type: string, pattern: "^-?[1-9][0-9]{15,307}$", description: "In a request, an integer from 2^53 on."}
    Complex:
      fields:
        re!: {$ref: "#/components/schemas/Real"}
        im!: {$ref: "#/components/schemas/Real"}
    Value:
      anyOf:
        - type: boolean
        - $ref: "#/components/schemas/Real"
        - $ref: "#/components/schemas/Complex"
    Values: {type: array, items: {$ref: "#/components/schemas/Value"}}
    Edges:
      type: array
      items:
        type: array
        description: "[u, v] or [u, v, weight]"
        minItems: 2
        maxItems: 3
        prefixItems:
          - $ref: "#/components/schemas/Id"
          - $ref: "#/components/schemas/Id"
          - $ref: "#/components/schemas/Value"

    GraphFromGenerator:
      fields:
        <<: *matrix-options
        name!: {$ref: "#/components/schemas/Name"}
        device: {enum: [auto, cpu, gpu], default: auto, description: Where to generate it.}
        generate!:
          description: An undirected graph with vertices from 1, the same on every back end.
          oneOf:
            - fields:
                <<: &generator-options
                  weights: {enum: [none, uniform], description: "uniform adds values in (0, 1]."}
                  type: {$ref: "#/components/schemas/Type"}
                  seed: {type: integer, minimum: 0, default: 0}
                kind!: {enum: [wheel]}
                spokes!: {type: integer, description: Vertex 1 is the hub.}
            - fields:
                <<: *generator-options
                kind!: {enum: [grid2d, grid3d]}
                width!: {type: integer}
                self_loops: {type: boolean, default: false}
            - fields:
                <<: *generator-options
                kind!: {enum: [kronecker, uniform]}
                scale!: {type: integer, description: There are 2^scale vertices.}
                edge_factor: {type: integer, default: 16}
    GraphFromEdges:
      fields:
        <<: *edge-options
        name!: {$ref: "#/components/schemas/Name"}
        edges!: {$ref: "#/components/schemas/Edges"}
        vertices: {$ref: "#/components/schemas/Ids"}
    GraphFromPath:
      fields:
        <<: *file-options
        name!: {$ref: "#/components/schemas/Name"}
        path!: {type: string, description: A file inside --import-dir.}

    Preview:
      properties:
        directed!: {type: boolean}
        type!: {$ref: "#/components/schemas/Type"}
        load!: {type: object, description: As in a description.}
        columns!: {type: array, items: {type: string}}
        edges!: {$ref: "#/components/schemas/Edges"}
    Graph:
      properties:
        <<: &description
          name!: {$ref: "#/components/schemas/Name"}
          version!: {type: integer, minimum: 1}
          entries!: {type: integer, description: "Stored: an undirected edge is two, a loop one."}
          type!: {$ref: "#/components/schemas/ValueType"}
          id_type!: {enum: [integer, text, none]}
          format!: {$ref: "#/components/schemas/Storage"}
          offsets: {enum: [32, 64]}
          iso!: {type: boolean, description: "All values are equal, and stored once."}
          bytes!: {type: integer}
          resident!: {$ref: "#/components/schemas/Resident"}
          load!: &load
            description: How the file was read.
            additionalProperties: {type: [string, integer, boolean]}
            properties:
              warnings!: {type: array, items: {type: string}}
        rows!: {type: integer}
        cols!: {type: integer}
        edges!: {type: integer, description: Loops included.}
        directed!: {type: boolean}
        self_loops!: {type: integer}
        distributed!: {type: boolean, description: Each process of a cluster holds some of its rows.}
    Vector:
      properties:
        <<: *description
        size!: {type: integer}
    ColumnType:
      enum: [bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64, fp32, fp64, text, timestamp]
    TableColumn:
      properties:
        name!: {type: string}
        type!: {$ref: "#/components/schemas/ColumnType"}
        unit: {enum: [s, ms, us, ns], description: Of a timestamp.}
        zone: {enum: [UTC], description: Of a timestamp whose file gave a zone.}
        nulls: {type: integer, description: In a description.}
    Table:
      properties:
        name!: {$ref: "#/components/schemas/Name"}
        version!: {type: integer, minimum: 1}
        rows!: {type: integer}
        columns!: {type: array, items: {$ref: "#/components/schemas/TableColumn"}}
        segments!: {type: integer, description: The runs of rows that it is kept in.}
        bytes!: {type: integer}
        resident!: {$ref: "#/components/schemas/Resident"}
        load!: *load
    Resident:
      type: array
      items:
        properties:
          device!: {$ref: "#/components/schemas/Position"}
          graph!: {$ref: "#/components/schemas/Name"}
          version!: {type: integer}
          column: {type: string, description: Of a table.}
          component!: {type: string}
          bytes!: {type: integer}
          derived!: {type: boolean, description: "A plan, a transpose or the like."}
          pinned!: {type: boolean}
    Device:
      properties:
        node!: {type: integer, description: "The process that has it, from 0."}
        position: {type: integer, description: In its process's --devices.}
        ordinal: {type: integer, description: CUDA's number for the card.}
        name!: {type: string}
        backend!: {enum: [cpu, gpu]}
        budget!: {type: integer, description: Bytes.}
        used!: {type: integer}
        peak!: {type: integer}
        prefetched_bytes!: {type: integer}
        evictions!: {type: integer}
        queued!: {type: integer}
        running!: {type: integer}
        resident!: {$ref: "#/components/schemas/Resident"}

    Comparison:
      description: Keeps the entries whose value passes, or for which an expression of x, i and j is true.
      minProperties: 1
      maxProperties: 1
      fields:
        ge: &bound
          description: A value, or an id where the values are labels.
          anyOf: [{$ref: "#/components/schemas/Value"}, {$ref: "#/components/schemas/Id"}]
        gt: *bound
        le: *bound
        lt: *bound
        eq: *bound
        ne: *bound
        expr: {$ref: "#/components/schemas/ExpressionText"}
    GraphOperand:
      oneOf:
        - $ref: "#/components/schemas/Name"
        - fields: &matrix-properties
            graph!: {$ref: "#/components/schemas/Name"}
            transpose: &transpose {type: boolean, default: false}
            select: &matrix-select
              description: Strict, and applied before the transpose.
              oneOf: [{enum: [lower, upper, offdiag, diag]}, {$ref: "#/components/schemas/Comparison"}]
    MatrixOperand:
      oneOf:
        - $ref: "#/components/schemas/GraphOperand"
        - description: An array of two dimensions, whose rows and columns match by position.
          fields:
            <<: *part-properties
            transpose: *transpose
            select: *matrix-select
        - $ref: "#/components/schemas/VectorAsMatrix"
    PlainVector:
      description: A name, a number for every entry, or an array in id order.
      anyOf:
        - $ref: "#/components/schemas/Name"
        - $ref: "#/components/schemas/Value"
        - $ref: "#/components/schemas/Values"
        - $ref: "#/components/schemas/Part"
    VectorOperand:
      anyOf:
        - $ref: "#/components/schemas/PlainVector"
        - fields: &named-vector-properties
            vector!: {$ref: "#/components/schemas/PlainVector"}
            select: {$ref: "#/components/schemas/Comparison"}
        - fields: &written-vector-properties
            ids: {$ref: "#/components/schemas/JobIds"}
            values!:
              oneOf:
                - $ref: "#/components/schemas/Values"
                - $ref: "#/components/schemas/Part"
                - $ref: "#/components/schemas/RecordValues"
            type: {$ref: "#/components/schemas/ValueType"}
            select: {$ref: "#/components/schemas/Comparison"}
        - fields: &sent-vector-properties
            <<: *part-properties
            select: {$ref: "#/components/schemas/Comparison"}
        - description: A full vector whose values are its own ids.
          fields: &vertices-properties
            vertices!: {$ref: "#/components/schemas/Name"}
            side: {enum: [rows, cols], description: Of a bipartite graph.}
            select: {$ref: "#/components/schemas/Comparison"}
    Operand:
      anyOf:
        - $ref: "#/components/schemas/MatrixOperand"
        - $ref: "#/components/schemas/VectorOperand"
    MatrixMask:
      oneOf:
        - $ref: "#/components/schemas/Name"
        - fields:
            <<:
              - *matrix-properties
              - &mask-properties
                structural: {type: boolean, default: false, description: Zero entries count too.}
                complement: {type: boolean, default: false}
        - $ref: "#/components/schemas/DiagonalMask"
    VectorMask:
      anyOf:
        - $ref: "#/components/schemas/PlainVector"
        - fields:
            <<: [*named-vector-properties, *mask-properties]
        - fields:
            <<: [*written-vector-properties, *mask-properties]
        - fields:
            <<: [*sent-vector-properties, *mask-properties]
        - fields:
            <<: [*vertices-properties, *mask-properties]
    VectorAsMatrix:
      description: A diagonal matrix, or in ewise every row or every column of the graph beside it.
      anyOf:
        - fields:
            <<: [*named-vector-properties, &role {as!: {enum: [row, column, diagonal]}}]
        - fields:
            <<: [*written-vector-properties, *role]
        - fields:
            <<: [*sent-vector-properties, *role]
        - fields:
            <<: [*vertices-properties, *role]
    DiagonalMask:
      anyOf:
        - fields:
            <<: [*named-vector-properties, *mask-properties, &diagonal {as!: {enum: [diagonal]}}]
        - fields:
            <<: [*written-vector-properties, *mask-properties, *diagonal]
        - fields:
            <<: [*sent-vector-properties, *mask-properties, *diagonal]
        - fields:
            <<: [*vertices-properties, *mask-properties, *diagonal]
    Mask:
      anyOf:
        - $ref: "#/components/schemas/MatrixMask"
        - $ref: "#/components/schemas/VectorMask"
    SemiringName:
      type: string
      default: plus_times
      pattern: "^(plus|times|min|max|any|lor|land|lxor|eq|bor|band|bxor|bxnor)_(times|plus|r?minus|r?div|pow|min|max|first|second|pair|land|lor|lxor|bor|band|bxor|bxnor|bshift|(is)?(eq|ne|lt|le|gt|ge)|(first|second)[ij]1?)$"
    Semiring:
      oneOf:
        - {$ref: "#/components/schemas/SemiringName"}
        - type: object
          additionalProperties: false
          required: [monoid, multiply]
          properties:
            monoid: {$ref: "#/components/schemas/Monoid"}
            multiply:
              oneOf:
                - {$ref: "#/components/schemas/Operator"}
                - enum: [firsti, firstj, secondi, secondj, firsti1, firstj1, secondi1, secondj1]
    RecordValues:
      description: An array for each field of a record. A vertex is its id, or null for none.
      type: object
      minProperties: 1
      additionalProperties:
        type: array
        items:
          anyOf: [{type: [number, boolean, string, "null"]}, {$ref: "#/components/schemas/Complex"}]
    ValueType:
      oneOf:
        - {$ref: "#/components/schemas/Type"}
        - type: object
          additionalProperties: false
          required: [record]
          properties:
            record:
              description: Each field's name, and its type or vertex. They take at most 16 bytes.
              type: array
              minItems: 1
              maxItems: 16
              items: {type: array, minItems: 2, maxItems: 2, items: {type: string}}
    ExpressionText: {type: string, maxLength: 4096}
    Expression:
      type: object
      additionalProperties: false
      required: [expr]
      properties:
        expr: {$ref: "#/components/schemas/ExpressionText"}
    Operator:
      oneOf:
        - enum: [times, plus, minus, rminus, div, rdiv, pow, min, max, first, second, pair, land, lor, lxor,
                 bor, band, bxor, bxnor, bshift, eq, ne, lt, le, gt, ge, iseq, isne, islt, isle, isgt, isge]
        - {$ref: "#/components/schemas/Expression"}
    UnaryOperator:
      oneOf:
        - enum: [identity, abs, ainv, minv, one, lnot, bnot, popcount, floor, ceil, round, sqrt, exp, log,
                 log1p, tanh, isnan]
        - {$ref: "#/components/schemas/Expression"}
    Monoid:
      oneOf:
        - enum: [plus, times, min, max, any, lor, land, lxor, eq, bor, band, bxor, bxnor]
        - type: object
          additionalProperties: false
          required: [expr, identity]
          properties:
            expr: {$ref: "#/components/schemas/ExpressionText"}
            identity: &monoid-value
              description: A number, or a record's fields by name.
              anyOf: [{$ref: "#/components/schemas/Value"}, {$ref: "#/components/schemas/Arguments"}]
            terminal: *monoid-value
        - type: object
          additionalProperties: false
          minProperties: 1
          maxProperties: 1
          properties:
            min_by: &monoid-keys {type: array, minItems: 1, maxItems: 16, items: {type: string}}
            max_by: *monoid-keys
    Accumulator:
      anyOf: [{$ref: "#/components/schemas/Operator"}, {$ref: "#/components/schemas/Monoid"}]
    Arguments:
      type: object
      maxProperties: 64
      additionalProperties: {$ref: "#/components/schemas/Value"}

    Local: {type: string, pattern: "^\\$[A-Za-z_][A-Za-z0-9_]{0,61}$"}
    Steps: {type: array, minItems: 1, maxItems: 256, items: {$ref: "#/components/schemas/Step"}}
    Step:
      description: A scalar's formula, a loop, or any other job with let.
      oneOf:
        - fields:
            let!: {$ref: "#/components/schemas/Local"}
            expr!: {$ref: "#/components/schemas/ExpressionText"}
            checked: &checked
              type: boolean
              description: An integer that wraps in the step's expr, until or operator is an error.
        - fields:
            repeat!: {type: integer, minimum: 1, description: The most passes.}
            until: &until
              $ref: "#/components/schemas/ExpressionText"
              description: Tested after each pass. It may use count($v) and changed($v).
            checked: *checked
            steps!: {$ref: "#/components/schemas/Steps"}
        - fields:
            each!: {$ref: "#/components/schemas/Local"}
            in!:
              type: array
              minItems: 1
              maxItems: 4096
              items:
                anyOf: [{$ref: "#/components/schemas/Name"}, {$ref: "#/components/schemas/Value"}]
            until: *until
            checked: *checked
            steps!: {$ref: "#/components/schemas/Steps"}
    Program:
      description: Runs steps and loops as one job, with locals that stay on the device.
      fields:
        op!: {enum: [program]}
        steps!:
          $ref: "#/components/schemas/Steps"
          x-kind: steps
          description: At most 256 in all, with loops nested 4 deep.
        return:
          $ref: "#/components/schemas/Local"
          x-kind: name
          description: The local that is the result; by default that of the last let.
        report:
          type: array
          maxItems: 64
          items: {$ref: "#/components/schemas/ExpressionText"}
          description: Scalar locals, or expressions over them, to give beside the result.
        args:
          $ref: "#/components/schemas/Arguments"
          x-kind: arguments
          description: Named numbers for every expression in the program.

    JobRequest: {oneOf: []}
    JobFields:
      description: The fields that every job takes.
      properties:
        device:
          default: auto
          description: auto, cpu, or gpu, which never falls back to the CPU. A list holds positions in --devices.
          oneOf:
            - enum: [auto, cpu, gpu]
            - {type: array, minItems: 1, maxItems: 8, items: {type: integer, minimum: 0}}
        timeout:
          type: number
          exclusiveMinimum: 0
          description: Seconds from arrival; by default, and at most, --max-timeout.
        priority: {type: integer, default: 0, description: Higher starts first.}
        store:
          $ref: "#/components/schemas/Name"
          x-kind: name
          description: Keeps the whole result as a graph or vector of this name.
        replace: *replace
        if_version: *if-version
        keep:
          type: boolean
          default: true
          description: >-
            False forgets the job with its reply. A product with vertices, and no store or reduce,
            then computes only those rows.
        top: *top
        top_per_row: *top-per-row
        order: *order
        vertices:
          $ref: "#/components/schemas/JobIds"
          x-kind: vertices
          description: Shows only these ids, or these rows of a matrix.
        missing:
          enum: [error, skip]
          default: error
          description: For an id in vertices, sources or pairs that the graph lacks.
        offset: *offset
        limit: {type: integer, minimum: 0, description: "Entries that come inline: by default 1000, or top or the number of vertices if more."}

    Job:
      properties:
        id!: {type: string, description: "Opaque, and never reused."}
        op!: {type: string}
        state!: {$ref: "#/components/schemas/State"}
        progress!: {type: number, minimum: 0, maximum: 1}
        versions!: {$ref: "#/components/schemas/Versions"}
        placement!: {$ref: "#/components/schemas/Placement"}
        timing_ms!: {$ref: "#/components/schemas/Timing"}
        stored:
          properties:
            name!: {$ref: "#/components/schemas/Name"}
            kind!: {enum: [graph, vector]}
            version!: {type: integer}
        warnings: {type: array, items: {type: string}, description: "Sentences, such as one that counts the rows left out."}
        result: {$ref: "#/components/schemas/Result"}
        error: {$ref: "#/components/schemas/Problem"}
    Versions:
      type: object
      description: The version of each graph and vector that the job reads.
      additionalProperties: {type: integer}
    Prefetched:
      type: object
      description: The bytes copied to the device, by GRAPH.COMPONENT or TABLE.COLUMN.
      additionalProperties: {type: integer}
    Placement:
      properties:
        backend!: {enum: [cpu, gpu]}
        devices!: {type: array, items: {type: integer}, description: Empty on the host.}
        lane!: {enum: [short, long]}
        work!: {type: integer}
        estimate_ms!:
          properties:
            cpu!: {type: number}
            gpu: {type: number}
        bytes_to_move!: {type: integer}
        memory_bytes!: {type: integer}
        streamed_bytes!:
          type: integer
          description: What went to the device in panels. Until the job has ended, an estimate.
        reason!: {type: string}
        nodes: {type: integer, description: How many of a cluster's processes run it on their parts.}
        gathered: {type: boolean, description: A distributed graph is copied whole to one process for it.}
        kernel: {type: string, description: "The kernels that ran, joined by +."}
        prefetched: {$ref: "#/components/schemas/Prefetched"}
        collectives: {enum: [nccl, copies, mpi], description: How several devices or processes exchanged data.}
        collectives_reason: {type: string, description: Why distinct cards did not use NCCL.}
        shards:
          type: array
          description: Each device's part of a job that ran on several.
          items:
            properties:
              node: {type: integer, description: "The process, in a cluster."}
              device: {type: integer, description: Absent for a process's host.}
              work!: {type: integer}
              received_bytes!: {type: integer, description: From the other devices.}
    Timing:
      properties:
        queue: {type: number}
        prefetch: {type: number}
        plan: {type: number}
        compute: {type: number, description: From resident inputs to a result on the device.}
        total!: {type: number}
    Result:
      description: >-
        A scalar has value, a vector ids and values, and a matrix rows, cols and values. An
        operation may add columns and scalars of its own.
      properties:
        count: {type: integer, description: The whole result's entries.}
        type: {$ref: "#/components/schemas/ValueType"}
        ids: {$ref: "#/components/schemas/Ids", x-heading: id}
        rows: {$ref: "#/components/schemas/Ids", x-heading: row}
        cols: {$ref: "#/components/schemas/Ids", x-heading: col}
        values:
          x-heading: value
          description: Ids where the values are labels, and then there is no type.
          oneOf:
            - type: array
              items:
                anyOf: [{type: [number, boolean, string]}, {$ref: "#/components/schemas/Complex"}]
            - $ref: "#/components/schemas/RecordValues"
        truncated: {type: boolean, description: Fewer than count entries are shown.}
        loops:
          type: array
          description: A program's loops, in the order of its text.
          items:
            properties:
              step!: {type: string, examples: ["steps[4]"]}
              iterations!: {type: integer, description: "Its passes, in all the times that it ran."}
              converged!: {type: boolean, description: Whether until ended it each time.}
        report:
          type: object
          description: The value of each item of a program's report.
          additionalProperties: {$ref: "#/components/schemas/Value"}
        name: {$ref: "#/components/schemas/Name"}
        version: {type: integer}
    Problem:
      description: RFC 9457 problem details.
      properties:
        type!: {type: string}
        title!: {type: string}
        status!: {type: integer}
        code!:
          description: Stable, for programs to test.
          enum: [bad_request, bad_json, unknown_field, bad_field, bad_file, bad_expression,
                 unauthorized, forbidden,
                 not_found, method_not_allowed, conflict, cancelled, precondition_failed, too_large,
                 ambiguous_file, invalid, operand_mismatch, unknown_id, overflow, no_device,
                 no_module, timeout,
                 queue_full, internal, device_fault, shutting_down, not_writable, out_of_memory,
                 out_of_disk]
        detail!: {type: string, description: "Names the field or the line, and says how to fix it."}
        job: {type: string, description: "The id of the job concerned, if any."}
