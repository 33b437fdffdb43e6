/* Copies the calling thread's stack, without ever touching memory that is not there. */
#pragma once

#include "preload/system.h"

/* Call it once, on the first thread. */
void opf_stack_init(void);

/* How much from `sp` on is worth copying; a multiple of 8. */
uint32_t opf_stack_size(uintptr_t sp);

/* Copies that much, or less of a stack that the program made itself. Returns a multiple of 8. */
uint32_t opf_stack_copy(void *to, uintptr_t sp, uint32_t size, uint32_t pid);
