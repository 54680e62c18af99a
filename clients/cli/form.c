#include "clients/cli/form.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "clients/cli/fields.h"

ExitCode form_take_files(json_t *job, json_t *schemas, json_t *files) {
    const char *name;
    json_t *schema;
    json_object_foreach(schemas, name, schema) {
        const char *text = json_string_value(json_object_get(job, name));
        if (!text || text[0] != '@' || !field_is_operand(schema)) {
            continue;
        }
        const char *path = text + 1;
        if (access(path, R_OK) != 0) {
            return complain(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
        }
        json_object_set_new(files, name, allocated(json_string(path)));
        json_object_set_new(job, name, allocated(json_pack("{ss}", "part", name)));
    }
    return EXIT_DONE;
}

static curl_mimepart *add_part(curl_mime *form, const char *name) {
    curl_mimepart *part = allocated(curl_mime_addpart(form));
    curl_mime_name(part, name);
    return part;
}

curl_mime *form_create(CURL *curl, const char *job, json_t *files) {
    curl_mime *form = allocated(curl_mime_init(curl));
    curl_mime_data(add_part(form, "job"), job, CURL_ZERO_TERMINATED);
    const char *name;
    json_t *path;
    json_object_foreach(files, name, path) {
        curl_mime_filedata(add_part(form, name), json_string_value(path));
    }
    return form;
}
