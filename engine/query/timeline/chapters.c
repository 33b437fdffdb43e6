#include "query/timeline/chapters.h"

#include <string.h>

#include "model/own-code.h"
#include "query/names.h"

static const struct {
  const char *name; /* without arguments and version */
  OpfChapter chapter;
} entries[] = {
    {"_dl_start", OPF_CHAPTER_LIBRARIES},
    {"_dl_init", OPF_CHAPTER_LIBRARIES},
    {"dlopen", OPF_CHAPTER_LIBRARIES},
    {"gtk_init", OPF_CHAPTER_TOOLKIT},
    {"gtk_init_check", OPF_CHAPTER_TOOLKIT},
    {"gtk_init_with_args", OPF_CHAPTER_TOOLKIT},
    {"QGuiApplicationPrivate::init", OPF_CHAPTER_TOOLKIT},
    {"gtk_css_provider_load_from_file", OPF_CHAPTER_STYLES},
    {"gtk_css_provider_load_from_resource", OPF_CHAPTER_STYLES},
    {"FcInit", OPF_CHAPTER_FONTS},
    {"FcConfigBuildFonts", OPF_CHAPTER_FONTS},
    {"gtk_widget_show", OPF_CHAPTER_SHOWING},
    {"gtk_widget_show_all", OPF_CHAPTER_SHOWING},
    {"gtk_window_present", OPF_CHAPTER_SHOWING},
    {"QWidget::setVisible", OPF_CHAPTER_SHOWING},
    {"exit", OPF_CHAPTER_EXIT},
};

static guint8 find_chapter(const OpfProfile *profile, OpfFunctionId function)
{
  const char *name = profile->functions[function].name;
  gsize length = strcspn(name, "(@");

  for (gsize i = 0; i < G_N_ELEMENTS(entries); i++)
    if (strncmp(entries[i].name, name, length) == 0 && !entries[i].name[length])
      return opf_function_is_own(profile, function) ? OPF_CHAPTER_NONE : entries[i].chapter;
  return (guint8)opf_function_phase(profile, function);
}

guint8 *opf_function_chapters(const OpfProfile *profile)
{
  guint8 *chapters = g_new(guint8, profile->n_functions + 1);

  for (OpfFunctionId function = 0; function < profile->n_functions; function++)
    chapters[function] = find_chapter(profile, function);
  for (guint32 i = 0; i < profile->n_causes; i++)
    if (profile->causes[i].kind == OPF_CAUSE_EVENTS)
      chapters[opf_frame_function(profile, profile->causes[i].frame)] = OPF_CHAPTER_IDLE;
  return chapters;
}
