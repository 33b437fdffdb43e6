#include "config.h"

#include "events/native.h"

#include <glib/gi18n.h>
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

#include "base/error.h"
#include "events/pmu.h"

/* The library may be newer than its header was, and know more models. */
#define MOST_MODELS (2 * PFM_PMU_MAX)

static gboolean describe_core(int id, pfm_pmu_info_t *model)
{
  *model = (pfm_pmu_info_t){.size = sizeof *model};
  return pfm_get_pmu_info(id, model) == PFM_SUCCESS && model->type == PFM_PMU_TYPE_CORE;
}

static int compare_models(const void *a, const void *b)
{
  return (((const pfm_pmu_info_t *)a)->pmu == PFM_PMU_INTEL_X86_ARCH) -
         (((const pfm_pmu_info_t *)b)->pmu == PFM_PMU_INTEL_X86_ARCH);
}

static gpointer start_library(gpointer unused)
{
  GArray *models = g_array_new(TRUE, TRUE, sizeof(pfm_pmu_info_t));
  gboolean started = pfm_initialize() == PFM_SUCCESS;
  pfm_pmu_info_t model;
  for (int id = PFM_PMU_NONE; started && id < MOST_MODELS; id++)
    if (describe_core(id, &model) && model.is_present)
      g_array_append_val(models, model);
  g_array_sort(models, compare_models);
  return g_array_free(models, FALSE);
}

/* The models that describe this processor's cores, up to one without a name. Intel's few
 * architectural events, which all its cores share, come last. */
static const pfm_pmu_info_t *core_models(void)
{
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, start_library, NULL);
}

static gboolean describe_event(int index, OpfNativeEvent *event)
{
  pfm_event_info_t info = {.size = sizeof info};
  if (index < 0 || pfm_get_event_info(index, PFM_OS_PERF_EVENT, &info) != PFM_SUCCESS)
    return FALSE;
  *event = (OpfNativeEvent){info.name, info.desc, index};
  return TRUE;
}

static int compare_events(const void *a, const void *b)
{
  return g_ascii_strcasecmp(((const OpfNativeEvent *)a)->name, ((const OpfNativeEvent *)b)->name);
}

GArray *opf_native_list(void)
{
  GArray *events = g_array_new(FALSE, FALSE, sizeof(OpfNativeEvent));
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  OpfNativeEvent event;
  for (const pfm_pmu_info_t *model = core_models(); model->name; model++)
    for (int index = model->first_event; index >= 0; index = pfm_get_event_next(index))
      if (describe_event(index, &event) && g_hash_table_add(seen, (char *)event.name))
        g_array_append_val(events, event);
  g_array_sort(events, compare_events);
  return events;
}

/* What follows "MODEL::" in `name`, or all of it. */
static const char *without_model(const char *name)
{
  const char *separator = strstr(name, "::");
  return separator ? separator + 2 : name;
}

static gboolean find_in_model(const pfm_pmu_info_t *model, const char *name, OpfNativeEvent *event)
{
  const char *bare = without_model(name);
  g_autofree char *prefix = g_strconcat(model->name, "::", NULL);
  if (bare != name && g_ascii_strncasecmp(name, prefix, strlen(prefix)) != 0)
    return FALSE;

  gsize length = strcspn(bare, ".");
  for (int index = model->first_event; index >= 0; index = pfm_get_event_next(index))
    if (describe_event(index, event) && strlen(event->name) == length &&
        g_ascii_strncasecmp(event->name, bare, length) == 0)
      return TRUE;
  return FALSE;
}

gboolean opf_native_find(const char *name, OpfNativeEvent *event)
{
  for (const pfm_pmu_info_t *model = core_models(); model->name; model++)
    if (find_in_model(model, name, event))
      return TRUE;
  return FALSE;
}

GArray *opf_native_masks(const OpfNativeEvent *event)
{
  GArray *masks = g_array_new(FALSE, FALSE, sizeof(OpfUnitMask));
  pfm_event_attr_info_t info = {.size = sizeof info};
  for (int i = 0; pfm_get_event_attr_info(event->index, i, PFM_OS_PERF_EVENT, &info) == PFM_SUCCESS;
       i++) {
    OpfUnitMask mask = {info.name, info.desc, info.code, info.is_dfl, info.equiv != NULL};
    if (info.type == PFM_ATTR_UMASK)
      g_array_append_val(masks, mask);
  }
  return masks;
}

static char *list_masks(const GArray *masks, const char *start)
{
  GString *list = g_string_new(NULL);
  for (guint i = 0; i < masks->len; i++) {
    const char *name = g_array_index(masks, OpfUnitMask, i).name;
    if (g_ascii_strncasecmp(name, start, strlen(start)) == 0)
      g_string_append_printf(list, "%s%s", list->len ? ", " : "", name);
  }
  return g_string_free(list, FALSE);
}

static gboolean is_made_of_masks(const GArray *masks, guint64 bits)
{
  for (guint i = 0; i < masks->len; i++)
    bits &= ~g_array_index(masks, OpfUnitMask, i).code;
  return bits == 0;
}

/* Settings such as "c=1" are for libpfm4 to judge. Those that choose levels, such as "k=0", it
 * would put in fields that the modifiers fill, so they would be lost without a word. */
static gboolean is_hardware_setting(const char *typed)
{
  return strchr(typed, '=') && !g_regex_match_simple("^([ukh]|m[gh])=", typed, G_REGEX_CASELESS, 0);
}

/* Whether `typed` stands for itself, not for a mask that it names. */
static gboolean is_literal(const GArray *masks, const char *typed)
{
  guint64 bits;
  return is_hardware_setting(typed) ||
         (opf_event_spec_number(typed, &bits) && is_made_of_masks(masks, bits));
}

/* The whole name of the mask that `typed` is, or is the start of. The caller frees. */
static char *complete_mask(const GArray *masks, const char *typed, GError **error)
{
  if (is_literal(masks, typed))
    return g_strdup(typed);
  for (guint i = 0; i < masks->len; i++)
    if (g_ascii_strcasecmp(g_array_index(masks, OpfUnitMask, i).name, typed) == 0)
      return g_strdup(g_array_index(masks, OpfUnitMask, i).name);

  g_autofree char *matches = list_masks(masks, typed);
  g_autofree char *all = list_masks(masks, "");
  if (*matches && !strchr(matches, ','))
    return g_steal_pointer(&matches);
  if (*matches)
    opf_fail(error, OPF_ERROR_USAGE, _("The unit mask “%s” could be any of: %s"), typed, matches);
  else if (*all)
    opf_fail(error, OPF_ERROR_USAGE, _("“%s” is no unit mask of this event. It has: %s"), typed,
             all);
  else
    opf_fail(error, OPF_ERROR_USAGE, _("This event takes no unit mask, and so not “%s”"), typed);
  return NULL;
}

static gboolean fail_encoding(int code, const GArray *masks, GError **error)
{
  g_autofree char *all = list_masks(masks, "");
  if (code == PFM_ERR_UMASK)
    return opf_fail(error, OPF_ERROR_USAGE, _("This event needs a unit mask. It has: %s"), all);
  if (code == PFM_ERR_FEATCOMB)
    return opf_fail(error, OPF_ERROR_USAGE, _("These unit masks cannot be combined"));
  return opf_fail(error, OPF_ERROR_USAGE, _("The unit mask or its settings are not valid: %s"),
                  pfm_strerror(code));
}

/* Returns the whole names of the masks, or NULL. */
static GPtrArray *encode_for_model(const pfm_pmu_info_t *model, const OpfNativeEvent *event,
                                   const GPtrArray *typed, struct perf_event_attr *attr,
                                   GError **error)
{
  g_autoptr(GArray) masks = opf_native_masks(event);
  g_autoptr(GPtrArray) whole = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "%s::%s", model->name, event->name);
  for (guint i = 0; i < typed->len; i++) {
    char *mask = complete_mask(masks, typed->pdata[i], error);
    if (!mask)
      return NULL;
    g_ptr_array_add(whole, mask);
    g_string_append_printf(text, ":%s", mask);
  }

  pfm_perf_encode_arg_t request = {.attr = attr, .size = sizeof request};
  int code = pfm_get_os_event_encoding(text->str, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
  if (code == PFM_SUCCESS)
    return g_steal_pointer(&whole);
  fail_encoding(code, masks, error);
  return NULL;
}

static void add_encoding(GArray *encodings, const struct perf_event_attr *attr, guint32 type,
                         const char *cpus)
{
  for (guint i = 0; i < encodings->len; i++)
    if (!cpus || g_array_index(encodings, OpfEncoding, i).cpus == cpus)
      return;
  OpfEncoding *encoding = opf_encodings_add(encodings, type, attr->config, cpus);
  encoding->attr.config1 = attr->config1;
  encoding->attr.config2 = attr->config2;
}

/* On a hybrid processor, libpfm4 tells by the type which cores a model describes. */
static void add_for_cores(GArray *encodings, const pfm_pmu_info_t *model,
                          const struct perf_event_attr *attr, const GArray *pmus)
{
  if (opf_pmus_count_cores(pmus) < 2) {
    add_encoding(encodings, attr, attr->type, NULL);
    return;
  }
  gboolean fits_all = model->pmu == PFM_PMU_INTEL_X86_ARCH;
  for (guint i = 0; i < pmus->len; i++) {
    const OpfPmu *pmu = &g_array_index(pmus, OpfPmu, i);
    if (pmu->is_core && (fits_all || pmu->type == attr->type))
      add_encoding(encodings, attr, pmu->type, pmu->cpus);
  }
}

/* perf writes masks after dots, as in "l2_rqsts.miss". */
static void move_dotted_masks(OpfEventSpec *spec)
{
  g_auto(GStrv) parts = g_strsplit(spec->name, ".", 0);
  for (guint i = 1; parts[i]; i++)
    g_ptr_array_insert(spec->masks, (int)i - 1, g_strdup(parts[i]));
  spec->name[strlen(parts[0])] = 0;
}

gboolean opf_native_encode(OpfEventSpec *spec, const GArray *pmus, GArray *encodings,
                           GError **error)
{
  g_autoptr(GError) first_error = NULL;
  move_dotted_masks(spec);
  for (const pfm_pmu_info_t *model = core_models(); model->name; model++) {
    OpfNativeEvent event;
    struct perf_event_attr attr = {.size = sizeof attr};
    if (!find_in_model(model, spec->name, &event))
      continue;
    GPtrArray *masks =
        encode_for_model(model, &event, spec->masks, &attr, first_error ? NULL : &first_error);
    if (!masks)
      continue;
    g_ptr_array_unref(spec->masks);
    spec->masks = masks;
    g_strlcpy((char *)without_model(spec->name), event.name, strlen(event.name) + 1);
    add_for_cores(encodings, model, &attr, pmus);
  }
  if (encodings->len > 0)
    return TRUE;
  if (first_error)
    g_propagate_error(error, g_steal_pointer(&first_error));
  return FALSE;
}

gboolean opf_native_lacks_mask(const OpfEventSpec *spec)
{
  OpfNativeEvent event;
  if (!opf_native_find(spec->name, &event))
    return FALSE;

  g_autoptr(GArray) masks = opf_native_masks(&event);
  for (guint i = 0; i < spec->masks->len; i++) {
    g_autofree char *matches = list_masks(masks, spec->masks->pdata[i]);
    if (!*matches && !is_literal(masks, spec->masks->pdata[i]))
      return TRUE;
  }
  return FALSE;
}

static gpointer list_every_model(gpointer unused)
{
  GArray *events = g_array_new(TRUE, FALSE, sizeof(OpfNativeEvent));
  OpfNativeEvent event;
  pfm_pmu_info_t model;
  core_models();
  for (int id = PFM_PMU_NONE; id < MOST_MODELS; id++)
    for (int index = describe_core(id, &model) ? model.first_event : -1; index >= 0;
         index = pfm_get_event_next(index))
      if (describe_event(index, &event))
        g_array_append_val(events, event);
  g_array_sort(events, compare_events);
  return g_array_free(events, FALSE);
}

/* By name, once for each model that has it, up to one without a name. */
static const OpfNativeEvent *events_anywhere(void)
{
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, list_every_model, NULL);
}

GPtrArray *opf_native_names_anywhere(void)
{
  GPtrArray *names = g_ptr_array_new();
  for (const OpfNativeEvent *event = events_anywhere(); event->name; event++)
    if (names->len == 0 || compare_events(event - 1, event) != 0)
      g_ptr_array_add(names, (char *)event->name);
  return names;
}

static gboolean takes_masks(const OpfNativeEvent *event, const GPtrArray *typed, GError **error)
{
  g_autoptr(GArray) masks = opf_native_masks(event);
  for (guint i = 0; i < typed->len; i++) {
    g_autofree char *whole = complete_mask(masks, typed->pdata[i], error);
    if (!whole)
      return FALSE;
  }
  return TRUE;
}

gboolean opf_native_exists_anywhere(const OpfEventSpec *spec, GError **error)
{
  g_autoptr(OpfEventSpec) bare = opf_event_spec_new(without_model(spec->name), NULL);
  g_autoptr(GError) first_error = NULL;
  g_ptr_array_extend(bare->masks, spec->masks, (GCopyFunc)(GCallback)g_strdup, NULL);
  if (*bare->name)
    move_dotted_masks(bare);
  for (const OpfNativeEvent *event = events_anywhere(); event->name; event++)
    if (g_ascii_strcasecmp(event->name, bare->name) == 0 &&
        takes_masks(event, bare->masks, first_error ? NULL : &first_error))
      return TRUE;
  if (first_error)
    g_propagate_error(error, g_steal_pointer(&first_error));
  return FALSE;
}
