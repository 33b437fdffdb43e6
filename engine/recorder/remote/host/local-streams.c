#include "recorder/remote/host/local-streams.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <termios.h>

#include "base/fd.h"

struct OpfLocalStreams {
  OpfFd fds[3];
  OpfWireStreams kinds;
  gboolean passes_input, has_changed_modes;
  struct termios modes; /* as they were */
};

static gboolean are_same(int fd, int other)
{
  struct stat a, b;
  return fstat(fd, &a) == 0 && fstat(other, &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

OpfLocalStreams *opf_local_streams_new(const int *fds, gboolean own_terminal)
{
  OpfLocalStreams *local = g_new(OpfLocalStreams, 1);

  *local = (OpfLocalStreams){{fds[0], fds[1], fds[2]}};
  local->kinds = (isatty(fds[0]) && are_same(fds[0], fds[1]) ? OPF_WIRE_INPUT_IS_TERMINAL : 0) |
                 (isatty(fds[1]) ? OPF_WIRE_OUTPUT_IS_TERMINAL : 0) |
                 (isatty(fds[2]) ? OPF_WIRE_ERRORS_ARE_TERMINAL : 0) |
                 (are_same(fds[1], fds[2]) ? OPF_WIRE_ERRORS_ARE_OUTPUT : 0) |
                 (own_terminal ? OPF_WIRE_OWN_TERMINAL : 0);
  return local;
}

static gboolean may_set_modes(const OpfLocalStreams *local)
{
  pid_t foreground = tcgetpgrp(local->fds[STDIN_FILENO]);
  return (local->kinds & OPF_WIRE_INPUT_IS_TERMINAL) &&
         (foreground <= 0 || foreground == getpgrp());
}

void opf_local_streams_free(OpfLocalStreams *local)
{
  if (local->has_changed_modes && may_set_modes(local))
    tcsetattr(local->fds[STDIN_FILENO], TCSANOW, &local->modes);
  for (gsize i = 0; i < G_N_ELEMENTS(local->fds); i++)
    opf_fd_clear(&local->fds[i]);
  g_free(local);
}

OpfWireStreams opf_local_streams_kinds(const OpfLocalStreams *local)
{
  return local->kinds;
}

struct winsize opf_local_streams_size(const OpfLocalStreams *local)
{
  struct winsize size = {0};

  if (ioctl(local->fds[STDOUT_FILENO], TIOCGWINSZ, &size) != 0)
    ioctl(local->fds[STDERR_FILENO], TIOCGWINSZ, &size);
  return size;
}

static int copy_of(const OpfLocalStreams *local, int stream)
{
  return fcntl(local->fds[stream], F_DUPFD_CLOEXEC, 0);
}

/* A write to a terminal can block though it is writable, as after Ctrl+S. Opened anew, it can have
 * O_NONBLOCK without other processes getting that too. Opening a master would make another one. */
static int open_for_output(const OpfLocalStreams *local, int stream)
{
  g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", local->fds[stream]);
  gboolean is_terminal = isatty(local->fds[stream]) && !ptsname(local->fds[stream]);
  int fd = is_terminal ? open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;

  return fd >= 0 ? fd : copy_of(local, stream);
}

void opf_local_streams_connect(OpfLocalStreams *local, OpfRemoteStreams *streams)
{
  opf_remote_streams_receive(streams, OPF_WIRE_OUTPUT, open_for_output(local, STDOUT_FILENO));
  if (!(local->kinds & OPF_WIRE_ERRORS_ARE_OUTPUT))
    opf_remote_streams_receive(streams, OPF_WIRE_ERRORS, open_for_output(local, STDERR_FILENO));
}

/* In a shell's job, Ctrl+C stays a signal, so that opflame-cli hears of it too. */
static void pass_keys(OpfLocalStreams *local)
{
  struct termios modes;

  if (!may_set_modes(local) || tcgetattr(local->fds[STDIN_FILENO], &modes) != 0 ||
      (local->has_changed_modes && !(modes.c_lflag & ICANON)))
    return;
  local->modes = modes;
  local->has_changed_modes = TRUE;
  if (local->kinds & OPF_WIRE_OWN_TERMINAL)
    cfmakeraw(&modes);
  modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
  modes.c_iflag &= ~(tcflag_t)ICRNL;
  modes.c_cc[VMIN] = 1;
  modes.c_cc[VTIME] = 0;
  tcsetattr(local->fds[STDIN_FILENO], TCSANOW, &modes);
}

void opf_local_streams_pass_input(OpfLocalStreams *local, OpfRemoteStreams *streams)
{
  pass_keys(local);
  if (!local->passes_input)
    opf_remote_streams_send(streams, OPF_WIRE_INPUT, copy_of(local, STDIN_FILENO));
  local->passes_input = TRUE;
}
