// What memory.c offers to allocator.c.
#pragma once

#include "preload.h"

// AddressSanitizer frees while it starts, before it can check anything.
#define EARLY __attribute__((no_sanitize("address")))

// The order is that of ProcessMemory.Release on the other side.
enum release { UNMAPPED, DISCARDED, UNKNOWN, FREED, REUSED };

// Tells whether the process has registered memory.
bool is_watching(void);

// Tells the device of the whole pages from start to end. Only what was registered by the request
// with this serial, or before, had them.
void report(enum release how, uintptr_t start, uintptr_t end, uint64_t serial);
