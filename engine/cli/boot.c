#include "config.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/findings.h"
#include "cli/printout.h"
#include "cli/terminal-agent.h"
#include "cli/warnings.h"
#include "formats/formats.h"
#include "present/messages/amounts.h"
#include "present/messages/boot-text.h"
#include "present/sheets/boot-sheets.h"
#include "recorder/boot/arming.h"
#include "recorder/boot/status-text.h"

typedef enum {
  ARM,
  CANCEL,
  STATUS,
} Action;

static gboolean parse_duration(const char *text, guint32 *seconds, GError **error)
{
  guint64 number = 0;

  if (text && !g_ascii_string_to_unsigned(text, 10, 1, OPF_MAX_BOOT_SECONDS, &number, NULL))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("--duration takes a whole number of seconds from 1 to %u, not “%s”"),
                    OPF_MAX_BOOT_SECONDS, text);
  *seconds = (guint32)number;
  return TRUE;
}

static gboolean change(Action action, guint32 seconds, GError **error)
{
  g_autoptr(OpfBootStatus) before = opf_boot_status_read();

  if (action == CANCEL && !before->is_armed) {
    puts(_("No recording of the next boot was armed."));
    opf_boot_forget_request();
    return TRUE;
  }
  G_GNUC_UNUSED g_autoptr(OpfTerminalAgent) agent =
      geteuid() == 0 ? NULL : opf_terminal_agent_start(getpid());
  if (!(action == ARM ? opf_boot_arm(seconds, NULL, error) : opf_boot_cancel(NULL, error)))
    return FALSE;

  g_autoptr(OpfBootStatus) after = opf_boot_status_read();
  g_autofree char *text = opf_boot_status_text(after);
  puts(text);
  if (action == ARM)
    puts(_("Restart the machine, and then run “opflame-cli boot status” or open Opflame."));
  return TRUE;
}

static void write_story(const OpfFindings *findings, FILE *stream)
{
  g_autofree char *summary = opf_boot_summary_text(findings->boot);
  g_autofree char *plain = opf_text_plain(summary);
  g_autoptr(OpfSheet) chain = opf_boot_chain_sheet_new(findings->boot);
  g_autoptr(GArray) rows = opf_sheet_all_rows(chain);

  fputc('\n', stream);
  opf_cli_write_findings(findings, stream);
  fprintf(stream, "\n%s\n\n", plain);
  opf_sheet_write_text(chain, rows, stream);
}

/* `findings` are NULL without a capture. */
static void write_text(const OpfBootStatus *status, const OpfFindings *findings, FILE *stream)
{
  g_autofree char *text = opf_boot_status_text(status);

  fprintf(stream, "%s\n", text);
  if (!findings)
    return;
  g_autofree char *date = opf_format_date((guint64)MAX(status->capture_time, 1));
  /* Translators: a date with its time, and a file. */
  fprintf(stream, _("The last recorded boot, of %s, is in %s\n"), date, status->capture);
  if (findings->boot)
    write_story(findings, stream);
}

static void write_boot_json(const OpfBoot *boot, OpfJsonWriter *json)
{
  const OpfSpan *stages[] = {boot->firmware, boot->loader, boot->kernel, boot->initrd,
                             boot->userspace};
  g_autoptr(OpfSheet) chain = opf_boot_chain_sheet_new(boot);
  g_autoptr(GArray) rows = opf_sheet_all_rows(chain);

  opf_json_begin_object(json, "boot");
  for (gsize i = 0; i < G_N_ELEMENTS(stages); i++)
    if (stages[i])
      opf_json_number(json, stages[i]->name, opf_boot_stage_length(stages[i]));
  opf_json_string(json, "target", boot->target ? boot->target->name : NULL);
  opf_json_boolean(json, "reached", boot->is_finished);
  opf_json_number(json, "duration", opf_boot_length(boot));
  opf_sheet_write_json(chain, rows, "chain", json);
  opf_json_end_object(json);
}

static void write_json(const OpfBootStatus *status, const OpfFindings *findings, FILE *stream)
{
  OpfJsonWriter json = {.stream = stream};

  opf_json_begin_object(&json, NULL);
  opf_json_boolean(&json, "armed", status->is_armed);
  if (status->seconds)
    opf_json_number(&json, "duration", (double)status->seconds * OPF_NS_PER_SECOND);
  opf_json_boolean(&json, "recording", status->is_recording);
  opf_json_boolean(&json, "lost", status->was_lost);
  opf_json_string(&json, "capture", status->capture);
  if (findings && findings->boot) {
    opf_cli_write_findings_json(findings, &json);
    write_boot_json(findings->boot, &json);
  }
  opf_json_end_object(&json);
}

static OpfFindings *read_findings(const char *path, GError **error)
{
  g_autoptr(OpfProfile) profile = opf_open(path, &(OpfReadOptions){0}, NULL, error);
  g_autoptr(OpfFilter) filter = profile ? opf_filter_new(profile, NULL, NULL, error) : NULL;

  if (!filter)
    return NULL;
  opf_cli_print_warnings(profile, NULL, NULL);
  return opf_findings_new(filter, NULL, error);
}

static int show_status(OpfCliPrintout *printout)
{
  g_autoptr(OpfBootStatus) status = opf_boot_status_read();
  g_autoptr(GError) error = NULL;
  g_autoptr(OpfFindings) findings = status->capture ? read_findings(status->capture, &error) : NULL;

  /* The state is worth telling all the same. */
  if (error || !opf_boot_check_support(&error))
    opf_cli_warn(error->message);
  g_clear_error(&error);
  if (opf_is_same_file(printout->path ?: "", status->capture ?: "")) {
    opf_fail(&error, OPF_ERROR_USAGE, _("“%s” is the capture itself"), printout->path);
    return opf_cli_fail(error);
  }
  FILE *stream = opf_cli_printout_begin(printout, &error);
  if (!stream)
    return opf_cli_fail(error);
  (printout->format == OPF_CLI_JSON ? write_json : write_text)(status, findings, stream);
  return opf_cli_printout_end(printout);
}

static int choose_action(GStrv words, const char *duration, const OpfCliPrintout *printout,
                         GError **error)
{
  static const char *const actions[] = {
      [ARM] = "arm", [CANCEL] = "cancel", [STATUS] = "status", NULL};

  if (g_strv_length(words) != 1 || !g_strv_contains(actions, words[0])) {
    opf_fail(error, OPF_ERROR_USAGE, _("Give one of arm, cancel and status"));
    return -1;
  }
  int action = opf_cli_choice("", words[0], actions, NULL);
  if (duration && action != ARM)
    opf_fail(error, OPF_ERROR_USAGE, _("--duration goes only with arm"));
  else if ((printout->format_name || printout->path) && action != STATUS)
    opf_fail(error, OPF_ERROR_USAGE, _("--format and --output go only with status"));
  else
    return action;
  return -1;
}

int opf_cli_boot(int argc, char **argv)
{
  g_autofree char *duration = NULL;
  const GOptionEntry entries[] = {
      {"duration", 0, 0, G_OPTION_ARG_STRING, &duration,
       N_("Record for this time, and not just until the boot has finished"), N_("SECONDS")},
      {NULL},
  };
  g_auto(OpfCliPrintout) printout = {OPF_MODE_SHARED, .lacks_csv = TRUE};
  g_autoptr(GOptionContext) context = opf_cli_context_new("arm|cancel|status", entries);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) words = opf_cli_printout_parse(&printout, context, argc, argv, &error);
  int action = words ? choose_action(words, duration, &printout, &error) : -1;
  guint32 seconds = 0;

  if (action < 0 || !parse_duration(duration, &seconds, &error))
    return opf_cli_fail(error);
  if (action == STATUS)
    return show_status(&printout);
  return change(action, seconds, &error) ? 0 : opf_cli_fail(error);
}
