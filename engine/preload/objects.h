/* Where the loaded files are. These take the loader's lock, so they are only for the start. */
#pragma once

#include "preload/system.h"

/* The addresses of the file that holds `address`; none if there is no such file. */
OpfRange opf_object_at(uintptr_t address);

/* Those of the library that has taken over malloc() from the C library, such as jemalloc. */
OpfRange opf_object_of_allocator(void);

/* Makes a function of this library invisible to the files that are loaded from now on. */
void opf_object_withdraw(const void *function);
