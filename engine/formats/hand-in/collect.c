#include "config.h"

#include "formats/hand-in/handed-in.h"

#include <glib/gi18n.h>

#include "base/encoding.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/limits.h"
#include "formats/hand-in/class-table.h"

static const char *const pages[] = {"html", "htm", NULL};
/* Whoever hands in one of these must not be missing from the table. */
static const char *const archives[] = {"zip", "7z", "rar", "tar", "gz", "tgz", "xz", NULL};
static const char *const printouts[] = {"pdf", "mht", "mhtml", "webarchive", NULL};

/* Takes `problem`. */
static void add_problem(GPtrArray *reports, const char *path, char *problem)
{
  OpfHandedIn *report = opf_handed_in_parse(path, "", 0);

  g_free(report->problem);
  report->problem = problem;
  g_ptr_array_add(reports, report);
}

static void add_file(GPtrArray *reports, const char *path)
{
  g_autoptr(GError) error = NULL;
  struct stat status;
  g_auto(OpfFd) fd = opf_open_regular(NULL, path, &status, &error);
  gsize size;

  if (fd < 0) {
    add_problem(reports, path, g_strdup(error->message));
    return;
  }
  if ((guint64)status.st_size > OPF_MAX_REPORT_BYTES) {
    add_problem(reports, path,
                g_strdup_printf(_("It is larger than the limit of %zu MiB."),
                                OPF_MAX_REPORT_BYTES / OPF_MIB));
    return;
  }
  g_autoptr(GBytes) bytes = opf_read_at(fd, 0, (gsize)status.st_size);
  g_autoptr(GBytes) text = opf_decode_text(bytes);
  const char *html = g_bytes_get_data(text, &size);
  /* The table from last time may well lie among the reports. */
  if (size == 0 || !g_strstr_len(html, (gssize)MIN(size, OPF_KIB), OPF_CLASS_TABLE_MARK) ||
      g_strstr_len(html, (gssize)size, "<header>"))
    g_ptr_array_add(reports, opf_handed_in_parse(path, html, size));
}

static gboolean has_extension(const char *name, const char *const *extensions)
{
  const char *dot = strrchr(name, '.');
  g_autofree char *extension = g_ascii_strdown(dot ? dot + 1 : "", -1);

  /* macOS packs a second file for each, whose name starts so. */
  return !g_str_has_prefix(name, "._") && g_strv_contains(extensions, extension);
}

/* Its subfolders join `folders`. */
static void add_folder(GPtrArray *reports, const char *path, GQueue *folders)
{
  g_autoptr(GError) error = NULL;
  g_autoptr(GDir) folder = g_dir_open(path, 0, &error);
  struct stat status;

  if (!folder)
    add_problem(reports, path, g_strdup(error->message));
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *inner = g_build_filename(path, name, NULL);
    if (lstat(inner, &status) != 0)
      add_problem(reports, inner, g_strdup(g_strerror(errno)));
    else if (S_ISDIR(status.st_mode))
      g_queue_push_tail(folders, g_steal_pointer(&inner));
    else if (S_ISLNK(status.st_mode))
      add_problem(reports, inner, g_strdup(_("It is a link, and is not followed.")));
    else if (has_extension(name, archives))
      add_problem(reports, inner, g_strdup(_("It is an archive. Unpack it first.")));
    else if (has_extension(name, pages) || has_extension(name, printouts))
      add_file(reports, inner);
  }
}

static int compare_reports(gconstpointer first, gconstpointer second)
{
  const OpfHandedIn *a = *(OpfHandedIn *const *)first, *b = *(OpfHandedIn *const *)second;
  int order = !!a->problem - !!b->problem;

  order = order ?: !*a->lab - !*b->lab;
  order = order ?: strcmp(a->lab, b->lab);
  order = order ?: g_utf8_collate(a->name, b->name);
  return order ?: strcmp(a->file, b->file);
}

GPtrArray *opf_handed_in_collect(const char *const *paths, GError **error)
{
  g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func((GDestroyNotify)opf_handed_in_free);
  struct stat status;

  for (; *paths; paths++) {
    g_autofree char *name = g_filename_display_name(*paths);
    GQueue folders = G_QUEUE_INIT;
    if (stat(*paths, &status) != 0) {
      opf_fail_errno(error, errno, _("Cannot read “%s”"), name);
      return NULL;
    }
    if (S_ISDIR(status.st_mode))
      add_folder(reports, *paths, &folders);
    else
      add_file(reports, *paths);
    for (char *folder; (folder = g_queue_pop_head(&folders)); g_free(folder))
      add_folder(reports, folder, &folders);
  }
  g_ptr_array_sort(reports, compare_reports);
  return g_steal_pointer(&reports);
}
