/* Bringing one panel from the host to the run's device. For panels.c. */
#pragma once

#include "engine/device/streaming.h"
#include "engine/matrix/view.h"

/* A panel that has been sent. It starts with nothing but its run. */
typedef struct {
    Run *run;
    Matrix *matrix;
    Buffer *pinned; /* What it is being copied from, or NULL. */
} Inbound;

/* Starts to send these stored rows of a compressed matrix, which `whole` views on the host. Rows
 * that are to be kept on the device get no pinned copy. */
bool send_rows(Inbound *inbound, Matrix *matrix, const View *whole, Span rows, bool is_kept);

/* The same for the rows of a pattern that are listed, on the host. */
bool send_listed_rows(Inbound *inbound, const View *whole, const uint32_t *rows, uint32_t count);

/* Waits for the panel, a private sparse matrix, and leaves `inbound` free for the next. */
Matrix *receive_rows(Inbound *inbound);

static inline void inbound_drop(Inbound *inbound) {
    matrix_release(receive_rows(inbound));
}

#define SCOPED_INBOUND CLEANUP(inbound_drop) Inbound
