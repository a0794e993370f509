/* Builds and reads the messages that the shim exchanges with the server. */
#include "message.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void message_add(struct message *message, const char *name, const void *value, size_t size) {
    uint64_t length = size;
    size_t name_size = strlen(name) + 1;
    size_t total = message->size + name_size + sizeof length + size + 1;
    char *bytes = realloc(message->bytes, total);
    if (!bytes) {
        message->incomplete = true;
        return;
    }
    char *end = mempcpy(bytes + message->size, name, name_size);
    end = mempcpy(end, &length, sizeof length);
    if (size) memcpy(end, value, size);
    end[size] = '\0';
    message->bytes = bytes;
    message->size = total;
}

void message_add_text(struct message *message, const char *name, const char *text) {
    message_add(message, name, text, text ? strlen(text) : 0);
}

void message_add_folder(struct message *message) {
    char *folder = getcwd(NULL, 0);
    message_add_text(message, "folder", folder);
    free(folder);
}

void message_free(struct message *message) {
    free(message->bytes);
    *message = (struct message){0};
}

bool message_next(const struct message *message, const char *name, struct field *field) {
    size_t at = field->value ? field->value - message->bytes + field->size + 1 : 0;
    while (at < message->size) {
        const char *found = message->bytes + at;
        uint64_t length;
        at += strnlen(found, message->size - at) + 1 + sizeof length;
        if (at > message->size) break;
        memcpy(&length, message->bytes + at - sizeof length, sizeof length);
        if (length >= message->size - at) break;
        if (!strcmp(found, name)) {
            *field = (struct field){message->bytes + at, length};
            return true;
        }
        at += length + 1;
    }
    return false;
}

const char *message_text(const struct message *message, const char *name) {
    struct field field = {0};
    return message_next(message, name, &field) ? field.value : NULL;
}
