/* Opening the files of a folder of parts, and of the folders within it. */
#pragma once

#include "engine/io/stream/files.h"

/* Takes over the descriptor. Passes over hidden files, and follows no link. */
bool open_folder(Run *run, int descriptor, OpenFiles *files);
