#include "recorder/remote/board/terminal.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/fd.h"

gboolean opf_board_open_terminal(int *ends)
{
  g_auto(OpfFd) master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
  const char *name = master >= 0 && unlockpt(master) == 0 ? ptsname(master) : NULL;

  ends[1] = name ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
  ends[0] = ends[1] >= 0 ? g_steal_fd(&master) : -1;
  return ends[0] >= 0;
}
