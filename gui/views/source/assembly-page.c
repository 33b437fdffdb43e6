#include "config.h"

#include "views/source/assembly-page.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "query/names.h"
#include "state/binaries.h"
#include "views/source/arrows.h"
#include "views/source/gutter.h"
#include "widgets/drawing.h"
#include "widgets/placeholder.h"
#include "widgets/view.h"

struct _OpfAssemblyPage {
  GtkStack parent;
  OpfState *state;
  OpfCodeView *code;
  GtkWidget *text, *placeholder;
  GtkSourceGutterRenderer *arrows;
  GtkTextTag *link;

  GPtrArray *events;
  OpfFunctionId function; /* that should be shown */
  guint64 address;        /* where the cursor should go, or OPF_NO_ADDRESS */
  OpfFileId linked_file;
  guint32 linked_line;
  OpfListing *listing; /* NULL until it is loaded */
  gboolean is_asked;
};

typedef struct {
  OpfProfile *profile;
  OpfFunctionId function;
  OpfLocator *locator;
  OpfSyntax syntax;
  GString *text; /* filled by the job */
} Request;

G_DEFINE_FINAL_TYPE(OpfAssemblyPage, opf_assembly_page, GTK_TYPE_STACK)

static guint moved_signal;

static const OpfProfile *shown_profile(OpfAssemblyPage *self)
{
  return ((const OpfSiteCosts *)self->events->pdata[0])->filter->profile;
}

static void mark_linked_rows(OpfAssemblyPage *self)
{
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(guint32));

  for (guint32 i = 0; self->linked_file != OPF_NONE && i < self->listing->n_rows; i++)
    if (opf_listing_row_is_from(self->listing, i,
                                shown_profile(self)->files[self->linked_file].path,
                                self->linked_line))
      g_array_append_val(rows, i);
  if (self->address == OPF_NO_ADDRESS && rows->len > 0 &&
      !opf_listing_row_is_from(self->listing, opf_code_view_get_row(self->code),
                               shown_profile(self)->files[self->linked_file].path,
                               self->linked_line))
    opf_code_view_go_to(self->code, g_array_index(rows, guint32, 0));
  opf_code_view_take_linked_rows(self->code, rows);
}

static void refresh(OpfAssemblyPage *self)
{
  guint32 row = opf_listing_find_row(self->listing, self->address);

  opf_code_view_take_costs(self->code, opf_row_costs_for_listing(self->events, self->listing));
  if (row != OPF_NONE)
    opf_code_view_go_to(self->code, row);
  self->address = OPF_NO_ADDRESS;
}

static gpointer load(gpointer data, const OpfProgress *progress, GError **error)
{
  Request *request = data;
  OpfListing *listing = opf_listing_new(request->profile, request->function, request->locator,
                                        request->syntax, error);

  for (guint32 i = 0; listing && i < listing->n_rows; i++) {
    g_autofree char *line = opf_listing_row_text(listing, i);
    g_string_append_printf(request->text, i ? "\n%s" : "%s", line);
  }
  return listing;
}

static void on_loaded(gpointer owner, gpointer listing, gpointer data)
{
  OpfAssemblyPage *self = owner;
  Request *request = data;

  self->listing = listing;
  gtk_source_gutter_renderer_set_size(self->arrows, opf_arrows_width(self->text, listing));
  opf_code_view_take_text(self->code, g_string_free(g_steal_pointer(&request->text), FALSE));
  gtk_stack_set_visible_child(GTK_STACK(self), GTK_WIDGET(self->code));
  refresh(self);
  mark_linked_rows(self);
}

static void on_failed(gpointer owner, const GError *error, gpointer data)
{
  OpfAssemblyPage *self = owner;
  g_autofree char *cause = opf_text_plain(error->message);

  opf_placeholder_set_text(OPF_PLACEHOLDER(self->placeholder), _("No Assembly"), cause);
  gtk_stack_set_visible_child(GTK_STACK(self), self->placeholder);
}

static void free_request(gpointer data)
{
  Request *request = data;

  opf_profile_unref(request->profile);
  opf_locator_unref(request->locator);
  if (request->text)
    g_string_free(request->text, TRUE);
  g_free(request);
}

static const OpfJobKind loading = {
    N_("Reading machine code…"),      load,     on_loaded, free_request,
    (GDestroyNotify)opf_listing_free, on_failed};

static void ask(OpfAssemblyPage *self)
{
  if (self->is_asked || !self->events || !gtk_widget_get_mapped(GTK_WIDGET(self)))
    return;
  GSettings *settings = opf_state_get_settings(self->state);
  g_autofree char *syntax = g_settings_get_string(settings, "assembly-syntax");
  Request request = {
      opf_profile_ref(shown_profile(self)), self->function, opf_binaries_new_locator(settings),
      g_str_equal(syntax, "att") ? OPF_SYNTAX_ATT : OPF_SYNTAX_INTEL, g_string_new(NULL)};

  self->is_asked = TRUE;
  opf_jobs_start(opf_state_get_jobs(self->state), self, &loading,
                 g_memdup2(&request, sizeof request));
}

static void forget_listing(OpfAssemblyPage *self)
{
  opf_jobs_cancel(opf_state_get_jobs(self->state), self, &loading);
  g_clear_pointer(&self->listing, opf_listing_free);
  self->is_asked = FALSE;
  opf_code_view_take_text(self->code, g_strdup(""));
  opf_code_view_take_costs(self->code, NULL);
}

void opf_assembly_page_show(OpfAssemblyPage *self, GPtrArray *events, OpfFunctionId function,
                            OpfFrameId frame, gboolean jump)
{
  g_autoptr(GPtrArray) previous = self->events;

  self->events = events ? g_ptr_array_ref(events) : NULL;
  if (events && frame != OPF_NONE)
    function = opf_profile_outer_location(shown_profile(self), frame)->function;
  if (!events || !previous || (jump && function != self->function)) {
    forget_listing(self);
    self->function = function;
    jump = TRUE;
  }
  if (!events) {
    self->linked_file = OPF_NONE;
    return;
  }
  if (jump)
    self->address = frame != OPF_NONE ? shown_profile(self)->frames[frame].address : OPF_NO_ADDRESS;
  if (self->listing)
    refresh(self);
  ask(self);
}

void opf_assembly_page_link(OpfAssemblyPage *self, OpfFileId file, guint32 line, gboolean jump)
{
  if (!self->events)
    return;
  OpfFrameId frame =
      jump ? opf_site_costs_frame_of_line(self->events->pdata[0], file, line) : OPF_NONE;

  self->linked_file = file;
  self->linked_line = line;
  if (frame != OPF_NONE)
    opf_assembly_page_show(self, self->events, OPF_NONE, frame, TRUE);
  if (self->listing)
    mark_linked_rows(self);
}

guint32 opf_assembly_page_get_line(OpfAssemblyPage *self, OpfFileId file)
{
  if (!self->listing || file == OPF_NONE)
    return 0;
  return opf_listing_row_line(self->listing, opf_code_view_get_row(self->code),
                              shown_profile(self)->files[file].path);
}

static void on_syntax_changed(OpfAssemblyPage *self)
{
  if (self->listing)
    self->address = self->listing->rows[opf_code_view_get_row(self->code)].instruction->address;
  forget_listing(self);
  ask(self);
}

static gboolean follow(OpfAssemblyPage *self)
{
  guint32 row = opf_code_view_get_row(self->code);
  const OpfListingRow *item = self->listing ? &self->listing->rows[row] : NULL;

  if (!item || (item->target_row == OPF_NONE && !item->target_name))
    return FALSE;
  if (item->target_row != OPF_NONE) {
    opf_code_view_go_to(self->code, item->target_row);
    g_signal_emit(self, moved_signal, 0);
    return TRUE;
  }
  OpfFunctionId callee =
      opf_listing_row_callee(self->listing, row, opf_state_get_profile(self->state));
  g_autofree char *name = opf_display_name(item->target_name);
  if (callee != OPF_NONE)
    opf_state_select(self->state, callee);
  else
    opf_state_notify(self->state, _("%s has no samples"), name);
  return TRUE;
}

static gboolean is_on_link(OpfAssemblyPage *self, GdkWindow *window, double x, double y)
{
  GtkTextView *view = GTK_TEXT_VIEW(self->text);
  GtkTextIter iter;
  int buffer_x, buffer_y;

  gtk_text_view_window_to_buffer_coords(view, GTK_TEXT_WINDOW_TEXT, (int)x, (int)y, &buffer_x,
                                        &buffer_y);
  return window == gtk_text_view_get_window(view, GTK_TEXT_WINDOW_TEXT) &&
         gtk_text_view_get_iter_at_location(view, &iter, buffer_x, buffer_y) &&
         gtk_text_iter_has_tag(&iter, self->link);
}

static void on_event(OpfAssemblyPage *self, GdkEvent *event)
{
  GtkTextView *view = GTK_TEXT_VIEW(self->text);
  double x, y;

  if (!gdk_event_get_coords(event, &x, &y))
    return;
  gboolean on_link = is_on_link(self, event->any.window, x, y);
  if (event->type == GDK_MOTION_NOTIFY) {
    g_autoptr(GdkCursor) cursor =
        gdk_cursor_new_from_name(gtk_widget_get_display(self->text), on_link ? "pointer" : "text");
    gdk_window_set_cursor(gtk_text_view_get_window(view, GTK_TEXT_WINDOW_TEXT), cursor);
  } else if (on_link && event->type == GDK_BUTTON_RELEASE &&
             event->button.button == GDK_BUTTON_PRIMARY &&
             !gtk_text_buffer_get_has_selection(gtk_text_view_get_buffer(view))) {
    follow(self);
  }
}

static gboolean on_key(OpfAssemblyPage *self, const GdkEventKey *event)
{
  return (event->keyval == GDK_KEY_Return || event->keyval == GDK_KEY_KP_Enter) && follow(self);
}

/* The last word of a jump is its address, and a call ends in "<name>". */
static void underline_targets(OpfAssemblyPage *self)
{
  GtkTextBuffer *buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(self->text));

  for (guint32 i = 0; self->listing && i < self->listing->n_rows; i++) {
    const OpfListingRow *row = &self->listing->rows[i];
    GtkTextIter line, start, end;
    if (row->target_row == OPF_NONE && !row->target_name)
      continue;
    gtk_text_buffer_get_iter_at_line(buffer, &line, (int)i);
    end = line;
    gtk_text_iter_forward_to_line_end(&end);
    if (row->target_name ? gtk_text_iter_forward_search(&line, " <", 0, &start, NULL, &end)
                         : gtk_text_iter_backward_search(&end, " ", 0, &start, NULL, &line)) {
      gtk_text_iter_forward_char(&start);
      gtk_text_buffer_apply_tag(buffer, self->link, &start, &end);
    }
  }
}

static void on_style_updated(OpfAssemblyPage *self)
{
  OpfTheme theme = opf_theme_of(self);

  g_object_set(self->link, "foreground", theme.dark ? "#8cbcf5" : "#1b62be", "foreground-set",
               !theme.high_contrast, NULL);
  if (self->listing)
    gtk_source_gutter_renderer_set_size(self->arrows, opf_arrows_width(self->text, self->listing));
}

static void paint_arrows(gpointer data, cairo_t *cr, guint32 row, const GdkRectangle *area)
{
  OpfAssemblyPage *self = data;

  if (self->listing)
    opf_arrows_paint(self->text, cr, self->listing, row, opf_code_view_get_row(self->code), area);
}

static void on_moved(OpfAssemblyPage *self)
{
  g_signal_emit(self, moved_signal, 0);
}

OpfCodeView *opf_assembly_page_get_code(OpfAssemblyPage *self)
{
  return self->code;
}

OpfAssemblyPage *opf_assembly_page_new(OpfState *state)
{
  OpfAssemblyPage *self =
      g_object_new(OPF_TYPE_ASSEMBLY_PAGE, "visible", TRUE, "homogeneous", FALSE, NULL);

  self->state = state;
  g_signal_connect_object(opf_state_get_settings(state), "changed::assembly-syntax",
                          G_CALLBACK(on_syntax_changed), self, G_CONNECT_SWAPPED);
  return self;
}

static void opf_assembly_page_destroy(GtkWidget *widget)
{
  OpfAssemblyPage *self = OPF_ASSEMBLY_PAGE(widget);

  g_clear_pointer(&self->listing, opf_listing_free);
  g_clear_pointer(&self->events, g_ptr_array_unref);
  GTK_WIDGET_CLASS(opf_assembly_page_parent_class)->destroy(widget);
}

static void opf_assembly_page_class_init(OpfAssemblyPageClass *class)
{
  GTK_WIDGET_CLASS(class)->destroy = opf_assembly_page_destroy;
  moved_signal = g_signal_new("moved", OPF_TYPE_ASSEMBLY_PAGE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                              NULL, G_TYPE_NONE, 0);
}

static void opf_assembly_page_init(OpfAssemblyPage *self)
{
  self->linked_file = OPF_NONE;
  self->code = g_object_new(OPF_TYPE_CODE_VIEW, NULL);
  self->text = GTK_WIDGET(opf_code_view_get_text_view(self->code));
  self->arrows = opf_gutter_add(GTK_SOURCE_VIEW(self->text), 0, paint_arrows, NULL, self);
  self->link = gtk_text_buffer_create_tag(gtk_text_view_get_buffer(GTK_TEXT_VIEW(self->text)), NULL,
                                          "underline", PANGO_UNDERLINE_SINGLE, NULL);
  self->placeholder = opf_placeholder_new(NULL, "", NULL);
  opf_placeholder_add_button(OPF_PLACEHOLDER(self->placeholder), _("Show Modules"),
                             "win.page::modules");
  opf_widget_set_accessible_name(self->text, _("Assembly code"));
  gtk_container_add(GTK_CONTAINER(self), GTK_WIDGET(self->code));
  gtk_container_add(GTK_CONTAINER(self), self->placeholder);

  g_signal_connect_after(self, "map", G_CALLBACK(ask), NULL);
  g_signal_connect_swapped(self->code, "filled", G_CALLBACK(underline_targets), self);
  g_signal_connect_swapped(self->code, "moved", G_CALLBACK(on_moved), self);
  g_signal_connect_swapped(self->text, "event-after", G_CALLBACK(on_event), self);
  g_signal_connect_swapped(self->text, "key-press-event", G_CALLBACK(on_key), self);
  g_signal_connect_swapped(self->text, "style-updated", G_CALLBACK(on_style_updated), self);
  on_style_updated(self);
}
