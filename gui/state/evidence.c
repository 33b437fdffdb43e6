#include "state/evidence.h"

static void choose_part(OpfQuery *query, const OpfRunAccount *account, OpfAccountPart part)
{
  const OpfFilter *all = account->filter;
  const OpfSource *source = &all->sources[part >= OPF_ACCOUNT_WAITING ? all->n_sources - 1 : 0];

  opf_query_set_event(query, all->profile->events[source->event].name);
  opf_query_set_ids(query, OPF_SET_ACCOUNT_PARTS, &(guint32){part}, 1);
}

static void select_site(OpfState *state, OpfLocationId site)
{
  if (site == OPF_NONE)
    return;

  const OpfLocation *location = &opf_state_get_profile(state)->locations[site];
  opf_state_select_line(state, location->function, location->line > 0 ? location->file : OPF_NONE,
                        location->line);
}

static gboolean is_only_part(const OpfQuery *query, OpfAccountPart part)
{
  return query->sets[OPF_SET_ACCOUNT_PARTS]->len == 1 &&
         opf_query_allows(query, OPF_SET_ACCOUNT_PARTS, part);
}

void opf_evidence_toggle_part(OpfState *state, OpfAccountPart part, const OpfQuery *earlier)
{
  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(state));

  if (!is_only_part(query, part)) {
    choose_part(query, opf_state_get_findings(state)->account, part);
  } else if (earlier) {
    const GArray *parts = earlier->sets[OPF_SET_ACCOUNT_PARTS];
    opf_query_set_event(query, earlier->event);
    opf_query_set_ids(query, OPF_SET_ACCOUNT_PARTS, (const guint32 *)parts->data, parts->len);
  } else {
    opf_query_set_ids(query, OPF_SET_ACCOUNT_PARTS, NULL, 0);
  }
  opf_state_set_query(state, query);
  opf_state_select(state, OPF_NONE);
}

static void choose_running(OpfQuery *query, const OpfRunAccount *account)
{
  choose_part(query, account, OPF_ACCOUNT_OWN);
  opf_query_set_ids(query, OPF_SET_ACCOUNT_PARTS, NULL, 0);
}

static void choose_evidence(OpfQuery *query, const OpfFindings *findings, const OpfFinding *finding)
{
  const OpfFilter *filter = findings->filter;

  switch (finding->kind) {
  case OPF_FINDING_KERNEL:
    choose_part(query, findings->account, OPF_ACCOUNT_KERNEL);
    break;
  case OPF_FINDING_NOT_SAMPLED:
    choose_part(query, findings->account, OPF_ACCOUNT_NOT_SAMPLED);
    break;
  case OPF_FINDING_WAITING:
    choose_part(query, findings->account, OPF_ACCOUNT_WAITING);
    break;
  case OPF_FINDING_PREEMPTED:
    choose_part(query, findings->account, OPF_ACCOUNT_PREEMPTED);
    break;
  case OPF_FINDING_PROCESSES:
    choose_running(query, findings->account);
    if (finding->program.n_processes == 1)
      opf_query_set_ids(query, OPF_SET_PIDS,
                        &filter->profile->processes[finding->program.process].pid, 1);
    break;
  default:
    if (filter->has_waits || filter->query->sets[OPF_SET_ACCOUNT_PARTS]->len > 0)
      choose_running(query, findings->account);
  }
}

void opf_evidence_show_finding(OpfState *state, guint index)
{
  const OpfFindings *findings = opf_state_get_findings(state);
  const OpfFinding finding = findings->list[index];
  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(state));

  if (finding.kind == OPF_FINDING_HEAP)
    opf_query_set_event(query, finding.heap.event);
  else if (findings->is_whole_run && finding.kind != OPF_FINDING_NONE)
    choose_evidence(query, findings, &finding);
  opf_state_set_query(state, query);
  /* The first is what the selection follows by itself. */
  opf_state_select_line(state, index == 0 ? OPF_NONE : finding.function, finding.file,
                        finding.line);
}

void opf_evidence_show_wait(OpfState *state, const OpfWait *wait)
{
  const OpfFindings *findings = opf_state_get_findings(state);
  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(state));

  if (!findings->filter->has_waits || !opf_query_allows(query, OPF_SET_ACCOUNT_PARTS, wait->part))
    choose_part(query, findings->account, wait->part);
  opf_state_set_query(state, query);
  select_site(state, wait->site);
}

void opf_evidence_show_holder(OpfState *state, const OpfWait *wait)
{
  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(state));

  /* A thread may hold a lock while it runs or while it waits. */
  opf_query_set_event(query, opf_state_get_findings(state)->account->filter->event);
  for (OpfSet set = 0; set < OPF_N_SETS; set++)
    opf_query_set_ids(query, set, &wait->holder, set == OPF_SET_THREADS);
  opf_query_remove_transforms(query, OPF_TRANSFORM_FOCUS);
  opf_state_set_query(state, query);
  select_site(state, wait->holder_site);
}
