#include "views/source/highlight.h"

#include <string.h>

#include "widgets/drawing.h"

void opf_highlight_as(GtkTextView *view, const char *path)
{
  GtkSourceLanguageManager *languages = gtk_source_language_manager_get_default();
  g_autofree char *name = g_filename_display_basename(path);
  /* The C++ library's own headers have no ending, or one that nothing else uses. */
  GtkSourceLanguage *language =
      strstr(path, "/c++/") || !*name
          ? gtk_source_language_manager_get_language(languages, "cpp")
          : gtk_source_language_manager_guess_language(languages, name, NULL);

  gtk_source_buffer_set_language(GTK_SOURCE_BUFFER(gtk_text_view_get_buffer(view)), language);
}

void opf_highlight_for_theme(GtkTextView *view)
{
  OpfTheme theme = opf_theme_of(view);
  GtkSourceStyleScheme *scheme = gtk_source_style_scheme_manager_get_scheme(
      gtk_source_style_scheme_manager_get_default(), theme.dark ? "oblivion" : "tango");

  /* None of the schemes has colours that are strong enough for high contrast. */
  g_object_set(gtk_text_view_get_buffer(view), "style-scheme", scheme, "highlight-syntax",
               !theme.high_contrast, NULL);
}
