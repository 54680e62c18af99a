/* A table from Parquet or Arrow, with the file's own types. */
#pragma once

#include "engine/io/arrow/parts.h"
#include "engine/io/table/load.h"

Table *table_from_parts(Run *run, FileParts *parts, const TableOptions *options,
                        LoadReport *report);
