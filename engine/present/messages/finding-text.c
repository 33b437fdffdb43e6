#include "config.h"

#include "present/messages/finding-text.h"

#include <glib/gi18n.h>
#include <string.h>

#include "base/brief.h"
#include "base/text.h"
#include "events/simulated.h"
#include "model/own-code.h"
#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "present/messages/boot-text.h"
#include "present/messages/heap-text.h"
#include "present/messages/phase-text.h"
#include "present/messages/stall-text.h"
#include "present/messages/titles.h"
#include "query/names.h"

/* "2.41 s", "3.20 M page-faults". */
static char *describe_whole(const OpfFindings *findings)
{
  const OpfFilter *filter = findings->filter;

  if (findings->is_whole_run) {
    g_autofree char *time = opf_format_duration(findings->whole);
    /* Translators: %s is a duration: that of a run, less the time in which the program was idle. */
    return g_strdup_printf(findings->leaves_out_idle ? _("%s of busy time") : "%s", time);
  }
  if (g_str_equal(filter->unit, OPF_UNIT_EVENTS)) {
    g_autofree char *count = opf_format_count(findings->whole);
    const OpfSimulatedEvent *simulated = opf_simulated_event(filter->event);
    if (simulated)
      return g_strdup_printf(_(simulated->amount), count);
    /* Translators: a count such as "3.20 M", and an event's name such as "page-faults". */
    return g_strdup_printf(C_("amount of an event", "%s %s"), count, filter->event);
  }
  g_autofree char *weight = opf_format_weight(findings->whole, filter->unit);
  if (!filter->has_waits)
    return g_steal_pointer(&weight);
  /* Translators: %s is a duration. This is the total in "97% of 2.41 s is under main". */
  return g_strdup_printf(filter->n_sources > 1 ? _("%s of wall-clock time") : _("%s of waiting"),
                         weight);
}

/* "3.00 of 3.36 s", "355 ms of 3.36 s". */
static char *describe_time(const OpfFindings *findings, double time)
{
  g_autofree char *part = opf_format_duration(time);
  g_autofree char *all = opf_format_duration(findings->whole);
  g_autofree char *whole = describe_whole(findings);
  char *unit = part + strspn(part, "0123456789.,");

  if (unit > part && g_str_equal(unit, all + strspn(all, "0123456789.,")))
    *unit = '\0';
  /* Translators: a part of a duration, and the whole: "3.00 of 3.36 s". */
  return g_strdup_printf(C_("part of a duration", "%s of %s"), part, whole);
}

static char *say_share(const OpfFindings *findings, const OpfFinding *finding, const char *format,
                       const char *place)
{
  g_autofree char *share = opf_format_share(finding->weight, findings->whole);
  g_autofree char *whole = describe_whole(findings);
  return g_strdup_printf(format, share, whole, place);
}

/* "main, hosts.cpp:10", or NULL. */
static char *describe_place(const OpfProfile *profile, const OpfFinding *finding)
{
  if (finding->location != OPF_NONE)
    return opf_site_text(profile, finding->location);
  if (finding->function == OPF_NONE)
    return NULL;

  const OpfFunction *function = &profile->functions[finding->function];
  g_autofree char *name = opf_display_name(function->name);
  /* Python's names, such as "run" and "<module>", mean little without their files. */
  if (profile->modules[function->module].kind != OPF_MODULE_SCRIPT || function->file == OPF_NONE)
    return g_steal_pointer(&name);
  g_autofree char *file = opf_text_brief(opf_file_name(profile, function->file));
  return g_strdup_printf("%s (%s)", name, file);
}

typedef struct {
  const char *alone, *with_place;
} WaitFormats;

static WaitFormats named_wait_formats(const OpfWait *wait)
{
  switch (wait->cause_kind) {
  case OPF_CAUSE_LOCK:
    if (g_str_equal(wait->name, OPF_LOCK_GIL))
      /* Translators: here and below, the first %s is a duration such as "3.00 of 3.36 s". After
       * "in" comes a function with its line, or a thread. */
      return (WaitFormats){_("%s waits for the GIL"), _("%s waits for the GIL in %s")};
    /* Translators: here and below, the name of a lock, a file or the like follows "for". */
    return (WaitFormats){_("%s waits for the lock %s"), _("%1$s waits for the lock %3$s in %2$s")};
  case OPF_CAUSE_CONDITION:
    return (WaitFormats){_("%s waits for the condition %s"),
                         _("%1$s waits for the condition %3$s in %2$s")};
  case OPF_CAUSE_FILE:
    return (WaitFormats){_("%s waits for the file %s"), _("%1$s waits for the file %3$s in %2$s")};
  case OPF_CAUSE_SOCKET:
    return (WaitFormats){_("%s waits for the socket to %s"),
                         _("%1$s waits for the socket to %3$s in %2$s")};
  default:
    return (WaitFormats){_("%s waits for %s"), _("%1$s waits for %3$s in %2$s")};
  }
}

static WaitFormats nameless_wait_formats(const OpfWait *wait)
{
  switch (wait->cause_kind) {
  case OPF_CAUSE_LOCK:
    return (WaitFormats){_("%s waits for a lock"), _("%s waits for a lock in %s")};
  case OPF_CAUSE_CONDITION:
    return (WaitFormats){_("%s waits for a condition"), _("%s waits for a condition in %s")};
  case OPF_CAUSE_FILE:
    return (WaitFormats){_("%s waits for files"), _("%s waits for files in %s")};
  case OPF_CAUSE_SOCKET:
    return (WaitFormats){_("%s waits for a socket"), _("%s waits for a socket in %s")};
  default:
    return (WaitFormats){_("%s is spent waiting"), _("%s is spent waiting in %s")};
  }
}

static WaitFormats wait_formats(const OpfWait *wait)
{
  switch (wait->cause_kind) {
  case OPF_CAUSE_THREAD:
    return (WaitFormats){_("%s waits for a thread"), _("%s waits for a thread in %s")};
  case OPF_CAUSE_CHILD:
    return (WaitFormats){_("%s waits for a child process"),
                         _("%s waits for a child process in %s")};
  case OPF_CAUSE_PIPE:
    return (WaitFormats){_("%s waits for a pipe"), _("%s waits for a pipe in %s")};
  case OPF_CAUSE_SLEEP:
    return (WaitFormats){_("%s sleeps"), _("%s sleeps in %s")};
  case OPF_CAUSE_MEMORY:
    return (WaitFormats){_("%s waits for pages of memory"),
                         _("%s waits for pages of memory in %s")};
  default:
    return *wait->name ? named_wait_formats(wait) : nameless_wait_formats(wait);
  }
}

static char *say_wait(const OpfFindings *findings, const OpfFinding *finding, const char *place)
{
  const OpfProfile *profile = findings->filter->profile;
  WaitFormats formats = wait_formats(&finding->wait);
  g_autofree char *time = describe_time(findings, finding->weight);
  g_autofree char *name = opf_wait_short_name(&finding->wait);

  if (place && !finding->is_spread)
    return g_strdup_printf(formats.with_place, time, place, name);
  if (!place && finding->thread != OPF_NONE && profile->n_threads > 1) {
    g_autofree char *thread = g_strdup_printf(_("“%s”"), profile->threads[finding->thread].name);
    return g_strdup_printf(formats.with_place, time, thread, name);
  }

  g_autofree char *said = g_strdup_printf(formats.alone, time, name);
  /* Translators: a whole sentence such as "3.00 of 3.36 s sleeps", and a function with its line. */
  return place ? g_strdup_printf(_("%s, most of all in %s"), said, place) : g_steal_pointer(&said);
}

static char *say_programs(const OpfFindings *findings, const OpfFinding *finding)
{
  const OpfProcess *process = &findings->filter->profile->processes[finding->program.process];
  g_autofree char *time = describe_time(findings, finding->weight);
  guint32 n = finding->program.n_processes;

  if (n > 1)
    /* Translators: a program's name, and a duration such as "4.70 of 5.10 s". */
    return g_strdup_printf(ngettext("%'u run of %s took %s", "%'u runs of %s took %s", n), n,
                           process->name, time);

  g_autofree char *label = opf_process_title(findings->filter->profile, finding->program.process);
  /* Translators: a command such as "cc1plus parser.cpp", and a duration: "4.70 of 5.10 s". */
  return g_strdup_printf(_("%s took %s"), label, time);
}

static char *explain_absence(const OpfFindings *findings)
{
  const OpfFilter *filter = findings->filter;
  const OpfTimes *run = &findings->account->run;

  if (findings->is_whole_run && run->parts[OPF_ACCOUNT_IDLE] > run->total / 2)
    return g_strdup(_("The program was idle"));
  if (findings->hottest.kind != OPF_FINDING_NONE || (findings->is_whole_run && run->total > 0)) {
    g_autofree char *whole = describe_whole(findings);
    /* Translators: %s is a total such as "2.41 s". */
    return g_strdup_printf(_("No function stands out in %s"), whole);
  }
  if (!filter->is_empty)
    return g_strdup(_("No sample has a frame to show"));
  return g_strdup(opf_query_n_parts(filter->query) > 0 ? _("No samples match the filter")
                                                       : _("There are no samples"));
}

static char *say(const OpfFindings *findings, const OpfFinding *finding)
{
  const OpfProfile *profile = findings->filter->profile;
  g_autofree char *place = finding->kind == OPF_FINDING_THREAD
                               ? opf_group_title(profile, OPF_SEPARATE_THREAD, finding->thread)
                               : describe_place(profile, finding);

  switch (finding->kind) {
  case OPF_FINDING_OWN_LINE:
  case OPF_FINDING_BRANCH: {
    const char *phase = opf_phase_format(opf_function_phase(profile, finding->function));
    /* Translators: here and below, a share, of a total such as "2.41 s". Any third %s is a thread,
     * or a function that may have its line. */
    return say_share(findings, finding, phase ? phase : _("%s of %s is under %s"), place);
  }
  case OPF_FINDING_OWN_FUNCTION: {
    g_autofree char *name = opf_display_name(profile->functions[finding->function].name);
    g_autofree char *line =
        finding->location != OPF_NONE ? opf_location_label(profile, finding->location) : NULL;
    if (!line)
      return say_share(findings, finding, _("%s of %s is under %s"), name);
    g_autofree char *share = opf_format_share(finding->weight, findings->whole);
    g_autofree char *whole = describe_whole(findings);
    /* Translators: a share, a total, a function, and a line such as "hosts.cpp:10". */
    return g_strdup_printf(_("%s of %s is under %s, most of all at %s"), share, whole, name, line);
  }
  case OPF_FINDING_FUNCTION:
    return say_share(findings, finding, _("%s of %s is in %s itself"), place);
  case OPF_FINDING_INTERPRETED:
    return say_share(findings, finding,
                     /* Translators: the third %s is a language, such as Perl. */
                     _("%s of %s is in %s code, whose functions Opflame cannot name"),
                     finding->language);
  case OPF_FINDING_THREAD:
    return say_share(findings, finding, _("%s of %s is in the thread %s"), place);
  case OPF_FINDING_HEAP:
    return opf_heap_finding_text(profile, &finding->heap);
  case OPF_FINDING_KERNEL:
    return say_share(findings, finding,
                     !place               ? _("%s of %s is in the kernel")
                     : finding->is_spread ? _("%s of %s is in the kernel, most of all under %s")
                                          : _("%s of %s is in the kernel, under %s"),
                     place);
  case OPF_FINDING_NOT_SAMPLED:
    return say_share(findings, finding, _("%s of %s is in work too short to be sampled"), NULL);
  case OPF_FINDING_PREEMPTED:
    return say_share(findings, finding, _("%s of %s is spent waiting for a CPU"), NULL);
  case OPF_FINDING_WAITING:
    return say_wait(findings, finding, place);
  case OPF_FINDING_PROCESSES:
    return say_programs(findings, finding);
  case OPF_FINDING_STALLS:
    return opf_stalls_text(findings->stalls);
  case OPF_FINDING_BOOT:
    return opf_boot_step_text(findings->boot, &findings->boot->steps[finding->step]);
  default:
    return explain_absence(findings);
  }
}

char *opf_finding_text(const OpfFindings *findings, guint index)
{
  g_autofree char *text = say(findings, &findings->list[index]);
  return opf_text_plain(text);
}

static char *describe_holder(const OpfProfile *profile, const OpfWait *wait)
{
  g_autofree char *thread = opf_holder_name(profile, wait);
  g_autofree char *site = opf_site_text(profile, wait->holder_site);

  if (wait->cause_kind == OPF_CAUSE_LOCK)
    /* Translators: here and below, a thread's name, and a function with its line. */
    return g_strdup_printf(site ? _("%s holds that lock in %s") : _("%s holds that lock"), thread,
                           site);
  return site ? g_strdup_printf(_("%s is in %s meanwhile"), thread, site) : NULL;
}

static char *say_more(const OpfProfile *profile, const OpfFinding *finding)
{
  if (finding->kind == OPF_FINDING_HEAP)
    return opf_heap_finding_detail(&finding->heap);
  if (finding->kind == OPF_FINDING_INTERPRETED)
    return g_strdup(_("The stacks show the interpreter’s functions, not those of the script"));
  if (finding->kind == OPF_FINDING_WAITING && finding->wait.holder != OPF_NONE)
    return describe_holder(profile, &finding->wait);
  if (finding->kind != OPF_FINDING_PROCESSES || finding->program.n_processes < 2)
    return NULL;

  const OpfProcess *longest = &profile->processes[finding->program.process];
  g_autofree char *label = opf_process_label(profile, finding->program.process);
  return g_str_equal(label, longest->name) ? NULL : g_strdup_printf(_("The longest is %s"), label);
}

char *opf_finding_detail(const OpfFindings *findings, guint index)
{
  const OpfFinding *finding = &findings->list[index];
  g_autofree char *text =
      finding->kind == OPF_FINDING_BOOT
          ? opf_boot_activity_text(findings->boot, &findings->boot->steps[finding->step])
          : say_more(findings->filter->profile, finding);
  return text ? opf_text_plain(text) : NULL;
}
