/* What one tenant's requests with an Idempotency-Key came to, so that a repeat is not done again.
 * Any thread may call these. */
#pragma once

#include <sys/queue.h>

#include "daemon/process/serial.h"
#include "engine/device/run.h"
#include "proto/text/text.h"

enum { MAX_KEY_LENGTH = 255 };

/* Of a request's route, parameters and body. It catches a key that is reused by mistake. */
typedef struct {
    uint32_t crc;
    uint32_t adler;
    uint64_t length;
} Digest;

void digest_add(Digest *digest, const void *bytes, size_t count);
void digest_add_string(Digest *digest, const char *string);

/* Fails if a key's second request is not like its first. */
bool check_same_request(Digest first, Digest second, Error *error);

/* A job, or else a reply. */
typedef struct {
    char job[SERIAL_SIZE]; /* Or empty. */
    bool has_changed;      /* Or may have, so that it must not be done twice. */
    Digest file_digest;    /* Of a file, which is read only after its key has been claimed. */
    unsigned status;
    char location[160];
    char entity_tag[48];
    Text body; /* Failed if it could not be kept. */
} FirstAnswer;

typedef struct Receipt Receipt;

typedef struct {
    pthread_mutex_t lock; /* Guards all below. Taken before the lock of the table of jobs. */
    pthread_cond_t settled;
    void *by_key;                                  /* A tsearch tree. */
    TAILQ_HEAD(ReceiptList, Receipt) settled_ones; /* Oldest first. */
    uint64_t settled_count;
} Receipts;

void receipts_init(Receipts *receipts);
void receipts_destroy(Receipts *receipts);

/* For a new key, `*claimed` is a receipt to settle or withdraw. For a repeat it is NULL, and
 * `first` is a copy of the first answer, which this waits for. Fails if the digests differ. */
bool receipts_claim(Receipts *receipts, Run *run, const char *key, Digest digest, Receipt **claimed,
                    FirstAnswer *first);

/* Takes over the answer's body, and forgets the oldest receipts past `most_kept`. */
void receipts_settle(Receipts *receipts, Receipt *receipt, FirstAnswer *answer, uint64_t most_kept);

/* The request changed nothing: its key is free again. */
void receipts_withdraw(Receipts *receipts, Receipt *receipt);

/* Frees the key, if it still leads to this job. */
void receipts_forget_job(Receipts *receipts, const char *key, const char *job);

/* Forgets those that were settled before this time, up to the first whose job is still kept. */
void receipts_expire(Receipts *receipts, double before_ms,
                     bool (*is_kept)(void *context, const char *job), void *context);
