/* A query as a list of parts that can be looked at and removed one by one. */
#include "query/filter/query.h"

/* Parts have slots: the time range, the spans, then the sets, then the transforms. */
#define TIME_SLOT 0
#define SPANS_SLOT 1
#define FIRST_SET_SLOT 2
#define FIRST_TRANSFORM_SLOT (FIRST_SET_SLOT + OPF_N_SETS)

static gboolean slot_is_used(const OpfQuery *query, guint slot)
{
  if (slot == TIME_SLOT)
    return query->from > 0 || query->to != OPF_TIME_END;
  if (slot == SPANS_SLOT)
    return query->inside.kind != OPF_NONE;
  return slot >= FIRST_TRANSFORM_SLOT || query->sets[slot - FIRST_SET_SLOT]->len > 0;
}

static guint slot_of_part(const OpfQuery *query, guint part)
{
  for (guint slot = 0;; slot++)
    if (slot_is_used(query, slot) && part-- == 0)
      return slot;
}

guint opf_query_n_parts(const OpfQuery *query)
{
  guint n_parts = query->transforms->len;
  for (guint slot = 0; slot < FIRST_TRANSFORM_SLOT; slot++)
    n_parts += slot_is_used(query, slot);
  return n_parts;
}

OpfQueryPart opf_query_get_part(const OpfQuery *query, guint part)
{
  guint slot = slot_of_part(query, part);

  if (slot == TIME_SLOT)
    return (OpfQueryPart){OPF_PART_TIME};
  if (slot == SPANS_SLOT)
    return (OpfQueryPart){OPF_PART_SPANS};
  if (slot < FIRST_TRANSFORM_SLOT)
    return (OpfQueryPart){OPF_PART_SET, .set = slot - FIRST_SET_SLOT};
  return (OpfQueryPart){
      OPF_PART_TRANSFORM,
      .transform = &g_array_index(query->transforms, OpfTransform, slot - FIRST_TRANSFORM_SLOT)};
}

void opf_query_remove_part(OpfQuery *query, guint part)
{
  guint slot = slot_of_part(query, part);

  if (slot == TIME_SLOT) {
    query->from = 0;
    query->to = OPF_TIME_END;
  } else if (slot == SPANS_SLOT) {
    opf_query_set_inside(query, NULL);
  } else if (slot < FIRST_TRANSFORM_SLOT) {
    opf_query_set_ids(query, slot - FIRST_SET_SLOT, NULL, 0);
  } else {
    g_array_remove_index(query->transforms, slot - FIRST_TRANSFORM_SLOT);
  }
}

void opf_query_remove_all_parts(OpfQuery *query)
{
  while (opf_query_n_parts(query) > 0)
    opf_query_remove_part(query, 0);
}
