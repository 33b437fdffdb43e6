/* Asks what an HTML report should say beside the measurements. */
#pragma once

#include <gtk/gtk.h>

#include "present/hand-in.h"

#define OPF_TYPE_REPORT_DIALOG (opf_report_dialog_get_type())
G_DECLARE_FINAL_TYPE(OpfReportDialog, opf_report_dialog, OPF, REPORT_DIALOG, GtkDialog)

/* It owns its strings. */
typedef struct {
  char *title, *author, *notes;
  gboolean compares, with_source;
} OpfReportAnswers;

/* It leaves the window usable, to look up answers. It ends with its parent, and until then only
 * hides, so that what was typed is not lost. Saving is GTK_RESPONSE_ACCEPT. */
OpfReportDialog *opf_report_dialog_new(GtkWindow *parent);

/* The suggested `title` and `notes` replace what was typed only if they differ from the last ones.
 * `baseline` is the title of the run to compare with, or NULL. */
void opf_report_dialog_ask(OpfReportDialog *self, const char *title, const char *notes,
                           const char *baseline);

/* Says how many of a lab's questions are answered, or nothing if `hand_in` is NULL. `author` is the
 * name that the student gave last time, or "". */
void opf_report_dialog_set_lab(OpfReportDialog *self, const OpfHandIn *hand_in, const char *author);

/* The caller frees the strings. */
OpfReportAnswers opf_report_dialog_get_answers(OpfReportDialog *self);
