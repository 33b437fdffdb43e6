#include "config.h"

#include "views/boot/boot-offer.h"

#include <glib/gi18n.h>

#include "recorder/boot/status-text.h"
#include "widgets/view.h"

#define SETTING "last-offered-boot"
#define WATCH_SECONDS 2

#define OPF_TYPE_BOOT_OFFER (opf_boot_offer_get_type())
G_DECLARE_FINAL_TYPE(OpfBootOffer, opf_boot_offer, OPF, BOOT_OFFER, GtkInfoBar)

struct _OpfBootOffer {
  GtkInfoBar parent;
  OpfState *state;
  GtkWidget *label, *open;
  OpfBootStatus *status;
  guint timer;
};

G_DEFINE_FINAL_TYPE(OpfBootOffer, opf_boot_offer, GTK_TYPE_INFO_BAR)

static gboolean look(gpointer offer);

/* A number is used again once the user has deleted the captures. */
static char *identify(const OpfBootStatus *status)
{
  return g_strdup_printf("%" G_GINT64_FORMAT " %s", status->capture_time, status->capture);
}

static gboolean has_new_capture(OpfBootOffer *self)
{
  if (!self->status->capture || self->status->is_recording || self->status->was_lost)
    return FALSE;

  g_autofree char *offered = g_settings_get_string(opf_state_get_settings(self->state), SETTING);
  g_autofree char *identity = identify(self->status);
  return !g_str_equal(offered, identity);
}

static gpointer read_status(gpointer unused, const OpfProgress *progress, GError **error)
{
  return opf_boot_status_read();
}

static void show_status(gpointer owner, gpointer result, gpointer unused)
{
  OpfBootOffer *self = owner;
  const OpfBootStatus *status = result;
  gboolean was_recording = self->status && self->status->is_recording;

  g_clear_pointer(&self->status, opf_boot_status_free);
  self->status = result;
  if (status->is_recording)
    self->timer = g_timeout_add_seconds(WATCH_SECONDS, look, self);
  /* The user may have closed the bar meanwhile. */
  if (status->is_recording && was_recording)
    return;

  gboolean is_new = has_new_capture(self);
  g_autofree char *text =
      is_new ? g_strdup(_("The boot was recorded. Open it to see what delayed it."))
             : opf_boot_status_text(status);
  gtk_label_set_text(GTK_LABEL(self->label), text);
  gtk_widget_set_visible(self->open, is_new);
  gtk_widget_set_visible(owner, is_new || status->is_recording || status->was_lost);
}

static gboolean look(gpointer offer)
{
  static const OpfJobKind reading = {NULL, read_status, show_status, NULL,
                                     (GDestroyNotify)opf_boot_status_free};
  OpfBootOffer *self = offer;

  self->timer = 0;
  opf_jobs_start(opf_state_get_jobs(self->state), self, &reading, NULL);
  return G_SOURCE_REMOVE;
}

static void respond(GtkInfoBar *bar, int response)
{
  OpfBootOffer *self = OPF_BOOT_OFFER(bar);

  gtk_widget_hide(GTK_WIDGET(self));
  if (has_new_capture(self)) {
    g_autofree char *identity = identify(self->status);
    g_settings_set_string(opf_state_get_settings(self->state), SETTING, identity);
  }
  if (self->status->was_lost)
    opf_boot_forget_request();
  if (response == GTK_RESPONSE_ACCEPT)
    g_action_group_activate_action(gtk_widget_get_action_group(GTK_WIDGET(self), "win"),
                                   "open-path", g_variant_new_bytestring(self->status->capture));
}

GtkWidget *opf_boot_offer_new(OpfState *state)
{
  OpfBootOffer *self = g_object_new(OPF_TYPE_BOOT_OFFER, "message-type", GTK_MESSAGE_INFO,
                                    "show-close-button", TRUE, "no-show-all", TRUE, NULL);

  self->state = state;
  look(self);
  return GTK_WIDGET(self);
}

static void opf_boot_offer_dispose(GObject *object)
{
  g_clear_handle_id(&OPF_BOOT_OFFER(object)->timer, g_source_remove);
  g_clear_pointer(&OPF_BOOT_OFFER(object)->status, opf_boot_status_free);
  G_OBJECT_CLASS(opf_boot_offer_parent_class)->dispose(object);
}

static void opf_boot_offer_class_init(OpfBootOfferClass *class)
{
  G_OBJECT_CLASS(class)->dispose = opf_boot_offer_dispose;
  GTK_INFO_BAR_CLASS(class)->response = respond;
}

static void opf_boot_offer_init(OpfBootOffer *self)
{
  GtkInfoBar *bar = GTK_INFO_BAR(self);

  self->label = g_object_new(GTK_TYPE_LABEL, "visible", TRUE, "wrap", TRUE, "xalign", 0.0, NULL);
  self->open = gtk_info_bar_add_button(bar, _("Open It"), GTK_RESPONSE_ACCEPT);
  gtk_container_add(GTK_CONTAINER(gtk_info_bar_get_content_area(bar)), self->label);
}
