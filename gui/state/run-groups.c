#include "config.h"

#include "state/run-groups.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "recorder/remote/destination.h"
#include "state/command-line.h"

static const OpfRun *first_run(const OpfListedRun *run)
{
  static const OpfRun none = {.command = "", .directory = "", .remote = ""};
  return run->document.profile->n_runs > 0 ? &run->document.profile->runs[0] : &none;
}

static char *new_group_key(const OpfListedRun *run)
{
  const OpfRun *first = first_run(run);

  if (!run->saved)
    return g_strdup("opened");
  if (first->target == OPF_TARGET_SYSTEM)
    return g_strconcat("system\n", first->remote, NULL);
  return g_strdup_printf("%u\n%s\n%s\n%s", first->target, first->remote, first->command,
                         first->target == OPF_TARGET_COMMAND ? first->directory : "");
}

gboolean opf_listed_runs_share_group(const OpfListedRun *a, const OpfListedRun *b)
{
  g_autofree char *first = new_group_key(a), *second = new_group_key(b);
  return g_str_equal(first, second);
}

GPtrArray *opf_runs_list_grouped(OpfRuns *runs)
{
  g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GPtrArray) groups = g_ptr_array_new();
  GPtrArray *all = g_ptr_array_new();

  for (guint i = 0; i < opf_runs_get_length(runs); i++) {
    const OpfListedRun *run = opf_runs_get(runs, i);
    g_autofree char *key = new_group_key(run);
    GPtrArray *group = g_hash_table_lookup(by_key, key);
    if (!group) {
      group = g_ptr_array_new();
      g_ptr_array_add(groups, group);
      g_hash_table_insert(by_key, g_steal_pointer(&key), group);
    }
    g_ptr_array_add(group, (gpointer)run);
  }
  for (guint i = 0; i < groups->len; i++)
    g_ptr_array_extend_and_steal(all, groups->pdata[i]);
  return all;
}

/* The list is narrow, so the program's folder gives way to its arguments. */
static char *shorten_command(const char *command)
{
  g_autofree char *line = opf_command_line_of_run(command);
  const char *start = line;

  for (const char *at = line; *at && !strchr(" '\"\\=", *at); at++)
    if (*at == '/')
      start = at + 1;
  return opf_text_brief(start);
}

static char *name_target(const OpfRun *first)
{
  if (first->target == OPF_TARGET_SYSTEM)
    return g_strdup(_("Whole system"));
  if (!*first->command)
    return g_strdup(_("Other runs"));
  return first->target == OPF_TARGET_COMMAND ? shorten_command(first->command)
                                             : opf_text_brief(first->command);
}

char *opf_listed_run_group_title(const OpfListedRun *run)
{
  const OpfRun *first = first_run(run);

  if (!run->saved)
    return g_strdup(_("Opened files"));
  g_autofree char *target = name_target(first);
  g_autofree char *host = opf_destination_host(first->remote);
  /* Translators: a command, and the machine that it ran on. */
  return host ? g_strdup_printf(_("%1$s on %2$s"), target, host) : g_steal_pointer(&target);
}

char *opf_listed_run_name(const OpfListedRun *run)
{
  if (run->saved || !run->document.path)
    return g_strdup(run->document.title);

  g_autofree char *name = g_path_get_basename(run->document.path);
  return opf_text_brief(name);
}
