#include "config.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <gtk/gtk.h>
#include <signal.h>
#ifdef GDK_WINDOWING_WAYLAND
#include <gdk/gdkwayland.h>
#endif

#include "app/files.h"
#include "app/theme.h"
#include "app/window.h"
#include "base/install.h"
#include "base/text.h"
#include "state/settings.h"
#include "widgets/view.h"

/* How long a closed window waits for a file that is still being saved. */
#define LINGER_US (60 * G_TIME_SPAN_SECOND)
#define EXIT_USAGE 2

typedef struct {
  OpfState *state;
  GStrv files;
  char **command; /* what follows "--", or NULL */
} Start;

/* A Wayland desktop finds a window's icon and title in the desktop entry that has its id, and
 * GTK 3 gives the program's name for that. */
static void take_name_of_desktop_entry(void)
{
#ifdef GDK_WINDOWING_WAYLAND
  if (GDK_IS_WAYLAND_DISPLAY(gdk_display_get_default()))
    g_set_prgname(OPF_APP_ID);
#endif
}

static void on_activate(GtkApplication *application, const Start *start)
{
  opf_theme_apply(opf_state_get_settings(start->state));
  gtk_window_set_default_icon_name(OPF_APP_ID);
  take_name_of_desktop_entry();

  const OpfParts *parts = opf_window_get_parts(opf_window_new(application, start->state));
  gtk_window_present(parts->window);
  if (start->files)
    opf_files_open(parts, (const char *const *)start->files);
  if (start->command && *start->command) {
    g_autofree char *line = opf_text_join_command((const char *const *)start->command);
    opf_command_entry_set_line(parts->command, line);
    opf_widget_activate_action(parts->window, "win.record");
  }
}

static gboolean on_signal(gpointer application)
{
  for (GList *item = gtk_application_get_windows(application); item; item = item->next) {
    if (OPF_IS_WINDOW(item->data)) {
      opf_window_quit(item->data);
      break;
    }
  }
  return G_SOURCE_CONTINUE;
}

static char **split_off_command(char **argv)
{
  for (char **word = argv; *word; word++) {
    if (g_str_equal(*word, "--")) {
      *word = NULL;
      return word + 1;
    }
  }
  return NULL;
}

static gboolean parse_arguments(char **argv, Start *start, gboolean *version, GError **error)
{
  const GOptionEntry entries[] = {
      {"version", 0, 0, G_OPTION_ARG_NONE, version, N_("Print the version")},
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &start->files},
      {NULL},
  };
  g_autoptr(GOptionContext) context = g_option_context_new(_("[FILE…] [-- COMMAND…]"));

  start->command = split_off_command(argv);
  int argc = (int)g_strv_length(argv);
  g_option_context_set_summary(context, _("Opens profiles, or records a command at once."));
  g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
  if (!g_option_context_parse(context, &argc, &argv, error))
    return FALSE;
  for (char **file = start->files; file && *file; file++) {
    g_autofree char *given = *file;
    *file = g_str_equal(given, "-") ? g_strdup(given) : g_canonicalize_filename(given, NULL);
  }
  return TRUE;
}

static int run(Start *start)
{
  /* Each window is a process of its own, with the folder and the environment it was started in. */
  g_autoptr(GtkApplication) application = gtk_application_new(OPF_APP_ID, G_APPLICATION_NON_UNIQUE);
  OpfJobs *jobs = opf_state_get_jobs(start->state);
  guint terminate = g_unix_signal_add(SIGTERM, on_signal, application);
  guint interrupt = g_unix_signal_add(SIGINT, on_signal, application);

  g_signal_connect(application, "activate", G_CALLBACK(on_activate), start);
  int status = g_application_run(G_APPLICATION(application), 0, NULL);
  g_source_remove(terminate);
  g_source_remove(interrupt);

  gint64 deadline = g_get_monotonic_time() + LINGER_US;
  opf_jobs_wind_down(jobs);
  while (opf_jobs_are_running(jobs) && g_get_monotonic_time() < deadline)
    g_main_context_iteration(NULL, TRUE);
  return status;
}

int main(int argc, char **argv)
{
  g_autoptr(GError) error = NULL;
  gboolean version = FALSE;
  Start start = {0};

  opf_install_init();
  g_set_prgname("opflame");
  g_set_application_name("Opflame");
  gboolean understood = parse_arguments(argv, &start, &version, &error);
  g_auto(GStrv) files = start.files;
  if (understood && version) {
    g_print("opflame %s\n", OPF_VERSION);
    return 0;
  }

  g_autoptr(GSettings) settings = understood ? opf_settings_new(&error) : NULL;
  if (!settings) {
    g_printerr("opflame: %s\n", error->message);
    return understood ? EXIT_FAILURE : EXIT_USAGE;
  }
  if (!gtk_init_check(NULL, NULL)) {
    g_printerr("opflame: %s\n",
               _("There is no display to open a window on. opflame-cli needs none."));
    return EXIT_FAILURE;
  }
  g_autoptr(OpfState) state = opf_state_new(settings);
  return run(&(Start){state, files, start.command});
}
