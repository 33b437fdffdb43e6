/* A GTK module that logs when each turn of the main loop began and how long it took, in
 * microseconds, to the file that OPFLAME_LOOP_LOG names. A turn includes its painting. */
#include <glib.h>
#include <stdio.h>

void gtk_module_init(int *argc, char ***argv);

static FILE *log_file;

static int timed_poll(GPollFD *fds, guint n_fds, int timeout)
{
  static gint64 began;

  if (began)
    fprintf(log_file, "%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n", began,
            g_get_monotonic_time() - began);
  if (timeout != 0)
    fflush(log_file);
  int n_ready = g_poll(fds, n_fds, timeout);
  began = g_get_monotonic_time();
  return n_ready;
}

void gtk_module_init(int *argc, char ***argv)
{
  if ((log_file = fopen(g_getenv("OPFLAME_LOOP_LOG"), "we")))
    g_main_context_set_poll_func(NULL, timed_poll);
}
