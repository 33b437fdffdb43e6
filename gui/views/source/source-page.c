#include "config.h"

#include "views/source/source-page.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "query/names.h"
#include "views/source/highlight.h"
#include "widgets/placeholder.h"
#include "widgets/view.h"

struct _OpfSourcePage {
  GtkStack parent;
  OpfCodeView *code;
  GtkWidget *placeholder, *locate_button;
};

G_DEFINE_FINAL_TYPE(OpfSourcePage, opf_source_page, GTK_TYPE_STACK)

char *opf_line_title(const OpfProfile *profile, OpfFileId file, guint32 line)
{
  g_autofree char *name = g_filename_display_basename(profile->files[file].path);
  g_autofree char *plain = opf_text_brief(name);
  return line > 0 ? g_strdup_printf("%s:%u", plain, line) : g_steal_pointer(&plain);
}

char *opf_source_page_explain(const OpfCodePlace *place)
{
  const OpfProfile *profile = opf_code_place_profile(place);
  const OpfModule *module = &profile->modules[profile->functions[place->function].module];
  g_autofree char *name = opf_text_brief(module->name);

  if (place->error)
    return opf_text_brief(place->error->message);
  if (module->kind == OPF_MODULE_KERNEL)
    return g_strdup(_("To see the kernel’s source, supply its vmlinux on the Modules page."));
  if (module->kind != OPF_MODULE_BINARY)
    return g_strdup(_("The profile has no source lines for this function."));
  if (module->flags & OPF_MODULE_HAS_LINES)
    return g_strdup_printf(_("The debug information of %s has no lines for this function."), name);
  if (module->flags & OPF_MODULE_OWN)
    return g_strdup_printf(
        _("%s has no debug information. To see its source, build it with -g and record again."),
        name);
  return g_strdup_printf(_("%s has no debug information. To see its source, install its debug "
                           "package, or get a debug file on the Modules page."),
                         name);
}

const OpfRemedy *opf_source_page_remedy(const OpfCodePlace *place, OpfRemedy *storage)
{
  const OpfProfile *profile = opf_code_place_profile(place);
  const OpfModule *module = &profile->modules[profile->functions[place->function].module];

  if (place->missing != OPF_NONE)
    *storage = (OpfRemedy){_("Locate…"), "source.locate"};
  else if (module->kind == OPF_MODULE_BINARY || module->kind == OPF_MODULE_KERNEL)
    *storage = (OpfRemedy){_("Show Modules"), "win.page::modules"};
  else
    return NULL;
  return storage;
}

static void show_note(OpfSourcePage *self, const OpfCodePlace *place)
{
  const OpfProfile *profile = opf_code_place_profile(place);
  g_autofree char *text = NULL;
  GtkMessageType type = GTK_MESSAGE_INFO;
  const OpfRemedy *remedy = NULL;
  OpfRemedy storage;

  if (place->source->age == OPF_SOURCE_CHANGED) {
    text = g_strdup(_("This file is newer than the program. If it has changed, the costs are on "
                      "the wrong lines: build and record again."));
    type = GTK_MESSAGE_WARNING;
  } else if (place->shows_caller) {
    g_autofree char *name = opf_display_name(profile->functions[place->function].name);
    text = g_strdup_printf(_("%s has no source here. This is your line that leads to it."), name);
    remedy = opf_source_page_remedy(place, &storage);
  } else if (place->caller != OPF_NONE) {
    const OpfLocation *caller = &profile->locations[place->caller];
    g_autofree char *title = opf_line_title(profile, caller->file, caller->line);
    text = g_strdup_printf(_("This is library code. Your code reaches it from %s."), title);
    storage = (OpfRemedy){_("Go to Your Line"), "source.caller"};
    remedy = &storage;
  } else if (place->source->age == OPF_SOURCE_EDITED) {
    text = g_strdup(_("This file has been edited since. It is shown as it was recorded."));
  }
  opf_code_view_set_note(self->code, text, type, remedy);
}

static void show_absence(OpfSourcePage *self, const OpfCodePlace *place)
{
  gboolean has_function = place && place->function != OPF_NONE;
  g_autofree char *cause = has_function ? opf_source_page_explain(place) : NULL;

  opf_placeholder_set_text(OPF_PLACEHOLDER(self->placeholder), _("No Source"),
                           cause ? cause : _("Select a function to see its source."));
  gtk_widget_set_visible(self->locate_button, has_function && place->missing != OPF_NONE);
  opf_code_view_take_text(self->code, g_strdup(""));
  opf_code_view_take_costs(self->code, NULL);
  gtk_stack_set_visible_child(GTK_STACK(self), self->placeholder);
}

void opf_source_page_show(OpfSourcePage *self, OpfCodePlace *place, gboolean jump)
{
  if (!place || !place->source) {
    show_absence(self, place);
    return;
  }
  gtk_stack_set_visible_child(GTK_STACK(self), GTK_WIDGET(self->code));
  if (place->text) {
    opf_code_view_take_text(self->code, g_steal_pointer(&place->text));
    opf_highlight_as(GTK_TEXT_VIEW(opf_code_view_get_text_view(self->code)),
                     opf_code_place_profile(place)->files[place->file].path);
    jump = TRUE;
  }
  opf_code_view_take_costs(self->code, opf_row_costs_for_file(place->events, place->file));
  show_note(self, place);
  if (jump)
    opf_code_view_go_to(self->code, MAX(place->line, 1) - 1);
}

OpfCodeView *opf_source_page_get_code(OpfSourcePage *self)
{
  return self->code;
}

static void opf_source_page_class_init(OpfSourcePageClass *class)
{
}

static void opf_source_page_init(OpfSourcePage *self)
{
  self->code = g_object_new(OPF_TYPE_CODE_VIEW, NULL);
  self->placeholder = opf_placeholder_new(NULL, "", NULL);
  self->locate_button =
      opf_placeholder_add_button(OPF_PLACEHOLDER(self->placeholder), _("Locate…"), "source.locate");
  gtk_source_view_set_show_line_numbers(opf_code_view_get_text_view(self->code), TRUE);
  opf_widget_set_accessible_name(opf_code_view_get_text_view(self->code), _("Source code"));
  gtk_container_add(GTK_CONTAINER(self), self->placeholder);
  gtk_container_add(GTK_CONTAINER(self), GTK_WIDGET(self->code));
  g_object_set(self, "visible", TRUE, "homogeneous", FALSE, NULL);
  show_absence(self, NULL);
}
