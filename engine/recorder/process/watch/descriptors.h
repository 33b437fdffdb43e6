/* Says what another process's file descriptor leads to. */
#pragma once

#include "model/rows.h"

typedef struct {
  guint32 inode;    /* 0 for anything else */
  const char *list; /* its file in /proc/PID/net */
} OpfNetworkSocket;

typedef struct {
  OpfCauseKind kind;
  char *name; /* a path, or NULL; the caller frees */
  OpfNetworkSocket socket;
} OpfDescriptor;

OpfDescriptor opf_descriptor_describe(guint32 pid, guint32 tid, guint32 fd);
