#include "broker/protocol.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union {
  struct cmsghdr header;
  char bytes[CMSG_SPACE(sizeof(int))];
} Control;

void opf_broker_close(int fd)
{
  int saved = errno;
  if (fd >= 0)
    close(fd);
  errno = saved;
}

int opf_broker_send(int channel, const void *message, size_t size, int fd)
{
  Control control = {.bytes = {0}};
  struct iovec data = {(void *)message, size};
  struct msghdr header = {.msg_iov = &data, .msg_iovlen = 1};

  if (fd >= 0) {
    control.header.cmsg_len = CMSG_LEN(sizeof fd);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    header.msg_control = &control;
    header.msg_controllen = sizeof control;
  }
  return TEMP_FAILURE_RETRY(sendmsg(channel, &header, MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

int opf_broker_receive(int channel, void *message, size_t size, int *fd)
{
  Control control = {.bytes = {0}};
  struct iovec data = {message, size};
  /* Without the padding there is room for one descriptor, and the kernel drops any others. */
  struct msghdr header = {.msg_iov = &data,
                          .msg_iovlen = 1,
                          .msg_control = &control,
                          .msg_controllen = CMSG_LEN(sizeof *fd)};

  *fd = -1;
  ssize_t got = TEMP_FAILURE_RETRY(recvmsg(channel, &header, MSG_CMSG_CLOEXEC));
  if (got > 0 && control.header.cmsg_level == SOL_SOCKET &&
      control.header.cmsg_type == SCM_RIGHTS && control.header.cmsg_len == CMSG_LEN(sizeof *fd))
    memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
  if ((size_t)got == size && !(header.msg_flags & (MSG_TRUNC | MSG_CTRUNC)))
    return 0;

  if (got <= 0)
    errno = EPIPE;
  else
    errno = (header.msg_flags & MSG_CTRUNC) && *fd < 0 ? EMFILE : EMSGSIZE;
  opf_broker_close(*fd);
  *fd = -1;
  return -1;
}
