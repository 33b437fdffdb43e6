#include "config.h"

#include "recorder/options.h"

#include <glib/gi18n.h>
#include <math.h>
#include <stddef.h>

#include "base/error.h"
#include "base/limits.h"

#define MEMBER(name, type)                                                                         \
  {                                                                                                \
#name, offsetof(OpfRecordOptions, name), (type)                                                \
  }

/* Paths and commands are byte strings, as they need not be UTF-8. */
static const struct {
  const char *key;
  gsize offset;
  const char *type;
} members[] = {
    MEMBER(target, "u"),        MEMBER(command, "aay"),    MEMBER(directory, "ay"),
    MEMBER(environment, "aay"), MEMBER(pids, "au"),        MEMBER(cpus, "ay"),
    MEMBER(duration, "d"),      MEMBER(delay, "d"),        MEMBER(events, "aay"),
    MEMBER(frequency, "t"),     MEMBER(period, "t"),       MEMBER(off_cpu, "b"),
    MEMBER(count_only, "b"),    MEMBER(count_split, "u"),  MEMBER(call_graph, "u"),
    MEMBER(stack_bytes, "u"),   MEMBER(max_depth, "u"),    MEMBER(ring_kib, "u"),
    MEMBER(wakeup_kib, "u"),    MEMBER(kernel, "u"),       MEMBER(vmlinux, "ay"),
    MEMBER(debug_dirs, "aay"),  MEMBER(include_idle, "b"), MEMBER(jit_options, "b"),
    MEMBER(output, "ay"),       MEMBER(append, "b"),       MEMBER(keep_others, "b"),
    MEMBER(is_scratch, "b"),    MEMBER(no_privilege, "b"),
};

OpfRecordOptions *opf_record_options_new(void)
{
  return g_new0(OpfRecordOptions, 1);
}

OpfRecordOptions *opf_record_options_copy(const OpfRecordOptions *options)
{
  g_autoptr(GVariant) dictionary = g_variant_ref_sink(opf_record_options_to_variant(options));
  return opf_record_options_from_variant(dictionary);
}

void opf_record_options_free(OpfRecordOptions *options)
{
  for (gsize i = 0; i < G_N_ELEMENTS(members); i++) {
    gpointer *member = G_STRUCT_MEMBER_P(options, members[i].offset);
    if (g_str_equal(members[i].type, "aay"))
      g_strfreev(*member);
    else if (g_str_equal(members[i].type, "ay"))
      g_free(*member);
  }
  g_clear_pointer(&options->pids, g_array_unref);
  g_free(options);
}

/* NULL for a default. */
static GVariant *pack(const void *member, const char *type)
{
  switch (*type) {
  case 'b':
    return *(const gboolean *)member ? g_variant_new_boolean(TRUE) : NULL;
  case 'u':
    return *(const guint32 *)member ? g_variant_new_uint32(*(const guint32 *)member) : NULL;
  case 't':
    return *(const guint64 *)member ? g_variant_new_uint64(*(const guint64 *)member) : NULL;
  case 'd':
    return *(const double *)member != 0 ? g_variant_new_double(*(const double *)member) : NULL;
  default:
    break;
  }
  gconstpointer pointer = *(const gconstpointer *)member;
  if (!pointer)
    return NULL;
  if (g_str_equal(type, "au")) {
    const GArray *array = pointer;
    return g_variant_new_fixed_array(G_VARIANT_TYPE_UINT32, array->data, array->len,
                                     sizeof(guint32));
  }
  return g_str_equal(type, "ay") ? g_variant_new_bytestring(pointer)
                                 : g_variant_new_bytestring_array(pointer, -1);
}

static void unpack(GVariant *value, void *member)
{
  const char *type = g_variant_get_type_string(value);
  gsize length;

  if (*type != 'a') {
    g_variant_get(value, type, member);
  } else if (g_str_equal(type, "au")) {
    const guint32 *items = g_variant_get_fixed_array(value, &length, sizeof(guint32));
    *(GArray **)member =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(guint32)), items, (guint)length);
  } else if (g_str_equal(type, "ay")) {
    *(char **)member = g_variant_dup_bytestring(value, NULL);
  } else {
    *(GStrv *)member = g_variant_dup_bytestring_array(value, NULL);
  }
}

GVariant *opf_record_options_to_variant(const OpfRecordOptions *options)
{
  GVariantBuilder dictionary = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);

  for (gsize i = 0; i < G_N_ELEMENTS(members); i++) {
    GVariant *value = pack((const char *)options + members[i].offset, members[i].type);
    if (value)
      g_variant_builder_add(&dictionary, "{sv}", members[i].key, value);
  }
  return g_variant_builder_end(&dictionary);
}

OpfRecordOptions *opf_record_options_from_variant(GVariant *dictionary)
{
  OpfRecordOptions *options = opf_record_options_new();

  for (gsize i = 0; i < G_N_ELEMENTS(members); i++) {
    g_autoptr(GVariant) value =
        g_variant_lookup_value(dictionary, members[i].key, G_VARIANT_TYPE(members[i].type));
    if (value)
      unpack(value, G_STRUCT_MEMBER_P(options, members[i].offset));
  }
  return options;
}

OpfTarget opf_record_options_target(const OpfRecordOptions *options)
{
  if (options->target != OPF_TARGET_UNKNOWN)
    return options->target;
  return options->pids && options->pids->len > 0 ? OPF_TARGET_PROCESSES : OPF_TARGET_COMMAND;
}

static gboolean is_sensible_time(double seconds)
{
  return isfinite(seconds) && seconds >= 0 && seconds <= OPF_MAX_RECORD_SECONDS;
}

static gboolean check_target(const OpfRecordOptions *options, GError **error)
{
  OpfTarget target = opf_record_options_target(options);

  if (target == OPF_TARGET_COMMAND && !(options->command && options->command[0]))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("Nothing to record: name a command, processes or the whole system"));
  if (target == OPF_TARGET_PROCESSES && !(options->pids && options->pids->len > 0))
    return opf_fail(error, OPF_ERROR_USAGE, _("Choose at least one process to attach to"));
  if (!is_sensible_time(options->duration) || !is_sensible_time(options->delay))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("The duration and the delay must be between 0 and %u seconds"),
                    OPF_MAX_RECORD_SECONDS);
  return TRUE;
}

gboolean opf_record_options_check(const OpfRecordOptions *options, GError **error)
{
  if (options->target > OPF_TARGET_SYSTEM || options->count_split > OPF_COUNT_PER_CPU ||
      options->call_graph > OPF_CALL_GRAPH_NONE || options->kernel > OPF_KERNEL_NEVER)
    return opf_fail(error, OPF_ERROR_USAGE, _("The settings are from a newer version of Opflame"));
  if (!check_target(options, error))
    return FALSE;
  if (options->frequency && options->period)
    return opf_fail(error, OPF_ERROR_USAGE, _("Give a rate or a period, not both"));
  if (options->period > G_MAXINT64)
    return opf_fail(error, OPF_ERROR_USAGE, _("The period is too large"));
  if (options->ring_kib > OPF_MAX_RING_BYTES / OPF_KIB)
    return opf_fail(error, OPF_ERROR_USAGE, _("A ring can hold %zu KiB at most"),
                    OPF_MAX_RING_BYTES / OPF_KIB);
  if (options->count_only && options->off_cpu)
    return opf_fail(error, OPF_ERROR_USAGE, _("Waiting time is sampled, so it cannot be counted"));
  return TRUE;
}
