/* The reports that students have handed in. Anyone may have written anything into them, so they are
 * read within limits, and all that comes of them is plain text and numbers. */
#pragma once

#include "query/lab-goal.h"

/* Its strings but `path` are valid UTF-8, and "" if the report does not have them. */
typedef struct {
  char *path;
  char *file;    /* the same as it is shown */
  char *problem; /* why it could not be read; else NULL */
  char *name, *title, *headline, *notes;

  /* Only the report of a lab has the rest. */
  char *lab;
  OpfLabOutcome outcome; /* OPF_N_LAB_OUTCOMES if there is none */
  char *measure, *unit;
  double before, after; /* NAN if unknown */
  GPtrArray *questions, *answers;
} OpfHandedIn;

/* Never NULL. */
OpfHandedIn *opf_handed_in_parse(const char *file, const char *html, gsize size);

/* Reads each of `paths` that is a file, and the HTML files in and under each that is a folder,
 * where it follows no links. Returns an array that owns them, sorted by lab and name. It fails only
 * if one of `paths` does not exist. */
GPtrArray *opf_handed_in_collect(const char *const *paths, GError **error);

/* How many times smaller the measure has become. NAN if that is unknown or does not count. */
double opf_handed_in_gain(const OpfHandedIn *report);

void opf_handed_in_free(OpfHandedIn *report);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfHandedIn, opf_handed_in_free)
