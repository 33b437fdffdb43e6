/* The target for what systemd tells of a unit, in which any user's names can appear. */
#include "fuzz/targets.h"
#include "recorder/boot/history.h"

void opf_fuzz_boot_unit(const guint8 *data, gsize size)
{
  g_autoptr(GBytes) bytes = g_bytes_new(data, size);
  g_autoptr(GVariant) raw =
      g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARDICT, bytes, FALSE));
  /* D-Bus delivers nothing else. */
  g_autoptr(GVariant) properties = g_variant_get_normal_form(raw);
  g_autoptr(OpfBootHistory) history = opf_boot_history_new();

  opf_boot_history_add_unit(history, properties);
  const OpfUnitHistory *unit = history->units->pdata[0];
  g_assert_cmpuint(unit->end, >=, unit->start);
  g_assert_true(g_utf8_validate(unit->name, -1, NULL));
}
