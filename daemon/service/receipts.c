#include "daemon/service/receipts.h"

#include <search.h>
#include <stdlib.h>
#include <zlib.h>

#include "daemon/process/waiting.h"
#include "engine/base/clock.h"
#include "engine/device/charge.h"

struct Receipt {
    char key[MAX_KEY_LENGTH + 1]; /* First, so that a key finds the receipt. */
    Digest digest;
    Engine *engine;
    Charge charge;
    bool is_settled;
    double settled_ms;
    FirstAnswer answer;
    TAILQ_ENTRY(Receipt) link;
};

void digest_add(Digest *digest, const void *bytes, size_t count) {
    if (count > 0) {
        digest->crc = (uint32_t)crc32_z(digest->crc, bytes, count);
        digest->adler = (uint32_t)adler32_z(digest->adler, bytes, count);
        digest->length += count;
    }
}

void digest_add_string(Digest *digest, const char *string) {
    digest_add(digest, string, strlen(string) + 1);
}

bool check_same_request(Digest first, Digest second, Error *error) {
    return (first.crc == second.crc && first.adler == second.adler &&
            first.length == second.length) ||
           fail(error, STATUS_INVALID,
                "this Idempotency-Key was sent with another route, query or body; give each "
                "request a key of its own");
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(a, b);
}

static void free_receipt(void *node) {
    Receipt *receipt = node;
    text_free(&receipt->answer.body);
    charge_free(&receipt->charge);
    free(receipt);
}

void receipts_init(Receipts *receipts) {
    *receipts = (Receipts){0};
    pthread_mutex_init(&receipts->lock, NULL);
    pthread_cond_init(&receipts->settled, NULL);
    TAILQ_INIT(&receipts->settled_ones);
}

void receipts_destroy(Receipts *receipts) {
    tdestroy(receipts->by_key, free_receipt);
    pthread_cond_destroy(&receipts->settled);
    pthread_mutex_destroy(&receipts->lock);
}

/* Needs the lock. */
static void forget(Receipts *receipts, Receipt *receipt) {
    tdelete(receipt, &receipts->by_key, compare_keys);
    if (receipt->is_settled) {
        TAILQ_REMOVE(&receipts->settled_ones, receipt, link);
        receipts->settled_count--;
    }
    free_receipt(receipt);
}

static Receipt *create_receipt(Run *run, const char *key, Digest digest) {
    Receipt *receipt = malloc(sizeof *receipt);
    if (!receipt) {
        fail(&run->error, STATUS_NO_MEMORY, "the system refused memory for the Idempotency-Key");
        return NULL;
    }
    *receipt = (Receipt){.digest = digest, .engine = run->engine};
    snprintf(receipt->key, sizeof receipt->key, "%s", key);
    return receipt;
}

/* Needs the lock. Returns `fresh`, which is then in the tree, or an earlier one that is settled. */
static const Receipt *find_or_add(Receipts *receipts, Run *run, Receipt *fresh) {
    do {
        Receipt **node = tsearch(fresh, &receipts->by_key, compare_keys);
        if (!node) {
            fail(&run->error, STATUS_NO_MEMORY,
                 "the system refused memory for the Idempotency-Key");
            return NULL;
        }
        if (!check_same_request((*node)->digest, fresh->digest, &run->error)) {
            return NULL;
        }
        if (*node == fresh || (*node)->is_settled) {
            return *node;
        }
    } while (wait_while_run_continues(run, &receipts->settled, &receipts->lock));
    return NULL;
}

static void copy_answer(FirstAnswer *copy, const FirstAnswer *answer) {
    *copy = *answer;
    copy->body = (Text){.failed = answer->body.failed};
    text_bytes(&copy->body, answer->body.data, answer->body.length);
}

bool receipts_claim(Receipts *receipts, Run *run, const char *key, Digest digest, Receipt **claimed,
                    FirstAnswer *first) {
    *claimed = NULL;
    Receipt *fresh = create_receipt(run, key, digest);
    if (!fresh) {
        return false;
    }
    pthread_mutex_lock(&receipts->lock);
    const Receipt *found = find_or_add(receipts, run, fresh);
    if (found && found != fresh) {
        copy_answer(first, &found->answer);
    }
    pthread_mutex_unlock(&receipts->lock);
    if (found != fresh) {
        free_receipt(fresh);
        return found != NULL;
    }
    if (!charge_set(&fresh->charge, run->engine, sizeof *fresh, &run->error)) {
        receipts_withdraw(receipts, fresh);
        return false;
    }
    *claimed = fresh;
    return true;
}

void receipts_settle(Receipts *receipts, Receipt *receipt, FirstAnswer *answer,
                     uint64_t most_kept) {
    Error ignored = {0};
    if (!charge_set(&receipt->charge, receipt->engine, sizeof *receipt + answer->body.capacity,
                    &ignored)) {
        text_free(&answer->body);
        answer->body.failed = true;
    }
    pthread_mutex_lock(&receipts->lock);
    receipt->answer = *answer;
    answer->body = (Text){0};
    receipt->is_settled = true;
    receipt->settled_ms = clock_ms();
    TAILQ_INSERT_TAIL(&receipts->settled_ones, receipt, link);
    if (++receipts->settled_count > most_kept) {
        forget(receipts, TAILQ_FIRST(&receipts->settled_ones));
    }
    pthread_cond_broadcast(&receipts->settled);
    pthread_mutex_unlock(&receipts->lock);
}

void receipts_withdraw(Receipts *receipts, Receipt *receipt) {
    pthread_mutex_lock(&receipts->lock);
    forget(receipts, receipt);
    pthread_cond_broadcast(&receipts->settled);
    pthread_mutex_unlock(&receipts->lock);
}

void receipts_forget_job(Receipts *receipts, const char *key, const char *job) {
    pthread_mutex_lock(&receipts->lock);
    Receipt **node = tfind(key, &receipts->by_key, compare_keys);
    if (node && strcmp((*node)->answer.job, job) == 0) {
        forget(receipts, *node);
    }
    pthread_mutex_unlock(&receipts->lock);
}

void receipts_expire(Receipts *receipts, double before_ms,
                     bool (*is_kept)(void *context, const char *job), void *context) {
    pthread_mutex_lock(&receipts->lock);
    Receipt *oldest = TAILQ_FIRST(&receipts->settled_ones);
    while (oldest && oldest->settled_ms < before_ms && !is_kept(context, oldest->answer.job)) {
        Receipt *next = TAILQ_NEXT(oldest, link);
        forget(receipts, oldest);
        oldest = next;
    }
    pthread_mutex_unlock(&receipts->lock);
}
