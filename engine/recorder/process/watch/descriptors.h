/* Says what another process's file descriptor leads to. */
#pragma once

#include "model/rows.h"

typedef struct {
  OpfCauseKind kind;
  gboolean is_remote; /* a connection over IP */
  char *name;         /* a path, or a socket's peer; or NULL. The caller frees. */
} OpfDescriptor;

OpfDescriptor opf_descriptor_describe(guint32 pid, guint32 tid, guint32 fd);
