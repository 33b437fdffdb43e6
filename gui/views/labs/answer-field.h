/* The field under one of a guide's questions. It saves by itself.
 *
 * Signals:
 *   "changed" () */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

#define OPF_TYPE_ANSWER_FIELD (opf_answer_field_get_type())
G_DECLARE_FINAL_TYPE(OpfAnswerField, opf_answer_field, OPF, ANSWER_FIELD, GtkBox)

/* `folder` and `key` are as in state/lab-answers.h. The question is its accessible name. */
GtkWidget *opf_answer_field_new(OpfState *state, const char *folder, const char *key,
                                const char *question);

gboolean opf_answer_field_is_answered(OpfAnswerField *self);

/* Saves at once what would be saved in a moment. */
void opf_answer_field_save(OpfAnswerField *self);
