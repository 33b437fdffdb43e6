/* The installed exercises, as docs/labs.md describes them. Any thread may call these. */
#pragma once

#include <gio/gio.h>

#include "query/lab-goal.h"

/* Immutable and reference counted. */
typedef struct {
  char *id;              /* the name of its folder */
  char *folder;          /* where it is installed */
  char *command;         /* as it would be typed, in the student's copy */
  char *source;          /* the name of the file to edit */
  GStrv events;          /* to sample where the machine has them all; or NULL */
  char *build;           /* a shell's command, for where make cannot be used; or NULL */
  char *interpreter;     /* the program that it needs in place of a compiler, or NULL */
  char *simulated_event; /* that a simulation of it opens on; NULL if none is offered */
  OpfLabGoal goal;       /* its measure is interned */
  gboolean records_waiting, records_allocations;
  int order, edition;
} OpfLab;

/* An array that owns its OpfLab pointers, in the order to offer them in. A lab that cannot be read
 * is left out, with a message on standard error. */
GPtrArray *opf_labs_list(void);

OpfLab *opf_lab_ref(const OpfLab *lab);
void opf_lab_unref(OpfLab *lab);

/* The English guide, and the symbolic icon. The caller frees both. */
GFile *opf_lab_guide(const OpfLab *lab);
GIcon *opf_lab_icon(const OpfLab *lab);

/* The guide that fits a student's copy: their own, if the program has been rewritten since. */
GFile *opf_lab_guide_for_copy(const OpfLab *lab, const char *folder);

/* Makes `folder`, and copies there those of the lab's files that it lacks, with the guide in the
 * user's language. It never changes a file of the student's. */
gboolean opf_lab_copy(const OpfLab *lab, const char *folder, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfLab, opf_lab_unref)
