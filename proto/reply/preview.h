#pragma once

#include "engine/io/load.h"
#include "proto/text/writer.h"

/* `start` is the graph that the load which filled `preview` returned. */
void write_preview_members(Writer *writer, const Graph *start, const Preview *preview);
