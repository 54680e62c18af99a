#include "engine/io/formats/reader.h"

#define FILE_FORMAT_NAME(constant, name, reader) name,
const char *const FILE_FORMAT_NAMES[FILE_FORMAT_COUNT] = {FILE_FORMAT_LIST(FILE_FORMAT_NAME)};

#define FILE_FORMAT_READER(constant, name, reader) &(reader),
const Reader *const READERS[FILE_FORMAT_COUNT] = {FILE_FORMAT_LIST(FILE_FORMAT_READER)};

FileFormat format_of_bytes(FileFormat given, const InputStream *peeked) {
    for (FileFormat format = 0; given == FILE_AUTO && format < FILE_FORMAT_COUNT; format++) {
        const Reader *reader = READERS[format];
        if (reader->recognises_bytes &&
            reader->recognises_bytes(peeked->peeked, peeked->peeked_end)) {
            return format;
        }
    }
    return given;
}

FileFormat format_of_text(FileFormat given, Scanner head) {
    for (FileFormat format = 0; given == FILE_AUTO && format < FILE_FORMAT_COUNT; format++) {
        const Reader *reader = READERS[format];
        if (reader->recognises_text && reader->recognises_text(head)) {
            return format;
        }
    }
    return given == FILE_AUTO ? FILE_EDGES : given;
}
