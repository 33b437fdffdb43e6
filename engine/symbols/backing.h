/* What a namer knows of one module, and a job's work on it. Private to engine/symbols. */
#pragma once

#include "model/merger.h"
#include "symbols/namer.h"
#include "symbols/resolver.h"

/* The part of a module that one thread names. Each compilation unit belongs to one. */
typedef struct {
  OpfResolver *resolver;
  OpfMerger *merger; /* from the resolver's builder to the profile's */
  guint32 n_merged[OPF_N_TABLES];
} OpfShard;

typedef struct {
  OpfModuleId id;
  OpfModule row; /* as it was at first; its strings are the builder's */
  OpfNamerFlags flags;
  OpfLocator *locator;
  OpfBinary *binary, *debug;
  OpfKernel *kernel;
  GError *error; /* why there is no binary */

  /* Made by the first job that runs: */
  OpfModuleFiles *files;
  guint64 bias; /* of a vmlinux */
  OpfShard *shards;
  guint n_shards;
  GHashTable *source_paths; /* that were looked for */
} OpfBacking;

typedef struct {
  guint64 address;
  OpfFrameId frame;
  guint32 shard;          /* or OPF_NONE for a kernel's symbol */
  OpfLocationId location; /* in the shard's builder */
  guint64 caller;         /* see opf_namer_set_caller(); or 0 */
} OpfNameRequest;

typedef struct {
  const char *path;
  GBytes *text;
  gboolean changed;
} OpfSourceText;

typedef struct {
  OpfBacking *backing;
  GArray *requests;
  GArray *sources; /* OpfSourceText */
  /* To the requests that have shards. Neighbours are together, as they read the same memory. */
  OpfRangeIndex order;
} OpfWork;

OpfBacking *opf_backing_new(const OpfBuilder *builder, OpfModuleId module, OpfLocator *locator,
                            OpfNamerFlags flags);
void opf_backing_free(OpfBacking *backing);

gboolean opf_backing_is_whole_kernel(const OpfBacking *backing);

/* For a backing whose first work has been prepared. */
OpfResolver *opf_backing_resolver(OpfBacking *backing, guint shard);

OpfWork *opf_work_new(OpfBacking *backing);
void opf_work_free(OpfWork *work);

/* The steps of a job, in order. The first three may run on any thread. */

/* Opens the module's files if need be, and deals the requests out to shards. */
void opf_work_prepare(OpfWork *work);

/* Different shards may be answering at once. */
void opf_work_answer(OpfWork *work, OpfNameRequest *request);

void opf_work_read_sources(OpfWork *work);
void opf_work_apply(OpfWork *work, OpfBuilder *builder);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfBacking, opf_backing_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfWork, opf_work_free)
