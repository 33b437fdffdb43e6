/* fuzz-replay TARGET FILE...: runs a target on files, in a build without libFuzzer. */
#include <stdlib.h>

#include "fuzz/targets.h"

int main(int argc, char **argv)
{
  OpfFuzzTarget target = opf_fuzz_target(argv[1]);

  opf_fuzz_is_thorough = TRUE;
  for (int i = 2; i < argc; i++) {
    g_autofree char *data = NULL;
    gsize size;
    g_assert_true(g_file_get_contents(argv[i], &data, &size, NULL));
    g_printerr("Replaying %s\n", argv[i]);
    target((const guint8 *)data, size);
  }
  return EXIT_SUCCESS;
}
