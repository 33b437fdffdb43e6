/* Explains this machine to its user: what can be measured, what stands in the way, what helps. */
#pragma once

#include <glib.h>

#include "access/machine.h"

typedef enum {
  OPF_CHECK_FINE,
  OPF_CHECK_LIMITED, /* it works in part, or after a password */
  OPF_CHECK_BLOCKED,
} OpfCheckState;

typedef enum {
  OPF_CHECKS_TARGETS, /* what the user can profile */
  OPF_CHECKS_MACHINE, /* the settings behind that */
  OPF_N_CHECK_GROUPS,
} OpfCheckGroup;

/* All is translated, but for `id` and `command`. */
typedef struct {
  const char *id;
  OpfCheckGroup group;
  OpfCheckState state;
  const char *title;
  char *value;
  const char *meaning;
  const char *command; /* with which an administrator lifts the limit, or NULL */
} OpfCheck;

typedef struct {
  OpfMachine machine;
  GArray *checks; /* of OpfCheck, by group */
} OpfDiagnosis;

/* Tries events and asks polkit, without any prompt. It may block, so use a thread in a window. */
OpfDiagnosis *opf_diagnosis_new(void);
void opf_diagnosis_free(OpfDiagnosis *diagnosis);

const char *opf_check_group_title(OpfCheckGroup group);

/* The whole as plain text for a terminal or a bug report. The caller frees. */
char *opf_diagnosis_to_text(const OpfDiagnosis *diagnosis);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfDiagnosis, opf_diagnosis_free)
