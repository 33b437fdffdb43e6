#include "query/account/findings.h"

#include "model/own-code.h"
#include "model/shortener.h"
#include "query/account/branches.h"
#include "query/account/interpreted.h"
#include "query/account/phases.h"
#include "query/account/sites.h"
#include "query/boot/boot.h"
#include "query/costs/costs.h"

/* The least shares of the whole that are worth a finding: for code or a wait, and for the rest. */
#define LEAST_SHARE 0.05
#define LEAST_VAGUE_SHARE 0.1
#define LEAST_CROWDED_SHARE 0.03
#define STRAY_SHARE 0.005
/* A function with this share of the running time needs no branch to be named in its place. */
#define DOMINANT_SHARE 0.2
/* A line or a name stands for a finding if it has this much of it. */
#define MOST 0.75

/* People notice stalls of a main thread that are so long, or so many. */
#define NOTICED_STALL (100 * OPF_NS_PER_MS)
#define NOTICED_STALLS 3

static const OpfFinding no_finding = {
    .kind = OPF_FINDING_NONE,
    .function = OPF_NONE,
    .location = OPF_NONE,
    .file = OPF_NONE,
    .thread = OPF_NONE,
};

static OpfFinding finding_of(OpfFindingKind kind, double weight)
{
  OpfFinding finding = no_finding;

  finding.kind = kind;
  finding.weight = weight;
  return finding;
}

static void set_place(OpfFinding *finding, const OpfProfile *profile, OpfLocationId id)
{
  if (id == OPF_NONE)
    return;

  const OpfLocation *location = &profile->locations[id];
  finding->function = location->function;
  if (opf_location_is_own_line(profile, location)) {
    finding->location = id;
    finding->file = location->file;
    finding->line = location->line;
  }
}

/* Keeps the heaviest, in order. */
static void offer(OpfFindings *findings, OpfFinding finding)
{
  guint place = findings->length;

  if (!(finding.weight > 0))
    return;
  for (; place > 0 && findings->list[place - 1].weight < finding.weight; place--)
    if (place < OPF_MAX_FINDINGS)
      findings->list[place] = findings->list[place - 1];
  if (place < OPF_MAX_FINDINGS)
    findings->list[place] = finding;
  findings->length = MIN(findings->length + 1, OPF_MAX_FINDINGS);
}

static OpfFinding finding_of_code(const OpfProfile *profile, const OpfHotCode *code)
{
  OpfFinding finding = finding_of(OPF_FINDING_OWN_FUNCTION, code->weight);

  finding.function = code->function;
  set_place(&finding, profile, code->line);
  if (!opf_function_is_own(profile, code->function)) {
    finding.kind = OPF_FINDING_FUNCTION;
  } else if (code->line_weight >= MOST * code->weight) {
    finding.kind = OPF_FINDING_OWN_LINE;
    finding.weight = code->line_weight;
  } else {
    finding.is_spread = TRUE;
  }
  return finding;
}

/* Here and below, `weights` are of OpfCodeWeight. */
static OpfFinding hottest_code(const OpfProfile *profile, const GArray *weights)
{
  g_autoptr(GArray) hot = opf_hot_functions(profile, weights, 1);
  return hot->len > 0 ? finding_of_code(profile, (const OpfHotCode *)hot->data) : no_finding;
}

static gboolean is_found(const OpfFindings *findings, OpfFunctionId function)
{
  for (guint i = 0; i < findings->length; i++)
    if (findings->list[i].function == function)
      return TRUE;
  return FALSE;
}

static double sum_of(const GArray *weights)
{
  double sum = 0;

  for (guint i = 0; i < weights->len; i++)
    sum += g_array_index(weights, OpfCodeWeight, i).weight;
  return sum;
}

/* The least weight of a finding that names a function. Other programs' use of the CPUs makes a
 * function no less worth naming. */
static double least_weight(const OpfFindings *findings)
{
  double preempted =
      findings->is_whole_run ? findings->account->run.parts[OPF_ACCOUNT_PREEMPTED] : 0;
  return MAX(LEAST_SHARE * (findings->whole - preempted), LEAST_CROWDED_SHARE * findings->whole);
}

/* The phases of one compiler say why it is slow. In a build they would hide its longest steps. */
static gboolean is_phase_of_one_program(const OpfFindings *findings, OpfFunctionId function)
{
  guint n_programs = 0;

  for (guint i = 0; i < findings->length; i++)
    n_programs += findings->list[i].kind == OPF_FINDING_PROCESSES;
  return n_programs < 2 && opf_function_phase(findings->filter->profile, function);
}

/* The inside of Python's import means little, however much it takes. Its phase is named instead. */
static gboolean says_enough(const OpfProfile *profile, const OpfHotCode *hottest, double running)
{
  const OpfModule *module = &profile->modules[profile->functions[hottest->function].module];
  return hottest->weight >= DOMINANT_SHARE * running &&
         !g_str_has_prefix(module->name, "<frozen importlib");
}

static gboolean offer_code(OpfFindings *findings, GArray *weights, gboolean own_only,
                           gboolean without_kernel, GCancellable *cancellable, GError **error)
{
  const OpfProfile *profile = findings->filter->profile;
  double running = sum_of(weights), least = least_weight(findings);
  OpfInterpreted interpreted = opf_take_interpreted(weights);
  g_autoptr(GArray) hot = opf_hot_functions(profile, weights, OPF_MAX_FINDINGS);

  if (interpreted.weight >= least && !own_only) {
    OpfFinding finding = finding_of(OPF_FINDING_INTERPRETED, interpreted.weight);
    finding.language = interpreted.language;
    offer(findings, finding);
  }
  for (guint i = 0; i < hot->len; i++) {
    OpfFinding finding = finding_of_code(profile, &g_array_index(hot, OpfHotCode, i));
    if (finding.weight >= MAX(least, i > 0 ? LEAST_VAGUE_SHARE * running : 0) &&
        !(own_only && finding.kind == OPF_FINDING_FUNCTION))
      offer(findings, finding);
  }
  if (hot->len == 0 || says_enough(profile, (const OpfHotCode *)hot->data, running))
    return TRUE;
  if (opf_profile_whole(profile) != profile) {
    findings->needs_whole_stacks = TRUE;
    return TRUE;
  }

  OpfBranchWeights counted = {findings->filter, findings->account, findings->is_whole_run,
                              without_kernel};
  g_autoptr(GArray) branches = opf_big_branches(&counted, OPF_MAX_FINDINGS, cancellable, error);
  for (guint i = 0; branches && i < branches->len; i++) {
    const OpfHotCode *branch = &g_array_index(branches, OpfHotCode, i);
    OpfFinding finding = finding_of(OPF_FINDING_BRANCH, branch->weight);

    finding.function = branch->function;
    if (finding.weight >= least && !is_found(findings, branch->function) &&
        (!own_only || opf_function_is_own(profile, branch->function) ||
         is_phase_of_one_program(findings, branch->function)))
      offer(findings, finding);
  }
  return branches != NULL;
}

/* A finding about a part of the account, at the code that has most of `weights`, if any has. */
static OpfFinding finding_of_part(const OpfFindings *findings, OpfFindingKind kind, GArray *weights)
{
  const OpfProfile *profile = findings->filter->profile;
  OpfFinding finding = finding_of(kind, sum_of(weights));

  opf_take_interpreted(weights);
  g_autoptr(GArray) hot = opf_hot_functions(profile, weights, 1);
  const OpfHotCode *code = (const OpfHotCode *)hot->data;
  if (hot->len > 0 && code->weight >= MAX(finding.weight / 3, least_weight(findings))) {
    finding.function = code->function;
    finding.is_spread = code->weight < MOST * finding.weight;
    set_place(&finding, profile, code->line);
  }
  return finding;
}

/* Moves the kernel's time from `weights` into a finding, if there is enough of it. Returns
 * whether there is. */
static gboolean offer_kernel(OpfFindings *findings, GArray *weights)
{
  const OpfRunAccount *account = findings->account;
  const OpfProfile *profile = findings->filter->profile;
  g_autoptr(GArray) in_kernel = g_array_new(FALSE, FALSE, sizeof(OpfCodeWeight));
  gboolean has_stacks =
      !(profile->events[account->filter->sources[0].event].flags & OPF_EVENT_WITHOUT_KERNEL);
  double kernel = account->run.parts[OPF_ACCOUNT_KERNEL];

  /* With its stacks, the lesser part of a line's time is better told as that line's. */
  if (kernel < LEAST_VAGUE_SHARE * findings->whole || (has_stacks && kernel < sum_of(weights) / 3))
    return FALSE;
  for (guint i = 0; i < weights->len; i++) {
    OpfCodeWeight *code = &g_array_index(weights, OpfCodeWeight, i);
    if (code->kind.part == OPF_ACCOUNT_KERNEL) {
      g_array_append_vals(in_kernel, code, 1);
      code->weight = 0;
    }
  }
  offer(findings, finding_of_part(findings, OPF_FINDING_KERNEL, in_kernel));
  return TRUE;
}

static void offer_preemption(OpfFindings *findings)
{
  const OpfRunAccount *account = findings->account;

  if (account->run.parts[OPF_ACCOUNT_PREEMPTED] < LEAST_VAGUE_SHARE * findings->whole)
    return;

  g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(OpfCodeWeight));
  for (guint i = 0; i < account->waits->len; i++) {
    const OpfWaitCell *cell = &g_array_index(account->waits, OpfWaitCell, i);
    if (cell->part == OPF_ACCOUNT_PREEMPTED)
      g_array_append_vals(weights, &(OpfCodeWeight){cell->kind, cell->explained}, 1);
  }
  offer(findings, finding_of_part(findings, OPF_FINDING_PREEMPTED, weights));
}

/* The rows of one kind and place make one finding, such as a line that reads many files. */
static void offer_waits(OpfFindings *findings)
{
  const OpfWaits *waits = findings->waits;
  g_autoptr(GArray) merged = g_array_new(FALSE, FALSE, sizeof(OpfFinding));
  g_auto(OpfIdMap) indexes = {0};

  for (guint32 row = 0; row < waits->n_rows; row++) {
    const OpfWait *wait = &waits->rows[row];
    guint64 key = opf_id_pair(wait->cause_kind, wait->site);

    if (wait->part != OPF_ACCOUNT_WAITING || opf_wait_is_handed_on(wait))
      continue;
    if (opf_id_map_get(&indexes, key) == OPF_NONE) {
      OpfFinding finding = finding_of(OPF_FINDING_WAITING, 0);
      opf_id_map_set(&indexes, key, merged->len);
      g_array_append_val(merged, finding);
    }
    OpfFinding *finding = &g_array_index(merged, OpfFinding, opf_id_map_get(&indexes, key));
    finding->weight += wait->explained;
    if (wait->explained > finding->wait.explained)
      finding->wait = *wait;
  }
  for (guint i = 0; i < merged->len; i++) {
    OpfFinding finding = g_array_index(merged, OpfFinding, i);
    OpfWait *wait = &finding.wait;

    double least = wait->cause_kind == OPF_CAUSE_UNSEEN ? LEAST_VAGUE_SHARE * findings->whole
                                                        : least_weight(findings);
    if (!(finding.weight > 0 && finding.weight >= least))
      continue;
    if (wait->explained < MOST * finding.weight)
      wait->name = "";
    else
      finding.thread = wait->thread;
    finding.is_spread = wait->site_weight < MOST * wait->cost.weight;
    if (finding.weight * wait->site_weight / wait->cost.weight >= least_weight(findings))
      set_place(&finding, findings->filter->profile, wait->site);
    offer(findings, finding);
  }
}

static gboolean offer_programs(OpfFindings *findings)
{
  /* One who has chosen a process wants to see inside it. */
  if (findings->filter->thread_passes)
    return FALSE;

  g_autoptr(GArray) programs =
      opf_long_programs(findings->account, LEAST_VAGUE_SHARE * findings->whole);

  /* A script that only starts Java, Node or Python has nothing to tell. */
  const OpfProgramTime *only = programs->len == 1 ? (const OpfProgramTime *)programs->data : NULL;
  if (only && only->n_processes == 1 && only->time >= MOST * findings->whole &&
      opf_process_has_scripts(findings->filter->profile, only->process))
    return FALSE;

  for (guint i = 0; i < programs->len; i++) {
    const OpfProgramTime *program = &g_array_index(programs, OpfProgramTime, i);
    OpfFinding finding = finding_of(OPF_FINDING_PROCESSES, MIN(program->time, findings->whole));

    finding.program = *program;
    offer(findings, finding);
  }
  return programs->len > 0;
}

static gboolean stalls_matter(const OpfFindings *findings)
{
  const OpfStalls *stalls = findings->stalls;
  guint n_leading = 0;

  for (const OpfStall *stall = stalls->list; stall < stalls->list + stalls->length; stall++)
    if (opf_thread_leads(findings->account->parts, stall->span->thread) &&
        (++n_leading >= NOTICED_STALLS || opf_stall_length(stall) >= NOTICED_STALL))
      return TRUE;
  return stalls->length >= NOTICED_STALLS &&
         (double)stalls->total >= LEAST_VAGUE_SHARE * findings->whole;
}

/* One who has chosen stalls, or some code or part of the account, wants to see inside that. */
static gboolean asks_about_stalls(const OpfFilter *filter)
{
  const OpfQuery *query = filter->query;

  return query->inside.kind == OPF_NONE && query->transforms->len == 0 &&
         query->sets[OPF_SET_STATES]->len == 0 && query->sets[OPF_SET_CPUS]->len == 0 &&
         (query->sets[OPF_SET_ACCOUNT_PARTS]->len == 0 ||
          query->sets[OPF_SET_ACCOUNT_PARTS]->len == OPF_N_ACCOUNT_PARTS - 1);
}

/* Stalls that matter come first, however little of the time they have. */
static gboolean offer_stalls(OpfFindings *findings, GCancellable *cancellable, GError **error)
{
  const OpfFilter *filter = findings->filter;

  if (!asks_about_stalls(filter))
    return TRUE;
  const OpfStalls *stalls = findings->stalls =
      opf_stalls_new(filter, OPF_STALL_TIME, cancellable, error);
  if (!stalls || stalls->length == 0 ||
      (double)stalls->longest > MOST * (double)(filter->to - filter->from))
    return stalls != NULL;

  OpfFinding finding = finding_of(OPF_FINDING_STALLS, (double)stalls->total);
  set_place(&finding, filter->profile, stalls->groups[0].worst->cause.site);
  if (stalls_matter(findings)) {
    memmove(findings->list + 1, findings->list, (OPF_MAX_FINDINGS - 1) * sizeof finding);
    findings->list[0] = finding;
    findings->length = MIN(findings->length + 1, OPF_MAX_FINDINGS);
  } else if (finding.weight >= least_weight(findings) && findings->length < OPF_MAX_FINDINGS) {
    findings->list[findings->length++] = finding;
  }
  return TRUE;
}

static gboolean explain_run(OpfFindings *findings, GCancellable *cancellable, GError **error)
{
  const OpfRunAccount *account = findings->account;
  const OpfTimes *run = &account->run;
  g_autoptr(GArray) weights = opf_code_weights_list(&account->explained_code);

  findings->leaves_out_idle = run->parts[OPF_ACCOUNT_IDLE] > LEAST_VAGUE_SHARE * run->total;
  findings->whole = run->total - (findings->leaves_out_idle ? run->parts[OPF_ACCOUNT_IDLE] : 0);
  if (!(findings->whole > 0))
    return TRUE;

  /* The insides of a compiler are of no use to one who runs it. */
  gboolean has_programs = offer_programs(findings);
  offer_waits(findings);
  offer_preemption(findings);
  gboolean has_kernel = offer_kernel(findings, weights);
  if (run->parts[OPF_ACCOUNT_NOT_SAMPLED] >= LEAST_VAGUE_SHARE * findings->whole)
    offer(findings, finding_of(OPF_FINDING_NOT_SAMPLED, run->parts[OPF_ACCOUNT_NOT_SAMPLED]));
  return offer_code(findings, weights, has_programs, has_kernel, cancellable, error) &&
         offer_stalls(findings, cancellable, error);
}

static gboolean offer_heaviest_thread(OpfFindings *findings, GCancellable *cancellable,
                                      GError **error)
{
  g_autoptr(OpfCosts) threads =
      opf_costs_new_by_group(findings->filter, OPF_SEPARATE_THREAD, 0, cancellable, error);
  if (!threads)
    return FALSE;

  const OpfCostRow *heaviest = threads->rows;
  OpfFinding finding = finding_of(OPF_FINDING_THREAD, heaviest->self.weight);
  finding.thread = heaviest->id;
  if (finding.thread != OPF_NONE)
    offer(findings, finding);
  return TRUE;
}

/* For CPU time that was accounted for, but has no waits beside it. */
static void offer_unsampled(OpfFindings *findings, const GArray *weights)
{
  double sums[OPF_N_ACCOUNT_PARTS] = {0};

  for (guint i = 0; i < weights->len; i++) {
    const OpfCodeWeight *code = &g_array_index(weights, OpfCodeWeight, i);
    sums[code->kind.part] += code->kind.is_unsampled ? code->weight : 0;
  }
  if (sums[OPF_ACCOUNT_KERNEL] >= LEAST_VAGUE_SHARE * findings->whole)
    offer(findings, finding_of(OPF_FINDING_KERNEL, sums[OPF_ACCOUNT_KERNEL]));
  if (sums[OPF_ACCOUNT_NOT_SAMPLED] >= LEAST_VAGUE_SHARE * findings->whole)
    offer(findings, finding_of(OPF_FINDING_NOT_SAMPLED, sums[OPF_ACCOUNT_NOT_SAMPLED]));
}

static gboolean explain_event(OpfFindings *findings, GArray *weights, GCancellable *cancellable,
                              GError **error)
{
  findings->whole = findings->filter->cost.weight;
  offer_unsampled(findings, weights);
  if (findings->hottest.kind != OPF_FINDING_NONE)
    return offer_code(findings, weights, FALSE, FALSE, cancellable, error);
  return findings->length > 0 || findings->filter->is_empty ||
         offer_heaviest_thread(findings, cancellable, error);
}

/* One who has recorded allocations wants to hear of them first. */
static gboolean offer_heap(OpfFindings *findings, GCancellable *cancellable, GError **error)
{
  OpfHeapFinding list[OPF_MAX_HEAP_FINDINGS];
  int length = opf_heap_findings(findings->filter, list, cancellable, error);

  if (length > 0 && opf_filter_is_of_heap(findings->filter))
    findings->length = 0;
  for (int i = length; i-- > 0;) {
    memmove(findings->list + 1, findings->list, (OPF_MAX_FINDINGS - 1) * sizeof *findings->list);
    findings->list[0] = finding_of(OPF_FINDING_HEAP, list[i].weight);
    findings->list[0].heap = list[i];
    set_place(&findings->list[0], findings->filter->profile, list[i].owner);
    findings->length = MIN(findings->length + 1, OPF_MAX_FINDINGS);
  }
  return length >= 0;
}

/* One who has chosen a time or some threads wants to see inside those. */
static void offer_boot(OpfFindings *findings)
{
  if (opf_query_n_parts(findings->filter->query) > 0 ||
      !(findings->boot = opf_boot_new(findings->filter->profile)))
    return;

  const OpfBoot *boot = findings->boot;
  findings->whole = opf_boot_length(boot);
  for (guint32 i = 0; i < boot->n_steps; i++) {
    OpfFinding finding = finding_of(OPF_FINDING_BOOT, opf_boot_step_length(&boot->steps[i]));

    finding.step = i;
    set_place(&finding, boot->profile, boot->steps[i].activity.site);
    if (opf_boot_step_is_notable(boot, &boot->steps[i]))
      offer(findings, finding);
  }
  while (findings->length > 1 &&
         findings->list[findings->length - 1].weight < LEAST_SHARE * findings->whole)
    findings->length--;
}

static OpfWaits *find_waits(const OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfRunAccount) account = opf_run_account_new(filter, cancellable, error);
  return account ? opf_waits_new(account, cancellable, error) : NULL;
}

static OpfFindings *find(const OpfFilter *filter, const OpfWaits *waits, GCancellable *cancellable,
                         GError **error)
{
  g_autoptr(OpfFindings) findings = g_new0(OpfFindings, 1);

  if (g_cancellable_set_error_if_cancelled(cancellable, error))
    return NULL;
  findings->filter = opf_filter_ref(filter);
  findings->list[0] = no_finding;
  findings->waits = waits && opf_run_account_fits(waits->account, filter)
                        ? opf_waits_ref(waits)
                        : find_waits(filter, cancellable, error);
  if (!findings->waits)
    return NULL;
  findings->account = opf_run_account_ref(findings->waits->account);

  g_autoptr(GArray) weights =
      opf_code_weights_of_filter(filter, findings->account->parts, cancellable, error);
  if (!weights)
    return NULL;
  findings->hottest = hottest_code(filter->profile, weights);
  offer_boot(findings);
  if (findings->length > 0)
    return g_steal_pointer(&findings);
  findings->is_whole_run =
      findings->account->is_wall_clock && opf_run_account_covers(findings->account, filter);

  gboolean is_done = findings->is_whole_run ? explain_run(findings, cancellable, error)
                                            : explain_event(findings, weights, cancellable, error);
  return is_done && offer_heap(findings, cancellable, error) ? g_steal_pointer(&findings) : NULL;
}

OpfFindings *opf_findings_new(const OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  return opf_findings_new_reusing(filter, NULL, cancellable, error);
}

OpfFindings *opf_findings_new_reusing(const OpfFilter *filter, const OpfWaits *waits,
                                      GCancellable *cancellable, GError **error)
{
  OpfFindings *findings = find(filter, waits, cancellable, error);

  if (!findings || !findings->needs_whole_stacks)
    return findings;
  opf_findings_free(findings);
  g_autoptr(OpfFilter) whole = opf_filter_new_whole(filter, cancellable, error);
  return whole ? find(whole, waits, cancellable, error) : NULL;
}

void opf_findings_free(OpfFindings *findings)
{
  g_clear_pointer(&findings->boot, opf_boot_free);
  g_clear_pointer(&findings->stalls, opf_stalls_unref);
  g_clear_pointer(&findings->waits, opf_waits_unref);
  g_clear_pointer(&findings->account, opf_run_account_unref);
  g_clear_pointer(&findings->filter, opf_filter_unref);
  g_free(findings);
}

const char *opf_finding_kind_name(OpfFindingKind kind)
{
  switch (kind) {
  case OPF_FINDING_HEAP:
    return "memory";
  case OPF_FINDING_KERNEL:
    return "kernel";
  case OPF_FINDING_WAITING:
    return "waiting";
  case OPF_FINDING_PREEMPTED:
    return "preempted";
  case OPF_FINDING_PROCESSES:
    return "processes";
  case OPF_FINDING_STALLS:
    return "stalls";
  case OPF_FINDING_BOOT:
    return "boot";
  default:
    return "running";
  }
}

static gboolean has_evidence(const OpfFindings *findings, const OpfFinding *finding)
{
  const OpfFilter *filter = findings->filter;
  gboolean is_wait = finding->kind == OPF_FINDING_WAITING ||
                     (finding->kind == OPF_FINDING_STALLS &&
                      findings->stalls->groups[0].worst->cause.state == OPF_THREAD_SLEEPING);
  OpfAccountPart part = is_wait                               ? OPF_ACCOUNT_WAITING
                        : finding->kind == OPF_FINDING_KERNEL ? OPF_ACCOUNT_KERNEL
                                                              : OPF_ACCOUNT_OWN;
  gboolean has_event = is_wait ? filter->has_waits : !filter->sources[0].waits;

  if (finding->kind == OPF_FINDING_HEAP)
    return g_str_equal(finding->heap.event, filter->event);
  return finding->function != OPF_NONE && finding->kind != OPF_FINDING_PREEMPTED && has_event &&
         opf_query_allows(filter->query, OPF_SET_ACCOUNT_PARTS, part);
}

const OpfFinding *opf_findings_shown_code(const OpfFindings *findings)
{
  for (guint i = 0; i < findings->length; i++) {
    if (findings->list[i].kind == OPF_FINDING_INTERPRETED)
      return &no_finding;
    if (has_evidence(findings, &findings->list[i]))
      return &findings->list[i];
  }
  /* Beside the kernel's time, the hottest code may be a stray sample. In a build it is some small
   * function of the compiler's. */
  double least = findings->hottest.kind == OPF_FINDING_FUNCTION ? LEAST_SHARE : STRAY_SHARE;
  gboolean is_stray =
      findings->is_whole_run && findings->hottest.weight < least * findings->filter->cost.weight;
  return is_stray ? &no_finding : &findings->hottest;
}
