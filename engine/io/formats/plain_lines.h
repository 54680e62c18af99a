/* The short cut for the lines that make up most large files: two plain integers and, if the intake
 * is weighted, a number, with one delimiter between them and nothing else. */
#pragma once

#include "engine/io/intake/intake.h"

/* Adds entries to the batch until the scanner reaches a line of any other kind, or its end. False
 * if a line is refused or memory runs out. */
bool take_plain_lines(const Intake *intake, Batch *batch, Scanner *scanner);
