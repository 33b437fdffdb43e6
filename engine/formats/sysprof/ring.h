/* The ring in shared memory that a thread of the program writes Sysprof's records to.
 *
 * Sysprof's library waits for up to a second when its ring is full. This ring never looks full: its
 * header names a reading position beyond the end, and the true one is private. So the writer goes
 * round and round whatever becomes of the reader, and the reader finds out if it was overtaken.
 *
 * The library does not clear the unused places in a record of counters, where the old bytes of an
 * earlier round could pass for values. So the reader spoils what it has read. It cannot use zeros:
 * the library reads back the length of the record that it has just written, and aborts if that is
 * 0.
 *
 * Nothing in the ring is trusted, and its size is sealed. */
#pragma once

#include <glib.h>

typedef struct OpfSysprofRing OpfSysprofRing;

/* These two return a descriptor or -1, and make system calls only, so they are safe after a fork.
 * The first makes a ring whose `size` is a multiple of the page size. The second takes the name of
 * that descriptor in /proc, and gives the one to send to the program. */
int opf_sysprof_ring_create(guint32 size);
int opf_sysprof_ring_open_for_writer(const char *path);

/* The reader. It takes over the descriptor that the ring was made with, even if it returns NULL. */
OpfSysprofRing *opf_sysprof_ring_new(int fd, guint32 size);
void opf_sysprof_ring_free(OpfSysprofRing *ring);

/* Moves the new records to the end of `records`. Returns FALSE, and adds nothing, if the writer has
 * overwritten some or has damaged the header. Reading then goes on after the writer's next record.
 */
gboolean opf_sysprof_ring_read(OpfSysprofRing *ring, GByteArray *records);

/* Whether the writer has moved since the last reading. It takes no system call, but misses a writer
 * that has gone exactly once round. */
gboolean opf_sysprof_ring_has_news(const OpfSysprofRing *ring);

/* Whether no process can write to it any more. */
gboolean opf_sysprof_ring_is_abandoned(const OpfSysprofRing *ring);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfSysprofRing, opf_sysprof_ring_free)
