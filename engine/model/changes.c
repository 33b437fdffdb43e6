#include "model/changes.h"

guint32 opf_profile_next_change(const OpfProfile *previous, const OpfProfile *snapshot,
                                OpfTable table, guint32 index)
{
  const OpfSchema *schema = opf_schema(table);
  guint32 n_old = previous ? opf_profile_table_length(previous, table) : 0;

  /* Snapshots share a table's memory until one of its rows changes. */
  if (index < n_old && opf_profile_row(previous, table, 0) == opf_profile_row(snapshot, table, 0))
    index = n_old;
  for (; index < n_old; index++) {
    const void *row = opf_profile_row(snapshot, table, index);
    const void *old = opf_profile_row(previous, table, index);
    if (memcmp(row, old, schema->row_size) != 0 &&
        !opf_schema_rows_equal(schema, schema->n_fields, row, old))
      return index;
  }
  return index < opf_profile_table_length(snapshot, table) ? index : OPF_NONE;
}
