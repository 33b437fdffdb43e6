/* Which process a ring of marks belongs to. Its records have the pid that the process knows itself
 * by, and in a container, such as Flatpak's, that is not the recorder's pid for it. */
#pragma once

#include "recorder/process/run-state.h"

/* `command` is the launched command's pid. Only it and its descendants have the socket, but a
 * recording of the whole system knows other processes too. `id` may be OPF_NONE. */
gboolean opf_may_send_marks(const OpfRunState *run, guint32 command, OpfProcessId id);

/* `ring` is the inode of the ring. Returns OPF_NONE if
 * the process is in a container and has ended. */
OpfProcessId opf_find_mark_sender(const OpfRunState *run, guint32 command, guint32 own_pid,
                                  guint64 ring);
