/* What the daemon says of graphs, vectors and devices. */
#pragma once

#include "engine/io/load.h"
#include "proto/text/writer.h"

void write_description_members(Writer *writer, const Engine *engine, const Graph *graph);

/* `start` is the graph that the load which filled `preview` returned. */
void write_preview_members(Writer *writer, const Graph *start, const Preview *preview);

/* An array item for each component and plan of the graph that is on the device. */
void write_resident_items(Writer *writer, const Device *device, const Graph *graph);

/* A position, or "cpu" for the host. */
void write_position(Writer *writer, const char *key, const Device *device);

/* A device's identity and counters. */
void write_device_members(Writer *writer, const Device *device);
