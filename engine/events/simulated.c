#include "config.h"

#include "events/simulated.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/limits.h"

#define ACCESSES OPF_SIMULATED "data-accesses"
#define BRANCHES OPF_SIMULATED "branches"
/* Valgrind refuses a line that is narrower than a vector register. */
#define LEAST_LINE_BYTES 32

const OpfSimulatedEvent opf_simulated_events[] = {
    {OPF_SIMULATED "instructions",
     N_("Simulated instructions"),
     /* Translators: here and below, a narrow column's heading. "Sim." is short for "simulated". */
     N_("Sim. instructions"),
     {"Ir"},
     .measured = "instructions",
     /* Translators: here and below, %s is a count such as "3.20 M". */
     .amount = N_("%s simulated instructions")},
    {OPF_SIMULATED "l1-misses",
     N_("Simulated L1 misses"),
     N_("Sim. L1 misses"),
     {"D1mr", "D1mw"},
     ACCESSES,
     OPF_SIMULATED "l1-miss-rate",
     "L1-dcache-load-misses",
     N_("%s simulated L1 misses")},
    {OPF_SIMULATED "cache-misses",
     N_("Simulated cache misses"),
     N_("Sim. cache misses"),
     {"DLmr", "DLmw"},
     ACCESSES,
     OPF_SIMULATED "cache-miss-rate",
     "cache-misses",
     N_("%s simulated cache misses")},
    {OPF_SIMULATED "branch-misses",
     N_("Simulated branch misses"),
     N_("Sim. branch misses"),
     {"Bcm", "Bim"},
     BRANCHES,
     OPF_SIMULATED "branch-miss-rate",
     "branch-misses",
     N_("%s simulated branch misses")},
    {ACCESSES,
     N_("Simulated data accesses"),
     N_("Sim. accesses"),
     {"Dr", "Dw"},
     .measured = "L1-dcache-loads",
     .amount = N_("%s simulated data accesses"),
     .is_base = TRUE},
    {BRANCHES,
     N_("Simulated branches"),
     N_("Sim. branches"),
     {"Bc", "Bi"},
     .measured = "branches",
     .amount = N_("%s simulated branches"),
     .is_base = TRUE},
    {NULL},
};

const OpfSimulatedEvent *opf_simulated_event(const char *name)
{
  for (const OpfSimulatedEvent *event = opf_simulated_events; event->name; event++)
    if (g_str_equal(event->name, name))
      return event;
  return NULL;
}

const OpfSimulatedEvent *opf_simulated_event_for(const char *name)
{
  for (const OpfSimulatedEvent *event = opf_simulated_events; event->name; event++)
    if (g_str_equal(event->measured, name))
      return event;
  return opf_simulated_event(name);
}

OpfEventId opf_find_valgrind_event(const OpfProfile *profile, const char *column)
{
  const OpfSimulatedEvent *instructions = &opf_simulated_events[0];
  g_autofree char *name = g_str_equal(column, instructions->columns[0])
                              ? g_strdup(instructions->name)
                              : g_strconcat(OPF_SIMULATED, column, NULL);

  /* A processor's event, whose name is in small letters, must never find a simulated one. */
  for (OpfEventId id = 0; g_ascii_isupper(*column) && id < profile->n_events; id++)
    if (g_str_equal(profile->events[id].name, name))
      return id;
  return OPF_NONE;
}

gboolean opf_profile_is_simulated(const OpfProfile *profile)
{
  OpfEventId event = opf_profile_default_event(profile);
  return event != OPF_NONE && (profile->events[event].flags & OPF_EVENT_SIMULATED);
}

static double total_of(const OpfProfile *profile, const char *name)
{
  for (OpfEventId id = 0; id < profile->n_events; id++)
    if (g_str_equal(profile->events[id].name, name))
      return profile->samples[id].total_weight;
  return 0;
}

double opf_simulated_miss_rate(const OpfProfile *profile, const char *event)
{
  const OpfSimulatedEvent *row = opf_simulated_event(event);
  double base = row && row->base ? total_of(profile, row->base) : 0;

  return base > 0 ? total_of(profile, event) / base : -1;
}

typedef struct {
  const char *name;
  guint64 size, ways, line;
} Cache;

static gboolean read_size(const char *text, guint64 *size)
{
  char *suffix;
  guint64 number = g_ascii_isdigit(*text) ? g_ascii_strtoull(text, &suffix, 10) : 0;

  if (number == 0 || number > OPF_MAX_SIMULATED_CACHE_BYTES)
    return FALSE;
  *size = number;
  if (!g_ascii_strcasecmp(suffix, "K") || !g_ascii_strcasecmp(suffix, "KiB"))
    *size *= OPF_KIB;
  else if (!g_ascii_strcasecmp(suffix, "M") || !g_ascii_strcasecmp(suffix, "MiB"))
    *size *= OPF_MIB;
  else if (*suffix)
    return FALSE;
  return *size <= OPF_MAX_SIMULATED_CACHE_BYTES;
}

static gboolean read_cache(const char *word, Cache *caches, gsize n_caches)
{
  for (Cache *cache = caches; cache < caches + n_caches; cache++) {
    gsize length = strlen(cache->name);
    if (g_ascii_strncasecmp(word, cache->name, length) != 0 || word[length] != '=')
      continue;
    g_auto(GStrv) parts = g_strsplit(word + length + 1, ",", 3);
    return parts[0] && read_size(parts[0], &cache->size) &&
           (!parts[1] || (read_size(parts[1], &cache->ways) &&
                          (!parts[2] || read_size(parts[2], &cache->line))));
  }
  return FALSE;
}

static gboolean is_power_of_two(guint64 number)
{
  return number > 0 && (number & (number - 1)) == 0;
}

static gboolean can_simulate(const Cache *cache)
{
  guint64 set = cache->ways * cache->line;

  return is_power_of_two(cache->line) && cache->line >= LEAST_LINE_BYTES &&
         cache->size > cache->line && cache->size % set == 0 && is_power_of_two(cache->size / set);
}

char *opf_simulated_caches_parse(const char *text, GError **error)
{
  Cache caches[] = {
      {"I1", 32 * OPF_KIB, 8, 64}, {"D1", 32 * OPF_KIB, 8, 64}, {"LL", 8 * OPF_MIB, 16, 64}};
  g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
  g_auto(GStrv) words = g_strsplit_set(valid, " \t;", -1);
  g_autoptr(GString) whole = g_string_new(NULL);

  for (char **word = words; *word; word++) {
    if (!**word || read_cache(*word, caches, G_N_ELEMENTS(caches)))
      continue;
    opf_fail(error, OPF_ERROR_USAGE,
             _("“%s” is not a cache. Write I1, D1 or LL with a size of up to %zu MiB, and perhaps "
               "the ways and the bytes of a line, as in LL=8M,16,64"),
             *word, OPF_MAX_SIMULATED_CACHE_BYTES / OPF_MIB);
    return NULL;
  }
  for (const Cache *cache = caches; cache < caches + G_N_ELEMENTS(caches); cache++) {
    if (!can_simulate(cache)) {
      opf_fail(error, OPF_ERROR_USAGE,
               _("The cache %s cannot be simulated. Its line must be a power of two from %u bytes, "
                 "and its size a power of two times the ways times the line"),
               cache->name, LEAST_LINE_BYTES);
      return NULL;
    }
    g_string_append_printf(whole, "%s%s=%u,%u,%u", whole->len ? " " : "", cache->name,
                           (guint)cache->size, (guint)cache->ways, (guint)cache->line);
  }
  return g_string_free(g_steal_pointer(&whole), FALSE);
}

gboolean opf_simulator_check(GError **error)
{
  g_autofree char *path = g_find_program_in_path(OPF_SIMULATOR);

  return path != NULL ||
         opf_fail(
             error, OPF_ERROR_UNSUPPORTED,
             _("Simulating needs Valgrind, which is not installed. Install the package valgrind."));
}
