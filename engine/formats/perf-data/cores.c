#include "formats/perf-data/cores.h"

#include "base/text.h"

static gboolean is_type_of_core(const char *unit)
{
  static const char *const patterns[] = {"cpu_core", "cpu_atom", "cpu_lowpower", "armv?_*",
                                         "apple_*_pmu"};
  for (gsize i = 0; i < G_N_ELEMENTS(patterns); i++)
    if (opf_text_matches(patterns[i], unit))
      return TRUE;
  return FALSE;
}

/* "cycles:P" for "cpu_atom/cycles/P". NULL for other units, and for codes such as
 * "cpu_atom/event=0x24/", which mean something else on each type of core. */
static char *name_without_core(const char *name)
{
  g_auto(GStrv) parts = g_strsplit(name, "/", 3);
  if (g_strv_length(parts) != 3 || !is_type_of_core(parts[0]))
    return NULL;

  g_auto(GStrv) terms = g_strsplit(parts[1], ",", 2);
  if (!terms[0] || strchr(terms[0], '='))
    return NULL;
  if (terms[1])
    return g_strjoin("/", terms[0], terms[1], parts[2], NULL);
  return g_strconcat(terms[0], *parts[2] && *parts[2] != ':' ? ":" : "", parts[2], NULL);
}

static char *make_key(const struct perf_event_attr *attr, const char *name, guint repeat)
{
  return g_strdup_printf("%u %d %d %" G_GUINT64_FORMAT " %s", repeat, (int)attr->freq,
                         (int)attr->exclude_kernel, (guint64)attr->sample_period, name);
}

/* How often `key` has come before. It takes the key. */
static guint count_repeat(GHashTable *counts, char *key)
{
  guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
  g_hash_table_insert(counts, key, GUINT_TO_POINTER(count + 1));
  return count;
}

static void clear_name(gpointer name)
{
  g_free(((OpfPerfDataName *)name)->name);
}

GArray *opf_perf_data_merge_cores(const OpfPerfDataHeader *header, guint from)
{
  GArray *names = g_array_new(FALSE, FALSE, sizeof(OpfPerfDataName));
  g_autoptr(GHashTable) repeats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

  g_array_set_clear_func(names, clear_name);
  for (guint i = from; i < header->events->len; i++) {
    const struct perf_event_attr *attr = &g_array_index(header->events, OpfPerfDataEvent, i).attr;
    OpfPerfDataName own = {opf_perf_data_event_name(header, i), names->len};
    g_autofree char *shared = name_without_core(own.name);
    /* The same event twice on one type of core must not count double. */
    g_autofree char *key =
        shared ? make_key(attr, shared, count_repeat(repeats, make_key(attr, own.name, 0))) : NULL;
    gpointer first;

    if (key && g_hash_table_lookup_extended(firsts, key, NULL, &first)) {
      own.first = GPOINTER_TO_UINT(first);
      OpfPerfDataName *merged = &g_array_index(names, OpfPerfDataName, own.first);
      g_free(merged->name);
      merged->name = g_steal_pointer(&shared);
    } else if (key) {
      g_hash_table_insert(firsts, g_steal_pointer(&key), GUINT_TO_POINTER(own.first));
    }
    g_array_append_val(names, own);
  }
  return names;
}
