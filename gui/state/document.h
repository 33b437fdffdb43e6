/* A profile and where it came from. */
#pragma once

#include "model/profile.h"

/* All is NULL if there is none. */
typedef struct {
  OpfProfile *profile;
  char *path;  /* NULL if several files were opened together */
  char *title; /* plain text */
} OpfDocument;

/* Replaces `document` by a copy of `value`, or empties it if that is NULL. */
void opf_document_set(OpfDocument *document, const OpfDocument *value);

/* Replaces `document` by one of this profile, with a title made from its label, its command or
 * `path`. */
void opf_document_set_profile(OpfDocument *document, const OpfProfile *profile, const char *path);

/* Whether it holds a profile from this path. */
gboolean opf_document_is_from(const OpfDocument *document, const char *path);

/* The profile's latest run if that launched a command, else NULL. */
const OpfRun *opf_document_launch(const OpfDocument *document);

/* The title, with no more of a command line in it than is harmless. The caller frees. */
char *opf_document_title_to_share(const OpfDocument *document);

/* Whether both launched the same command in the same folder. */
gboolean opf_documents_share_command(const OpfDocument *a, const OpfDocument *b);

/* Takes a profile that was just read, or NULL, and returns it with its threads called after their
 * entry functions. That may scan every sample, so the job that reads the profile calls this. */
OpfProfile *opf_document_name_threads(OpfProfile *taken);
