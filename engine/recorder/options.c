#include "config.h"

#include "recorder/options.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/error.h"
#include "base/limits.h"
#include "recorder/option-table.h"
#include "recorder/remote/destination.h"

/* Paths and commands are byte strings, as they need not be UTF-8. */
static const char *const variant_types[] = {
    [OPF_OPTION_FLAG] = "b",   [OPF_OPTION_CHOICE] = "u",       [OPF_OPTION_CALL_GRAPH] = "u",
    [OPF_OPTION_NUMBER] = "u", [OPF_OPTION_LARGE_NUMBER] = "t", [OPF_OPTION_SECONDS] = "d",
    [OPF_OPTION_TEXT] = "ay",  [OPF_OPTION_LONG_SECONDS] = "d", [OPF_OPTION_WORDS] = "aay",
    [OPF_OPTION_PIDS] = "au",  [OPF_OPTION_ALLOCATIONS] = "t",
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

static void reset(OpfRecordOptions *options, const OpfOption *option)
{
  void *member = G_STRUCT_MEMBER_P(options, option->offset);

  if (option->kind == OPF_OPTION_WORDS)
    g_clear_pointer((GStrv *)member, g_strfreev);
  else if (option->kind == OPF_OPTION_TEXT)
    g_clear_pointer((char **)member, g_free);
  else if (option->kind == OPF_OPTION_PIDS)
    g_clear_pointer((GArray **)member, g_array_unref);
  else
    memset(member, 0, strchr("bu", *variant_types[option->kind]) ? 4 : 8);
}

void opf_record_options_free(OpfRecordOptions *options)
{
  for (gsize i = 0; i < opf_n_options; i++)
    reset(options, &opf_options[i]);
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

static GVariant *pack_option(const OpfRecordOptions *options, const OpfOption *option)
{
  return pack((const char *)options + option->offset, variant_types[option->kind]);
}

GVariant *opf_record_options_to_variant(const OpfRecordOptions *options)
{
  GVariantBuilder dictionary = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);

  for (const OpfOption *option = opf_options; option < opf_options + opf_n_options; option++) {
    GVariant *value = option->key ? pack_option(options, option) : NULL;
    if (value)
      g_variant_builder_add(&dictionary, "{sv}", option->key, value);
  }
  return g_variant_builder_end(&dictionary);
}

OpfRecordOptions *opf_record_options_from_variant(GVariant *dictionary)
{
  OpfRecordOptions *options = opf_record_options_new();

  for (const OpfOption *option = opf_options; option < opf_options + opf_n_options; option++) {
    const GVariantType *type = G_VARIANT_TYPE(variant_types[option->kind]);
    g_autoptr(GVariant) value =
        option->key ? g_variant_lookup_value(dictionary, option->key, type) : NULL;
    if (value)
      unpack(value, G_STRUCT_MEMBER_P(options, option->offset));
  }
  return options;
}

void opf_record_options_take(OpfRecordOptions *to, const OpfRecordOptions *from, guint uses)
{
  for (const OpfOption *option = opf_options; option < opf_options + opf_n_options; option++) {
    if (!(option->uses & uses))
      continue;
    g_autoptr(GVariant) value = pack_option(from, option);
    reset(to, option);
    if (value)
      unpack(value, G_STRUCT_MEMBER_P(to, option->offset));
  }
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
  if (!is_sensible_time(options->kill_after))
    return opf_fail(error, OPF_ERROR_USAGE, _("--kill-after takes %u seconds at most"),
                    OPF_MAX_RECORD_SECONDS);
  return TRUE;
}

static const OpfSimulatedEvent *find_simulated_event(const OpfRecordOptions *options)
{
  const OpfSimulatedEvent *found = NULL;

  for (char **events = options->events; events && *events && !found; events++) {
    g_auto(GStrv) names = g_strsplit_set(*events, ",:", -1);
    for (char **name = names; *name && !found; name++)
      found = opf_simulated_event_for(*name);
  }
  return found;
}

const OpfSimulatedEvent *opf_record_options_simulated_event(const OpfRecordOptions *options)
{
  return find_simulated_event(options) ?: &opf_simulated_events[0];
}

static gboolean check_simulation(const OpfRecordOptions *options, GError **error)
{
  if (opf_record_options_target(options) != OPF_TARGET_COMMAND)
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("Only a command that Opflame launches can be simulated"));
  if (options->count_only || options->off_cpu || options->allocations || options->delay > 0 ||
      options->cpus)
    return opf_fail(
        error, OPF_ERROR_USAGE,
        _("A simulation follows the program’s own instructions from its start. It "
          "cannot have waits, allocations, a delay or a choice of CPUs, or only count"));
  if (options->events && options->events[0] && !find_simulated_event(options))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("None of these events can be simulated. Choose instructions, cache-misses, "
                      "L1-dcache-load-misses or branch-misses"));
  g_autofree char *caches = opf_simulated_caches_parse(options->caches, error);
  return caches != NULL;
}

static gboolean check_host(const OpfRecordOptions *options, GError **error)
{
  if (!options->host)
    return !(options->sysroot || options->copy_recorder) ||
           opf_fail(error, OPF_ERROR_USAGE, _("--sysroot and --copy-recorder go only with --host"));
  if (options->sysroot && !g_file_test(options->sysroot, G_FILE_TEST_IS_DIR)) {
    g_autofree char *shown = g_filename_display_name(options->sysroot);
    return opf_fail(error, OPF_ERROR_USAGE, _("The sysroot “%s” is not a folder"), shown);
  }
  if (options->vmlinux)
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("A kernel image cannot be used while recording on another machine. Choose it "
                      "afterwards, among the modules in the window"));
  return opf_destination_check(options->host, error);
}

gboolean opf_record_options_check(const OpfRecordOptions *options, GError **error)
{
  if (options->target > OPF_TARGET_SYSTEM || options->count_split > OPF_COUNT_PER_CPU ||
      options->call_graph > OPF_CALL_GRAPH_NONE || options->kernel > OPF_KERNEL_NEVER)
    return opf_fail(error, OPF_ERROR_USAGE, _("The settings are from a newer version of Opflame"));
  if (!check_host(options, error) || !check_target(options, error) ||
      (options->simulate && !check_simulation(options, error)))
    return FALSE;
  if (options->frequency && options->period)
    return opf_fail(error, OPF_ERROR_USAGE, _("Give a rate or a period, not both"));
  if (options->period > G_MAXINT64)
    return opf_fail(error, OPF_ERROR_USAGE, _("The period is too large"));
  if (options->ring_kib > OPF_MAX_RING_BYTES / OPF_KIB)
    return opf_fail(error, OPF_ERROR_USAGE, _("A ring can hold %zu KiB at most"),
                    OPF_MAX_RING_BYTES / OPF_KIB);
  if (options->allocations &&
      (options->count_only || opf_record_options_target(options) != OPF_TARGET_COMMAND))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("Allocations can only be recorded in a command that Opflame launches"));
  if (options->allocations && options->simulate)
    return opf_fail(error, OPF_ERROR_USAGE, _("Allocations cannot be recorded in a simulation"));
  if (options->latency && (options->count_only || options->cpus || options->simulate))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("Wake-ups can only be measured in an ordinary recording on all CPUs"));
  if (options->count_only && options->off_cpu)
    return opf_fail(error, OPF_ERROR_USAGE, _("Waiting time is sampled, so it cannot be counted"));
  return TRUE;
}
