#include "config.h"

#include "cli/findings.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "present/messages/finding-text.h"
#include "query/boot/boot.h"

static void write_account(const OpfRunAccount *account, FILE *stream)
{
  g_autofree char *total = opf_format_duration(account->run.total);
  const char *separator = "";

  /* Translators: %s is the length of a run. Its parts follow, such as "Kernel 310 ms". */
  fprintf(stream, _("Of %s: "), total);
  for (OpfAccountPart part = 0; part < OPF_N_ACCOUNT_PARTS; part++) {
    if (!opf_account_part_shows(account, part))
      continue;
    g_autofree char *time = opf_format_duration(account->run.parts[part]);
    fprintf(stream, "%s%s %s", separator, opf_account_part_title(account->filter->profile, part),
            time);
    separator = " | ";
  }
  fputc('\n', stream);
}

void opf_cli_write_findings(const OpfFindings *findings, FILE *stream)
{
  gboolean says_all = findings->is_whole_run || findings->list[0].kind == OPF_FINDING_HEAP ||
                      findings->list[0].kind == OPF_FINDING_BOOT;
  g_autofree char *event = opf_text_plain(says_all ? "" : findings->filter->event);
  /* Further findings about the same event would only repeat the table's first rows. */
  guint length = says_all ? MAX(findings->length, 1) : 1;

  for (guint i = 0; i < length; i++) {
    g_autofree char *text = opf_finding_text(findings, i);
    g_autofree char *detail = opf_finding_detail(findings, i);

    if (i == 0 && *event)
      fprintf(stream, "%s (%s)\n", text, event);
    else
      fprintf(stream, "%s\n", text);
    if (detail)
      fprintf(stream, "  %s\n", detail);
  }
  if (findings->is_whole_run && findings->account->run.total > 0)
    write_account(findings->account, stream);
}

static void write_place_json(const OpfProfile *profile, OpfFileId file, guint32 line,
                             OpfJsonWriter *json)
{
  if (file == OPF_NONE)
    return;
  opf_json_string(json, "file", profile->files[file].path);
  opf_json_number(json, "line", line);
}

void opf_cli_write_holder_json(const OpfProfile *profile, const OpfWait *wait, OpfJsonWriter *json)
{
  if (wait->holder == OPF_NONE)
    return;
  opf_json_begin_object(json, "holder");
  opf_json_string(json, "thread", profile->threads[wait->holder].name);
  opf_json_number(json, "tid", profile->threads[wait->holder].tid);
  if (wait->holder_site != OPF_NONE) {
    const OpfLocation *site = &profile->locations[wait->holder_site];
    opf_json_string(json, "function", profile->functions[site->function].name);
    write_place_json(profile, site->file, site->line, json);
  }
  opf_json_end_object(json);
}

static void write_step_json(const OpfProfile *profile, const OpfBootStep *step, OpfJsonWriter *json)
{
  const OpfUnitActivity *activity = &step->activity;

  if (step->kind == OPF_STEP_UNIT)
    opf_json_string(json, "unit", step->span->name);
  else
    opf_json_string(json, "stage", step->span->name);
  if (activity->process == OPF_NONE)
    return;
  opf_json_string(json, "command", profile->processes[activity->process].name);
  opf_json_string(json, "cause",
                  activity->runs ? "running"
                                 : opf_wait_kind_name(&(OpfWait){activity->cause_kind}));
  if (*activity->name)
    opf_json_string(json, "name", activity->name);
}

static void write_finding_json(const OpfFindings *findings, guint index, const char *key,
                               OpfJsonWriter *json)
{
  const OpfProfile *profile = findings->filter->profile;
  const OpfFinding *finding = &findings->list[index];
  g_autofree char *message = opf_finding_text(findings, index);

  opf_json_begin_object(json, key);
  opf_json_string(json, "message", message);
  if (finding->kind != OPF_FINDING_NONE) {
    opf_json_string(json, "kind", opf_finding_kind_name(finding->kind));
    opf_json_number(json, "weight", finding->weight);
    opf_json_number(json, "whole",
                    finding->kind == OPF_FINDING_HEAP ? finding->heap.whole : findings->whole);
  }
  if (finding->kind == OPF_FINDING_HEAP) {
    opf_json_string(json, "event", finding->heap.event);
    opf_json_boolean(json, "leak", finding->heap.is_leak);
  }
  if (finding->function != OPF_NONE)
    opf_json_string(json, "function", profile->functions[finding->function].name);
  write_place_json(profile, finding->file, finding->line, json);
  if (finding->kind == OPF_FINDING_WAITING) {
    opf_json_string(json, "cause", opf_wait_kind_name(&finding->wait));
    if (*finding->wait.name)
      opf_json_string(json, "name", finding->wait.name);
    opf_cli_write_holder_json(profile, &finding->wait, json);
  } else if (finding->kind == OPF_FINDING_PROCESSES) {
    g_autofree char *label = opf_process_label(profile, finding->program.process);
    opf_json_string(json, "command", label);
    opf_json_number(json, "processes", finding->program.n_processes);
  } else if (finding->kind == OPF_FINDING_STALLS) {
    opf_json_number(json, "stalls", findings->stalls->length);
  } else if (finding->kind == OPF_FINDING_BOOT) {
    write_step_json(profile, &findings->boot->steps[finding->step], json);
  }
  opf_json_end_object(json);
}

void opf_cli_write_findings_json(const OpfFindings *findings, OpfJsonWriter *json)
{
  const OpfRunAccount *account = findings->account;

  write_finding_json(findings, 0, "finding", json);
  opf_json_begin_array(json, "findings");
  for (guint i = 0; i < findings->length; i++)
    write_finding_json(findings, i, NULL, json);
  opf_json_end_array(json);
  if (!account->is_wall_clock)
    return;
  opf_json_begin_object(json, "account");
  opf_json_number(json, "total", account->run.total);
  for (OpfAccountPart part = 0; part < OPF_N_ACCOUNT_PARTS; part++)
    opf_json_number(json, opf_account_part_names[part], account->run.parts[part]);
  opf_json_end_object(json);
}
