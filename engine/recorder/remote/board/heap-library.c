#include "recorder/remote/board/heap-library.h"

#if IS_BOARD_FILE

#include "base/install.h"
#include "heap-library-built.h"
#include "preload/protocol.h"

__asm__(".pushsection .rodata\n"
        "heap_library_start: .incbin \"" OPF_HEAP_LIBRARY_FILE "\"\n"
        "heap_library_end:\n"
        ".popsection\n");
__attribute__((visibility("hidden"))) extern const char heap_library_start[], heap_library_end[];

void opf_board_unpack_heap_library(void)
{
  g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname(self ?: "/");
  g_autofree char *path = g_build_filename(folder, OPF_HEAP_LIBRARY, NULL);
  g_autofree char *present = NULL;
  gsize size = (guintptr)heap_library_end - (guintptr)heap_library_start, present_size;

  opf_install_set_helper_folder(folder);
  /* If it cannot be written, a recording of allocations says that it is missing. */
  if (!g_file_get_contents(path, &present, &present_size, NULL) || present_size != size ||
      memcmp(present, heap_library_start, size) != 0)
    g_file_set_contents(path, heap_library_start, (gssize)size, NULL);
}

#endif
