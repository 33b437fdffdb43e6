/* A library to preload. It prints the name that each thread is given, in both of GLib's ways. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int pthread_setname_np(pthread_t thread, const char *name)
{
  dprintf(STDERR_FILENO, "%s\n", name);
  return 0;
}

int prctl(int option, ...)
{
  long words[4];
  va_list rest;

  va_start(rest, option);
  for (int i = 0; i < 4; i++)
    words[i] = va_arg(rest, long);
  va_end(rest);
  return option == PR_SET_NAME
             ? pthread_setname_np(pthread_self(), (const char *)words[0])
             : (int)syscall(SYS_prctl, option, words[0], words[1], words[2], words[3]);
}
