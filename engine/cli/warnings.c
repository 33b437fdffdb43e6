#include "config.h"

#include "cli/warnings.h"

#include <glib/gi18n.h>

#include "cli/command.h"
#include "present/messages/query-text.h"
#include "present/messages/warnings.h"

void opf_cli_print_warnings(const OpfProfile *profile, const char *label, GHashTable *said)
{
  g_autoptr(OpfWarnings) warnings = opf_warnings_new(profile);

  for (guint i = 0; i < warnings->list->len; i++) {
    const OpfShownWarning *warning = &g_array_index(warnings->list, OpfShownWarning, i);
    g_autofree char *lead = label ? g_strdup_printf(_("%s: "), label) : g_strdup("");
    g_autofree char *text = g_strdup_printf("%s%s %s", lead, warning->message, warning->remedy);
    if (!said || !g_hash_table_contains(said, warning->message))
      opf_cli_warn(g_strchomp(text));
  }
}

static gboolean has_target(const OpfProfile *profile, const OpfTransform *transform)
{
  gboolean is_met = !transform->function && !transform->module;

  for (OpfFunctionId function = 0; function < profile->n_functions && !is_met; function++)
    is_met = opf_transform_matches(transform, profile, function);
  return is_met;
}

void opf_cli_check_filter(const OpfFilter *filter, const OpfFilter *baseline)
{
  const OpfProfile *profile = filter->profile;
  const OpfQuery *query = filter->query;

  for (guint i = 0; i < query->transforms->len; i++) {
    const OpfTransform *transform = &g_array_index(query->transforms, OpfTransform, i);
    if (has_target(profile, transform) || (baseline && has_target(baseline->profile, transform)))
      continue;
    if (transform->function)
      opf_cli_say(_("warning: The profile has no function “%s”."), transform->function);
    else
      opf_cli_say(_("warning: The profile has no module “%s”."), transform->module);
  }
  if (filter->n_cells > 0 || (baseline && baseline->n_cells > 0) || opf_query_n_parts(query) == 0)
    return;

  g_autoptr(GString) parts = g_string_new(NULL);
  for (guint i = 0; i < opf_query_n_parts(query); i++) {
    g_autofree char *part = opf_query_describe_part(query, profile, i);
    g_string_append_printf(parts, i > 0 ? "; %s" : "%s", part);
  }
  opf_cli_say(_("warning: No samples match the filter (%s). Leave it out to see them all."),
              parts->str);
}
