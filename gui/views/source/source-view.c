#include "config.h"

#include "views/source/source-view.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "query/plain-name.h"
#include "views/source/assembly-page.h"
#include "views/source/editor.h"
#include "views/source/locate.h"
#include "views/source/source-page.h"
#include "widgets/drawing.h"
#include "widgets/view.h"

/* In a pane that is narrower, in heights of a line, source and assembly take turns. */
#define SIDE_BY_SIDE_LINES 32
/* In one that is this high, they stand above each other. */
#define STACKED_LINES 18

#define OPF_TYPE_SOURCE_VIEW (opf_source_view_get_type())
G_DECLARE_FINAL_TYPE(OpfSourceView, opf_source_view, OPF, SOURCE_VIEW, GtkBox)

struct _OpfSourceView {
  GtkBox parent;
  OpfState *state;
  GtkWidget *title, *subtitle, *source_button, *assembly_button, *pages;
  OpfSourcePage *source;
  OpfAssemblyPage *assembly;
  OpfCodeView *source_code, *assembly_code;
  GdkRectangle area;
  guint halving;

  OpfCodePlace *place;   /* or NULL */
  gboolean should_jump;  /* to the next place's line */
  gboolean is_arranging; /* the program presses the buttons, not the user */
  gboolean stands_in;    /* assembly is shown only because there is no source */
  gboolean in_assembly;  /* the user was last there */
};

G_DEFINE_FINAL_TYPE(OpfSourceView, opf_source_view, GTK_TYPE_BOX)

static gboolean has_source(OpfSourceView *self)
{
  return self->place && self->place->source;
}

static guint32 current_line(OpfSourceView *self)
{
  return has_source(self) ? opf_code_view_get_row(self->source_code) + 1 : self->place->line;
}

static void set_label(GtkWidget *label, const char *text, const char *tooltip)
{
  g_autofree char *plain = text ? opf_text_brief(text) : NULL;
  g_autofree char *plain_tooltip = tooltip ? opf_text_brief(tooltip) : NULL;

  gtk_label_set_text(GTK_LABEL(label), plain);
  gtk_widget_set_tooltip_text(label, plain_tooltip);
}

/* The whole name of the function at the cursor, or NULL if the profile does not tell. */
static const char *current_function(OpfSourceView *self)
{
  const OpfCodePlace *place = self->place;
  const OpfProfile *profile = opf_code_place_profile(place);
  guint32 line = current_line(self);

  if (!has_source(self) || (line == place->line && !place->shows_caller))
    return profile->functions[place->function].name;
  for (OpfLocationId id = 0; id < profile->n_locations; id++)
    if (profile->locations[id].file == place->file && profile->locations[id].line == line)
      return profile->functions[profile->locations[id].function].name;
  return NULL;
}

static void show_titles(OpfSourceView *self)
{
  const OpfCodePlace *place = self->place;

  if (!place || place->function == OPF_NONE) {
    set_label(self->title, NULL, NULL);
    set_label(self->subtitle, NULL, NULL);
    return;
  }
  const OpfProfile *profile = opf_code_place_profile(place);
  const OpfFunction *function = &profile->functions[place->function];
  const char *whole_name = current_function(self);
  g_autofree char *name = whole_name ? opf_plain_name(whole_name, OPF_NAME_NO_TEMPLATES) : NULL;

  set_label(self->subtitle, name, whole_name);
  if (place->file == OPF_NONE) {
    set_label(self->title, profile->modules[function->module].name,
              profile->modules[function->module].path);
    return;
  }
  g_autofree char *title = opf_line_title(profile, place->file, current_line(self));
  set_label(self->title, title,
            has_source(self) && place->source->path ? place->source->path
                                                    : profile->files[place->file].path);
}

static gboolean is_tall(OpfSourceView *self)
{
  return gtk_widget_get_allocated_height(self->pages) >= STACKED_LINES * opf_line_height(self);
}

/* One above the other where there is height for it, as both have long lines. */
static void halve(OpfSourceView *self)
{
  gboolean stacks = is_tall(self);

  g_object_set(self->pages, "orientation",
               stacks ? GTK_ORIENTATION_VERTICAL : GTK_ORIENTATION_HORIZONTAL, NULL);
  gtk_paned_set_position(GTK_PANED(self->pages),
                         (stacks ? gtk_widget_get_allocated_height(self->pages)
                                 : gtk_widget_get_allocated_width(self->pages)) /
                             2);
}

static gboolean on_resize_over(gpointer data)
{
  OPF_SOURCE_VIEW(data)->halving = 0;
  halve(data);
  return G_SOURCE_REMOVE;
}

/* The pane grows when the callers give way, and changes shape when it moves beside the page. */
static void on_allocated(OpfSourceView *self, const GdkRectangle *area)
{
  gboolean resized = area->width != self->area.width || area->height != self->area.height;

  self->area = *area;
  if (resized && !self->halving && opf_source_view_shows_both(GTK_WIDGET(self)))
    self->halving = g_idle_add_full(G_PRIORITY_HIGH_IDLE, on_resize_over, self, NULL);
}

static void show_pages(OpfSourceView *self, gboolean source, gboolean assembly)
{
  self->is_arranging = TRUE;
  gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(self->source_button), source);
  gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(self->assembly_button), assembly);
  self->is_arranging = FALSE;
  gtk_widget_set_visible(GTK_WIDGET(self->source), source);
  gtk_widget_set_visible(GTK_WIDGET(self->assembly), assembly);
  if (source != assembly)
    self->in_assembly = assembly;
  else
    halve(self);
  g_signal_emit_by_name(self, "arranged");
}

gboolean opf_source_view_shows_both(GtkWidget *view)
{
  OpfSourceView *self = OPF_SOURCE_VIEW(view);
  return gtk_widget_get_visible(GTK_WIDGET(self->source)) &&
         gtk_widget_get_visible(GTK_WIDGET(self->assembly));
}

/* Both may be shown, and one always is. */
static void on_toggled(OpfSourceView *self, GtkWidget *button)
{
  gboolean source = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->source_button));
  gboolean assembly = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->assembly_button));

  if (self->is_arranging)
    return;
  self->stands_in = FALSE;
  if (source && assembly && !is_tall(self) &&
      gtk_widget_get_allocated_width(GTK_WIDGET(self)) < SIDE_BY_SIDE_LINES * opf_line_height(self))
    show_pages(self, button == self->source_button, button == self->assembly_button);
  else
    show_pages(self, source || (!assembly && button == self->assembly_button),
               assembly || (!source && button == self->source_button));
}

static void let_assembly_stand_in(OpfSourceView *self)
{
  const OpfCodePlace *place = self->place;
  const OpfProfile *profile = opf_code_place_profile(place);
  gboolean lacks_source = place->function != OPF_NONE && !place->source;
  gboolean has_code =
      lacks_source && place->frame != OPF_NONE &&
      profile->modules[profile->frames[place->frame].module].kind == OPF_MODULE_BINARY &&
      profile->frames[place->frame].address != OPF_NO_ADDRESS;
  gboolean should = has_code && place->missing == OPF_NONE;
  g_autofree char *cause = lacks_source ? opf_source_page_explain(place) : NULL;
  OpfRemedy remedy;

  opf_code_view_set_note(self->assembly_code, cause, GTK_MESSAGE_INFO,
                         cause ? opf_source_page_remedy(place, &remedy) : NULL);
  if (should ? !gtk_widget_get_visible(GTK_WIDGET(self->assembly)) : self->stands_in) {
    self->stands_in = should;
    show_pages(self, !should, should);
  }
}

/* Scripts and generated code have no assembly. */
static void offer_assembly(OpfSourceView *self)
{
  const OpfProfile *profile = opf_code_place_profile(self->place);
  OpfFunctionId function = self->place->function;
  OpfModuleKind kind = function != OPF_NONE && has_source(self)
                           ? profile->modules[profile->functions[function].module].kind
                           : OPF_MODULE_UNKNOWN;
  gboolean is_offered = (kind != OPF_MODULE_SCRIPT && kind != OPF_MODULE_JIT) ||
                        gtk_widget_get_visible(GTK_WIDGET(self->assembly));

  gtk_widget_set_visible(self->source_button, is_offered);
  gtk_widget_set_visible(self->assembly_button, is_offered);
}

static void on_found(gpointer owner, gpointer result, gpointer request)
{
  OpfSourceView *self = owner;
  OpfCodePlace *place = result;
  gboolean jump = self->should_jump || !self->place || self->place->file != place->file;

  g_clear_pointer(&self->place, opf_code_place_free);
  self->place = place;
  self->should_jump = FALSE;
  opf_source_page_show(self->source, place, jump);
  opf_assembly_page_show(self->assembly, place->function != OPF_NONE ? place->events : NULL,
                         place->function, place->frame, jump);
  opf_assembly_page_link(self->assembly, place->file, current_line(self), FALSE);
  if (jump)
    let_assembly_stand_in(self);
  offer_assembly(self);
  show_titles(self);
}

static const OpfJobKind finding = {N_("Reading the source…"), opf_code_place_find, on_found,
                                   opf_place_request_free, opf_code_place_free};

static void update(gpointer view, OpfChanges changes)
{
  OpfSourceView *self = view;
  OpfJobs *jobs = opf_state_get_jobs(self->state);

  /* Outside a recording, a new version of a profile has better names, and other indexes. */
  if ((changes & OPF_CHANGED_RUN) ||
      ((changes & OPF_CHANGED_PROFILE) && !opf_state_is_recording(self->state))) {
    opf_assembly_page_show(self->assembly, NULL, OPF_NONE, OPF_NONE, FALSE);
    self->should_jump = TRUE;
  }
  self->should_jump |= (changes & OPF_CHANGED_SELECTION) != 0;
  if (!opf_state_get_filter(self->state)) {
    opf_jobs_cancel(jobs, self, &finding);
    g_clear_pointer(&self->place, opf_code_place_free);
    opf_source_page_show(self->source, NULL, FALSE);
    show_titles(self);
    return;
  }
  opf_jobs_start(jobs, self, &finding,
                 opf_place_request_new(self->state, self->place ? self->place->events : NULL,
                                       has_source(self) ? self->place->source->text : NULL));
}

static void on_search_changed(OpfSourceView *self)
{
  update(self, OPF_CHANGED_SELECTION);
}

static void on_source_moved(OpfSourceView *self)
{
  if (!has_source(self))
    return;
  self->in_assembly = FALSE;
  opf_assembly_page_link(self->assembly, self->place->file, current_line(self), TRUE);
  show_titles(self);
}

static void on_assembly_moved(OpfSourceView *self)
{
  guint32 line =
      has_source(self) ? opf_assembly_page_get_line(self->assembly, self->place->file) : 0;

  self->in_assembly = TRUE;
  if (line == 0)
    return;
  opf_code_view_go_to(self->source_code, line - 1);
  opf_assembly_page_link(self->assembly, self->place->file, line, FALSE);
  show_titles(self);
}

static void edit_line(OpfSourceView *self, const OpfCodePlace *place, guint32 line, gboolean here)
{
  if (!place->source)
    opf_state_notify(self->state, _("There is no source file to open"));
  else if (!place->source->path)
    opf_state_notify(self->state, _("This file is in the capture, but not on this computer"));
  else if (here)
    opf_editor_open_here(self, place->source->path, line);
  else
    opf_editor_open(self, self->state, place->source->path, MAX(line, 1));
}

static void on_found_to_edit(gpointer owner, gpointer place, gpointer request)
{
  edit_line(owner, place, ((OpfCodePlace *)place)->line, FALSE);
  opf_code_place_free(place);
}

void opf_source_view_open_editor(GtkWidget *view)
{
  static const OpfJobKind finding_to_edit = {NULL, opf_code_place_find, on_found_to_edit,
                                             opf_place_request_free, opf_code_place_free};
  OpfSourceView *self = OPF_SOURCE_VIEW(view);

  if (gtk_widget_get_mapped(view) && self->place && !self->should_jump)
    edit_line(self, self->place, current_line(self), FALSE);
  else if (opf_state_get_filter(self->state))
    opf_jobs_start(opf_state_get_jobs(self->state), self, &finding_to_edit,
                   opf_place_request_new(self->state, NULL, NULL));
}

static void on_edit(GSimpleAction *action, GVariant *parameter, gpointer self)
{
  opf_source_view_open_editor(self);
}

static void on_edit_here(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfSourceView *self = data;

  if (self->place)
    edit_line(self, self->place, current_line(self), TRUE);
}

/* The recorded path of the file that is missing or else shown, or NULL. */
static const char *path_to_locate(OpfSourceView *self)
{
  const OpfCodePlace *place = self->place;
  OpfFileId file = !place ? OPF_NONE : place->missing != OPF_NONE ? place->missing : place->file;
  return file != OPF_NONE ? opf_code_place_profile(place)->files[file].path : NULL;
}

static void on_locate(GSimpleAction *action, GVariant *parameter, gpointer self)
{
  opf_locate_source(self, OPF_SOURCE_VIEW(self)->state, path_to_locate(self));
}

static void on_caller(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfSourceView *self = data;
  const OpfProfile *profile = opf_state_get_profile(self->state);

  if (self->place && !self->should_jump && self->place->caller < profile->n_locations) {
    const OpfLocation *caller = &profile->locations[self->place->caller];
    opf_state_select_line(self->state, caller->function, caller->file, caller->line);
  }
}

static void step(OpfSourceView *self, gboolean backward)
{
  opf_code_view_step(self->in_assembly ? self->assembly_code : self->source_code, backward);
}

static void on_step(GSimpleAction *action, GVariant *parameter, gpointer self)
{
  step(self, g_str_equal(g_action_get_name(G_ACTION(action)), "previous"));
}

/* The text view takes letters for itself, even when it cannot be edited. */
static gboolean on_key(OpfSourceView *self, const GdkEventKey *event)
{
  guint key = gdk_keyval_to_lower(event->keyval);

  if ((event->state & (GDK_CONTROL_MASK | GDK_MOD1_MASK)) || (key != GDK_KEY_n && key != GDK_KEY_p))
    return GDK_EVENT_PROPAGATE;
  step(self, key == GDK_KEY_p);
  return GDK_EVENT_STOP;
}

static void add_actions(OpfSourceView *self)
{
  static const GActionEntry entries[] = {
      {"edit", on_edit},     {"edit-here", on_edit_here}, {"locate", on_locate},
      {"caller", on_caller}, {"next", on_step},           {"previous", on_step},
  };
  g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
  g_autoptr(GAction) syntax =
      g_settings_create_action(opf_state_get_settings(self->state), "assembly-syntax");

  g_action_map_add_action_entries(G_ACTION_MAP(actions), entries, G_N_ELEMENTS(entries), self);
  g_action_map_add_action(G_ACTION_MAP(actions), syntax);
  gtk_widget_insert_action_group(GTK_WIDGET(self), "source", G_ACTION_GROUP(actions));
}

static void add_page(OpfSourceView *self, gpointer page, OpfCodeView *code)
{
  gtk_container_add_with_properties(GTK_CONTAINER(self->pages), page, "resize", TRUE, "shrink",
                                    TRUE, NULL);
  g_signal_connect_swapped(opf_code_view_get_text_view(code), "key-press-event", G_CALLBACK(on_key),
                           self);
}

GtkWidget *opf_source_view_new(OpfState *state)
{
  OpfSourceView *self = g_object_new(OPF_TYPE_SOURCE_VIEW, NULL);

  self->state = state;
  self->source = g_object_new(OPF_TYPE_SOURCE_PAGE, NULL);
  self->source_code = opf_source_page_get_code(self->source);
  self->assembly = opf_assembly_page_new(state);
  self->assembly_code = opf_assembly_page_get_code(self->assembly);
  add_page(self, self->source, self->source_code);
  add_page(self, self->assembly, self->assembly_code);
  show_pages(self, TRUE, FALSE);
  add_actions(self);

  g_signal_connect(self, "size-allocate", G_CALLBACK(on_allocated), NULL);
  g_signal_connect_swapped(self->source_code, "moved", G_CALLBACK(on_source_moved), self);
  g_signal_connect_swapped(self->assembly, "moved", G_CALLBACK(on_assembly_moved), self);
  g_signal_connect_object(opf_state_get_settings(state), "changed::source-folders",
                          G_CALLBACK(on_search_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(opf_state_get_settings(state), "changed::source-mappings",
                          G_CALLBACK(on_search_changed), self, G_CONNECT_SWAPPED);
  opf_view_watch(self, state,
                 OPF_CHANGED_RUN | OPF_CHANGED_PROFILE | OPF_CHANGED_FILTER | OPF_CHANGED_SELECTION,
                 update);
  return GTK_WIDGET(self);
}

static void opf_source_view_destroy(GtkWidget *widget)
{
  g_clear_handle_id(&OPF_SOURCE_VIEW(widget)->halving, g_source_remove);
  g_clear_pointer(&OPF_SOURCE_VIEW(widget)->place, opf_code_place_free);
  GTK_WIDGET_CLASS(opf_source_view_parent_class)->destroy(widget);
}

static void opf_source_view_class_init(OpfSourceViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  widget_class->destroy = opf_source_view_destroy;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/source/source-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfSourceView, title);
  gtk_widget_class_bind_template_child(widget_class, OpfSourceView, subtitle);
  gtk_widget_class_bind_template_child(widget_class, OpfSourceView, source_button);
  gtk_widget_class_bind_template_child(widget_class, OpfSourceView, assembly_button);
  gtk_widget_class_bind_template_child(widget_class, OpfSourceView, pages);
  gtk_widget_class_bind_template_callback(widget_class, on_toggled);
  g_signal_new("arranged", OPF_TYPE_SOURCE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
               G_TYPE_NONE, 0);
}

static void opf_source_view_init(OpfSourceView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
