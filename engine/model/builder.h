/* Builds profiles. One thread at a time uses a builder. It copies strings, takes NULL for "", and
 * trusts its caller's indexes: rows from a file go through model/merger.h. */
#pragma once

#include "model/schema.h"

typedef struct OpfBuilder OpfBuilder;

OpfBuilder *opf_builder_new(void);
void opf_builder_free(OpfBuilder *builder);

/* All that was added so far. Later snapshots keep its indexes and share its memory. */
OpfProfile *opf_builder_snapshot(OpfBuilder *builder);

/* Adds a row of the table's type and returns its index. In a table whose rows are unique, a row
 * that is already there stays as it is, and its index is returned. */
guint32 opf_builder_add(OpfBuilder *builder, OpfTable table, const void *row);

/* Adds a row without looking for its like, for a frame whose location is still to come. */
guint32 opf_builder_append(OpfBuilder *builder, OpfTable table, const void *row);

/* Replaces a row. Earlier snapshots keep the old one. */
void opf_builder_set(OpfBuilder *builder, OpfTable table, guint32 index, const void *row);

/* A row, valid until its table next changes. */
const void *opf_builder_row(const OpfBuilder *builder, OpfTable table, guint32 index);
guint32 opf_builder_length(const OpfBuilder *builder, OpfTable table);

/* These find or add the usual rows. Modules and files are marked as own code by their paths. */
OpfEventId opf_builder_event(OpfBuilder *builder, const char *name, const char *unit);
OpfModuleId opf_builder_module(OpfBuilder *builder, const char *path, const char *build_id,
                               OpfModuleKind kind);
OpfFileId opf_builder_file(OpfBuilder *builder, OpfModuleId module, const char *path);
OpfStackId opf_builder_stack(OpfBuilder *builder, OpfStackId parent, OpfFrameId frame);

/* The module, with an empty path and name, of frames that belong to none. */
OpfModuleId opf_builder_no_module(OpfBuilder *builder);

/* A place in a function that has no file. */
OpfLocationId opf_builder_named_location(OpfBuilder *builder, OpfModuleId module, const char *name,
                                         OpfFunctionFlags flags);

/* A frame that has a name and no line. `address` may be OPF_NO_ADDRESS. */
OpfFrameId opf_builder_named_frame(OpfBuilder *builder, OpfModuleId module, guint64 address,
                                   const char *name);

/* Where a module's frames are while nothing names them: "[libfoo.so]", or "[unknown]". */
OpfLocationId opf_builder_unknown_location(OpfBuilder *builder, OpfModuleId module);

/* The "[truncated]" root for stacks that could not be followed to their own. */
OpfStackId opf_builder_truncated_root(OpfBuilder *builder);

/* Adds a warning about `subject`, which may be NULL. `format` is as for opf_message_new(), and its
 * code needs a row in present/messages/wordings.c. The second form returns the warning's index. */
void opf_builder_warn(OpfBuilder *builder, const char *subject, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
guint32 opf_builder_warn_valist(OpfBuilder *builder, const char *subject, const char *format,
                                va_list arguments) G_GNUC_PRINTF(3, 0);

/* Samples may come in any order. */
void opf_builder_add_sample(OpfBuilder *builder, OpfEventId event, const OpfSample *sample);

guint64 opf_builder_count_samples(const OpfBuilder *builder);

/* Forgets the samples so far, for a recorder that has them in a snapshot on its way to the disk. */
void opf_builder_drop_samples(OpfBuilder *builder);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfBuilder, opf_builder_free)
