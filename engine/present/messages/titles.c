#include "config.h"

#include "present/messages/titles.h"

#include <glib/gi18n.h>

#include "present/messages/account-text.h"
#include "query/account/programs.h"
#include "query/names.h"

const char *opf_separation_title(OpfSeparation separation)
{
  static const char *const titles[] = {
      N_("Merged"), N_("Process"), N_("Thread"), N_("Thread Name"), N_("CPU"),
      N_("Module"), N_("Run"),     N_("Rank"),   N_("Host"),        N_("State"),
  };
  return _(titles[separation]);
}

const char *opf_thread_state_title(OpfThreadState state)
{
  static const char *const titles[] = {N_("running"), N_("sleeping"), N_("preempted")};
  return _(titles[state]);
}

char *opf_group_title(const OpfProfile *profile, OpfSeparation separation, guint32 id)
{
  g_autofree char *name = opf_group_name(profile, separation, id);

  switch (id == OPF_NONE ? OPF_SEPARATE_NONE : separation) {
  case OPF_SEPARATE_PROCESS:
    return opf_task_label(name, profile->processes[id].pid);
  case OPF_SEPARATE_THREAD:
    return opf_task_label(name, profile->threads[id].tid);
  case OPF_SEPARATE_CPU:
    return g_strdup_printf(_("CPU %s"), name);
  case OPF_SEPARATE_RUN:
    return g_strdup_printf(_("Run %s"), name);
  case OPF_SEPARATE_RANK:
    return g_strdup_printf(_("Rank %s"), name);
  case OPF_SEPARATE_STATE:
    return g_strdup(opf_thread_state_title(id));
  default:
    return g_steal_pointer(&name);
  }
}

char *opf_cost_column_title(const OpfCosts *costs, const OpfCostColumn *column)
{
  if (costs->separation == OPF_SEPARATE_NONE)
    return g_strdup(opf_event_title(column->name));
  return column->group == OPF_OTHER_GROUPS
             ? g_strdup(_("Others"))
             : opf_group_title(costs->filter->profile, costs->separation, column->group);
}

static const char *group_node_title(const OpfTree *tree, const OpfGroup *group)
{
  OpfSeparation separation = tree->groups->separation;

  if (separation != OPF_SEPARATE_CPU && separation != OPF_SEPARATE_RUN &&
      separation != OPF_SEPARATE_RANK && separation != OPF_SEPARATE_STATE)
    return group->label;
  /* Callers borrow the title. These few are the same from one profile to the next. */
  g_autofree char *title = opf_group_title(tree->filter->profile, separation, group->id);
  return g_intern_string(title);
}

const char *opf_wait_node_title(OpfThreadState state)
{
  return state == OPF_THREAD_PREEMPTED ? _("[preempted]") : _("[sleeping]");
}

const char *opf_tree_title(const OpfTree *tree, guint32 node)
{
  guint32 id = tree->nodes[node].id;

  switch (tree->nodes[node].kind) {
  case OPF_NODE_ROOT:
    return _("all");
  case OPF_NODE_GROUP:
    return group_node_title(tree, &tree->groups->groups[id]);
  case OPF_NODE_WAIT:
    return opf_wait_node_title(id);
  default:
    return opf_tree_name(tree, node);
  }
}

char *opf_flame_box_title(const OpfTree *tree, const OpfFlameBox *box)
{
  guint count = box->n_folded + 1;
  g_autofree char *module = opf_library_stem(opf_tree_module_name(tree, box->node));

  switch (box->fold) {
  case OPF_FOLD_START_UP:
    return g_strdup_printf(ngettext("start-up · %u frame", "start-up · %u frames", count), count);
  case OPF_FOLD_UNNAMED:
    /* Translators: %s is a program or a library. */
    return g_strdup_printf(ngettext("%s · %u unnamed frame", "%s · %u unnamed frames", count),
                           module, count);
  default:
    return opf_fitted_name(opf_tree_title(tree, box->node));
  }
}

char *opf_process_title(const OpfProfile *profile, OpfProcessId process)
{
  const OpfProcess *row = &profile->processes[process];
  g_autofree char *label = opf_process_label(profile, process);

  for (OpfProcessId other = 0; other < profile->n_processes && g_str_equal(label, row->name);
       other++)
    if (other != process && profile->processes[other].run == row->run &&
        g_str_equal(profile->processes[other].name, row->name))
      return opf_task_label(row->name, row->pid);
  return g_steal_pointer(&label);
}

/* The many compilers of a build differ only in the files that they work on. */
static char *task_title(const OpfProfile *profile, OpfProcessId owner, const char *name, guint32 id)
{
  const OpfProcess *process = &profile->processes[owner];
  gboolean is_step =
      process->parent != OPF_NONE && id == process->pid && g_str_equal(name, process->name);
  g_autofree char *label = is_step ? opf_process_label(profile, owner) : g_strdup(name);
  return g_strdup_printf("%s (%u)", label, id);
}

char *opf_track_title(const OpfTracks *tracks, const OpfTrack *track)
{
  const OpfProfile *profile = tracks->profile;

  switch (track->kind) {
  case OPF_TRACK_PROCESS: {
    const OpfProcess *process = &profile->processes[track->id];
    return task_title(profile, track->id, process->name, process->pid);
  }
  case OPF_TRACK_THREAD: {
    const OpfThread *thread = &profile->threads[track->id];
    return task_title(profile, thread->process, thread->name, thread->tid);
  }
  case OPF_TRACK_CPU:
    return g_strdup_printf(_("CPU %u"), track->id);
  default:
    return g_strdup(_("All samples"));
  }
}
