/* What `annotate` has chosen to show, and the ways to write it. */
#pragma once

#include <stdio.h>

#include "query/annotate/choice.h"
#include "query/annotate/listing.h"
#include "query/annotate/source-finder.h"

/* A source file as it was found. */
typedef struct {
  OpfSourceFile *source; /* NULL if it could not be read */
  GError *error;         /* why not */
  GStrv lines;
  guint32 n_lines;
} OpfAnnotatedFile;

typedef struct {
  const OpfProfile *profile;
  GPtrArray *events;         /* of OpfSiteCosts */
  GArray *files, *functions; /* of OpfChosenCode; one of them is NULL */
  gboolean with_source;      /* whole files, or the source lines among the assembly */
  OpfSourceSearch search;
  OpfLocator *locator;
  OpfSyntax syntax;
  GHashTable *read_files; /* path and module → OpfAnnotatedFile */
} OpfAnnotation;

void opf_annotation_clear(OpfAnnotation *annotation);

/* Reads a file of `profile`, which is the annotation's or a listing's, once. Warns on standard
 * error if it has changed. The result stays the annotation's. */
const OpfAnnotatedFile *opf_annotation_read(OpfAnnotation *annotation, const OpfProfile *profile,
                                            OpfFileId file);

/* NULL if the file does not have the line. */
const char *opf_annotated_file_line(const OpfAnnotatedFile *file, guint32 line);

const OpfFilter *opf_annotation_filter(const OpfAnnotation *annotation, guint event);

void opf_annotation_write_text(OpfAnnotation *annotation, FILE *stream);
void opf_annotation_write_file_text(OpfAnnotation *annotation, const OpfChosenCode *chosen,
                                    FILE *stream);
void opf_annotation_write_json(OpfAnnotation *annotation, FILE *stream);

/* Writes each file that was found to FOLDER/PATH.annotated, and nothing outside `folder`. */
gboolean opf_annotation_write_folder(OpfAnnotation *annotation, const char *folder, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfAnnotation, opf_annotation_clear)
