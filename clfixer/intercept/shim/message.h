/* A list of named byte strings, in the format that wire.py describes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct message {
    char *bytes;
    size_t size;
    bool incomplete; /* Memory ran out. */
};

struct field {
    const char *value; /* Followed by a NUL. */
    size_t size;
};

void message_add(struct message *message, const char *name, const void *value, size_t size);
void message_add_text(struct message *message, const char *name, const char *text);
void message_add_folder(struct message *message); /* The working directory. */
void message_free(struct message *message);

/* A copy without the fields that have one of these names. The list ends with NULL. */
struct message message_without(const struct message *message, const char *const *names);

/* Steps `field`, which starts out zeroed, to the next one of that name. */
bool message_next(const struct message *message, const char *name, struct field *field);

/* The first value of that name, or NULL. */
const char *message_text(const struct message *message, const char *name);
