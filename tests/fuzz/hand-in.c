#include "formats/hand-in/class-table.h"
#include "fuzz/targets.h"

void opf_fuzz_hand_in(const guint8 *data, gsize size)
{
  g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func((GDestroyNotify)opf_handed_in_free);
  g_autofree char *tables = NULL;
  size_t length;
  FILE *stream = open_memstream(&tables, &length);

  g_ptr_array_add(reports, opf_handed_in_parse("report.html", (const char *)data, size));
  opf_class_table_write_html(reports, stream);
  fflush(stream);
  g_assert_null(strstr(tables, "<script"));
  opf_class_table_write_text(reports, stream);
  opf_class_table_write_csv(reports, stream);
  fclose(stream);
  g_assert_true(g_utf8_validate_len(tables, length, NULL));
}
