/* Readers of the fields that name a table's columns. The call's `table` is read before them. */
#pragma once

#include "proto/request/request.h"

FieldReader read_column;      /* RowFormula */
FieldReader read_columns;     /* ListedColumns */
FieldReader read_row_formula; /* RowFormula */
