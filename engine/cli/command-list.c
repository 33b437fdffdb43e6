#include "config.h"

#include "cli/command-list.h"

#include <glib/gi18n.h>

#include "base/text.h"

static GPtrArray *list_commands(const OpfProfile *profile)
{
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  GPtrArray *commands = g_ptr_array_new();

  for (gsize i = 0; i < (gsize)profile->n_runs + profile->n_processes; i++) {
    const char *command = i < profile->n_runs ? profile->runs[i].command
                                              : profile->processes[i - profile->n_runs].command;
    if (*command && g_hash_table_add(seen, (char *)command))
      g_ptr_array_add(commands, (char *)command);
  }
  return commands;
}

void opf_cli_write_commands_json(const OpfProfile *profile, OpfJsonWriter *json)
{
  g_autoptr(GPtrArray) commands = list_commands(profile);

  opf_json_begin_array(json, "commands");
  for (guint i = 0; i < commands->len; i++)
    opf_json_string(json, NULL, commands->pdata[i]);
  opf_json_end_array(json);
}

void opf_cli_write_commands_text(const OpfProfile *profile, FILE *stream)
{
  g_autoptr(GPtrArray) commands = list_commands(profile);

  fprintf(stream, "\n%s\n",
          commands->len > 0 ? _("Command lines in the file:")
                            : _("The file holds no command line."));
  for (guint i = 0; i < commands->len; i++) {
    g_autofree char *plain = opf_text_plain(commands->pdata[i]);
    fprintf(stream, "  %s\n", plain);
  }
}
