/* Usage: twin-indexes BINARY ADDRESS FROM TO
 * Looks for the call frame information of a hexadecimal address, renames a file, and looks again
 * with a twin that outlives the first index. Prints 1 or 0 for each search. */
#include <stdio.h>

#include "symbols/elf/frame-index.h"

int main(int argc, char **argv)
{
  g_assert_cmpint(argc, ==, 5);
  g_autoptr(OpfBinary) binary = opf_binary_open(argv[1], NULL, NULL);
  g_autoptr(OpfLocator) locator = opf_locator_new(NULL, NULL);
  guint64 address = g_ascii_strtoull(argv[2], NULL, 16);
  OpfFrameIndex *first = opf_frame_index_new(binary, locator);
  g_autoptr(OpfFrameIndex) twin = opf_frame_index_new_twin(first);
  OpfFde fde;

  printf("%d\n", opf_frame_index_find(first, address, &fde));
  opf_frame_index_free(first);
  g_assert_no_errno(rename(argv[3], argv[4]));
  printf("%d\n", opf_frame_index_find(twin, address, &fde));
  return 0;
}
