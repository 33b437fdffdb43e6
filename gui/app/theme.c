#include "app/theme.h"

#include "widgets/view.h"

#define DESKTOP_SCHEMA "org.gnome.desktop.interface"
#define PREFER_DARK "gtk-application-prefer-dark-theme"
#define HIGH_CONTRAST_SHEET "app-high-contrast.css"

/* GTK has no setting for it, and GTK_THEME overrules the theme's name without changing it. */
static gboolean has_high_contrast(GtkSettings *toolkit)
{
  g_autofree char *chosen = NULL;

  g_object_get(toolkit, "gtk-theme-name", &chosen, NULL);
  const char *name = g_getenv("GTK_THEME") ? g_getenv("GTK_THEME") : chosen;
  return name && g_regex_match_simple("high.?contrast|contrast.?high", name, G_REGEX_CASELESS, 0);
}

static void follow_contrast(GtkCssProvider *provider)
{
  if (has_high_contrast(gtk_settings_get_default()))
    gtk_css_provider_load_from_resource(provider, OPF_RESOURCE("styles/" HIGH_CONTRAST_SHEET));
  else
    gtk_css_provider_load_from_data(provider, "", 0, NULL);
}

static void load_style_sheet(const char *name)
{
  g_autoptr(GtkCssProvider) provider = gtk_css_provider_new();
  g_autofree char *path = g_strconcat(OPF_RESOURCE("styles/"), name, NULL);
  /* A view's own sheet goes over the common one, and that for high contrast over both. */
  guint priority = GTK_STYLE_PROVIDER_PRIORITY_APPLICATION + !g_str_has_prefix(name, "app-");

  if (g_str_equal(name, HIGH_CONTRAST_SHEET)) {
    priority += 2;
    g_signal_connect_object(gtk_settings_get_default(), "notify::gtk-theme-name",
                            G_CALLBACK(follow_contrast), provider, G_CONNECT_SWAPPED);
    follow_contrast(provider);
  } else {
    gtk_css_provider_load_from_resource(provider, path);
  }
  gtk_style_context_add_provider_for_screen(gdk_screen_get_default(), GTK_STYLE_PROVIDER(provider),
                                            priority);
}

/* GTK 3 does not follow GNOME's dark style by itself. */
static GSettings *new_desktop_settings(void)
{
  GSettingsSchemaSource *source = g_settings_schema_source_get_default();
  g_autoptr(GSettingsSchema) schema =
      source ? g_settings_schema_source_lookup(source, DESKTOP_SCHEMA, TRUE) : NULL;
  return schema && g_settings_schema_has_key(schema, "color-scheme")
             ? g_settings_new(DESKTOP_SCHEMA)
             : NULL;
}

static void choose_variant(GSettings *settings)
{
  GSettings *desktop = g_object_get_data(G_OBJECT(settings), DESKTOP_SCHEMA);
  g_autofree char *own = g_settings_get_string(settings, "color-scheme");
  g_autofree char *shared = desktop ? g_settings_get_string(desktop, "color-scheme") : NULL;
  gboolean system_is_dark =
      g_strcmp0(shared, "prefer-dark") == 0 || g_object_get_data(G_OBJECT(settings), "was-dark");

  g_object_set(gtk_settings_get_default(), PREFER_DARK,
               g_str_equal(own, "system") ? system_is_dark : g_str_equal(own, "dark"), NULL);
}

void opf_theme_apply(GSettings *settings)
{
  GSettings *desktop = new_desktop_settings();
  g_auto(GStrv) sheets = g_resources_enumerate_children(OPF_RESOURCE("styles"), 0, NULL);
  gboolean was_dark;

  for (char **sheet = sheets; *sheet; sheet++)
    load_style_sheet(*sheet);
  g_object_get(gtk_settings_get_default(), PREFER_DARK, &was_dark, NULL);
  g_object_set_data(G_OBJECT(settings), "was-dark", GINT_TO_POINTER(was_dark));
  if (desktop) {
    g_object_set_data_full(G_OBJECT(settings), DESKTOP_SCHEMA, desktop, g_object_unref);
    g_signal_connect_swapped(desktop, "changed::color-scheme", G_CALLBACK(choose_variant),
                             settings);
  }
  g_signal_connect(settings, "changed::color-scheme", G_CALLBACK(choose_variant), NULL);
  choose_variant(settings);
}
