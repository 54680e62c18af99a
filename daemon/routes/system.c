/* The probes and the built-in files. */
#include "daemon/process/assets.h"
#include "daemon/routes/routes.h"

static bool reply_with_status(Call *call, const char *status) {
    Writer writer = call_reply_json(call, 200);
    write_string(&writer, "status", status);
    write_string(&writer, "version", SPARSED_VERSION);
    end_document(&writer);
    return true;
}

bool report_health(Call *call) {
    return reply_with_status(call, "ok");
}

static bool report_if_writable(Call *call) {
    return catalog_check_writable(call->service->catalog, call_error(call)) &&
           reply_with_status(call, "ready");
}

bool report_readiness(Call *call) {
    if (!service_check_ready(call->service, call_error(call))) {
        return false;
    }
    if (!call->service->config->data_dir) {
        return reply_with_status(call, "ready");
    }
    call->continuation = report_if_writable;
    return true;
}

static bool reply_with_asset(Call *call, const char *name, const char *media_type) {
    for (const Asset *asset = ASSETS; asset->name; asset++) {
        if (strcmp(asset->name, name) == 0) {
            call->reply = (Reply){.status = 200,
                                  .media_type = media_type,
                                  .borrowed = asset->bytes,
                                  .borrowed_length = asset->length};
            return true;
        }
    }
    return fail(call_error(call), STATUS_NOT_FOUND, "this build has no %s", name);
}

bool serve_contract(Call *call) {
    return reply_with_asset(call, "openapi.json", "application/json");
}

bool serve_console(Call *call) {
    static const char *const MEDIA_TYPES[][2] = {{".html", "text/html; charset=utf-8"},
                                                 {".css", "text/css; charset=utf-8"},
                                                 {".js", "text/javascript; charset=utf-8"},
                                                 {".svg", "image/svg+xml"}};
    const char *name = call->name[0] ? call->name : "index.html";
    const char *suffix = strrchr(name, '.');
    for (size_t i = 0; suffix && i < COUNT_OF(MEDIA_TYPES); i++) {
        if (strcmp(suffix, MEDIA_TYPES[i][0]) == 0) {
            return reply_with_asset(call, name, MEDIA_TYPES[i][1]);
        }
    }
    return fail(call_error(call), STATUS_NOT_FOUND, "the console has no file %s", name);
}
