/* libFuzzer's entry points. OPFLAME_FUZZ_TARGET names the target. */
#include "fuzz/targets.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
  static OpfFuzzTarget target;

  if (!target)
    target = opf_fuzz_target(g_getenv("OPFLAME_FUZZ_TARGET"));
  target(data, size);
  return 0;
}
