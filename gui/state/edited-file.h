/* A text file that is edited in the window. It never loses an edit, nor writes over one that
 * another program made. Files are small, so the main thread may call all of this. */
#pragma once

#include <gio/gio.h>

typedef struct OpfEditedFile OpfEditedFile;

/* Refuses what is not a regular file of UTF-8 text within OPF_MAX_EDITED_BYTES. */
OpfEditedFile *opf_edited_file_open(const char *path, GError **error);
void opf_edited_file_free(OpfEditedFile *file);

const char *opf_edited_file_get_path(const OpfEditedFile *file);

/* The text that edits start from: the file as it was last read or saved. */
const char *opf_edited_file_get_base(const OpfEditedFile *file);

/* The edited text that an earlier window left unsaved, or NULL. The caller frees. */
char *opf_edited_file_take_draft(OpfEditedFile *file);

/* Keeps unsaved text in the user's data folder, where it outlives this program. */
gboolean opf_edited_file_keep_draft(OpfEditedFile *file, const char *text, GError **error);

/* Whether the file holds something other than the base. One that was deleted does not. */
gboolean opf_edited_file_has_changed(const OpfEditedFile *file);

/* Fails with G_IO_ERROR_WRONG_ETAG if the file has changed. */
gboolean opf_edited_file_save(OpfEditedFile *file, const char *text, GError **error);

/* Makes the file as it is now the base. */
gboolean opf_edited_file_reload(OpfEditedFile *file, GError **error);

/* These settle a conflict between `text` and a file that has changed. The version that gives way is
 * kept in a new file beside it, whose path they return. The caller frees. */
char *opf_edited_file_keep_mine(OpfEditedFile *file, const char *text, GError **error);
char *opf_edited_file_use_theirs(OpfEditedFile *file, const char *text, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfEditedFile, opf_edited_file_free)
