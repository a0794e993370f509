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

/* Steps to the next field, and returns its name or NULL. */
static const char *step(const struct message *message, struct field *field) {
    size_t at = field->value ? field->value - message->bytes + field->size + 1 : 0;
    if (at >= message->size) return NULL;
    const char *name = message->bytes + at;
    uint64_t length;
    at += strnlen(name, message->size - at) + 1 + sizeof length;
    if (at > message->size) return NULL;
    memcpy(&length, message->bytes + at - sizeof length, sizeof length);
    if (length >= message->size - at) return NULL;
    *field = (struct field){message->bytes + at, length};
    return name;
}

struct message message_without(const struct message *message, const char *const *names) {
    struct message copy = {0};
    struct field field = {0};
    for (const char *name; (name = step(message, &field));) {
        const char *const *other = names;
        while (*other && strcmp(*other, name)) other++;
        if (!*other) message_add(&copy, name, field.value, field.size);
    }
    return copy;
}

bool message_next(const struct message *message, const char *name, struct field *field) {
    struct field next = *field;
    for (const char *found; (found = step(message, &next));) {
        if (!strcmp(found, name)) {
            *field = next;
            return true;
        }
    }
    return false;
}

const char *message_text(const struct message *message, const char *name) {
    struct field field = {0};
    return message_next(message, name, &field) ? field.value : NULL;
}
