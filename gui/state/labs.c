#include "config.h"

#include "state/labs.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/install.h"
#include "base/output.h"
#include "base/text.h"
#include "base/translation.h"
#include "base/units.h"

#define DESCRIPTION "lab.ini"
#define GROUP "Lab"
#define GUIDE "guide.md"
#define ICON "icon-symbolic.svg"
#define EDITION ".edition"

static void clear_lab(gpointer data)
{
  OpfLab *lab = data;

  g_free(lab->id);
  g_free(lab->folder);
  g_free(lab->command);
  g_free(lab->source);
  g_free(lab->build);
  g_free(lab->interpreter);
  g_free(lab->simulated_event);
  g_strfreev(lab->events);
}

OpfLab *opf_lab_ref(const OpfLab *lab)
{
  return g_atomic_rc_box_acquire((OpfLab *)lab);
}

void opf_lab_unref(OpfLab *lab)
{
  g_atomic_rc_box_release_full(lab, clear_lab);
}

static char *read_text(GKeyFile *keys, const char *key, GError **error)
{
  char *text = g_key_file_get_string(keys, GROUP, key, error);
  return text ? g_strstrip(text) : NULL;
}

static OpfLabGoal read_goal(GKeyFile *keys)
{
  g_autofree char *measure = read_text(keys, "Measure", NULL);
  double gain = g_key_file_get_double(keys, GROUP, "Gain", NULL);
  int status = g_key_file_get_integer(keys, GROUP, "WrongAnswer", NULL);
  double seconds = g_key_file_get_double(keys, GROUP, "Schedule", NULL);

  return (OpfLabGoal){g_intern_string(measure ?: OPF_MEASURE_CPU_TIME), gain >= 1 ? gain : 0,
                      (guint32)MAX(status, 0), seconds * OPF_NS_PER_SECOND};
}

static OpfLab *read_lab(const char *path, GError **error)
{
  g_autoptr(GKeyFile) keys = g_key_file_new();
  g_autoptr(OpfLab) lab = g_atomic_rc_box_new0(OpfLab);

  if (!g_key_file_load_from_file(keys, path, G_KEY_FILE_NONE, error))
    return NULL;
  lab->command = read_text(keys, "Command", error);
  lab->source = lab->command ? read_text(keys, "Source", error) : NULL;
  if (!lab->source)
    return NULL;
  lab->folder = g_path_get_dirname(path);
  lab->id = g_path_get_basename(lab->folder);
  lab->events = g_key_file_get_string_list(keys, GROUP, "Events", NULL, NULL);
  lab->build = read_text(keys, "Build", NULL);
  lab->interpreter = read_text(keys, "Interpreter", NULL);
  lab->simulated_event = read_text(keys, "Simulate", NULL);
  lab->goal = read_goal(keys);
  lab->edition = g_key_file_get_integer(keys, GROUP, "Edition", NULL);
  lab->records_waiting = g_key_file_get_boolean(keys, GROUP, "Waiting", NULL);
  lab->records_allocations = g_key_file_get_boolean(keys, GROUP, "Allocations", NULL);
  lab->order = g_key_file_has_key(keys, GROUP, "Order", NULL)
                   ? g_key_file_get_integer(keys, GROUP, "Order", NULL)
                   : G_MAXINT;
  return g_steal_pointer(&lab);
}

static gboolean has_id(gconstpointer lab, gconstpointer id)
{
  return g_str_equal(((const OpfLab *)lab)->id, id);
}

/* Takes `parent`. */
static void add_labs(GPtrArray *labs, char *parent)
{
  g_autoptr(GDir) folder = g_dir_open(parent, 0, NULL);
  const char *id;

  while (folder && (id = g_dir_read_name(folder))) {
    g_autofree char *path = g_build_filename(parent, id, DESCRIPTION, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_utf8_validate(id, -1, NULL) || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        g_ptr_array_find_with_equal_func(labs, id, has_id, NULL))
      continue;
    OpfLab *lab = read_lab(path, &error);
    if (lab)
      g_ptr_array_add(labs, lab);
    else
      g_printerr("opflame: %s: %s\n", path, error->message);
  }
  g_free(parent);
}

static int compare_labs(gconstpointer first, gconstpointer second)
{
  const OpfLab *a = *(OpfLab *const *)first, *b = *(OpfLab *const *)second;
  return a->order != b->order ? (a->order > b->order) - (a->order < b->order)
                              : strcmp(a->id, b->id);
}

GPtrArray *opf_labs_list(void)
{
  GPtrArray *labs = g_ptr_array_new_with_free_func((GDestroyNotify)opf_lab_unref);
  const char *root = opf_install_build_root();

  /* The first lab of a name wins, and one from the build tree hides one that is installed. */
  add_labs(labs, g_build_filename(g_get_user_data_dir(), "opflame", "labs", NULL));
  if (root)
    add_labs(labs, g_build_filename(root, "data", "labs", "source", NULL));
  for (const char *const *data = g_get_system_data_dirs(); *data; data++)
    add_labs(labs, g_build_filename(*data, "opflame", "labs", NULL));
  add_labs(labs, g_build_filename(OPF_DATA_DIR, "labs", NULL));
  g_ptr_array_sort(labs, compare_labs);
  return labs;
}

GFile *opf_lab_guide(const OpfLab *lab)
{
  return g_file_new_build_filename(lab->folder, GUIDE, NULL);
}

GFile *opf_lab_guide_for_copy(const OpfLab *lab, const char *folder)
{
  g_autofree char *path = g_build_filename(folder, EDITION, NULL);
  g_autoptr(GFile) own = g_file_new_build_filename(folder, GUIDE, NULL);
  g_autofree char *text = NULL;

  g_file_get_contents(path, &text, NULL, NULL);
  return lab->edition > 1 && g_ascii_strtoll(text ?: "1", NULL, 10) < lab->edition
             ? g_steal_pointer(&own)
             : opf_lab_guide(lab);
}

GIcon *opf_lab_icon(const OpfLab *lab)
{
  g_autoptr(GFile) file = g_file_new_build_filename(lab->folder, ICON, NULL);

  return g_file_query_exists(file, NULL) ? g_file_icon_new(file)
                                         : g_themed_icon_new(OPF_APP_ID "-symbolic");
}

/* The copy is whole or absent, and the student's to write even if the original is read-only. */
static gboolean copy_file(const char *from, const char *to, GError **error)
{
  g_autofree char *bytes = NULL;
  struct stat status;
  gsize size;

  if (lstat(to, &status) == 0 || stat(from, &status) != 0 || !S_ISREG(status.st_mode))
    return TRUE;
  if (!g_file_get_contents(from, &bytes, &size, error))
    return FALSE;
  g_autoptr(OpfOutput) output =
      opf_output_open(to, OPF_MODE_SHARED | (int)(status.st_mode & 0111), error);
  if (!output)
    return FALSE;
  fwrite(bytes, 1, size, opf_output_stream(output));
  return opf_output_commit(output, error);
}

static gboolean is_for_student(const char *name)
{
  return !g_str_equal(name, DESCRIPTION) && !g_str_equal(name, ICON) &&
         !opf_text_matches("guide.*.md", name);
}

/* A copy is of the edition that its source file came from. */
static gboolean note_edition(const OpfLab *lab, const char *folder, GError **error)
{
  g_autofree char *source = g_build_filename(folder, lab->source, NULL);
  g_autofree char *path = g_build_filename(folder, EDITION, NULL);
  g_autofree char *text = g_strdup_printf("%d\n", lab->edition);

  return lab->edition <= 1 || g_file_test(source, G_FILE_TEST_EXISTS) ||
         g_file_set_contents(path, text, -1, error);
}

gboolean opf_lab_copy(const OpfLab *lab, const char *folder, GError **error)
{
  g_autoptr(GDir) files = g_dir_open(lab->folder, 0, error);
  const char *name;

  if (!files)
    return FALSE;
  if (g_mkdir_with_parents(folder, 0777) != 0)
    return opf_fail_errno(error, errno, _("Cannot write “%s”"), folder);
  if (!note_edition(lab, folder, error))
    return FALSE;
  while ((name = g_dir_read_name(files))) {
    g_autofree char *original = g_build_filename(lab->folder, name, NULL);
    g_autofree char *translation = g_str_equal(name, GUIDE) ? opf_translation_find(original) : NULL;
    g_autofree char *copy = g_build_filename(folder, name, NULL);
    if (is_for_student(name) && !copy_file(translation ? translation : original, copy, error))
      return FALSE;
  }
  return TRUE;
}
