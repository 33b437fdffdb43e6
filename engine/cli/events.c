#include "config.h"

#include <glib/gi18n.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json-writer.h"
#include "base/output.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/terminal-agent.h"
#include "events/catalogue.h"
#include "events/nearest.h"

#define LINE_WIDTH 80
#define INDENT 6

typedef enum {
  FORMAT_TEXT,
  FORMAT_JSON,
  FORMAT_NAMES,
} Format;

static void print_paragraph(FILE *stream, const char *text, int indent)
{
  g_autofree char *plain = opf_text_plain(text);
  g_auto(GStrv) words = g_strsplit(plain, " ", 0);
  gsize column = 0;
  for (char **word = words; *word; word++) {
    gsize width = opf_text_width(*word);
    if (column > 0 && column + 1 + width > LINE_WIDTH) {
      fputc('\n', stream);
      column = 0;
    }
    int gap = column > 0 ? 1 : indent;
    fprintf(stream, "%*s%s", gap, "", *word);
    column += gap + width;
  }
  fputc('\n', stream);
}

static void print_masks(FILE *stream, const GArray *masks)
{
  for (guint i = 0; masks && i < masks->len; i++) {
    const OpfUnitMask *mask = &g_array_index(masks, OpfUnitMask, i);
    if (mask->is_synonym)
      continue;
    fprintf(stream, "%*s:%s (0x%" G_GINT64_MODIFIER "x)%s%s\n", INDENT, "", mask->name, mask->code,
            mask->is_default ? "  " : "", mask->is_default ? _("[default]") : "");
    print_paragraph(stream, mask->description, INDENT + 4);
  }
}

static void print_event(FILE *stream, const OpfEventInfo *info, gboolean described)
{
  g_autofree char *name = opf_text_plain(info->name);
  g_autofree char *status = opf_event_info_status(info);
  fprintf(stream, "  %s", name);
  for (char **alias = info->aliases; *alias; alias++)
    fprintf(stream, ", %s", *alias);
  fputc('\n', stream);
  if (described)
    print_paragraph(stream, info->description, INDENT);
  if (*status && info->availability != OPF_UNTRIED)
    print_paragraph(stream, status, INDENT);
  print_masks(stream, info->masks);
}

static void write_text(FILE *stream, const GPtrArray *infos)
{
  const OpfEventInfo *previous = NULL;
  for (guint i = 0; i < infos->len; i++) {
    const OpfEventInfo *info = infos->pdata[i];
    if (!previous || previous->kind != info->kind)
      fprintf(stream, "%s%s\n", previous ? "\n" : "", opf_event_kind_title(info->kind));
    if (info->availability == OPF_UNTRIED && (!previous || previous->availability != OPF_UNTRIED))
      print_paragraph(stream,
                      _("These have not been tried, as so many would take long. Name fewer, as in "
                        "“sched:*”, or add --try-all."),
                      2);
    print_event(stream, info, !previous || !g_str_equal(previous->description, info->description));
    previous = info;
  }
}

static void write_json_masks(OpfJsonWriter *json, const GArray *masks)
{
  opf_json_begin_array(json, "masks");
  for (guint i = 0; masks && i < masks->len; i++) {
    const OpfUnitMask *mask = &g_array_index(masks, OpfUnitMask, i);
    opf_json_begin_object(json, NULL);
    opf_json_string(json, "name", mask->name);
    opf_json_string(json, "description", mask->description);
    opf_json_number(json, "code", (double)mask->code);
    opf_json_boolean(json, "default", mask->is_default);
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
}

static void write_json_event(OpfJsonWriter *json, const OpfEventInfo *info)
{
  opf_json_begin_object(json, NULL);
  opf_json_string(json, "name", info->name);
  opf_json_string(json, "kind", opf_event_kind_key(info->kind));
  opf_json_string(json, "description", info->description);
  opf_json_boolean(json, "available", info->availability == OPF_AVAILABLE);
  opf_json_boolean(json, "tried", info->availability != OPF_UNTRIED);
  opf_json_string(json, "reason", info->reason);
  opf_json_string(json, "missing_cpus", info->missing_cpus);
  opf_json_boolean(json, "needs_privilege", info->availability == OPF_NEEDS_PRIVILEGE);
  opf_json_boolean(json, "count_only", info->count_only);
  opf_json_begin_array(json, "aliases");
  for (char **alias = info->aliases; *alias; alias++)
    opf_json_string(json, NULL, *alias);
  opf_json_end_array(json);
  write_json_masks(json, info->masks);
  opf_json_end_object(json);
}

/* A form such as "rCODE" is for people: a script could not pass it to -e. */
static void write_json(FILE *stream, const GPtrArray *infos)
{
  OpfJsonWriter json = {.stream = stream};
  opf_json_begin_object(&json, NULL);
  opf_json_begin_array(&json, "events");
  for (guint i = 0; i < infos->len; i++)
    if (!((const OpfEventInfo *)infos->pdata[i])->is_form)
      write_json_event(&json, infos->pdata[i]);
  opf_json_end_array(&json);
  opf_json_end_object(&json);
}

static void write_names(FILE *stream, const GPtrArray *infos)
{
  for (guint i = 0; i < infos->len; i++) {
    const OpfEventInfo *info = infos->pdata[i];
    g_autofree char *name = opf_text_plain(info->name);
    if (!info->is_form && info->availability != OPF_UNAVAILABLE)
      fprintf(stream, "%s\n", name);
  }
}

static gboolean elevate(OpfAccess *access, GError **error)
{
  g_auto(GStrv) tracepoints = opf_access_list_tracepoints(access, NULL);
  if (tracepoints)
    return TRUE;
  g_autoptr(OpfTerminalAgent) agent G_GNUC_UNUSED = opf_terminal_agent_start(getpid());
  return opf_access_elevate(access, OPF_SCOPE_OWN, NULL, error);
}

static gboolean fail_no_match(const char *pattern, OpfAccess *access, GError **error)
{
  g_autoptr(GPtrArray) infos = opf_catalogue_read(NULL, OPF_TRY_QUICKLY, access, NULL, NULL);
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (guint i = 0; i < infos->len; i++)
    g_ptr_array_add(names, ((OpfEventInfo *)infos->pdata[i])->name);

  g_autofree char *nearest = opf_nearest_names(pattern, names);
  if (nearest)
    return opf_fail(error, OPF_ERROR_NOT_FOUND,
                    _("No event matches “%s”. The nearest names are: %s"), pattern, nearest);
  if (((OpfEventInfo *)infos->pdata[infos->len - 1])->availability == OPF_NEEDS_PRIVILEGE)
    return opf_fail(error, OPF_ERROR_NOT_FOUND,
                    _("No event matches “%s”. With --kernel, tracepoints are searched too"),
                    pattern);
  return opf_fail(error, OPF_ERROR_NOT_FOUND, _("No event matches “%s”"), pattern);
}

static gboolean list(const char *pattern, Format format, gboolean with_kernel,
                     OpfCatalogueEffort effort, GError **error)
{
  static void (*const writers[])(FILE *, const GPtrArray *) = {
      [FORMAT_TEXT] = write_text, [FORMAT_JSON] = write_json, [FORMAT_NAMES] = write_names};
  g_autoptr(OpfAccess) access = opf_access_new();
  g_autoptr(OpfOutput) output = opf_output_open(NULL, OPF_MODE_SHARED, error);
  if (!output || (with_kernel && !elevate(access, error)))
    return FALSE;

  opf_cli_write_for_programs(format == FORMAT_JSON);
  g_autoptr(GPtrArray) infos = opf_catalogue_read(pattern, effort, access, NULL, NULL);
  if (infos->len == 0 && format == FORMAT_TEXT)
    return fail_no_match(pattern, access, error);
  writers[format](opf_output_stream(output), infos);
  opf_cli_write_for_programs(FALSE);
  return opf_output_commit(output, error);
}

int opf_cli_events(int argc, char **argv)
{
  g_autofree char *format_name = NULL;
  gboolean with_kernel = FALSE, try_all = FALSE;
  const GOptionEntry entries[] = {
      {"format", 0, 0, G_OPTION_ARG_STRING, &format_name, N_("How to write the list"),
       "text|json|names"},
      {"kernel", 0, 0, G_OPTION_ARG_NONE, &with_kernel,
       N_("List the kernel’s tracepoints, even if that takes a password")},
      {"try-all", 0, 0, G_OPTION_ARG_NONE, &try_all,
       N_("Try every tracepoint that is listed, which can take minutes")},
      {NULL},
  };
  g_autoptr(GError) error = NULL;
  g_autoptr(GOptionContext) context = opf_cli_context_new(_("[PATTERN]"), entries);
  g_auto(GStrv) words = opf_cli_parse(context, argc, argv, &error);
  int format = words ? opf_cli_choice("--format", format_name,
                                      (const char *[]){"text", "json", "names", NULL}, &error)
                     : -1;
  if (format < 0)
    return opf_cli_fail(error);

  g_autofree char *pattern = g_strjoinv(" ", words);
  OpfCatalogueEffort effort = try_all ? OPF_TRY_ALL : OPF_TRY_QUICKLY;
  return list(pattern, (Format)format, with_kernel, effort, &error) ? 0 : opf_cli_fail(error);
}
