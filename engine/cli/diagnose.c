#include "config.h"

#include <glib/gi18n.h>

#include "access/diagnosis.h"
#include "base/error.h"
#include "base/json-writer.h"
#include "base/output.h"
#include "cli/command.h"

enum {
  FORMAT_TEXT,
  FORMAT_JSON,
};

/* A number, or null if it is not `known`. */
static void write_optional(OpfJsonWriter *json, const char *key, gboolean known, double number)
{
  if (known)
    opf_json_number(json, key, number);
  else
    opf_json_string(json, key, NULL);
}

static void write_machine(OpfJsonWriter *json, const OpfMachine *machine)
{
  opf_json_begin_object(json, "machine");
  write_optional(json, "paranoid", machine->paranoid != OPF_PARANOID_UNKNOWN, machine->paranoid);
  opf_json_number(json, "kptr_restrict", machine->kptr_restrict);
  opf_json_number(json, "max_sample_rate", (double)machine->max_sample_rate);
  opf_json_number(json, "cpus", machine->n_cpus);
  write_optional(json, "lockable_bytes", machine->lockable_bytes != OPF_UNLIMITED,
                 (double)machine->lockable_bytes);
  opf_json_boolean(json, "privileged", machine->privileged);
  opf_json_boolean(json, "hardware_counters", machine->hardware_counters);
  opf_json_boolean(json, "virtual_machine", machine->virtual_machine);
  opf_json_boolean(json, "container", machine->container);
  opf_json_boolean(json, "seccomp", machine->seccomp);
  opf_json_boolean(json, "nmi_watchdog", machine->nmi_watchdog);
  opf_json_end_object(json);
}

static void write_check(OpfJsonWriter *json, const OpfCheck *check)
{
  static const char *const states[] = {
      [OPF_CHECK_FINE] = "fine", [OPF_CHECK_LIMITED] = "limited", [OPF_CHECK_BLOCKED] = "blocked"};

  opf_json_begin_object(json, NULL);
  opf_json_string(json, "id", check->id);
  opf_json_string(json, "state", states[check->state]);
  opf_json_string(json, "title", check->title);
  opf_json_string(json, "value", check->value);
  opf_json_string(json, "message", check->meaning);
  opf_json_string(json, "command", check->command);
  opf_json_end_object(json);
}

static void write_json(FILE *stream, const OpfDiagnosis *diagnosis)
{
  OpfJsonWriter json = {.stream = stream};

  opf_json_begin_object(&json, NULL);
  write_machine(&json, &diagnosis->machine);
  opf_json_begin_array(&json, "checks");
  for (guint i = 0; i < diagnosis->checks->len; i++)
    write_check(&json, &g_array_index(diagnosis->checks, OpfCheck, i));
  opf_json_end_array(&json);
  opf_json_end_object(&json);
}

static gboolean diagnose(int argc, char **argv, GError **error)
{
  static const char *const formats[] = {[FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", NULL};
  g_autofree char *format_name = NULL;
  const GOptionEntry entries[] = {
      {"format", 0, 0, G_OPTION_ARG_STRING, &format_name, N_("Write text or json"), N_("FORMAT")},
      G_OPTION_ENTRY_NULL,
  };
  g_autoptr(GOptionContext) context = opf_cli_context_new(NULL, entries);
  g_auto(GStrv) operands = opf_cli_parse(context, argc, argv, error);
  int format = operands ? opf_cli_choice("--format", format_name, formats, error) : -1;

  if (format < 0)
    return FALSE;
  if (operands[0])
    return opf_fail(error, OPF_ERROR_USAGE, _("Unexpected argument “%s”"), operands[0]);

  g_autoptr(OpfOutput) output = opf_output_open(NULL, OPF_MODE_SHARED, error);
  if (!output)
    return FALSE;

  opf_cli_write_for_programs(format == FORMAT_JSON);
  g_autoptr(OpfDiagnosis) diagnosis = opf_diagnosis_new();
  if (format == FORMAT_JSON) {
    write_json(opf_output_stream(output), diagnosis);
  } else {
    g_autofree char *text = opf_diagnosis_to_text(diagnosis);
    fputs(text, opf_output_stream(output));
  }
  opf_cli_write_for_programs(FALSE);
  return opf_output_commit(output, error);
}

int opf_cli_diagnose(int argc, char **argv)
{
  g_autoptr(GError) error = NULL;
  return diagnose(argc, argv, &error) ? EXIT_SUCCESS : opf_cli_fail(error);
}
