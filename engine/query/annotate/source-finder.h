/* Finds the text of a profile's source files. It reads the disk, so call it off the main thread.
 * The paths may come from a stranger: only regular files are ever opened. */
#pragma once

#include "model/profile.h"

/* Where else to look. Either list may be NULL. */
typedef struct {
  const char *const *folders;  /* each is tried with ever shorter ends of the recorded path */
  const char *const *mappings; /* "OLD=NEW" replaces the leading folders OLD; the first fit wins */
} OpfSourceSearch;

typedef enum {
  OPF_SOURCE_CURRENT,
  OPF_SOURCE_EDITED,  /* the text is the capture's and is right, but the file now differs */
  OPF_SOURCE_CHANGED, /* the text is newer than the binary, so its lines may not match */
} OpfSourceAge;

typedef struct {
  GBytes *text;
  char *path; /* of the file on this machine, absolute; NULL if only the capture has it */
  OpfSourceAge age;
} OpfSourceFile;

/* Prefers the capture's own copy. Returns NULL with an error that names the file and the cause. */
OpfSourceFile *opf_source_file_find(const OpfProfile *profile, OpfFileId file,
                                    const OpfSourceSearch *search, GError **error);
void opf_source_file_free(OpfSourceFile *source);

/* The mapping that leads from a recorded path to where the user found the file, and so from its
 * neighbours to theirs. The caller frees. */
char *opf_source_mapping_learn(const char *recorded, const char *found);

/* The mapping from one prefix to another. The caller frees. */
char *opf_source_mapping_new(const char *old_prefix, const char *new_prefix);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfSourceFile, opf_source_file_free)
