#include "state/repeatable.h"

#include <sys/stat.h>

#include "base/units.h"
#include "state/command-line.h"

/* A program's last writes may be stamped a little after its run has ended. */
#define SLACK_US (100 * G_TIME_SPAN_MILLISECOND)

/* The time of the last change to the file or its name, so that one moved into place counts too. */
static gint64 time_of_change(const struct stat *status)
{
  return status->st_ctim.tv_sec * G_USEC_PER_SEC + status->st_ctim.tv_nsec / OPF_NS_PER_US;
}

/* Of another machine's, only the builds that gave their names can be seen from here. */
static gboolean has_same_binaries(const OpfProfile *profile, gboolean are_remote, gint64 since)
{
  for (OpfModuleId id = 0; id < profile->n_modules; id++) {
    const OpfModule *module = &profile->modules[id];
    struct stat status;
    if (module->kind == OPF_MODULE_BINARY && (module->flags & OPF_MODULE_OWN) &&
        stat(are_remote ? module->symbols_path : module->path, &status) == 0 &&
        time_of_change(&status) > since)
      return FALSE;
  }
  return TRUE;
}

static gboolean has_same_arguments(const OpfRun *run, gint64 since)
{
  g_autofree char *line = opf_command_line_of_run(run->command);
  g_auto(GStrv) words = NULL;

  if (!g_shell_parse_argv(line, NULL, &words, NULL))
    return FALSE;
  for (char **word = words; *word; word++) {
    g_autofree char *path =
        g_path_is_absolute(*word) ? g_strdup(*word) : g_build_filename(run->directory, *word, NULL);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && time_of_change(&status) > since)
      return FALSE;
  }
  return TRUE;
}

gboolean opf_document_is_repeatable(const OpfDocument *document)
{
  const OpfRun *run = opf_document_launch(document);

  if (!run || run->date == 0 || run->end < run->start)
    return FALSE;
  gint64 end = (gint64)(run->date + (run->end - run->start) / OPF_NS_PER_US) + SLACK_US;
  return has_same_binaries(document->profile, *run->remote, end) &&
         (*run->remote || has_same_arguments(run, end));
}

gboolean opf_baseline_is_repeatable(const OpfDocument *baseline, const OpfDocument *later)
{
  return !opf_documents_share_command(baseline, later) && opf_document_is_repeatable(baseline);
}
