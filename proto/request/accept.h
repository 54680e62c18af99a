#pragma once

#include "proto/export/export.h"

/* The columnar format that an Accept header's list prefers to JSON, or else JSON. Takes NULL. */
ExportFormat format_accepted(const char *list);
