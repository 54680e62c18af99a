/* Gathers a multipart/form-data body into its parts. */
#include <stdlib.h>

#include "daemon/http/exchange.h"
#include "proto/request/form.h"

enum { PARSER_BUFFER_BYTES = 64 << 10 };

typedef struct {
    Receiver receiver; /* First, so that it leads to the rest. */
    Call *call;
    struct MHD_PostProcessor *parser;
    Form form;
} Multipart;

static enum MHD_Result on_piece(void *context, enum MHD_ValueKind kind, const char *name,
                                const char *file_name, const char *media_type, const char *encoding,
                                const char *bytes, uint64_t offset, size_t count) {
    (void)kind;
    (void)file_name;
    (void)media_type;
    (void)encoding;
    Multipart *multipart = context;
    bool is_added = form_add(&multipart->call->run, &multipart->form, name, offset, bytes, count);
    return is_added ? MHD_YES : MHD_NO;
}

static bool refuse_form(Call *call) {
    return fail(call_error(call), STATUS_BAD_REQUEST,
                "the body is not a whole multipart form with the `boundary` that its Content-Type "
                "gives; let the HTTP client write that header, as `curl -F` does");
}

static bool take(Receiver *receiver, const char *bytes, size_t count) {
    Multipart *multipart = (Multipart *)receiver;
    return MHD_post_process(multipart->parser, bytes, count) == MHD_YES ||
           refuse_form(multipart->call);
}

/* Of the parts alone, since a client draws a new boundary for each try. */
static void digest_form(Digest *digest, const Form *form) {
    for (int i = 0; i < form->part_count; i++) {
        digest_add_string(digest, form->parts[i].name);
        digest_add(digest, form->parts[i].bytes, form->parts[i].length);
    }
}

static bool finish(Receiver *receiver) {
    Multipart *multipart = (Multipart *)receiver;
    Call *call = multipart->call;
    bool is_whole = MHD_destroy_post_processor(multipart->parser) == MHD_YES;
    multipart->parser = NULL;
    if (call->key) {
        digest_form(&call->body_digest, &multipart->form);
    }
    return is_whole && multipart->form.part_count > 0
               ? request_read_form(&call->request, &multipart->form)
               : refuse_form(call);
}

static void destroy(Receiver *receiver) {
    Multipart *multipart = (Multipart *)receiver;
    if (multipart->parser) {
        MHD_destroy_post_processor(multipart->parser);
    }
    form_free(&multipart->form);
    free(multipart);
}

bool receive_multipart(Call *call, struct MHD_Connection *handle) {
    Multipart *multipart = calloc(1, sizeof *multipart);
    if (!multipart) {
        return fail(call_error(call), STATUS_NO_MEMORY, "the system refused memory for the form");
    }
    multipart->receiver = (Receiver){take, finish, destroy};
    multipart->call = call;
    multipart->parser = MHD_create_post_processor(handle, PARSER_BUFFER_BYTES, on_piece, multipart);
    call->receiver = &multipart->receiver;
    return multipart->parser || refuse_form(call);
}
