/* A process's share of a text file: whole lines, and about as many bytes as the others have. */
#pragma once

#include "engine/io/loader/shares.h"

typedef struct {
    int descriptor;
    Span unread;
} TextShare;

/* The share's `from` is where a line starts. False if no line ends near a cut.
 *
 * A cut may fall within a quoted field. The share before it then ends with an open quote, which is
 * a fault. */
bool text_share_open(Run *run, const OpenFile *file, const FileShare *share, TextShare *text);

ByteSource source_of_text_share(TextShare *text);
