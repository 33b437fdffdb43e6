/* The target for what a board and ssh print before the recorder answers. */
#include <sys/socket.h>

#include "base/fd.h"
#include "base/text.h"
#include "fuzz/targets.h"
#include "recorder/remote/host/connection.h"

#define SAID "ssh-says"

static void check_harmless(const char *text)
{
  g_assert_true(g_utf8_validate(text, -1, NULL));
  for (; *text; text = g_utf8_next_char(text))
    g_assert_false(opf_text_is_unsafe(g_utf8_get_char(text)));
}

static void on_ready(int input, int output, gpointer has_ended)
{
  close(input);
  close(output);
  *(gboolean *)has_ended = TRUE;
}

static void on_failed(const GError *error, gpointer has_ended)
{
  check_harmless(error->message);
  *(gboolean *)has_ended = TRUE;
}

static void on_request(OpfMessageKind kind, GVariant *body, gpointer unused)
{
}

static void on_closed(gpointer unused)
{
}

/* The only ssh that can be found then prints the input on both of its streams. */
static void plant_ssh(const guint8 *data, gsize size)
{
  g_autofree char *folder = g_get_current_dir();

  g_assert_true(g_file_set_contents_full("ssh",
                                         "#!/bin/sh\n/bin/cat " SAID " >&2\n"
                                         "exec /bin/cat " SAID "\n",
                                         -1, 0, 0700, NULL));
  g_assert_true(
      g_file_set_contents_full(SAID, size ? (const char *)data : "", (gssize)size, 0, 0600, NULL));
  g_setenv("PATH", folder, TRUE);
}

void opf_fuzz_greeting(const guint8 *data, gsize size)
{
  static const OpfConnectionHandlers handlers = {on_ready, on_failed};
  static const OpfClientHandlers client_handlers = {on_request, on_closed};
  g_autoptr(OpfRecordOptions) options = opf_record_options_new();
  g_autoptr(GError) error = NULL;
  gboolean has_ended = FALSE;
  int ends[2];

  plant_ssh(data, size);
  options->host = g_strdup("board");
  g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
  G_GNUC_UNUSED g_auto(OpfFd) client_end = ends[0];
  OpfClientLink *client = opf_client_link_new(ends[1], &client_handlers, NULL);
  OpfConnection *connection = opf_connection_new(options, client, &handlers, &has_ended, &error);

  g_assert_no_error(error);
  while (!has_ended)
    g_main_context_iteration(NULL, TRUE);
  g_autofree char *words = opf_connection_last_words(connection);
  check_harmless(words);
  opf_connection_close(connection, FALSE);
  opf_client_link_free(client);
}
