#include "app/boot.h"

#include "dialogs/boot/boot-dialog.h"
#include "views/boot/boot-offer.h"
#include "widgets/view.h"

static void show_dialog(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  const OpfParts *parts = data;
  opf_boot_dialog_show(parts->window, parts->state);
}

void opf_boot_install(OpfParts *parts, GtkBox *content)
{
  static const GActionEntry entries[] = {{"record-boot", show_dialog}};
  GtkWidget *offer = opf_boot_offer_new(parts->state);

  opf_add_actions(parts->window, entries, parts);
  gtk_container_add(GTK_CONTAINER(content), offer);
  gtk_box_reorder_child(content, offer, 0);
}
