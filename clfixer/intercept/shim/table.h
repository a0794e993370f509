/* Finds the shim's record of an OpenCL object by its handle. The caller locks, except for `may_hold`. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first member of each record. */
struct table_entry {
    const void *handle;
    struct table_entry *_Atomic next;
};

enum { BUCKET_BITS = 12 };

struct table {
    struct table_entry *_Atomic buckets[1 << BUCKET_BITS];
};

/* Fibonacci hashing: the top bits of the product depend on all bits of the value. */
static inline uint64_t scrambled(uint64_t value) { return value * 0x9E3779B97F4A7C15u; }

static inline struct table_entry *_Atomic *bucket_of(struct table *table, const void *handle) {
    return &table->buckets[scrambled((uintptr_t)handle) >> (64 - BUCKET_BITS)];
}

/* False for nearly every handle that is absent, at the cost of one load. */
static inline bool may_hold(struct table *table, const void *handle) { return *bucket_of(table, handle); }

static inline struct table_entry *_Atomic *link_to(struct table *table, const void *handle) {
    struct table_entry *_Atomic *link = bucket_of(table, handle);
    while (*link && (*link)->handle != handle) link = &(*link)->next;
    return link;
}

static inline void *table_find(struct table *table, const void *handle) { return *link_to(table, handle); }

static inline void table_add(struct table *table, struct table_entry *entry) {
    struct table_entry *_Atomic *bucket = bucket_of(table, entry->handle);
    entry->next = *bucket;
    *bucket = entry;
}

/* The record, which is then the caller's, or NULL. */
static inline void *table_take(struct table *table, const void *handle) {
    struct table_entry *_Atomic *link = link_to(table, handle);
    struct table_entry *entry = *link;
    if (entry) *link = entry->next;
    return entry;
}
