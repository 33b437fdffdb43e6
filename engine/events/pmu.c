#include "config.h"

#include "events/pmu.h"

#include <glib/gi18n.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "events/spec.h"

#define SYSFS_PMU_DIR "/sys/bus/event_source/devices"

static char *read_line(const char *folder, const char *subfolder, const char *name)
{
  g_autofree char *path = g_build_filename(folder, subfolder, name, NULL);
  char *text = NULL;
  return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

static int compare_names(const void *a, const void *b)
{
  return strcmp(*(char *const *)a, *(char *const *)b);
}

/* A name with a dot describes the event of the name before it. */
static GStrv list_folder(const char *folder, const char *subfolder)
{
  g_autofree char *path = g_build_filename(folder, subfolder, NULL);
  g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  for (const char *name; directory && (name = g_dir_read_name(directory));)
    if (!g_str_equal(subfolder, "events") || !strchr(name, '.'))
      g_strv_builder_add(builder, name);

  GStrv names = g_strv_builder_end(builder);
  qsort(names, g_strv_length(names), sizeof *names, compare_names);
  return names;
}

static void add_pmu(GArray *pmus, const char *root, const char *name)
{
  g_autofree char *type_text = read_line(root, name, "type");
  guint64 type;
  if (!type_text || !opf_event_spec_number(type_text, &type))
    return;

  g_autofree char *path = g_build_filename(root, name, NULL);
  g_autofree char *cores = read_line(root, name, "cpus");
  g_autofree char *readers = read_line(root, name, "cpumask");
  /* The list is empty when all cores of a type are switched off. */
  if (cores && !*cores)
    return;
  OpfPmu pmu = {
      .name = g_intern_string(name),
      .path = g_intern_string(path),
      .type = (guint32)type,
      .is_core = cores || g_str_equal(name, "cpu"),
      .whole_system = !cores && readers,
      .cpus = g_intern_string(cores ? cores : readers),
  };
  g_array_append_val(pmus, pmu);
}

GArray *opf_pmus_read(void)
{
  const char *root = g_getenv("OPFLAME_PMU_DIR");
  root = root && *root ? root : SYSFS_PMU_DIR;
  g_auto(GStrv) names = list_folder(root, ".");
  GArray *pmus = g_array_new(FALSE, FALSE, sizeof(OpfPmu));
  for (char **name = names; *name; name++)
    add_pmu(pmus, root, *name);

  if (opf_pmus_count_cores(pmus) == 1)
    for (guint i = 0; i < pmus->len; i++)
      if (g_array_index(pmus, OpfPmu, i).is_core)
        g_array_index(pmus, OpfPmu, i).cpus = NULL;
  return pmus;
}

guint opf_pmus_count_cores(const GArray *pmus)
{
  guint count = 0;
  for (guint i = 0; i < pmus->len; i++)
    count += g_array_index(pmus, OpfPmu, i).is_core;
  return count;
}

gboolean opf_pmu_is_called(const OpfPmu *pmu, const char *name)
{
  if (g_ascii_strcasecmp(name, "cpu") == 0)
    return pmu->is_core;
  if (g_ascii_strncasecmp(pmu->name, name, strlen(name)) != 0)
    return FALSE;
  const char *rest = pmu->name + strlen(name);
  guint64 number;
  return !*rest || (*rest == '_' && opf_event_spec_number(rest + 1, &number));
}

GStrv opf_pmu_list_events(const OpfPmu *pmu)
{
  return list_folder(pmu->path, "events");
}

static char *find_file(const OpfPmu *pmu, const char *subfolder, const char *name)
{
  g_auto(GStrv) names = list_folder(pmu->path, subfolder);
  for (char **known = names; *known; known++)
    if (g_ascii_strcasecmp(*known, name) == 0)
      return g_strdup(*known);
  return NULL;
}

char *opf_pmu_find_event(const OpfPmu *pmu, const char *name)
{
  return find_file(pmu, "events", name);
}

const char *opf_pmu_event_unit(const OpfPmu *pmu, const char *name)
{
  g_autofree char *unit_file = g_strconcat(name, ".unit", NULL);
  g_autofree char *scale_file = g_strconcat(name, ".scale", NULL);
  g_autofree char *unit = read_line(pmu->path, "events", unit_file);
  g_autofree char *scale = read_line(pmu->path, "events", scale_file);
  if (!unit)
    return NULL;
  g_autofree char *text = g_strjoin(" ", scale ? scale : "1", unit, NULL);
  return g_intern_string(text);
}

gboolean opf_pmu_raw_code(const char *text, guint64 *code)
{
  if (g_ascii_tolower(*text) != 'r')
    return FALSE;
  text += g_ascii_strncasecmp(text + 1, "0x", 2) == 0 ? 3 : 1;
  return g_ascii_string_to_unsigned(text, 16, 0, G_MAXUINT64, code, NULL);
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
  return g_str_equal(name, "config")    ? &attr->config
         : g_str_equal(name, "config1") ? &attr->config1
         : g_str_equal(name, "config2") ? &attr->config2
                                        : NULL;
}

/* The bits that a list such as "0-7,32-35" names, or 0 if it is no such list. */
static guint64 read_bits(const char *list)
{
  g_auto(GStrv) ranges = g_strsplit(list, ",", 0);
  guint64 bits = 0;
  for (char **range = ranges; *range; range++) {
    g_auto(GStrv) ends = g_strsplit(*range, "-", 2);
    guint64 first, last;
    if (!ends[0] || !g_ascii_string_to_unsigned(ends[0], 10, 0, 63, &first, NULL) ||
        !g_ascii_string_to_unsigned(ends[ends[1] ? 1 : 0], 10, first, 63, &last, NULL))
      return 0;
    bits |= G_MAXUINT64 >> (63 - last) & G_MAXUINT64 << first;
  }
  return bits;
}

/* Spreads `value` over the bits that a format such as "config:0-7,32-35" gives to its field. */
static gboolean place_value(const char *format, const char *field, guint64 value,
                            struct perf_event_attr *attr, GError **error)
{
  g_auto(GStrv) parts = g_strsplit(format ? format : "", ":", 2);
  __u64 *word = parts[0] && parts[1] ? config_word(attr, parts[0]) : NULL;
  guint64 bits = word ? read_bits(parts[1]) : 0;
  if (!bits)
    return opf_fail(error, OPF_ERROR_UNSUPPORTED,
                    _("The kernel describes the field “%s” in a way that Opflame cannot use"),
                    field);

  guint64 largest = G_MAXUINT64 >> (64 - __builtin_popcountll(bits));
  if (value > largest)
    return opf_fail(error, OPF_ERROR_USAGE, _("“%s” can be %#llx at most"), field,
                    (unsigned long long)largest);
  for (*word &= ~bits; bits; bits &= bits - 1, value >>= 1)
    *word |= value & 1 ? bits & -bits : 0;
  return TRUE;
}

static gboolean fail_unknown_field(const OpfPmu *pmu, const char *field, GError **error)
{
  g_auto(GStrv) fields = list_folder(pmu->path, "format");
  g_autofree char *list = g_strjoinv(", ", fields);
  return opf_fail(error, OPF_ERROR_NOT_FOUND,
                  _("“%s” has no event or field called “%s”. Its fields are: %s"), pmu->name, field,
                  *list ? list : "config");
}

static char *field_of(const char *term)
{
  return g_strstrip(g_strndup(term, strcspn(term, "=")));
}

gboolean opf_pmu_term_value(const char *term, guint64 *value, GError **error)
{
  const char *equals = strchr(term, '=');
  g_autofree char *field = field_of(term);
  *value = 1;
  return !equals || opf_event_spec_number(equals + 1 + strspn(equals + 1, " "), value) ||
         opf_fail(error, OPF_ERROR_USAGE, _("“%s” needs a number, not “%s”"), field, equals + 1);
}

static gboolean add_field(const OpfPmu *pmu, const char *term, struct perf_event_attr *attr,
                          GError **error)
{
  g_autofree char *field = field_of(term);
  g_autofree char *known = find_file(pmu, "format", field);
  __u64 *word = config_word(attr, field);
  if (!known && !word)
    return fail_unknown_field(pmu, field, error);

  guint64 value;
  /* The kernel writes "?" for a field that the user must give. */
  if (g_str_has_suffix(term, "=?"))
    return TRUE;
  if (!opf_pmu_term_value(term, &value, error))
    return FALSE;
  if (!known) {
    *word = value;
    return TRUE;
  }
  g_autofree char *format = read_line(pmu->path, "format", known);
  return place_value(format, field, value, attr, error);
}

gboolean opf_pmu_add_term(const OpfPmu *pmu, const char *term, struct perf_event_attr *attr,
                          GError **error)
{
  g_autofree char *event = opf_pmu_find_event(pmu, term);
  guint64 code;
  if (!event && opf_pmu_raw_code(term, &code)) {
    attr->config = code;
    return TRUE;
  }
  if (!event)
    return add_field(pmu, term, attr, error);

  g_autofree char *definition = read_line(pmu->path, "events", event);
  g_auto(GStrv) fields = g_strsplit(definition ? definition : "", ",", 0);
  for (char **field = fields; *field; field++)
    if (!add_field(pmu, *field, attr, error))
      return FALSE;
  return TRUE;
}
