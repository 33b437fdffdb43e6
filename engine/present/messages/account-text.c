#include "config.h"

#include "present/messages/account-text.h"

#include <glib/gi18n.h>

#include "events/simulated.h"
#include "query/names.h"

#define LEAST_SHOWN_SHARE 0.005

static const struct {
  const char *title, *help;
} parts[OPF_N_ACCOUNT_PARTS] = {
    [OPF_ACCOUNT_OWN] = {N_("Your code"), N_("Running your own functions")},
    [OPF_ACCOUNT_LIBRARIES] = {N_("Libraries"), N_("Running libraries and installed programs")},
    [OPF_ACCOUNT_KERNEL] = {N_("Kernel"), N_("Running system calls and page faults")},
    [OPF_ACCOUNT_NOT_SAMPLED] = {N_("Not sampled"),
                                 N_("Running too briefly for a sample to show where")},
    [OPF_ACCOUNT_WAITING] = {N_("Waiting"),
                             N_("Sleeping, or waiting for a lock, a file, a socket or the like")},
    [OPF_ACCOUNT_PREEMPTED] = {N_("No CPU"), N_("Ready to run, but waiting for a free CPU")},
    [OPF_ACCOUNT_IDLE] = {N_("Idle"), N_("Waiting for something to do")},
};

/* It goes by addresses and not by time, so that no filter changes the title. */
static gboolean is_mostly_in_programs(const OpfProfile *profile)
{
  g_autofree guint32 *n_frames = g_new0(guint32, profile->n_modules);
  gint64 lead = 0;

  for (OpfFrameId frame = 0; frame < profile->n_frames; frame++)
    n_frames[profile->frames[frame].module]++;
  for (OpfModuleId id = 0; id < profile->n_modules; id++) {
    const OpfModule *module = &profile->modules[id];
    gboolean is_program =
        module->kind == OPF_MODULE_BINARY && *module->path == '/' && !strstr(module->name, ".so");

    if (module->kind != OPF_MODULE_KERNEL &&
        !(module->flags & (OPF_MODULE_OWN | OPF_MODULE_INTERPRETER)))
      lead += is_program ? n_frames[id] : -(gint64)n_frames[id];
  }
  return lead > 0;
}

const char *opf_account_part_title(const OpfProfile *profile, OpfAccountPart part)
{
  if (part == OPF_ACCOUNT_LIBRARIES && is_mostly_in_programs(profile))
    return _("Installed programs");
  return _(parts[part].title);
}

const char *opf_account_part_help(OpfAccountPart part)
{
  return _(parts[part].help);
}

gboolean opf_account_part_shows(const OpfRunAccount *account, OpfAccountPart part)
{
  return account->run.parts[part] > LEAST_SHOWN_SHARE * account->run.total;
}

const char *opf_event_title(const char *event)
{
  if (opf_simulated_event(event))
    return _(opf_simulated_event(event)->title);
  if (g_str_equal(event, "cpu-clock"))
    return _("CPU time");
  if (g_str_equal(event, OPF_EVENT_OFF_CPU))
    return _("Waiting");
  if (g_str_equal(event, OPF_EVENT_ALLOCATED))
    return _("Bytes allocated");
  if (g_str_equal(event, OPF_EVENT_ALLOCATIONS))
    return _("Allocations");
  if (g_str_equal(event, OPF_EVENT_PEAK))
    return _("Peak memory");
  if (g_str_equal(event, OPF_EVENT_LEAKED))
    return _("Never freed");
  if (g_str_equal(event, OPF_EVENT_TEMPORARY))
    return _("Temporary allocations");
  return g_str_equal(event, OPF_EVENT_WALL_CLOCK) ? _("All time") : event;
}

const char *opf_wait_kind_title(const OpfWait *wait)
{
  static const char *const titles[OPF_N_CAUSE_KINDS] = {
      [OPF_CAUSE_UNSEEN] = NC_("cause of a wait", "Unknown"),
      [OPF_CAUSE_OTHER] = NC_("cause of a wait", "System call"),
      [OPF_CAUSE_PREEMPTED] = NC_("cause of a wait", "No CPU"),
      [OPF_CAUSE_LOCK] = NC_("cause of a wait", "Lock"),
      [OPF_CAUSE_CONDITION] = NC_("cause of a wait", "Condition"),
      [OPF_CAUSE_THREAD] = NC_("cause of a wait", "Thread"),
      [OPF_CAUSE_CHILD] = NC_("cause of a wait", "Child process"),
      [OPF_CAUSE_FILE] = NC_("cause of a wait", "File"),
      [OPF_CAUSE_PIPE] = NC_("cause of a wait", "Pipe"),
      [OPF_CAUSE_SOCKET] = NC_("cause of a wait", "Socket"),
      [OPF_CAUSE_TERMINAL] = NC_("cause of a wait", "Terminal"),
      [OPF_CAUSE_SLEEP] = NC_("cause of a wait", "Sleep"),
      [OPF_CAUSE_EVENTS] = NC_("cause of a wait", "Events"),
      [OPF_CAUSE_MEMORY] = NC_("cause of a wait", "Page fault"),
  };
  return g_dpgettext2(NULL, "cause of a wait", titles[wait->cause_kind]);
}

char *opf_wait_short_name(const OpfWait *wait)
{
  return wait->cause_kind == OPF_CAUSE_FILE && *wait->name ? g_path_get_basename(wait->name)
                                                           : g_strdup(wait->name);
}

char *opf_holder_name(const OpfProfile *profile, const OpfWait *wait)
{
  const OpfThread *holder = &profile->threads[wait->holder];

  if (wait->thread != OPF_NONE && g_str_equal(holder->name, profile->threads[wait->thread].name))
    return g_strdup_printf(_("Thread %u"), holder->tid);
  return g_strdup_printf(_("“%s”"), holder->name);
}

char *opf_site_text(const OpfProfile *profile, OpfLocationId site)
{
  if (site == OPF_NONE)
    return NULL;

  g_autofree char *name =
      opf_display_name(profile->functions[profile->locations[site].function].name);
  g_autofree char *line = opf_location_label(profile, site);
  return g_strjoin(", ", name, line, NULL);
}
