#include "query/filter/query.h"

#include <stdlib.h>
#include <string.h>

#include "model/folding.h"
#include "query/plain-name.h"

static void clear_transform(gpointer data)
{
  OpfTransform *transform = data;
  g_free(transform->function);
  g_free(transform->module);
}

static const OpfTransform *transform_at(const OpfQuery *query, guint i)
{
  return &g_array_index(query->transforms, OpfTransform, i);
}

static gboolean transform_is(const OpfTransform *transform, OpfTransformKind kind,
                             const char *function, const char *module)
{
  return transform->kind == kind && g_strcmp0(transform->function, function) == 0 &&
         g_strcmp0(transform->module, module) == 0;
}

static int compare_ids(const void *a, const void *b)
{
  guint32 first = *(const guint32 *)a, second = *(const guint32 *)b;
  return (first > second) - (first < second);
}

OpfQuery *opf_query_new(void)
{
  OpfQuery *query = g_new0(OpfQuery, 1);

  for (OpfSet set = 0; set < OPF_N_SETS; set++)
    query->sets[set] = g_array_new(FALSE, FALSE, sizeof(guint32));
  query->transforms = g_array_new(FALSE, FALSE, sizeof(OpfTransform));
  g_array_set_clear_func(query->transforms, clear_transform);
  query->to = OPF_TIME_END;
  query->inside.kind = OPF_NONE;
  return query;
}

OpfQuery *opf_query_copy(const OpfQuery *query)
{
  OpfQuery *copy = opf_query_new();

  copy->event = g_strdup(query->event);
  for (OpfSet set = 0; set < OPF_N_SETS; set++)
    g_array_append_vals(copy->sets[set], query->sets[set]->data, query->sets[set]->len);
  for (guint i = 0; i < query->transforms->len; i++) {
    const OpfTransform *transform = transform_at(query, i);
    opf_query_add_transform(copy, transform->kind, transform->function, transform->module);
  }
  copy->from = query->from;
  copy->to = query->to;
  opf_query_set_inside(copy, &query->inside);
  copy->separation = query->separation;
  copy->inverted = query->inverted;
  return copy;
}

void opf_query_free(OpfQuery *query)
{
  g_free(query->event);
  for (OpfSet set = 0; set < OPF_N_SETS; set++)
    g_array_unref(query->sets[set]);
  g_array_unref(query->transforms);
  opf_query_set_inside(query, NULL);
  g_free(query);
}

gboolean opf_query_transforms_equal(const OpfQuery *a, const OpfQuery *b)
{
  if (a->transforms->len != b->transforms->len)
    return FALSE;
  for (guint i = 0; i < a->transforms->len; i++) {
    const OpfTransform *other = transform_at(b, i);
    if (!transform_is(transform_at(a, i), other->kind, other->function, other->module))
      return FALSE;
  }
  return TRUE;
}

gboolean opf_span_choices_equal(const OpfSpanChoice *a, const OpfSpanChoice *b)
{
  return a->kind == b->kind && a->longer_than == b->longer_than &&
         g_strcmp0(a->group, b->group) == 0 && g_strcmp0(a->name, b->name) == 0;
}

gboolean opf_query_equal(const OpfQuery *a, const OpfQuery *b)
{
  for (OpfSet set = 0; set < OPF_N_SETS; set++) {
    guint length = a->sets[set]->len;
    if (length != b->sets[set]->len || (length > 0 && memcmp(a->sets[set]->data, b->sets[set]->data,
                                                             length * sizeof(guint32)) != 0))
      return FALSE;
  }
  return g_strcmp0(a->event, b->event) == 0 && a->from == b->from && a->to == b->to &&
         a->separation == b->separation && !a->inverted == !b->inverted &&
         opf_span_choices_equal(&a->inside, &b->inside) && opf_query_transforms_equal(a, b);
}

void opf_query_set_event(OpfQuery *query, const char *event)
{
  char *copy = g_strdup(event);
  g_free(query->event);
  query->event = copy;
}

void opf_query_set_inside(OpfQuery *query, const OpfSpanChoice *choice)
{
  OpfSpanChoice copy = choice ? *choice : (OpfSpanChoice){OPF_NONE};

  copy.group = g_strdup(copy.group);
  copy.name = g_strdup(copy.name);
  g_free((char *)query->inside.group);
  g_free((char *)query->inside.name);
  query->inside = copy;
}

void opf_query_set_ids(OpfQuery *query, OpfSet set, const guint32 *ids, guint n_ids)
{
  GArray *sorted = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(guint32)), ids, n_ids);
  guint32 *items = (guint32 *)sorted->data;
  guint n_distinct = 0;

  g_array_sort(sorted, compare_ids);
  for (guint i = 0; i < n_ids; i++)
    if (n_distinct == 0 || items[i] != items[n_distinct - 1])
      items[n_distinct++] = items[i];
  g_array_unref(query->sets[set]);
  query->sets[set] = g_array_set_size(sorted, n_distinct);
}

gboolean opf_query_allows(const OpfQuery *query, OpfSet set, guint32 id)
{
  const GArray *ids = query->sets[set];
  return ids->len == 0 || bsearch(&id, ids->data, ids->len, sizeof id, compare_ids);
}

void opf_query_add_transform(OpfQuery *query, OpfTransformKind kind, const char *function,
                             const char *module)
{
  for (guint i = 0; i < query->transforms->len; i++)
    if (transform_is(transform_at(query, i), kind, function, module))
      return;
  OpfTransform transform = {kind, g_strdup(function), g_strdup(module)};
  g_array_append_val(query->transforms, transform);
}

void opf_query_add_function_transform(OpfQuery *query, OpfTransformKind kind,
                                      const OpfProfile *profile, OpfFunctionId function)
{
  const OpfFunction *row = &profile->functions[function];
  opf_query_add_transform(query, kind, kind == OPF_TRANSFORM_FOLD_MODULE ? NULL : row->name,
                          profile->modules[row->module].name);
}

OpfQuery *opf_query_without_late_mark(const OpfQuery *query, const OpfProfile *profile)
{
  OpfQuery *copy = opf_query_copy(query);

  for (OpfFunctionId id = 0; id < profile->n_functions; id++)
    if ((profile->functions[id].flags & OPF_FUNCTION_INFERRED) &&
        g_str_equal(profile->functions[id].name, OPF_FUNCTION_READ_LATE))
      opf_query_add_transform(copy, OPF_TRANSFORM_MERGE, OPF_FUNCTION_READ_LATE, NULL);
  return copy;
}

gboolean opf_query_has_transform(const OpfQuery *query, OpfTransformKind kind)
{
  for (guint i = 0; i < query->transforms->len; i++)
    if (transform_at(query, i)->kind == kind)
      return TRUE;
  return FALSE;
}

void opf_query_remove_transforms(OpfQuery *query, OpfTransformKind kind)
{
  for (guint i = query->transforms->len; i-- > 0;)
    if (transform_at(query, i)->kind == kind)
      g_array_remove_index(query->transforms, i);
}

gboolean opf_name_matches(const char *typed, const char *name)
{
  if (g_str_equal(typed, name))
    return TRUE;
  for (OpfNameStage stage = 0; stage < OPF_N_NAME_STAGES && opf_name_may_be_reworded(name);
       stage++) {
    g_autofree char *plain = opf_plain_name(name, stage);
    if (g_str_equal(typed, plain))
      return TRUE;
  }
  /* Shortening only takes parts away, so most names are ruled out by the last word typed. */
  const char *last_word = strrchr(typed, ':');
  if (!strstr(name, last_word ? last_word + 1 : typed))
    return FALSE;
  for (OpfNameStage stage = OPF_NAME_NO_RETURN; stage < OPF_N_NAME_STAGES; stage++) {
    g_autofree char *shortened = opf_short_name(name, stage);
    if (g_str_equal(typed, shortened))
      return TRUE;
  }
  return FALSE;
}

gboolean opf_transform_matches(const OpfTransform *transform, const OpfProfile *profile,
                               OpfFunctionId function)
{
  const OpfFunction *row = &profile->functions[function];

  if (!transform->module)
    return opf_name_matches(transform->function, row->name);
  return g_str_equal(transform->module, profile->modules[row->module].name) &&
         (!transform->function || g_str_equal(transform->function, row->name));
}
