#include "config.h"

#include "views/labs/lab-cards.h"

#include <glib/gi18n.h>

#include "widgets/markdown.h"
#include "widgets/view.h"

#define CARDS_IN_A_ROW 3
#define CARD_CHARACTERS 30

static OpfMarkdown *load_guide(const OpfLab *lab)
{
  g_autoptr(GFile) file = opf_lab_guide(lab);
  return opf_markdown_load(file, NULL);
}

static const char *title_of(const OpfLab *lab, const OpfMarkdown *guide)
{
  return guide && *guide->title ? guide->title : lab->id;
}

char *opf_lab_title(const OpfLab *lab)
{
  g_autoptr(OpfMarkdown) guide = load_guide(lab);
  return g_strdup(title_of(lab, guide));
}

static const char *summary_of(const OpfMarkdown *guide)
{
  for (guint i = 0; guide && i < guide->n_blocks; i++)
    if (guide->blocks[i].kind == OPF_BLOCK_PARAGRAPH)
      return guide->blocks[i].text;
  return "";
}

static void add_label(GtkWidget *box, const char *text, const char *css_class)
{
  GtkWidget *label =
      g_object_new(GTK_TYPE_LABEL, "visible", TRUE, "label", text, "wrap", TRUE, "wrap-mode",
                   PANGO_WRAP_WORD_CHAR, "xalign", 0.0, "max-width-chars", CARD_CHARACTERS, NULL);

  opf_widget_set_class(label, css_class, TRUE);
  gtk_container_add(GTK_CONTAINER(box), label);
}

static GtkWidget *new_card(const OpfLab *lab)
{
  g_autoptr(OpfMarkdown) guide = load_guide(lab);
  g_autoptr(GIcon) icon = opf_lab_icon(lab);
  GtkWidget *box = g_object_new(GTK_TYPE_BOX, "visible", TRUE, "orientation",
                                GTK_ORIENTATION_VERTICAL, "valign", GTK_ALIGN_CENTER, NULL);
  GtkWidget *row = g_object_new(GTK_TYPE_BOX, "visible", TRUE, "spacing", 10, NULL);
  GtkWidget *card = g_object_new(GTK_TYPE_BUTTON, "visible", TRUE, "child", row, NULL);

  gtk_container_add(GTK_CONTAINER(row), g_object_new(GTK_TYPE_IMAGE, "visible", TRUE, "gicon", icon,
                                                     "pixel-size", 24, NULL));
  gtk_container_add(GTK_CONTAINER(row), box);
  add_label(box, title_of(lab, guide), "heading");
  add_label(box, summary_of(guide), "caption");
  gtk_actionable_set_action_target(GTK_ACTIONABLE(card), "s", lab->id);
  gtk_actionable_set_action_name(GTK_ACTIONABLE(card), "win.lab");
  opf_widget_set_class(card, "lab-card", TRUE);
  opf_widget_set_accessible_name(card, title_of(lab, guide));
  atk_object_set_description(gtk_widget_get_accessible(card), summary_of(guide));
  return card;
}

GtkWidget *opf_lab_cards_new(const GPtrArray *labs)
{
  GtkWidget *box = g_object_new(GTK_TYPE_BOX, "visible", labs->len > 0, "orientation",
                                GTK_ORIENTATION_VERTICAL, "spacing", 10, NULL);
  GtkWidget *heading = g_object_new(GTK_TYPE_LABEL, "visible", TRUE, "label",
                                    _("Learn with a lab: measure, find, fix and compare"), "wrap",
                                    TRUE, "justify", GTK_JUSTIFY_CENTER, NULL);
  GtkWidget *cards =
      g_object_new(GTK_TYPE_GRID, "visible", TRUE, "column-homogeneous", TRUE, "row-homogeneous",
                   TRUE, "column-spacing", 8, "row-spacing", 8, NULL);

  for (int i = 0; i < (int)labs->len; i++)
    gtk_grid_attach(GTK_GRID(cards), new_card(labs->pdata[i]), i % CARDS_IN_A_ROW,
                    i / CARDS_IN_A_ROW, 1, 1);
  opf_widget_set_class(box, "lab-cards", TRUE);
  gtk_container_add(GTK_CONTAINER(box), heading);
  gtk_container_add(GTK_CONTAINER(box), cards);
  return box;
}
