#include "config.h"

#include "formats/oprofile/folder.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

#include "base/error.h"
#include "base/id-map.h"
#include "formats/formats.h"

/* An archive has the samples under the whole path that they had. */
#define MAX_FOLDERS_SEARCHED 5000
#define N_NUMBERS_IN_NAME 5

static gboolean holds_samples(const char *folder)
{
  g_autofree char *root = g_build_filename(folder, "{root}", NULL);
  g_autofree char *kernel = g_build_filename(folder, "{kern}", NULL);
  return g_file_test(root, G_FILE_TEST_IS_DIR) || g_file_test(kernel, G_FILE_TEST_IS_DIR);
}

static int compare_paths(const void *a, const void *b)
{
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Appends a folder's subfolders, and its regular files unless `files` is NULL. Follows no link. */
static void list_folder(const char *folder, GPtrArray *folders, GPtrArray *files)
{
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  GStatBuf status;

  for (const char *name; listing && (name = g_dir_read_name(listing));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (g_lstat(path, &status) != 0)
      continue;
    if (S_ISDIR(status.st_mode))
      g_ptr_array_add(folders, g_steal_pointer(&path));
    else if (S_ISREG(status.st_mode) && files)
      g_ptr_array_add(files, g_steal_pointer(&path));
  }
}

static GPtrArray *find_all_samples(const char *path)
{
  g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
  GPtrArray *found = g_ptr_array_new_with_free_func(g_free);

  g_ptr_array_add(folders, g_strdup(path));
  for (guint i = 0; i < MIN(folders->len, MAX_FOLDERS_SEARCHED); i++) {
    const char *folder = folders->pdata[i];
    g_autofree char *current = g_build_filename(folder, "current", NULL);
    if (holds_samples(folder))
      g_ptr_array_add(found, g_strdup(folder));
    else if (holds_samples(current))
      g_ptr_array_add(found, g_steal_pointer(&current));
    else
      list_folder(folder, folders, NULL);
  }
  g_ptr_array_sort(found, compare_paths);
  return found;
}

char *opf_oprofile_find_samples(const char *path, GError **error)
{
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  g_autoptr(GPtrArray) found = find_all_samples(absolute);

  if (found->len == 1)
    return g_strdup(found->pdata[0]);
  if (found->len == 0) {
    opf_fail(error, OPF_ERROR_UNKNOWN_FORMAT, _("It is a folder without OProfile’s samples."));
    return NULL;
  }
  g_autofree char *first = g_filename_display_name(found->pdata[0]);
  g_autofree char *second = g_filename_display_name(found->pdata[1]);
  opf_fail(error, OPF_ERROR_FAILED,
           _("It holds several of OProfile’s sessions, such as “%s” and “%s”. Open one of them."),
           first, second);
  return NULL;
}

static time_t time_of(const char *path)
{
  GStatBuf status;
  return g_stat(path, &status) == 0 ? status.st_mtime : -1;
}

static char *find_newest_recording(const char *session_dir)
{
  g_autofree char *capture = g_build_filename(session_dir, OPF_SESSION_CAPTURE, NULL);
  g_autoptr(GPtrArray) found = find_all_samples(session_dir);

  if (time_of(capture) >= (found->len > 0 ? time_of(found->pdata[0]) : 0))
    return g_steal_pointer(&capture);
  return found->len > 0 ? g_strdup(session_dir) : NULL;
}

char *opf_oprofile_find_session(const char *session_dir, GError **error)
{
  const char *first = session_dir ? session_dir : OPF_SESSION_DIR;
  char *path = find_newest_recording(first);

  if (!path && !session_dir)
    path = find_newest_recording("/var/lib/oprofile");
  if (!path) {
    g_autofree char *name = g_filename_display_name(first);
    opf_fail(error, OPF_ERROR_NOT_FOUND, _("There are no samples in “%s”."), name);
  }
  return path;
}

GPtrArray *opf_oprofile_list_files(const char *samples)
{
  g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
  GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
  gsize prefix = strlen(samples);

  g_ptr_array_add(folders, g_strdup(samples));
  for (guint i = 0; i < folders->len; i++)
    list_folder(folders->pdata[i], folders, files);
  for (guint i = 0; i < files->len; i++) {
    char *path = files->pdata[i];
    memmove(path, path + prefix + 1, strlen(path + prefix));
  }
  g_ptr_array_sort(files, compare_paths);
  return files;
}

static gboolean parse_image(const char *text, OpfOprofileImage *image)
{
  const char *slash = strchr(text, '/');

  if (slash && g_str_has_prefix(text, "{root}/"))
    *image = (OpfOprofileImage){OPF_OPROFILE_FILE, g_strdup(slash)};
  else if (slash && g_str_has_prefix(text, "{kern}/"))
    *image = (OpfOprofileImage){OPF_OPROFILE_KERNEL, g_strdup(slash + 1)};
  else if (slash && g_str_has_prefix(text, "{anon"))
    *image = (OpfOprofileImage){OPF_OPROFILE_ANONYMOUS,
                                g_strdup(strstr(text, "vdso") ? "[vdso]" : "[anonymous]")};
  return image->path != NULL;
}

/* Cuts `text` at `separator`, and returns what follows; or NULL. */
static char *cut_at(char *text, const char *separator)
{
  char *found = strstr(text, separator);

  if (!found)
    return NULL;
  *found = 0;
  return found + strlen(separator);
}

static gboolean parse_file_name(char *text, OpfOprofileName *name)
{
  guint64 numbers[N_NUMBERS_IN_NAME];

  /* An event's name may hold dots of its own. */
  for (int i = N_NUMBERS_IN_NAME; i-- > 0;) {
    char *dot = strrchr(text, '.');
    numbers[i] = OPF_NONE;
    if (!dot || (!g_str_equal(dot, ".all") &&
                 !g_ascii_string_to_unsigned(dot + 1, 10, 0, G_MAXUINT64, &numbers[i], NULL)))
      return FALSE;
    *dot = 0;
  }
  name->event = g_strdup(text);
  name->period = numbers[0];
  name->mask = numbers[1];
  name->pid = (guint32)numbers[2];
  name->tid = (guint32)numbers[3];
  name->cpu = (guint32)numbers[4];
  return TRUE;
}

gboolean opf_oprofile_parse_name(const char *relative, OpfOprofileName *name)
{
  g_autofree char *application = g_path_get_dirname(relative);
  g_autofree char *file = g_path_get_basename(relative);
  char *callee = cut_at(application, "/{cg}/");
  char *image = cut_at(application, "/{dep}/");

  return parse_file_name(file, name) && parse_image(application, &name->application) &&
         parse_image(image ? image : application, &name->image) &&
         (!callee || parse_image(callee, &name->callee));
}

void opf_oprofile_name_clear(OpfOprofileName *name)
{
  g_free(name->application.path);
  g_free(name->image.path);
  g_free(name->callee.path);
  g_free(name->event);
}
