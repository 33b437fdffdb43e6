#include <glib/gstdio.h>

#include "base/limits.h"
#include "formats/export.h"
#include "formats/formats.h"

#define LONG_FILE_BYTES (3 * OPF_MIB)

typedef struct {
  GCancellable *cancellable;
  gboolean cancels;
  double fraction;
  guint n_reports;
} Watcher;

static void watch(double fraction, gpointer data)
{
  Watcher *watcher = data;

  g_assert_cmpfloat(fraction, >=, watcher->fraction);
  watcher->fraction = fraction;
  watcher->n_reports++;
  if (watcher->cancels)
    g_cancellable_cancel(watcher->cancellable);
}

typedef struct {
  const char *start, *middle, *end;
} Text;

static char *write_long_file(const Text *text)
{
  g_autoptr(GString) contents = g_string_new(text->start);
  char *path = NULL;

  while (contents->len < LONG_FILE_BYTES)
    g_string_append(contents, text->middle);
  g_string_append(contents, text->end);
  g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
  g_assert_true(g_file_set_contents(path, contents->str, (gssize)contents->len, NULL));
  return path;
}

static void test_long_load(gconstpointer text)
{
  g_autofree char *path = write_long_file(text);
  g_autoptr(GCancellable) cancellable = g_cancellable_new();
  g_autoptr(GError) error = NULL;
  Watcher watcher = {cancellable};
  OpfProgress progress = {cancellable, watch, &watcher};

  g_autoptr(OpfProfile) profile =
      opf_open_all((const char *[]){path, path, NULL}, NULL, &progress, &error);
  g_assert_no_error(error);
  g_assert_cmpuint(profile->n_warnings, ==, 0);
  g_assert_cmpuint(watcher.n_reports, >=, 4);
  g_assert_cmpfloat(watcher.fraction, >, 0.75);

  watcher = (Watcher){cancellable, .cancels = TRUE};
  g_assert_null(opf_open(path, NULL, &progress, &error));
  g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_assert_cmpuint(watcher.n_reports, ==, 1);
  g_unlink(path);
}

static void test_cancelled_export(gconstpointer text)
{
  g_autofree char *path = write_long_file(text);
  g_autoptr(OpfProfile) profile = opf_open(path, NULL, NULL, NULL);
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
  g_autoptr(GCancellable) cancellable = g_cancellable_new();
  GStatBuf status;

  g_cancellable_cancel(cancellable);
  for (const OpfExportFormat *format = opf_export_formats; format->name; format++) {
    g_assert_false(
        opf_export(&(OpfExport){filter, .cancellable = cancellable}, format, path, NULL));
    g_assert_cmpint(g_stat(path, &status), ==, 0);
    g_assert_cmpint(status.st_size, >=, LONG_FILE_BYTES);
  }
  g_unlink(path);
}

int main(int argc, char **argv)
{
  static const Text folded = {"", "main;parse 1\n", ""};
  static const Text script = {"", "app 1 1.000000: 5 cycles:\n\t10 main (/app)\n\n", ""};
  static const Text speedscope = {
      "{\"shared\": {\"frames\": [{\"name\": \"a\"}]}, \"profiles\": [{\"events\": ["
      "{\"type\": \"O\", \"at\": 0, \"frame\": 0},",
      "{\"type\": \"C\", \"at\": 1, \"frame\": 0}, {\"type\": \"O\", \"at\": 1, \"frame\": 0},",
      "{\"type\": \"C\", \"at\": 1, \"frame\": 0}]}]}"};

  g_test_init(&argc, &argv, NULL);
  g_test_add_data_func("/formats/long-load/folded", &folded, test_long_load);
  g_test_add_data_func("/formats/long-load/perf-script", &script, test_long_load);
  g_test_add_data_func("/formats/long-load/speedscope", &speedscope, test_long_load);
  g_test_add_data_func("/formats/cancelled-export", &folded, test_cancelled_export);
  return g_test_run();
}
