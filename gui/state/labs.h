/* The installed exercises, as docs/labs.md describes them. Any thread may call these. */
#pragma once

#include <gio/gio.h>

/* Immutable and reference counted. */
typedef struct {
  char *id;      /* the name of its folder */
  char *folder;  /* where it is installed */
  char *command; /* as it would be typed, in the student's copy */
  char *source;  /* the name of the file to edit */
  GStrv events;  /* to sample where the machine has them all; or NULL */
  gboolean records_waiting;
  int order;
} OpfLab;

/* An array that owns its OpfLab pointers, in the order to offer them in. A lab that cannot be read
 * is left out, with a message on standard error. */
GPtrArray *opf_labs_list(void);

OpfLab *opf_lab_ref(const OpfLab *lab);
void opf_lab_unref(OpfLab *lab);

/* The English guide, and the symbolic icon. The caller frees both. */
GFile *opf_lab_guide(const OpfLab *lab);
GIcon *opf_lab_icon(const OpfLab *lab);

/* Makes `folder`, and copies there those of the lab's files that it lacks, with the guide in the
 * user's language. It never changes a file that exists. */
gboolean opf_lab_copy(const OpfLab *lab, const char *folder, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfLab, opf_lab_unref)
