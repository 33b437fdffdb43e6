/* Stands in front of C++'s operators new and delete. The usual ones call malloc() and are only
 * passed on, but those of jemalloc and tcmalloc go straight to their own heaps. */
#include <dlfcn.h>
#include <stdlib.h>

#include "preload/objects.h"
#include "preload/reports.h"

#if __SIZEOF_SIZE_T__ == 8
#define SIZE "m"
#else
#define SIZE "j"
#endif
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

/* Each row has a function, its symbol, and the function that the standard defines it by. All are
 * declared with as many arguments as the longest has, which every calling convention allows. */
#define BASIC_NEWS(ROW)                                                                            \
  ROW(new_one, "_Znw" SIZE, 0)                                                                     \
  ROW(new_aligned, "_Znw" SIZE ALIGNED, second)
#define DERIVED_NEWS(ROW)                                                                          \
  ROW(new_array, "_Zna" SIZE, new_one)                                                             \
  ROW(new_aligned_array, "_Zna" SIZE ALIGNED, new_aligned)
#define NOTHROW_NEWS(ROW)                                                                          \
  ROW(try_one, "_Znw" SIZE NOTHROW, 0)                                                             \
  ROW(try_array, "_Zna" SIZE NOTHROW, 0)                                                           \
  ROW(try_aligned, "_Znw" SIZE ALIGNED NOTHROW, second)                                            \
  ROW(try_aligned_array, "_Zna" SIZE ALIGNED NOTHROW, second)
#define DELETES(ROW)                                                                               \
  ROW(delete_one, "_ZdlPv", free(block))                                                           \
  ROW(delete_aligned, "_ZdlPv" ALIGNED, free(block))                                               \
  ROW(delete_array, "_ZdaPv", delete_one(block, 0, 0))                                             \
  ROW(delete_aligned_array, "_ZdaPv" ALIGNED, delete_aligned(block, second, 0))                    \
  ROW(delete_sized, "_ZdlPv" SIZE, delete_one(block, 0, 0))                                        \
  ROW(delete_sized_array, "_ZdaPv" SIZE, delete_array(block, 0, 0))                                \
  ROW(delete_sized_aligned, "_ZdlPv" SIZE ALIGNED, delete_aligned(block, third, 0))                \
  ROW(delete_sized_aligned_array, "_ZdaPv" SIZE ALIGNED, delete_aligned_array(block, third, 0))    \
  ROW(undo_one, "_ZdlPv" NOTHROW, delete_one(block, 0, 0))                                         \
  ROW(undo_array, "_ZdaPv" NOTHROW, delete_array(block, 0, 0))                                     \
  ROW(undo_aligned, "_ZdlPv" ALIGNED NOTHROW, delete_aligned(block, second, 0))                    \
  ROW(undo_aligned_array, "_ZdaPv" ALIGNED NOTHROW, delete_aligned_array(block, second, 0))
#define OPERATORS(ROW) BASIC_NEWS(ROW) DERIVED_NEWS(ROW) NOTHROW_NEWS(ROW) DELETES(ROW)

typedef void *New(size_t size, size_t second, size_t third);
typedef void Delete(void *block, size_t second, size_t third);

#define NUMBER(function, ...) NUMBER_OF_##function,
#define SYMBOL(function, symbol, ...) symbol,
enum {
  OPERATORS(NUMBER) N_OPERATORS
};
static const char *const symbols[] = {OPERATORS(SYMBOL)};

static struct {
  void *function;       /* NULL if the program started without C++ */
  bool bypasses_malloc; /* so we count its blocks here */
  void *usual;          /* the function, unless it does that */
} next[N_OPERATORS];
static bool are_found;

#define DECLARE_NEW(function, symbol, ...) EXPORTED New function __asm__(symbol);
#define DECLARE_DELETE(function, symbol, ...) EXPORTED Delete function __asm__(symbol);
BASIC_NEWS(DECLARE_NEW)
DERIVED_NEWS(DECLARE_NEW)
NOTHROW_NEWS(DECLARE_NEW)
DELETES(DECLARE_DELETE)

/* C++ that a C program loads later may bring operators of its own, and ours would replace them. */
static void withdraw_operators(void)
{
#define ADDRESS(function, ...) (const void *)function,
  const void *const functions[] = {OPERATORS(ADDRESS)};

  for (int i = 0; i < N_OPERATORS; i++)
    opf_object_withdraw(functions[i]);
}

/* Not later than at the start: the loader's lock might be held by a thread that waits for ours. */
__attribute__((constructor)) static void find_operators(void)
{
  if (LOAD(are_found))
    return;
  bool was_busy = opf_is_busy;
  OpfRange allocator = opf_object_of_allocator();

  opf_is_busy = true;
  for (int i = 0; i < N_OPERATORS && (i == 0 || next[0].function); i++) {
    next[i].function = dlsym(RTLD_NEXT, symbols[i]);
    next[i].bypasses_malloc = opf_range_holds(allocator, (uintptr_t)next[i].function);
    next[i].usual = next[i].bypasses_malloc ? NULL : next[i].function;
  }
  if (!next[0].function)
    withdraw_operators();
  while (dlerror()) {
    /* The first call gives the program's next one nothing to report, and the second frees it. */
  }
  opf_is_busy = was_busy;
  STORE(are_found, true);
}

/* The operator that `caller` would have had, which knows how to call the handler and to throw. */
static New *find_hidden_operator(const char *symbol, uintptr_t caller)
{
  Dl_info object = {0};

  dladdr((void *)caller, &object);
  const char *const files[] = {object.dli_fname, "libstdc++.so.6", "libc++.so.1"};
  for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
    void *handle = files[i] ? dlopen(files[i], RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *function = handle ? dlsym(handle, symbol) : NULL;
    if (handle)
      dlclose(handle);
    if (function &&
        !opf_range_holds(opf_object_at((uintptr_t)find_hidden_operator), (uintptr_t)function))
      return function;
  }
  abort();
}

/* For C++ that a C program loaded before our start, and whose runtime is out of our sight. */
static void *allocate_alone(int number, size_t size, size_t alignment, size_t second, size_t third,
                            OpfHeapCaller caller)
{
  void *block = NULL;

  if (alignment <= sizeof(void *))
    block = malloc(size ? size : 1);
  else if (posix_memalign(&block, alignment, size ? size : 1) != 0)
    block = NULL;
  if (!block)
    return find_hidden_operator(symbols[number], caller.pc)(size, second, third);
  return opf_report_allocation(block, size, caller);
}

/* The usual case is one jump. The other is a tail call too, so it finds the program's own frame. */
#define DEFINE_NEW(name, symbol, alone)                                                            \
  __attribute__((noinline)) static void *count_##name(size_t size, size_t second, size_t third)    \
  {                                                                                                \
    if (UNLIKELY(!LOAD(are_found)))                                                                \
      find_operators();                                                                            \
    New *function = next[NUMBER_OF_##name].function;                                               \
    if (next[NUMBER_OF_##name].bypasses_malloc)                                                    \
      return opf_report_allocation(function(size, second, third), size, OPF_CALLER);               \
    return function ? function(size, second, third) : (alone);                                     \
  }                                                                                                \
  void *name(size_t size, size_t second, size_t third)                                             \
  {                                                                                                \
    New *usual = next[NUMBER_OF_##name].usual;                                                     \
    return (LIKELY(usual) ? usual : count_##name)(size, second, third);                            \
  }
#define DEFINE_BASIC_NEW(name, symbol, alignment)                                                  \
  DEFINE_NEW(name, symbol,                                                                         \
             allocate_alone(NUMBER_OF_##name, size, alignment, second, third, OPF_CALLER))
#define DEFINE_DERIVED_NEW(name, symbol, basic) DEFINE_NEW(name, symbol, basic(size, second, 0))

#define DEFINE_DELETE(name, symbol, alone)                                                         \
  __attribute__((noinline)) static void count_##name(void *block, size_t second, size_t third)     \
  {                                                                                                \
    if (UNLIKELY(!LOAD(are_found)))                                                                \
      find_operators();                                                                            \
    Delete *function = next[NUMBER_OF_##name].function;                                            \
    if (next[NUMBER_OF_##name].bypasses_malloc)                                                    \
      opf_report_free(block);                                                                      \
    if (function)                                                                                  \
      function(block, second, third);                                                              \
    else                                                                                           \
      alone;                                                                                       \
  }                                                                                                \
  void name(void *block, size_t second, size_t third)                                              \
  {                                                                                                \
    Delete *usual = next[NUMBER_OF_##name].usual;                                                  \
    (LIKELY(usual) ? usual : count_##name)(block, second, third);                                  \
  }

BASIC_NEWS(DEFINE_BASIC_NEW)
NOTHROW_NEWS(DEFINE_BASIC_NEW)
DERIVED_NEWS(DEFINE_DERIVED_NEW)
DELETES(DEFINE_DELETE)
