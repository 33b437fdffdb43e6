#include "query/compare/own-code.h"

#include "model/own-code.h"

gboolean opf_comparison_has_own_code(const OpfComparison *comparison)
{
  for (guint i = 0; i < comparison->functions->len; i++) {
    guint32 id = g_array_index(comparison->functions, OpfFunctionChange, i).id;
    if (id == OPF_NONE)
      continue;
    const OpfProfile *profile = opf_comparison_function(comparison, &id);
    if (opf_function_is_own(profile, id))
      return TRUE;
  }
  return FALSE;
}

OpfComparison *opf_own_comparison_new(const OpfComparison *whole, const OpfProfile *before,
                                      const OpfProfile *after, const OpfQuery *query,
                                      GCancellable *cancellable, GError **error)
{
  /* A run without callers cannot charge them, so the other run must not either. */
  if ((whole->sides.unshared & OPF_UNSHARED_CALLERS) || !opf_comparison_has_own_code(whole))
    return opf_comparison_ref(whole);

  g_autoptr(OpfQuery) own_query = opf_query_copy(query);
  opf_query_add_transform(own_query, OPF_TRANSFORM_OWN_CODE, NULL, NULL);
  return opf_comparison_new(before, after, own_query, cancellable, error);
}
