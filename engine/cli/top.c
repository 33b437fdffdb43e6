#include "config.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/units.h"
#include "capture/reader.h"
#include "cli/command.h"
#include "cli/recording.h"
#include "cli/screen.h"
#include "cli/target-options.h"
#include "cli/top-page.h"

#define REFRESH_MS 1000
/* Of a page that is printed and not drawn. */
#define PRINTED_ROWS 15
/* The status, the event, the heading and the keys. */
#define OTHER_LINES 4

typedef struct {
  OpfCliRecording *recording;
  OpfRecordStatus status;
  OpfTopView view;
  OpfScreen *screen; /* NULL if pages are printed one below the other */
  OpfCaptureFollower *follower;
  OpfProfile *profile;
  GError *error;      /* of the follower */
  GPtrArray *notices; /* held back while the screen is in use */
  char *scratch;      /* the capture's path, if it is not to be kept */
  gboolean discarded;
  guint timer;
} Top;

static void top_clear(Top *top)
{
  g_clear_pointer(&top->recording, opf_cli_recording_free);
  g_clear_pointer(&top->view.query, opf_query_free);
  g_clear_pointer(&top->view.memo, opf_memo_unref);
  g_clear_pointer(&top->follower, opf_capture_follower_free);
  g_clear_pointer(&top->profile, opf_profile_unref);
  g_clear_pointer(&top->notices, g_ptr_array_unref);
  g_clear_error(&top->error);
  g_free(top->scratch);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Top, top_clear)

static void print_page(Top *top)
{
  opf_top_write_page(&top->view, top->profile, &top->status, PRINTED_ROWS, stdout);
  putchar('\n');
  fflush(stdout);
}

static void draw_page(Top *top)
{
  guint n_rows = MAX(opf_screen_height(top->screen), OTHER_LINES) - OTHER_LINES;
  g_autofree char *page = NULL;
  size_t size;
  FILE *stream = open_memstream(&page, &size);
  const char *keys = top->scratch
                         /* Translators: the keys stay as they are. It must fit 80 columns. */
                         ? _("q Quit  p Pause  v View  s Sort  e Event  z Zero")
                         /* Translators: the keys stay as they are. It must fit 80 columns. */
                         : _("q Quit  p Pause  v View  s Sort  e Event  z Zero  D Discard");

  if (!stream)
    return;
  opf_top_write_page(&top->view, top->profile, &top->status, n_rows, stream);
  fclose(stream);
  opf_screen_draw(top->screen, page, OPF_TOP_HEADING_LINE, keys);
}

static void catch_up(Top *top)
{
  if (top->error || top->discarded)
    return;

  OpfProfile *profile = opf_capture_follower_update(top->follower, &top->error);
  if (!profile) {
    opf_recorder_stop(top->recording->recorder);
    return;
  }
  g_clear_pointer(&top->profile, opf_profile_unref);
  top->profile = profile;
}

static gboolean refresh(gpointer data)
{
  Top *top = data;

  catch_up(top);
  if (top->screen)
    draw_page(top);
  else
    print_page(top);
  return G_SOURCE_CONTINUE;
}

static void next_event(OpfQuery *query, const OpfProfile *profile)
{
  g_autofree const char **names = opf_event_names(profile);
  guint at = 0;

  while (query->event && names[at] && !g_str_equal(names[at], query->event))
    at++;
  opf_query_set_event(query, names[at] ? names[at + 1] : NULL);
}

static void discard(Top *top)
{
  top->discarded = TRUE;
  opf_recorder_discard(top->recording->recorder);
}

static void on_key(int key, gpointer data)
{
  Top *top = data;
  OpfTopView *view = &top->view;

  if (key == 'D' || (key == 'q' && top->scratch)) {
    discard(top);
  } else if (key == 'q') {
    opf_recorder_stop(top->recording->recorder);
  } else if (key == 'p' || key == ' ') {
    top->status.paused = !top->status.paused;
    opf_recorder_set_paused(top->recording->recorder, top->status.paused);
  } else if (key == 'v') {
    view->key = (view->key + 1) % (OPF_BY_GROUP + 1);
    view->first_row = 0;
  } else if (key == 's') {
    view->by_total = !view->by_total;
  } else if (key == 'e' && top->profile) {
    next_event(view->query, top->profile);
  } else if (key == 'z' && top->profile) {
    view->query->from = top->profile->end - top->profile->start;
  } else if (key == OPF_KEY_DOWN) {
    view->first_row++;
  } else if (key == OPF_KEY_UP && view->first_row > 0) {
    view->first_row--;
  }
  draw_page(top);
}

static void on_started(OpfRecorder *recorder, const char *path, Top *top)
{
  top->follower = opf_capture_follower_new(path, &top->error);
  /* Both ends have it open, so from here on not even SIGKILL leaves it behind. */
  if (top->scratch)
    g_unlink(path);
  if (!top->follower) {
    opf_recorder_stop(recorder);
    return;
  }
  top->timer = g_timeout_add(REFRESH_MS, refresh, top);
  if ((top->screen = opf_screen_open(on_key, top)))
    draw_page(top);
}

static void on_status(OpfRecorder *recorder, const OpfRecordStatus *status, Top *top)
{
  top->status = *status;
}

static void on_notice(OpfRecorder *recorder, const char *code, const char *message, Top *top)
{
  if (top->screen)
    g_ptr_array_add(top->notices, g_strdup(message));
  else
    opf_cli_warn(message);
}

static OpfRecordOptions *parse(int argc, char **argv, GError **error)
{
  g_autofree char *output = NULL;
  gboolean append = FALSE;
  const GOptionEntry entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, N_("Keep the capture, in this file"),
       N_("FILE")},
      {"append", 'A', 0, G_OPTION_ARG_NONE, &append, N_("Add this run to the capture")},
      G_OPTION_ENTRY_NULL,
  };
  g_autoptr(OpfRecordOptions) options =
      opf_cli_parse_target(OPF_CLI_SAMPLING, entries, argc, argv, error);

  if (!options)
    return NULL;
  if (output ? !*output || g_str_equal(output, "-") : append) {
    opf_fail(error, OPF_ERROR_USAGE, _("Name the capture’s file with -o"));
    return NULL;
  }
  if (options->target == OPF_TARGET_UNKNOWN)
    options->target = OPF_TARGET_SYSTEM;
  options->output = g_steal_pointer(&output);
  options->append = append;
  return opf_record_options_check(options, error) ? g_steal_pointer(&options) : NULL;
}

/* The recorder makes the file, private to the user and without replacing any. */
static void use_scratch_capture(Top *top, OpfRecordOptions *options)
{
  g_autofree char *unique = g_uuid_string_random();

  top->scratch = g_strdup_printf("%s/opflame-top-%s.opflame", g_get_tmp_dir(), unique);
  options->output = g_strdup(top->scratch);
  options->keep_others = options->is_scratch = TRUE;
}

static gboolean watch(Top *top, const OpfRecordOptions *options, GError **error)
{
  /* A command must not write over the page, or take its keys. */
  g_auto(OpfFd) nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
  const OpfStreams silence = {nowhere, nowhere, nowhere};

  top->recording->quiet = TRUE;
  g_object_connect(top->recording->recorder, "signal::started", on_started, top, "signal::status",
                   on_status, top, "signal::notice", on_notice, top, NULL);
  gboolean recorded = opf_cli_recording_run(top->recording, options, &silence, error);
  g_clear_handle_id(&top->timer, g_source_remove);
  g_clear_pointer(&top->screen, opf_screen_close);
  return recorded;
}

/* The last page stays in the terminal, with the rate of the whole run. */
static void conclude(Top *top)
{
  const OpfRecordStatus *totals = &top->recording->totals;

  if (top->follower) {
    catch_up(top);
    if (!top->discarded && totals->elapsed > 0)
      top->status = *totals;
    if (top->status.elapsed > 0)
      top->status.samples_per_second =
          (double)top->status.samples * OPF_NS_PER_SECOND / (double)top->status.elapsed;
    top->status.paused = top->status.finishing = FALSE;
    top->view.first_row = 0;
    print_page(top);
  }
  for (guint i = 0; i < top->notices->len; i++)
    opf_cli_warn(top->notices->pdata[i]);
  if (!top->scratch && top->recording->path)
    opf_cli_say(_("The capture is in %s"), top->recording->path);
}

int opf_cli_top(int argc, char **argv)
{
  g_autoptr(GError) error = NULL;
  g_autoptr(OpfRecordOptions) options = parse(argc, argv, &error);
  if (!options)
    return opf_cli_fail(error);

  g_auto(Top) top = {.recording = opf_cli_recording_new(),
                     .view = {opf_query_new(), .memo = opf_memo_new()},
                     .notices = g_ptr_array_new_with_free_func(g_free)};
  if (!options->output)
    use_scratch_capture(&top, options);

  gboolean recorded = watch(&top, options, &error);
  conclude(&top);
  if (!recorded)
    opf_cli_recording_fail(options, error);
  else if (top.error)
    opf_cli_fail(top.error);
  top.recording->quiet = FALSE;
  opf_cli_recording_wait(top.recording);
  return recorded && !top.error ? EXIT_SUCCESS : OPF_EXIT_FAILURE;
}
