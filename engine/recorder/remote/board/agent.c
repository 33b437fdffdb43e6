#include "recorder/remote/board/agent.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <glib-unix.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#include "base/fd.h"
#include "recorder/remote/board/terminal.h"

/* Where pkttyagent finds the pipe that it closes once it is registered. */
#define NOTIFY_FD 3
/* A line that ends in a colon may yet go on, as "Authenticating as: NAME" does. */
#define SETTLING_MS 100

struct OpfBoardAgent {
  OpfWire *wire;
  guint32 run;
  GSubprocess *process;
  OpfFd terminal;
  GString *said;
  guint watch, timer;
};

static void take_terminal(gpointer unused)
{
  prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
  setsid();
  ioctl(STDIN_FILENO, TIOCSCTTY, 0);
}

static gboolean ask(gpointer data)
{
  OpfBoardAgent *agent = data;
  /* The agent's banners and colours. */
  g_autoptr(GRegex) decoration = g_regex_new("====.*|\\e\\[[0-9;]*m|\\r", G_REGEX_RAW, 0, NULL);
  g_autofree char *plain =
      g_regex_replace_literal(decoration, agent->said->str, -1, 0, "", 0, NULL);
  g_autofree char *valid = g_utf8_make_valid(g_strstrip(plain), -1);

  agent->timer = 0;
  g_string_truncate(agent->said, 0);
  opf_wire_send(agent->wire, OPF_WIRE_QUESTION, agent->run, g_variant_new("(s)", valid));
  return G_SOURCE_REMOVE;
}

static gboolean on_readable(int fd, GIOCondition condition, gpointer data)
{
  OpfBoardAgent *agent = data;
  char block[1024];
  gssize size = read(fd, block, sizeof block);

  g_clear_handle_id(&agent->timer, g_source_remove);
  if (size <= 0) {
    agent->watch = 0;
    return G_SOURCE_REMOVE;
  }
  g_string_append_len(agent->said, block, size);
  if (g_str_has_suffix(agent->said->str, ": "))
    agent->timer = g_timeout_add(SETTLING_MS, ask, agent);
  return G_SOURCE_CONTINUE;
}

/* Takes over both descriptors. */
static GSubprocess *spawn(GPid pid, int terminal, int notify_fd)
{
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
      G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  g_autofree char *subject = g_strdup_printf("%d", pid);

  /* Its prompts are known by their ends, which differ in other languages. */
  g_subprocess_launcher_setenv(launcher, "LC_ALL", "C", TRUE);
  g_subprocess_launcher_take_stdin_fd(launcher, terminal);
  g_subprocess_launcher_take_fd(launcher, notify_fd, NOTIFY_FD);
  g_subprocess_launcher_set_child_setup(launcher, take_terminal, NULL, NULL);
  return g_subprocess_launcher_spawn(launcher, NULL, "pkttyagent", "--process", subject,
                                     "--notify-fd", G_STRINGIFY(NOTIFY_FD), NULL);
}

OpfBoardAgent *opf_board_agent_start(GPid pid, OpfWire *wire, guint32 run)
{
  int terminal[2], notify[2];
  char nothing;

  if (!opf_board_open_terminal(terminal))
    return NULL;
  g_auto(OpfFd) master = terminal[0];
  g_auto(OpfFd) slave = terminal[1];
  if (pipe2(notify, O_CLOEXEC) != 0)
    return NULL;
  g_auto(OpfFd) registered = notify[0];
  GSubprocess *process = spawn(pid, g_steal_fd(&slave), notify[1]);
  if (!process)
    return NULL;
  TEMP_FAILURE_RETRY(read(registered, &nothing, 1));

  OpfBoardAgent *agent = g_new(OpfBoardAgent, 1);
  *agent = (OpfBoardAgent){wire, run, process, g_steal_fd(&master), g_string_new(NULL)};
  agent->watch = g_unix_fd_add(agent->terminal, G_IO_IN | G_IO_HUP, on_readable, agent);
  return agent;
}

void opf_board_agent_stop(OpfBoardAgent *agent)
{
  g_clear_handle_id(&agent->watch, g_source_remove);
  g_clear_handle_id(&agent->timer, g_source_remove);
  g_subprocess_force_exit(agent->process);
  g_subprocess_wait(agent->process, NULL, NULL);
  g_object_unref(agent->process);
  opf_fd_clear(&agent->terminal);
  g_string_free(agent->said, TRUE);
  g_free(agent);
}

void opf_board_agent_answer(OpfBoardAgent *agent, const char *text)
{
  g_autofree char *line = g_strconcat(text, "\n", NULL);

  if (write(agent->terminal, line, strlen(line)) < 0)
    g_subprocess_force_exit(agent->process);
}
