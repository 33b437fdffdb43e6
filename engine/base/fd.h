/* A descriptor that closes itself: g_auto(OpfFd) fd = open(...). Give it away with g_steal_fd(). */
#pragma once

#include <errno.h>
#include <glib.h>
#include <unistd.h>

typedef int OpfFd;

/* Closes a descriptor unless it is negative, and sets it to -1. Keeps errno. */
static inline void opf_fd_clear(OpfFd *fd)
{
  int saved = errno;
  if (*fd >= 0)
    close(*fd);
  *fd = -1;
  errno = saved;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfFd, opf_fd_clear)
