/* The short cut for the lines that make up most large files: two plain integers and, if the loader
 * is weighted, a number, with one delimiter between them and nothing else. */
#pragma once

#include "engine/io/loader/loader.h"

/* Adds entries to the batch until the scanner reaches a line of any other kind, or its end. False
 * if a line is refused or memory runs out. */
bool take_plain_lines(const Loader *loader, Batch *batch, Scanner *scanner);
