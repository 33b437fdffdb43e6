/* Turns the capture that another machine sends into one of this machine's, and names its frames
 * from the builds that are here. Nothing that was sent is trusted: its paths lead to no file here,
 * and the command is the one that was asked for. One thread at a time uses an importer. */
#pragma once

#include "model/profile.h"
#include "recorder/options.h"

typedef struct OpfImporter OpfImporter;

/* `options` must outlive it. */
OpfImporter *opf_importer_new(const OpfRecordOptions *options);
void opf_importer_free(OpfImporter *importer);

/* Takes the next bytes. Returns a snapshot with the samples since the last one, for a capture
 * writer. After a failure it takes no more. */
OpfProfile *opf_importer_take(OpfImporter *importer, const guint8 *bytes, gsize size,
                              GError **error);

/* Whether the capture's end has come. */
gboolean opf_importer_is_whole(const OpfImporter *importer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfImporter, opf_importer_free)
