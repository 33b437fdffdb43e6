#include "config.h"

#include "dialogs/events/import.h"

#include <glib/gi18n.h>
#include <string.h>

#include "dialogs/events/chosen.h"
#include "events/daemonrc.h"
#include "query/filter/groups.h"

char *opf_import_usual_path(void)
{
  return g_build_filename(g_get_home_dir(), ".oprofile", "daemonrc", NULL);
}

static void take_options(OpfState *state, const OpfDaemonrc *settings)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(state));
  opf_options_set_events(options, (const char *const *)settings->events);
  options->count_only = options->off_cpu = FALSE;
  g_free(options->vmlinux);
  options->vmlinux = g_strdup(settings->vmlinux);
  if (settings->has_depth) {
    options->call_graph = settings->depth > 0 ? OPF_CALL_GRAPH_DWARF : OPF_CALL_GRAPH_NONE;
    options->max_depth = settings->depth;
  }
  opf_state_set_options(state, options);
}

static OpfSeparation separation_of(const OpfDaemonrc *settings)
{
  if (settings->by_thread)
    return OPF_SEPARATE_THREAD;
  if (settings->by_cpu)
    return OPF_SEPARATE_CPU;
  return settings->by_application ? OPF_SEPARATE_PROCESS : OPF_SEPARATE_NONE;
}

static void add_sentence(GString *text, const char *sentence)
{
  g_string_append_printf(text, " %s", sentence);
}

char *opf_import_daemonrc(OpfState *state, const char *path, GError **error)
{
  g_autoptr(OpfDaemonrc) settings = opf_daemonrc_read(path, error);
  if (!settings)
    return NULL;
  take_options(state, settings);
  g_settings_set_string(opf_state_get_settings(state), "default-separation",
                        opf_separation_names[separation_of(settings)]);

  GString *text = g_string_new(_("OProfile’s settings were imported."));
  if (settings->has_depth && settings->depth == 0)
    add_sentence(text, _("They switch call graphs off, so flame graphs will be flat."));
  if (settings->by_thread && settings->by_cpu)
    add_sentence(text, _("Profiles open split by thread, and can be split by CPU then."));
  if (*settings->ignored) {
    g_autofree char *keys = g_strjoinv(", ", settings->ignored);
    g_autofree char *sentence =
        g_strdup_printf(_("Left out, as they do not carry over: %s."), keys);
    add_sentence(text, sentence);
    if (strstr(keys, "BUF_"))
      add_sentence(text, _("OProfile’s buffers held bare addresses, and would be too small for "
                           "stacks."));
  }
  return g_string_free(text, FALSE);
}
