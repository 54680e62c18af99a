#include "daemon/http/idempotency.h"

/* A retry may wait for longer or shorter than the first try did. */
static Digest digest_of(const Call *call) {
    Digest digest = call->body_digest;
    digest_add_string(&digest, call->route->path);
    digest_add_string(&digest, call->name);
    for (void *at = json_object_iter(call->query); at;
         at = json_object_iter_next(call->query, at)) {
        if (strcmp(json_object_iter_key(at), "wait") != 0) {
            digest_add_string(&digest, json_object_iter_key(at));
            digest_add_string(&digest, json_string_value(json_object_iter_value(at)));
        }
    }
    return digest;
}

static const char *header_value(const Reply *reply, const char *name) {
    for (int i = 0; i < reply->header_count; i++) {
        if (strcmp(reply->headers[i].name, name) == 0) {
            return reply->headers[i].value;
        }
    }
    return "";
}

static FirstAnswer answer_of(const Call *call) {
    const Reply *reply = &call->reply;
    if (call->job) {
        FirstAnswer answer = {.has_changed = call->job->work.parsed.store != NULL};
        memcpy(answer.job, call->job->id, sizeof answer.job);
        return answer;
    }
    FirstAnswer answer = {
        .has_changed = true, .file_digest = call->body_digest, .status = reply->status};
    snprintf(answer.location, sizeof answer.location, "%.*s", (int)sizeof answer.location - 1,
             header_value(reply, "Location"));
    snprintf(answer.entity_tag, sizeof answer.entity_tag, "%.*s", (int)sizeof answer.entity_tag - 1,
             header_value(reply, "ETag"));
    answer.body.failed = reply->body.failed;
    text_bytes(&answer.body, reply->body.data, reply->body.length);
    return answer;
}

static bool handle_first(Call *call, Receipt *receipt) {
    Receipts *receipts = &call->tenant->receipts;
    bool is_handled = call->route->handle(call);
    if (!is_handled || call->frees_key) {
        receipts_withdraw(receipts, receipt);
        return is_handled;
    }
    FirstAnswer answer = answer_of(call);
    receipts_settle(receipts, receipt, &answer, call->service->config->max_results);
    return true;
}

static bool refuse_lost(Call *call, const FirstAnswer *first) {
    return fail(call_error(call), STATUS_CONFLICT,
                "a request with this Idempotency-Key has been handled%s%s, but its reply is no "
                "longer kept; see what it changed before sending it with a new key",
                first->job[0] ? " as the job " : "", first->job);
}

static bool repeat_reply(Call *call, const FirstAnswer *first) {
    if (call->route->body == BODY_FILE &&
        !(call_finish_body(call) &&
          check_same_request(first->file_digest, call->body_digest, call_error(call)))) {
        Text unsent = first->body;
        text_free(&unsent);
        return false;
    }
    Reply *reply = &call->reply;
    *reply =
        (Reply){.status = first->status, .media_type = "application/json", .body = first->body};
    reply_add_header(reply, "Location", "%s", first->location);
    reply_add_header(reply, "ETag", "%s", first->entity_tag);
    return !first->body.failed || refuse_lost(call, first);
}

bool handle_once(Call *call) {
    Receipts *receipts = &call->tenant->receipts;
    Digest digest = digest_of(call);
    for (;;) {
        Receipt *claimed = NULL;
        FirstAnswer first = {0};
        if (!receipts_claim(receipts, &call->run, call->key, digest, &claimed, &first)) {
            return false;
        }
        if (claimed) {
            return handle_first(call, claimed);
        }
        if (!first.job[0]) {
            return repeat_reply(call, &first);
        }
        Error gone = {0};
        if ((call->job = jobs_find(call->service->jobs, call->tenant, first.job, &gone))) {
            return call->route->handle(call);
        }
        if (first.has_changed) {
            return refuse_lost(call, &first);
        }
        receipts_forget_job(receipts, call->key, first.job); /* To run it again does no harm. */
    }
}
