#include "unwind/code/trace.h"

#include "base/limits.h"

/* Paths that wait for their turn. Past it, further branches are not taken. */
#define MOST_PATHS 4096

typedef struct {
  OpfMachineCode *code;
  const OpfInstructionSet *set;
  OpfSymbols *symbols;
  OpfIdMap visited; /* by address */
  guint n_steps;
  OpfColumn paths; /* OpfState */
} Trace;

static void clear_trace(Trace *trace)
{
  opf_id_map_clear(&trace->visited);
  opf_column_clear(&trace->paths);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trace, clear_trace)

static void push_path(OpfColumn *paths, const OpfState *state)
{
  if (paths->length < MOST_PATHS)
    OPF_COLUMN_PUSH(paths, OpfState, *state);
}

static gboolean pop_path(OpfColumn *paths, OpfState *state)
{
  if (paths->length == 0)
    return FALSE;
  *state = ((const OpfState *)paths->data)[--paths->length];
  return TRUE;
}

static gboolean is_branch(const OpfEffect *effect)
{
  return effect->flow >= OPF_FLOW_BRANCH && effect->flow <= OPF_FLOW_BRANCH_IF_UNEQUAL;
}

static gboolean leaves(const OpfEffect *effect)
{
  return effect->flow == OPF_FLOW_RETURN ||
         (effect->flow == OPF_FLOW_JUMP && effect->target_kind != OPF_TARGET_DIRECT);
}

/* Runs an instruction that does not leave. Returns FALSE if the path ends there. */
static gboolean advance(Trace *trace, const OpfEffect *effect, OpfState *state)
{
  guint64 address = state->address;

  if (is_branch(effect)) {
    OpfState taken;
    opf_state_branch(state, trace->set, effect, &taken);
    if (effect->target_kind == OPF_TARGET_DIRECT)
      push_path(&trace->paths, &taken);
    return TRUE;
  }
  opf_state_run(state, trace->symbols, trace->set, effect);
  if (effect->flow == OPF_FLOW_JUMP)
    state->address = effect->target;
  return effect->flow == OPF_FLOW_CALL
             ? opf_machine_code_continues(trace->code, address, state->address)
             : effect->flow != OPF_FLOW_STOP;
}

/* Whether a value can be worked out from the registers and the stack at the start of the run. */
static gboolean is_computable(const OpfSymbols *symbols, OpfValue value)
{
  for (const OpfDerived *loaded; (loaded = opf_symbols_find(symbols, value, OPF_DERIVED_LOADED));)
    value = loaded->from;
  return value.symbol < OPF_N_REGISTERS;
}

/* A computed jump that follows an epilogue is a tail call, and not a switch. */
static gboolean has_restored(const Trace *trace, const OpfState *state)
{
  OpfValue sp = state->registers[trace->set->sp];

  for (guint number = 0; number < OPF_N_REGISTERS; number++) {
    const OpfDerived *loaded =
        opf_symbols_find(trace->symbols, state->registers[number], OPF_DERIVED_LOADED);
    if ((trace->set->preserved >> number & 1) && loaded && loaded->from.symbol == sp.symbol &&
        loaded->from.offset < sp.offset)
      return TRUE;
  }
  return FALSE;
}

static OpfExit leave(Trace *trace, const OpfEffect *effect, OpfState *state)
{
  const OpfInstructionSet *set = trace->set;
  OpfValue *sp = &state->registers[set->sp], *link = &state->registers[set->link];
  gboolean is_doubtful = effect->flow == OPF_FLOW_JUMP &&
                         effect->target_kind == OPF_TARGET_COMPUTED && !has_restored(trace, state);

  /* A jump with some other stack, as in longjmp(), is no tail call. */
  if (effect->flow == OPF_FLOW_JUMP && sp->symbol != set->sp && sp->symbol != set->fp)
    return OPF_EXIT_ELSEWHERE;
  if (set->call_pushes) {
    /* After a call that never comes back, the next function returns from that very depth. */
    is_doubtful |= opf_value_equal(*sp, state->sp_at_call);
    *link = opf_state_load(state, trace->symbols, *sp);
    const OpfDerived *slot = opf_symbols_find(trace->symbols, *link, OPF_DERIVED_LOADED);
    *sp = opf_value_plus(slot ? slot->from : *sp, set->word_size);
  }
  if (!is_computable(trace->symbols, *sp) || !is_computable(trace->symbols, *link) ||
      (sp->symbol == set->sp && sp->offset < 0))
    return OPF_EXIT_NONE;
  return is_doubtful                                      ? OPF_EXIT_DOUBTFUL
         : state->sp_at_call.symbol == OPF_SYMBOL_UNKNOWN ? OPF_EXIT_CERTAIN
                                                          : OPF_EXIT_LIKELY;
}

/* Follows one path to its exit, or to a call, after which it waits in `later`. */
static OpfExit follow_to_exit(Trace *trace, OpfState *state, OpfColumn *later)
{
  OpfValue *sp = &state->registers[trace->set->sp];

  while (trace->n_steps++ < OPF_MAX_TRACED_INSTRUCTIONS &&
         opf_id_map_get(&trace->visited, state->address) == OPF_NONE) {
    OpfEffect effect = opf_machine_code_effect(trace->code, trace->set, state->address);
    opf_id_map_set(&trace->visited, state->address, TRUE);
    if (leaves(&effect))
      return leave(trace, &effect, state);
    if (!advance(trace, &effect, state))
      break;
    if (sp->symbol == OPF_SYMBOL_UNKNOWN)
      *sp = opf_symbols_add(trace->symbols, (OpfDerived){OPF_DERIVED_OPAQUE});
    if (effect.flow == OPF_FLOW_CALL) {
      push_path(later, state);
      break;
    }
  }
  return OPF_EXIT_NONE;
}

/* A call may never come back, so the paths with the fewest calls are tried first. */
OpfExit opf_trace_to_exit(OpfMachineCode *code, const OpfInstructionSet *set, guint64 address,
                          gboolean is_after_call, OpfSymbols *symbols, OpfState *state)
{
  g_auto(Trace) trace = {code, set, symbols};
  OpfColumn later = {0};
  OpfExit best = OPF_EXIT_NONE;
  OpfState path;

  /* Going round a loop once more brings the comparison that ends it into view. */
  OpfEffect first = opf_machine_code_effect(code, set, address);
  gboolean ends_loop = first.flow == OPF_FLOW_BRANCH_IF_UNEQUAL && first.target < address;
  opf_state_begin(&path, ends_loop ? first.target : address);
  if (is_after_call) {
    if (!opf_machine_code_continues(code, address - 1, address))
      return OPF_EXIT_NONE;
    opf_state_clobber(&path, ~(set->preserved | 1U << set->sp));
    path.sp_at_call = path.registers[set->sp];
  }
  push_path(&trace.paths, &path);
  while (best < OPF_EXIT_LIKELY && pop_path(&trace.paths, &path)) {
    OpfExit exit = follow_to_exit(&trace, &path, &later);
    if (exit > best) {
      best = exit;
      *state = path;
    }
    if (trace.paths.length == 0) {
      OpfColumn empty = trace.paths;
      trace.paths = later;
      later = empty;
    }
  }
  opf_column_clear(&later);
  return best;
}

typedef struct {
  OpfValue sp;
  guint8 size;
} Visit;

typedef struct {
  Trace *trace;
  OpfRange function;
  guint64 wanted;
  OpfColumn visits; /* Visit, by the numbers in the trace's `visited` */
  gboolean has_arrived, has_switch, switches_disagree;
  OpfState *arrival, at_switch;
} Survey;

/* Returns FALSE if the state brings nothing new to its address. */
static gboolean meet(Survey *survey, OpfState *state, const OpfEffect *effect)
{
  Trace *trace = survey->trace;
  OpfValue *sp = &state->registers[trace->set->sp];
  guint32 index = opf_id_map_get(&trace->visited, state->address);

  if (index == OPF_NONE) {
    opf_id_map_set(&trace->visited, state->address, (guint32)survey->visits.length);
    OPF_COLUMN_PUSH(&survey->visits, Visit, ((Visit){*sp, effect->size}));
    return TRUE;
  }
  Visit *visit = (Visit *)survey->visits.data + index;
  if (opf_value_equal(visit->sp, *sp) || visit->sp.symbol == OPF_SYMBOL_UNKNOWN)
    return FALSE;
  visit->sp = *sp = OPF_UNKNOWN_VALUE;
  return TRUE;
}

static gboolean is_own_stack(const Trace *trace, OpfValue sp)
{
  return sp.symbol == trace->set->sp || sp.symbol == OPF_SYMBOL_UNKNOWN ||
         opf_symbols_find(trace->symbols, sp, OPF_DERIVED_ALIGNED);
}

static void follow_from_entry(Survey *survey, OpfState *state)
{
  Trace *trace = survey->trace;
  const OpfValue *sp = &state->registers[trace->set->sp];
  OpfEffect effect = {0};

  do {
    gboolean is_after_call = effect.flow == OPF_FLOW_CALL;
    gboolean has_frame = !opf_value_equal(*sp, (OpfValue){trace->set->sp, 0});
    gboolean is_outside = state->address < survey->function.start ||
                          (survey->function.end != 0 && state->address >= survey->function.end);
    effect = opf_machine_code_effect(trace->code, trace->set, state->address);
    /* Without bounds, padding after a call is the one sign that the function has ended. */
    if (survey->function.end == 0 && is_after_call && effect.flow == OPF_FLOW_PADDING &&
        effect.size > 1)
      return;
    if ((is_outside && !has_frame) || trace->n_steps++ >= OPF_MAX_TRACED_INSTRUCTIONS ||
        !meet(survey, state, &effect))
      return;
    if (survey->wanted - state->address < effect.size) {
      survey->has_arrived = TRUE;
      *survey->arrival = *state;
    }
    if (leaves(&effect) && effect.flow == OPF_FLOW_JUMP && has_frame && is_own_stack(trace, *sp)) {
      survey->switches_disagree |=
          survey->has_switch && !opf_value_equal(survey->at_switch.registers[trace->set->sp], *sp);
      survey->has_switch = TRUE;
      survey->at_switch = *state;
    }
  } while (!leaves(&effect) && advance(trace, &effect, state));
}

static void follow_all(Survey *survey, const OpfState *start)
{
  OpfState path = *start;
  do
    follow_from_entry(survey, &path);
  while (pop_path(&survey->trace->paths, &path));
}

/* What no path has reached is taken for the cases of a switch. */
static void follow_cases(Survey *survey)
{
  Trace *trace = survey->trace;

  for (guint64 address = survey->function.start;
       address < survey->function.end && trace->n_steps < OPF_MAX_TRACED_INSTRUCTIONS;) {
    guint32 index = opf_id_map_get(&trace->visited, address);
    if (index != OPF_NONE) {
      address += ((const Visit *)survey->visits.data)[index].size;
      continue;
    }
    OpfEffect effect = opf_machine_code_effect(trace->code, trace->set, address);
    if (effect.flow != OPF_FLOW_PADDING) {
      survey->at_switch.address = address;
      follow_all(survey, &survey->at_switch);
    }
    trace->n_steps++;
    address += effect.size;
  }
}

gboolean opf_trace_from_entry(OpfMachineCode *code, const OpfInstructionSet *set, OpfRange function,
                              guint64 address, OpfSymbols *symbols, OpfState *state)
{
  g_auto(Trace) trace = {code, set, symbols};
  Survey survey = {&trace, function, address, .arrival = state};
  OpfState entry;

  opf_state_begin(&entry, function.start);
  follow_all(&survey, &entry);
  gboolean is_in_case = !survey.has_arrived;
  if (survey.has_switch)
    follow_cases(&survey);
  if (survey.has_arrived && is_in_case && survey.switches_disagree)
    state->registers[set->sp] = OPF_UNKNOWN_VALUE;
  opf_column_clear(&survey.visits);
  return survey.has_arrived;
}

gboolean opf_trace_reach(OpfMachineCode *code, const OpfInstructionSet *set, guint64 entry,
                         OpfRangeIndex *reach)
{
  g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(guint64));
  g_auto(OpfIdMap) visited = {0};
  gboolean is_whole = TRUE;

  g_array_append_val(starts, entry);
  for (guint i = 0; i < starts->len; i++) {
    guint64 start = g_array_index(starts, guint64, i), end = start;

    for (gboolean goes_on = TRUE; goes_on && opf_id_map_get(&visited, end) == OPF_NONE;) {
      if (visited.length == OPF_MAX_TRACED_INSTRUCTIONS)
        return FALSE;
      OpfEffect effect = opf_machine_code_effect(code, set, end);
      opf_id_map_set(&visited, end, TRUE);
      end += effect.size;
      if (effect.flow != OPF_FLOW_CALL && effect.target_kind == OPF_TARGET_DIRECT)
        g_array_append_val(starts, effect.target);
      is_whole &= !leaves(&effect) || effect.flow == OPF_FLOW_RETURN;
      goes_on = effect.flow == OPF_FLOW_CALL ? opf_machine_code_continues(code, end - 1, end)
                                             : effect.flow != OPF_FLOW_STOP &&
                                                   effect.flow != OPF_FLOW_JUMP && !leaves(&effect);
    }
    if (end > start)
      opf_range_index_add(reach, start, end, 0);
  }
  return is_whole;
}
