/* The target for /proc/PID/cgroup, whose paths any user can lengthen. */
#include "fuzz/targets.h"
#include "recorder/boot/membership.h"

void opf_fuzz_cgroups(const guint8 *data, gsize size)
{
  g_autofree char *text = g_strndup(size > 0 ? (const char *)data : "", size);
  g_autofree char *of_root = opf_unit_of_process("", &(OpfIdentity){text});
  g_autofree char *of_person = opf_unit_of_process("", &(OpfIdentity){text, {1001}});

  g_assert_null(strchr(of_root, '/'));
  g_assert_cmpuint(opf_unit_person(of_person), ==, 1001);
}
