#include "config.h"

#include "widgets/function-menu.h"
#include "widgets/menu.h"

#include <glib/gi18n.h>

void opf_function_menu_popup(gpointer widget, GMenuModel *more, const GdkRectangle *area)
{
  g_autoptr(GMenu) menu = g_menu_new();
  g_autoptr(GMenu) transforms = g_menu_new();
  g_autoptr(GMenu) others = g_menu_new();

  g_menu_append(transforms, _("_Focus on This Function"), "win.transform::focus");
  g_menu_append(transforms, _("_Drop Its Samples"), "win.transform::drop");
  g_menu_append(transforms, _("_Merge into Its Caller"), "win.transform::merge");
  g_menu_append(transforms, _("Fold Its _Library"), "win.transform::fold");
  g_menu_append(others, _("_Copy Name"), "win.copy-name");
  g_menu_append(others, _("Open in _Editor"), "win.edit");
  g_menu_append_section(menu, NULL, G_MENU_MODEL(transforms));
  g_menu_append_section(menu, NULL, G_MENU_MODEL(others));
  if (more)
    g_menu_append_section(menu, NULL, more);
  opf_menu_popup(widget, G_MENU_MODEL(menu), area);
}
