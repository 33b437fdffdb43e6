#include "config.h"

#include "events/daemonrc.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <string.h>
#include <sys/stat.h>

#include "base/encoding.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/lines.h"
#include "events/spec.h"

#define EVENT_KEY "CHOSEN_EVENTS"
#define EXPORT "export "

typedef struct {
  OpfDaemonrc *settings;
  GPtrArray *events; /* by their number, with NULL in the gaps */
  guint64 n_chosen;  /* later events are left over from earlier choices */
  GPtrArray *ignored;
  guint64 library, kernel, thread, cpu;
  gboolean recognised;
} Reader;

/* OProfile's buffers held bare addresses, so their sizes would be far too small for stacks. */
static const char *const keys_without_counterpart[] = {
    "BUF_SIZE", "BUF_WATERSHED", "CPU_BUF_SIZE", "IMAGE_FILTER", "XENIMAGE", NULL,
};

void opf_daemonrc_free(OpfDaemonrc *settings)
{
  g_strfreev(settings->events);
  g_free(settings->vmlinux);
  g_strfreev(settings->ignored);
  g_free(settings);
}

static gboolean read_number(const char *value, guint64 most, guint64 *number, GError **error)
{
  if (opf_event_spec_number(*value ? value : "0", number) && *number <= most)
    return TRUE;
  return opf_fail(error, OPF_ERROR_DAMAGED, _("The value must be a number from 0 to %u"),
                  (guint)most);
}

/* The key ends in "_0", or in old versions in "[0]". */
static gboolean read_event(Reader *reader, const char *suffix, const char *value, GError **error)
{
  g_autofree char *digits = g_strstrip(g_strdelimit(g_strdup(suffix), "_[]", ' '));
  guint64 index;
  if (!read_number(digits, OPF_MAX_EVENTS - 1, &index, error))
    return FALSE;
  g_autoptr(GPtrArray) specs = opf_event_specs_parse((const char *[]){*value ? value : NULL, NULL},
                                                     OPF_EVENTS_SAMPLED, error);
  if (!specs)
    return FALSE;

  g_auto(GStrv) texts = opf_event_specs_format(specs);
  if (index >= reader->events->len)
    g_ptr_array_set_size(reader->events, (int)index + 1);
  g_free(reader->events->pdata[index]);
  reader->events->pdata[index] = *texts ? g_strjoinv(",", texts) : NULL;
  return TRUE;
}

static guint64 *find_number(Reader *reader, const char *key)
{
  return g_str_equal(key, "NR_CHOSEN")         ? &reader->n_chosen
         : g_str_equal(key, "SEPARATE_LIB")    ? &reader->library
         : g_str_equal(key, "SEPARATE_KERNEL") ? &reader->kernel
         : g_str_equal(key, "SEPARATE_THREAD") ? &reader->thread
         : g_str_equal(key, "SEPARATE_CPU")    ? &reader->cpu
                                               : NULL;
}

static gboolean read_setting(Reader *reader, const char *key, const char *value, GError **error)
{
  OpfDaemonrc *settings = reader->settings;
  guint64 *number = find_number(reader, key);
  guint64 depth = 0;
  gboolean valid = TRUE;

  if (number) {
    valid = read_number(value, OPF_MAX_EVENTS, number, error);
  } else if (g_str_has_prefix(key, EVENT_KEY)) {
    valid = read_event(reader, key + strlen(EVENT_KEY), value, error);
  } else if (g_str_equal(key, "CALLGRAPH")) {
    valid = settings->has_depth = read_number(value, OPF_MAX_STACK_DEPTH, &depth, error);
    settings->depth = (guint32)depth;
  } else if (g_str_equal(key, "VMLINUX")) {
    g_free(settings->vmlinux);
    settings->vmlinux = *value && !g_str_equal(value, "none") ? g_strdup(value) : NULL;
  } else if (!g_strv_contains(keys_without_counterpart, key)) {
    return TRUE;
  } else if (*value && !g_str_equal(value, "0") && !g_str_equal(value, "none") &&
             !g_ptr_array_find_with_equal_func(reader->ignored, key, g_str_equal, NULL)) {
    g_ptr_array_add(reader->ignored, g_strdup(key));
  }
  reader->recognised = TRUE;
  return valid;
}

/* opcontrol had a shell read the file, so values may be exported, quoted and followed by comments.
 */
static gboolean read_line(Reader *reader, char *line, GError **error)
{
  char *equals = strchr(g_strstrip(line), '=');
  if (!equals || *line == '#')
    return TRUE;

  *equals = 0;
  g_auto(GStrv) words = NULL;
  g_autoptr(GError) cause = NULL;
  if (!g_shell_parse_argv(equals + 1, NULL, &words, &cause) &&
      cause->code != G_SHELL_ERROR_EMPTY_STRING)
    return !reader->recognised || opf_fail(error, OPF_ERROR_DAMAGED, _("A quote is not closed"));
  g_autofree char *value = words ? g_strjoinv(" ", words) : g_strdup("");
  char *key = g_str_has_prefix(line, EXPORT) ? line + strlen(EXPORT) : line;
  return read_setting(reader, g_strstrip(key), value, error);
}

static void finish(const Reader *reader)
{
  OpfDaemonrc *settings = reader->settings;
  g_autoptr(GStrvBuilder) events = g_strv_builder_new();
  for (guint i = 0; i < MIN(reader->n_chosen, reader->events->len); i++)
    if (reader->events->pdata[i])
      g_strv_builder_add(events, reader->events->pdata[i]);
  settings->events = g_strv_builder_end(events);

  g_ptr_array_add(reader->ignored, NULL);
  settings->ignored = (GStrv)g_ptr_array_steal(reader->ignored, NULL);
  settings->by_application = reader->library || reader->kernel;
  settings->by_thread = reader->thread != 0;
  settings->by_cpu = reader->cpu != 0;
}

OpfDaemonrc *opf_daemonrc_parse(const char *text, gsize length, GError **error)
{
  g_autoptr(OpfDaemonrc) settings = g_new0(OpfDaemonrc, 1);
  g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) ignored = g_ptr_array_new_with_free_func(g_free);
  Reader reader = {settings, events, OPF_MAX_EVENTS, ignored};

  g_autoptr(GBytes) bytes = g_bytes_new_static(text, length);
  g_autoptr(GBytes) decoded = opf_decode_text(bytes);
  const guint8 *data = g_bytes_get_data(decoded, &length) ?: "";
  g_auto(OpfLines) lines = opf_lines(data, memchr(data, 0, length) ? 0 : length);
  while (opf_lines_next(&lines)) {
    g_autoptr(GError) cause = NULL;
    if (!read_line(&reader, lines.line->str, &cause)) {
      opf_fail(error, OPF_ERROR_DAMAGED, _("Line %u: %s"), (guint)lines.number, cause->message);
      return NULL;
    }
  }
  if (!reader.recognised) {
    opf_fail(error, OPF_ERROR_UNKNOWN_FORMAT,
             _("It holds none of OProfile's settings as plain text, such as CHOSEN_EVENTS_0"));
    return NULL;
  }
  finish(&reader);
  return g_steal_pointer(&settings);
}

OpfDaemonrc *opf_daemonrc_read(const char *path, GError **error)
{
  g_autofree char *name = g_filename_display_name(path);
  g_autofree char *text = NULL;
  gsize length;
  struct stat status;
  if (stat(path, &status) != 0) {
    opf_fail_errno(error, errno, _("Cannot read %s"), name);
    return NULL;
  }
  if (!S_ISREG(status.st_mode) || (gsize)status.st_size > OPF_MAX_DAEMONRC_BYTES) {
    opf_fail(error, OPF_ERROR_UNKNOWN_FORMAT, _("%s is not a small text file, as a daemonrc is"),
             name);
    return NULL;
  }
  if (!g_file_get_contents(path, &text, &length, error))
    return NULL;
  OpfDaemonrc *settings = opf_daemonrc_parse(text, length, error);
  if (!settings)
    g_prefix_error(error, _("%s: "), name);
  return settings;
}
