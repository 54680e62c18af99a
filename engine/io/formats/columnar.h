/* Parquet and Arrow as edge lists, or as lists of vertices. */
#pragma once

#include "engine/io/arrow/scan.h"
#include "engine/io/formats/layout.h"

/* Whether a load with this `format` reads Parquet and Arrow. */
bool format_may_be_columnar(FileFormat format);

bool read_columnar_parts(Loader *loader, FileParts *parts);

/* Chooses the columns as it would under the same header in text, and reports them. */
bool choose_columnar_layout(Loader *loader, const Dataset *dataset, Layout *layout);

/* The same for a list of vertices, which has only ids[SIDE_ROWS]. */
bool choose_vertex_column(Loader *loader, const Dataset *dataset, Layout *layout);
