#include "config.h"

#include "cli/terminal-agent.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <termios.h>
#include <unistd.h>

#include "access/grants.h"

/* Where the agent finds the pipe that it closes once it is registered. */
#define NOTIFY_FD 3

struct OpfTerminalAgent {
  GSubprocess *process;
  int terminal;
  struct termios settings; /* an agent that is ended at its prompt leaves the echo off */
};

static void end_with_parent(gpointer unused)
{
  prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
}

static GSubprocess *spawn_agent(GPid pid, int notify_fd)
{
  /* It talks through /dev/tty. Why it cannot work, pkexec will say too. */
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
      G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  g_autofree char *subject = g_strdup_printf("%d", pid);

  g_subprocess_launcher_take_fd(launcher, notify_fd, NOTIFY_FD);
  g_subprocess_launcher_set_child_setup(launcher, end_with_parent, NULL, NULL);
  return g_subprocess_launcher_spawn(launcher, NULL, "pkttyagent", "--process", subject,
                                     "--notify-fd", G_STRINGIFY(NOTIFY_FD), NULL);
}

/* polkit remembers a password only for the process that asked, which is a new one each time. */
static void name_lasting_remedy(int terminal)
{
  gboolean rule_applies;

  if (opf_grant_check(OPF_SCOPE_OWN, &rule_applies) == OPF_GRANT_PASSWORD && rule_applies)
    dprintf(terminal,
            /* Translators: a file and a folder. */
            _("Each command asks for the password again. To profile your own programs without it,\n"
              "copy %s to %s\nand put the name of your group in it.\n"),
            OPF_DATA_DIR "/50-opflame-lab.rules", "/etc/polkit-1/rules.d");
}

OpfTerminalAgent *opf_terminal_agent_start(GPid pid)
{
  g_autoptr(OpfTerminalAgent) agent = g_new0(OpfTerminalAgent, 1);
  int ends[2];
  char nothing;

  /* A job in the background would be stopped for touching the terminal. */
  agent->terminal = open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (agent->terminal < 0 || tcgetpgrp(agent->terminal) != getpgrp() ||
      tcgetattr(agent->terminal, &agent->settings) < 0 || !g_unix_open_pipe(ends, FD_CLOEXEC, NULL))
    return NULL;

  agent->process = spawn_agent(pid, ends[1]);
  if (agent->process)
    name_lasting_remedy(agent->terminal);
  TEMP_FAILURE_RETRY(read(ends[0], &nothing, 1));
  close(ends[0]);
  return agent->process ? g_steal_pointer(&agent) : NULL;
}

void opf_terminal_agent_stop(OpfTerminalAgent *agent)
{
  if (agent->process) {
    g_subprocess_force_exit(agent->process);
    g_subprocess_wait(agent->process, NULL, NULL);
    g_object_unref(agent->process);
    tcsetattr(agent->terminal, TCSANOW, &agent->settings);
  }
  if (agent->terminal >= 0)
    close(agent->terminal);
  g_free(agent);
}
