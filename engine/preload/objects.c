#include "preload/objects.h"

#include <dlfcn.h>
#include <link.h>

/* `data` is a range with the address as its start. */
static int look_at_object(struct dl_phdr_info *object, size_t size, void *data)
{
  OpfRange *wanted = data;
  uintptr_t start = UINTPTR_MAX, end = 0;

  for (unsigned i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    uintptr_t from = object->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_LOAD) {
      start = from < start ? from : start;
      end = from + segment->p_memsz > end ? from + segment->p_memsz : end;
    }
  }
  if (wanted->start < start || wanted->start >= end)
    return 0;
  *wanted = (OpfRange){start, end - start};
  return 1;
}

OpfRange opf_object_at(uintptr_t address)
{
  OpfRange range = {address};

  dl_iterate_phdr(look_at_object, &range);
  return range;
}

OpfRange opf_object_of_allocator(void)
{
  OpfRange range = opf_object_at((uintptr_t)dlsym(RTLD_NEXT, "malloc"));
  bool is_libc = opf_range_holds(range, (uintptr_t)dlsym(RTLD_NEXT, "getauxval"));

  return is_libc ? (OpfRange){0} : range;
}
