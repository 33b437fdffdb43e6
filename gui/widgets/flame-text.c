#include "config.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/brief.h"
#include "present/colours/tree-colours.h"
#include "present/messages/amounts.h"
#include "present/messages/titles.h"
#include "query/names.h"
#include "query/plain-name.h"
#include "widgets/flame-private.h"

#define MAX_LISTED_FRAMES 8

char *opf_flame_figure(const OpfTree *tree, guint32 node)
{
  if (!tree->changes)
    return opf_format_share(tree->nodes[node].total, tree->nodes[OPF_ROOT].total);

  double change = tree->changes[node].after.weight - tree->changes[node].before.weight;
  g_autofree char *size = opf_format_cost(tree->filter, fabs(change));
  return g_strconcat(change > 0 ? "+" : change < 0 ? "−" : "", size, NULL);
}

static char *describe_weight(const OpfTree *tree, const char *format, double weight)
{
  g_autofree char *amount = opf_format_cost(tree->filter, weight);
  g_autofree char *share = opf_format_share(weight, tree->nodes[OPF_ROOT].total);
  return g_strdup_printf(format, amount, share);
}

static char *describe_change(const OpfTree *tree, guint32 node)
{
  const OpfChange *change = &tree->changes[node];
  g_autofree char *before = opf_format_cost(tree->filter, change->before.weight);
  g_autofree char *after = opf_format_cost(tree->filter, change->after.weight);
  g_autofree char *difference = opf_flame_figure(tree, node);
  return g_strdup_printf(_("From %1$s to %2$s (%3$s)"), before, after, difference);
}

static char *describe_total(const OpfTree *tree, guint32 node)
{
  return tree->changes ? describe_change(tree, node)
                       : describe_weight(tree, _("Total: %1$s (%2$s)"), tree->nodes[node].total);
}

static char *describe_self(const OpfTree *tree, guint32 node)
{
  if (tree->changes || tree->inverted || tree->nodes[node].kind != OPF_NODE_FUNCTION)
    return g_strdup("");
  return describe_weight(tree, _("Self: %1$s (%2$s)"), tree->nodes[node].self);
}

static char *describe_origin(const OpfTree *tree, guint32 node)
{
  const char *module = opf_tree_module_name(tree, node);
  const char *category = opf_category_title(opf_tree_category(tree, node));
  gboolean inlined = tree->nodes[node].flags & OPF_NODE_INLINED;

  if (!*module)
    return g_strdup(inlined ? _("Inlined") : "");
  /* Translators: a binary's name, and a kind of code such as "Library". */
  return g_strdup_printf(inlined ? _("%1$s · %2$s · inlined") : _("%1$s · %2$s"), module, category);
}

static void append_line(GString *markup, const char *attributes, const char *text)
{
  if (!*text)
    return;
  g_autofree char *escaped = opf_text_brief_markup(text);
  g_string_append_printf(markup, "%s<span %s>%s</span>", markup->len ? "\n" : "", attributes,
                         escaped);
}

char *opf_flame_tooltip_markup(const OpfTree *tree, guint32 node)
{
  const OpfNode *row = &tree->nodes[node];
  GString *markup = g_string_new(NULL);
  g_autofree char *origin = describe_origin(tree, node);
  g_autofree char *total = describe_total(tree, node);
  g_autofree char *self = describe_self(tree, node);
  g_autofree char *name = opf_plain_name(opf_tree_title(tree, node), OPF_NAME_WHOLE);

  append_line(markup, "weight='bold'", name);
  append_line(markup, "size='small' alpha='75%'", origin);
  append_line(markup, "", total);
  append_line(markup, "", self);
  if (!tree->changes && tree->filter->n_sources > 0 &&
      tree->filter->sources[0].samples->has_times) {
    g_autofree char *samples = opf_format_weight(row->samples, "samples");
    append_line(markup, "size='small' alpha='75%'", samples);
  }
  if (row->flags & OPF_NODE_PRUNED)
    append_line(markup, "size='small'", _("Its lightest callees are left out. Focus to see them."));
  return g_string_free(markup, FALSE);
}

char *opf_flame_fold_tooltip_markup(const OpfTree *tree, const OpfFlameBox *box,
                                    const OpfFolds *folds)
{
  GString *markup = g_string_new(NULL);
  g_autofree char *title = opf_flame_box_title(tree, box);
  g_autofree char *total = describe_total(tree, box->node);

  append_line(markup, "weight='bold'", title);
  for (guint32 i = 0; i <= MIN(box->n_folded, MAX_LISTED_FRAMES); i++) {
    g_autofree char *name =
        opf_display_name(opf_tree_title(tree, opf_flame_box_node(box, folds, i)));
    append_line(markup, "size='small' alpha='75%'", i < MAX_LISTED_FRAMES ? name : "…");
  }
  append_line(markup, "", total);
  append_line(markup, "size='small'", _("Click or press Enter to unfold."));
  return g_string_free(markup, FALSE);
}

char *opf_flame_spoken_name(const OpfTree *tree, const OpfFlameBox *box)
{
  guint32 node = box->node;
  g_autofree char *name = box->fold == OPF_FOLD_NONE ? opf_display_name(opf_tree_title(tree, node))
                                                     : opf_flame_box_title(tree, box);
  g_autofree char *total = describe_total(tree, node);
  /* Translators: a function, its cost, and how deep in the stack it is. */
  return g_strdup_printf(_("%1$s, %2$s, level %3$u"), name, total, box->row);
}

char *opf_flame_spoken_details(const OpfTree *tree, guint32 node)
{
  g_autofree char *self = describe_self(tree, node);
  g_autofree char *origin = describe_origin(tree, node);
  g_autofree char *both = g_strconcat(self, *self && *origin ? "; " : "", origin, NULL);
  return opf_text_brief(both);
}
