/* Separation: a filter's weights by stack, once for each process, thread, CPU or the like. */
#pragma once

#include "query/filter/filter.h"

typedef struct {
  /* The process, thread, CPU, module, run or state; for a thread name, rank or host, the first
   * thread or run that has it. OPF_NONE for the samples that have none. */
  guint32 id;
  const char *name;  /* "heavy worker", "3" */
  const char *label; /* "heavy worker (4121)", "CPU 3"; people see opf_group_title() */
  OpfCost cost;
  const OpfCell *cells;
  gsize n_cells;
} OpfGroup;

/* Only groups with samples, by id, or by number for ranks. */
typedef struct {
  OpfFilter *filter;
  OpfSeparation separation;
  const OpfGroup *groups;
  guint32 n_groups;
} OpfGroups;

/* OPF_SEPARATE_NONE gives one group, or none if no sample passes. */
OpfGroups *opf_groups_new(const OpfFilter *filter, OpfSeparation separation,
                          GCancellable *cancellable, GError **error);

/* Groups without cells, which were added up elsewhere. It takes `list`, whose OpfGroup items have
 * an id and a cost, and keeps their order. */
OpfGroups *opf_groups_adopt(const OpfFilter *filter, OpfSeparation separation, GArray *list);

/* Groups that are only names, without an id or cells: for a tree that joins two profiles. */
OpfGroups *opf_groups_new_named(const OpfFilter *filter, const GPtrArray *names);
void opf_groups_free(OpfGroups *groups);

/* What a group with this id has for its `name` and its `label`. The caller frees. */
char *opf_group_name(const OpfProfile *profile, OpfSeparation separation, guint32 id);
char *opf_group_label(const OpfProfile *profile, OpfSeparation separation, guint32 id);

/* Whether the profile has what a separation needs: threads, CPUs, several runs, waits. */
gboolean opf_separation_applies(OpfSeparation separation, const OpfProfile *profile);

/* The names for options and settings, such as "thread-name", by OpfSeparation and then NULL. */
extern const char *const opf_separation_names[];

/* The same for OpfThreadState. */
extern const char *const opf_thread_state_names[];

/* "heavy worker (4121)", for a process or a thread. The caller frees. */
char *opf_task_label(const char *name, guint32 id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfGroups, opf_groups_free)
