#include "config.h"

#include "state/document.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "model/redaction.h"
#include "query/boot/boot.h"
#include "query/thread-names.h"
#include "state/command-line.h"

void opf_document_set(OpfDocument *document, const OpfDocument *value)
{
  OpfDocument old = *document;
  *document = value && value->profile ? (OpfDocument){opf_profile_ref(value->profile),
                                                      g_strdup(value->path), g_strdup(value->title)}
                                      : (OpfDocument){0};
  g_clear_pointer(&old.profile, opf_profile_unref);
  g_free(old.path);
  g_free(old.title);
}

OpfProfile *opf_document_name_threads(OpfProfile *taken)
{
  g_autoptr(OpfProfile) profile = taken;
  return profile ? opf_profile_with_entry_names(profile) : NULL;
}

static char *choose_title(const OpfProfile *profile, const char *path)
{
  const char *label = opf_profile_label(profile).title;
  const OpfRun *run = profile->n_runs > 0 ? &profile->runs[0] : NULL;

  if (*label)
    return g_strdup(label);
  if (opf_profile_has_boot(profile))
    return g_strdup(_("Boot"));
  if (path && !(run && g_str_has_suffix(path, ".opflame")))
    return g_path_get_basename(path);
  if (run && run->target == OPF_TARGET_SYSTEM)
    return g_strdup(_("Whole system"));
  if (run && *run->command)
    return run->target == OPF_TARGET_COMMAND ? opf_command_line_program(run->command)
                                             : g_strdup(run->command);
  return path ? g_path_get_basename(path) : g_strdup(_("Merged profiles"));
}

void opf_document_set_profile(OpfDocument *document, const OpfProfile *profile, const char *path)
{
  g_autofree char *title = choose_title(profile, path);
  g_autofree char *plain = opf_text_brief(title);
  opf_document_set(document, &(OpfDocument){(OpfProfile *)profile, (char *)path, plain});
}

char *opf_document_title_to_share(const OpfDocument *document)
{
  const OpfProfile *profile = document->profile;

  /* The program in a line for the shell is named by its process as well. */
  for (OpfProcessId id = 0; id < profile->n_processes; id++)
    if (g_str_equal(profile->processes[id].name, document->title))
      return g_strdup(document->title);

  g_autoptr(OpfProfile) redacted = opf_profile_redact(profile);
  g_autofree char *title = choose_title(redacted, document->path);
  return opf_text_brief(title);
}

gboolean opf_document_is_from(const OpfDocument *document, const char *path)
{
  return document->profile && !opf_profile_is_partly_read(document->profile) &&
         g_strcmp0(document->path, path) == 0;
}

const OpfRun *opf_document_launch(const OpfDocument *document)
{
  const OpfProfile *profile = document->profile;
  const OpfRun *run = profile && profile->n_runs > 0 ? &profile->runs[profile->n_runs - 1] : NULL;
  return run && run->target == OPF_TARGET_COMMAND && *run->command ? run : NULL;
}

gboolean opf_documents_share_command(const OpfDocument *a, const OpfDocument *b)
{
  const OpfRun *first = opf_document_launch(a), *second = opf_document_launch(b);

  return first && second && g_str_equal(first->command, second->command) &&
         g_str_equal(first->directory, second->directory) &&
         g_str_equal(first->remote, second->remote);
}
