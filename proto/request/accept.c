#include "proto/request/accept.h"

#include <strings.h>

static double quality_of(const char *range, size_t length) {
    const char *given = memmem(range, length, "q=", strlen("q="));
    double quality = 1;
    if (given) {
        given += strlen("q=");
        parse_fp64(given, strspn(given, "0123456789."), &quality);
    }
    return quality;
}

ExportFormat format_accepted(const char *list) {
    ExportFormat best = EXPORT_JSON;
    double best_quality = 0;
    for (const char *range = list ? list : ""; *range;) {
        range += strspn(range, ", \t");
        size_t length = strcspn(range, ",");
        size_t type_length = strcspn(range, ",; \t");
        double quality = quality_of(range, length);
        for (ExportFormat format = 0; format < EXPORT_COUNT; format++) {
            const char *type = EXPORT_MEDIA_TYPES[format];
            if ((format == EXPORT_JSON || export_is_columnar(format)) && quality > best_quality &&
                type_length == strlen(type) && strncasecmp(range, type, type_length) == 0) {
                best = format;
                best_quality = quality;
            }
        }
        range += length;
    }
    return best;
}
