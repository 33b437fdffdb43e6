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

/* musl lacks it. */
#pragma weak dladdr1

void opf_object_withdraw(const void *function)
{
  uintptr_t page_size = (uintptr_t)getpagesize();
  ElfW(Sym) *symbol = NULL;
  Dl_info info;

  if (!dladdr1 || !opf_range_holds(opf_object_at((uintptr_t)opf_object_at), (uintptr_t)function) ||
      !dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
    return;
  /* The symbols are on pages without code. The loader passes over local ones. */
  uintptr_t page = (uintptr_t)&symbol->st_info / page_size * page_size;
  if (syscall(SYS_mprotect, page, page_size, PROT_READ | PROT_WRITE) != 0)
    return;
  symbol->st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
  syscall(SYS_mprotect, page, page_size, PROT_READ);
}
