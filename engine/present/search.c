#include "present/search.h"

#include "base/error.h"
#include "present/messages/titles.h"
#include "query/costs/found-costs.h"
#include "query/plain-name.h"

typedef enum {
  UNTRIED,
  MATCHES,
  DIFFERS,
} Verdict;

GRegex *opf_search_new(const char *text, gboolean is_expression, GError **error)
{
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_autofree char *escaped = is_expression ? NULL : g_regex_escape_string(valid, -1);
  g_autoptr(GError) cause = NULL;
  GRegex *search = g_regex_new(escaped ? escaped : valid, G_REGEX_CASELESS, 0, &cause);

  if (!search)
    opf_fail(error, OPF_ERROR_USAGE, "%s", cause->message);
  return search;
}

gboolean opf_search_matches(const GRegex *search, const char *name)
{
  if (g_regex_match(search, name, 0, NULL))
    return TRUE;

  /* People type what they see. */
  g_autofree char *shown =
      opf_name_may_be_reworded(name) ? opf_plain_name(name, OPF_NAME_NO_RETURN) : NULL;
  return shown && g_regex_match(search, shown, 0, NULL);
}

guint8 *opf_search_functions(const GRegex *search, const OpfProfile *profile)
{
  guint8 *matches = g_new0(guint8, (gsize)profile->n_functions + 1);

  for (OpfFunctionId id = 0; id < profile->n_functions; id++)
    matches[id] = (guint8)opf_search_matches(search, profile->functions[id].name);
  return matches;
}

gboolean opf_search_weigh(const GRegex *search, const OpfFilter *filter, double *weight,
                          GCancellable *cancellable, GError **error)
{
  g_autofree guint8 *functions = opf_search_functions(search, filter->profile);
  OpfSeparation separation = filter->query->separation;
  OpfSought sought = {functions};

  for (OpfThreadState state = OPF_THREAD_SLEEPING; state < OPF_N_THREAD_STATES; state++)
    sought.waits[state] = (guint8)opf_search_matches(search, opf_wait_node_title(state));

  g_autoptr(GArray) groups = opf_found_costs(filter, &sought, cancellable, error);
  *weight = 0;
  for (guint i = 0; groups && i < groups->len; i++) {
    const OpfFoundCost *cost = &g_array_index(groups, OpfFoundCost, i);
    g_autofree char *title = separation != OPF_SEPARATE_NONE && cost->all != cost->found
                                 ? opf_group_title(filter->profile, separation, i - 1)
                                 : NULL;

    *weight += title && opf_search_matches(search, title) ? cost->all : cost->found;
  }
  return groups != NULL;
}

OpfMatches *opf_matches_new(const OpfTree *tree, const GRegex *search, GCancellable *cancellable,
                            GError **error)
{
  g_autoptr(OpfMatches) matches = g_new0(OpfMatches, 1);
  g_autofree guint8 *verdicts = g_new0(guint8, tree->filter->profile->n_functions);
  guint32 counted_until = 0;

  matches->n_nodes = tree->n_nodes;
  matches->matched = g_new0(guint8, tree->n_nodes);
  for (guint32 node = 1; node < tree->n_nodes; node++) {
    OpfFunctionId function = opf_tree_function(tree, node);
    guint8 own_verdict = UNTRIED;
    guint8 *verdict = function == OPF_NONE ? &own_verdict : &verdicts[function];

    if (*verdict == UNTRIED) {
      if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return NULL;
      *verdict = opf_search_matches(search, opf_tree_title(tree, node)) ? MATCHES : DIFFERS;
    }
    if (*verdict == DIFFERS)
      continue;
    matches->matched[node] = TRUE;
    matches->n_matched++;
    if (node >= counted_until) {
      matches->weight += tree->nodes[node].total;
      counted_until = tree->nodes[node].end;
    }
  }
  return g_steal_pointer(&matches);
}

void opf_matches_free(OpfMatches *matches)
{
  g_free(matches->matched);
  g_free(matches);
}

guint32 opf_matches_step(const OpfMatches *matches, guint32 node, gboolean backward)
{
  guint32 last = matches->n_nodes - 1;

  if (matches->n_matched == 0)
    return OPF_NONE;
  if (node > last)
    node = OPF_ROOT;
  do
    node = backward ? (node == 0 ? last : node - 1) : (node == last ? 0 : node + 1);
  while (!matches->matched[node]);
  return node;
}
