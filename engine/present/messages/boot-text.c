#include "config.h"

#include "present/messages/boot-text.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "present/messages/account-text.h"
#include "present/messages/amounts.h"

#define DEVICE_SUFFIX ".device"

/* Undoes systemd's escaping of a path: "dev-disk-by\x2dlabel-x" is /dev/disk/by-label/x. */
static char *path_of_device(const char *unit)
{
  const char *end = unit + strlen(unit) - strlen(DEVICE_SUFFIX);
  g_autoptr(GString) path = g_string_new("/");

  for (const char *at = unit; at < end; at++) {
    if (g_str_has_prefix(at, "\\x") && g_ascii_isxdigit(at[2]) && g_ascii_isxdigit(at[3])) {
      g_string_append_c(path,
                        (char)(g_ascii_xdigit_value(at[2]) << 4 | g_ascii_xdigit_value(at[3])));
      at += strlen("x2d");
    } else {
      g_string_append_c(path, *at == '-' ? '/' : *at);
    }
  }
  return g_utf8_make_valid(path->str, (gssize)path->len);
}

char *opf_unit_title(const char *unit)
{
  if (!*unit)
    return g_strdup(_("Kernel threads"));
  return g_str_has_suffix(unit, DEVICE_SUFFIX) ? path_of_device(unit) : g_strdup(unit);
}

char *opf_boot_step_title(const OpfBootStep *step)
{
  switch (step->kind) {
  case OPF_STEP_KERNEL:
    return g_strdup(_("Kernel"));
  case OPF_STEP_INITRD:
    return g_strdup("initrd");
  case OPF_STEP_SYSTEMD:
    return g_strdup(_("systemd itself"));
  default:
    return opf_unit_title(step->span->name);
  }
}

static const char *unit_format(const OpfSpan *unit)
{
  switch (unit->value) {
  case OPF_START_FAILED:
    /* Translators: in these, a unit of systemd or a device, a duration, and that of the boot. */
    return _("%s held up the boot for %s of %s, and then failed");
  case OPF_START_UNFINISHED:
    return _("%s held up the boot for %s of %s, and was still starting when the recording ended");
  case OPF_START_MISSING:
    return _("The device %s held up the boot for %s of %s, and never appeared");
  default:
    return g_str_has_suffix(unit->name, DEVICE_SUFFIX)
               ? _("The device %s held up the boot for %s of %s, until it appeared")
               : _("%s held up the boot for %s of %s");
  }
}

char *opf_boot_step_text(const OpfBoot *boot, const OpfBootStep *step)
{
  g_autofree char *time = opf_format_duration(opf_boot_step_length(step));
  g_autofree char *whole = opf_format_duration(opf_boot_length(boot));
  g_autofree char *title = opf_boot_step_title(step);
  g_autofree char *brief = opf_text_brief(title);

  switch (step->kind) {
  case OPF_STEP_KERNEL:
    /* Translators: in these, a duration, and that of the boot. */
    return g_strdup_printf(_("The kernel took %s of the boot’s %s"), time, whole);
  case OPF_STEP_INITRD:
    return g_strdup_printf(_("The initrd took %s of the boot’s %s"), time, whole);
  case OPF_STEP_SYSTEMD:
    return g_strdup_printf(step->start == boot->userspace->start
                               ? _("systemd took %s of the boot’s %s to start itself")
                               : _("systemd took %s of the boot’s %s between two units"),
                           time, whole);
  default:
    return g_strdup_printf(unit_format(step->span), brief, time, whole);
  }
}

static const char *activity_format(const OpfUnitActivity *activity)
{
  if (activity->runs)
    /* Translators: in these, a program and a duration. Any third %s is the name of a file or the
     * like. A place in the code may follow. */
    return _("“%s” computes for %s");
  switch (activity->cause_kind) {
  case OPF_CAUSE_SLEEP:
    return _("“%s” sleeps for %s");
  case OPF_CAUSE_PREEMPTED:
    return _("“%s” waits %s for a CPU");
  case OPF_CAUSE_MEMORY:
    return _("“%s” waits %s for pages of memory");
  case OPF_CAUSE_FILE:
    return *activity->name ? _("“%s” waits %s for the file %s") : _("“%s” waits %s for files");
  case OPF_CAUSE_SOCKET:
    return *activity->name ? _("“%s” waits %s for the socket to %s")
                           : _("“%s” waits %s for a socket");
  case OPF_CAUSE_PIPE:
    return _("“%s” waits %s for a pipe");
  case OPF_CAUSE_TERMINAL:
    return _("“%s” waits %s for the terminal");
  case OPF_CAUSE_EVENTS:
    return _("“%s” waits %s for something to happen");
  default:
    return *activity->name ? _("“%s” waits %s for %s") : _("“%s” waits for %s");
  }
}

char *opf_boot_activity_text(const OpfBoot *boot, const OpfBootStep *step)
{
  const OpfUnitActivity *activity = &step->activity;
  guint32 n = activity->n_processes;
  if (activity->process == OPF_NONE)
    return NULL;

  g_autofree char *program = opf_text_brief(boot->profile->processes[activity->process].name);
  g_autofree char *time = opf_format_duration(activity->time);
  g_autofree char *name = opf_text_brief(activity->name);
  g_autofree char *site = opf_site_text(boot->profile, activity->site);
  g_autofree char *said = g_strdup_printf(activity_format(activity), program, time, name);
  g_autofree char *placed = site ? g_strdup_printf(_("%s in %s"), said, site) : g_strdup(said);

  if (n < 2)
    return g_steal_pointer(&placed);
  /* Translators: a sentence such as "“grep” computes for 2.10 s", and how often that program ran.
   */
  return g_strdup_printf(ngettext("%s, over %'u run", "%s, over %'u runs", n), placed, n);
}

const char *opf_start_outcome_text(const OpfSpan *unit)
{
  switch (unit->value) {
  case OPF_START_FAILED:
    return C_("a unit of systemd", "failed");
  case OPF_START_UNFINISHED:
    return C_("a unit of systemd", "had not started by the end");
  case OPF_START_MISSING:
    return C_("a device", "never appeared");
  default:
    return NULL;
  }
}

char *opf_start_text(const OpfSpan *unit)
{
  g_autofree char *time = opf_format_duration((double)(unit->end - unit->start));

  switch (unit->value) {
  case OPF_START_FAILED:
    /* Translators: in these, a duration. They speak of a unit of systemd, or of a device. */
    return g_strdup_printf(_("Failed after %s"), time);
  case OPF_START_UNFINISHED:
    return g_strdup_printf(_("Was still starting after %s, when the recording ended"), time);
  case OPF_START_MISSING:
    return g_strdup_printf(_("Had not appeared after %s"), time);
  default:
    return g_strdup_printf(_("Took %s to start"), time);
  }
}

static void append_stage(GString *text, const char *title, const OpfSpan *stage)
{
  if (!stage)
    return;
  g_autofree char *time = opf_format_duration(opf_boot_stage_length(stage));
  g_string_append_printf(text, "%s%s %s", text->len > 0 ? " + " : "", title, time);
}

char *opf_boot_summary_text(const OpfBoot *boot)
{
  g_autoptr(GString) stages = g_string_new(NULL);
  g_autofree char *whole = opf_format_duration(opf_boot_length(boot));

  append_stage(stages, _("Firmware"), boot->firmware);
  append_stage(stages, _("Boot loader"), boot->loader);
  append_stage(stages, _("Kernel"), boot->kernel);
  append_stage(stages, "initrd", boot->initrd);
  append_stage(stages, _("User space"), boot->userspace);
  if (!boot->target)
    return g_strdup(stages->str);
  /* Translators: a sum such as "Kernel 1.20 s + User space 10.1 s", a unit, and a duration. */
  return g_strdup_printf(boot->is_finished ? _("%s. %s was reached %s after the kernel started.")
                                           : _("%s. %s was not reached in %s."),
                         stages->str, boot->target->name, whole);
}
