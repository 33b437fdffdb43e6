#include "perf/python-stacks.h"

#include "base/fd.h"
#include "base/files.h"

/* Recent exact stacks are kept for so many pairs of a thread and a route. */
#define N_MEMORIES 256
/* An exact stack stands in for so many samples, before a late reading is the better guess. */
#define MOST_REUSES 3
/* No route has this number. */
#define ASLEEP 0

typedef enum {
  ROLE_UNKNOWN,
  ROLE_INTERPRETER,
  ROLE_NEUTRAL, /* marks, the kernel and the C library, which any code may end in */
  ROLE_FOREIGN,
} Role;

/* A stack's route is the series of its native modules, such as the interpreter and then zlib. */
typedef struct {
  guint32 tid;
  guint32 route;
  guint n_reuses;
  OpfPythonStack *stack; /* or NULL */
} Memory;

struct OpfPythonStacks {
  OpfDraft *draft;
  OpfPythonProcesses *processes;
  OpfPythonRows *rows;
  OpfPythonWaits *waits;                   /* NULL until the first */
  const OpfPythonInterpreter *interpreter; /* of the draft's process */
  GByteArray *roles;                       /* by module */
  OpfColumn merged;                        /* OpfFrameId */
  OpfIdMap routes; /* by innermost Python frame: the route that it last had, or ASLEEP */
  Memory memories[N_MEMORIES];
};

OpfPythonStacks *opf_python_stacks_new(OpfDraft *draft, OpfPythonProcesses *processes)
{
  OpfPythonStacks *stacks = g_new0(OpfPythonStacks, 1);

  stacks->draft = draft;
  stacks->processes = processes;
  stacks->rows =
      opf_python_rows_new(draft->builder, (draft->host->naming & OPF_NAMER_KEEP_SOURCE) != 0);
  stacks->roles = g_byte_array_new();
  return stacks;
}

void opf_python_stacks_free(OpfPythonStacks *stacks)
{
  for (guint i = 0; i < N_MEMORIES; i++)
    g_free(stacks->memories[i].stack);
  opf_id_map_clear(&stacks->routes);
  opf_column_clear(&stacks->merged);
  g_byte_array_unref(stacks->roles);
  g_clear_pointer(&stacks->waits, opf_python_waits_free);
  opf_python_rows_free(stacks->rows);
  g_free(stacks);
}

/* An environment of conda's can be anywhere, and has its own copies of the system's libraries. */
static gboolean is_in_conda(const OpfPythonInterpreter *interpreter, const char *path)
{
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *history = g_canonicalize_filename("../conda-meta/history", folder);
  struct stat status;
  g_auto(OpfFd) fd = opf_open_regular(interpreter->place.root, history, &status, NULL);

  return fd >= 0;
}

/* Also corrects the module's flags, which were guessed from its path alone. */
static Role classify(OpfPythonStacks *stacks, OpfModuleId id)
{
  OpfBuilder *builder = stacks->draft->builder;
  OpfModule module = *(const OpfModule *)opf_builder_row(builder, OPF_TABLE_MODULES, id);
  guint32 old_flags = module.flags;

  if (module.kind != OPF_MODULE_BINARY || !g_path_is_absolute(module.path) ||
      g_str_has_prefix(module.name, "libc.so") || g_str_has_prefix(module.name, "libm.so"))
    return ROLE_NEUTRAL;
  gboolean holds_interpreter = g_str_equal(module.path, stacks->interpreter->path);
  if (opf_python_names_interpreter(module.name))
    module.flags = (module.flags & ~(guint32)OPF_MODULE_OWN) | OPF_MODULE_INTERPRETER;
  else if ((module.flags & OPF_MODULE_OWN) && is_in_conda(stacks->interpreter, module.path))
    module.flags &= ~(guint32)OPF_MODULE_OWN;
  else if ((module.flags & OPF_MODULE_OWN) && holds_interpreter)
    module.flags |= OPF_MODULE_INTERPRETER;
  if (module.flags != old_flags)
    opf_builder_set(builder, OPF_TABLE_MODULES, id, &module);
  return holds_interpreter || (module.flags & OPF_MODULE_INTERPRETER) ? ROLE_INTERPRETER
                                                                      : ROLE_FOREIGN;
}

static OpfModuleId module_at(const OpfPythonStacks *stacks, gsize index)
{
  OpfFrameId frame = ((const OpfFrameId *)stacks->draft->frames.data)[index];
  return ((const OpfFrame *)opf_builder_row(stacks->draft->builder, OPF_TABLE_FRAMES, frame))
      ->module;
}

/* Of one of the draft's native frames. */
static Role role_at(OpfPythonStacks *stacks, gsize index)
{
  OpfModuleId module = module_at(stacks, index);

  while (stacks->roles->len <= module)
    g_byte_array_append(stacks->roles, &(guint8){ROLE_UNKNOWN}, 1);
  if (stacks->roles->data[module] == ROLE_UNKNOWN)
    stacks->roles->data[module] = (guint8)classify(stacks, module);
  return stacks->roles->data[module];
}

/* Returns 0 if the interpreter is not on it. */
static guint32 find_route(OpfPythonStacks *stacks)
{
  gboolean has_interpreter = FALSE;
  OpfModuleId last = OPF_NONE;
  guint64 hash = 0;

  for (gsize i = 0; i < stacks->draft->frames.length; i++) {
    Role role = role_at(stacks, i);
    has_interpreter |= role == ROLE_INTERPRETER;
    if (role != ROLE_NEUTRAL && module_at(stacks, i) != last) {
      last = module_at(stacks, i);
      hash = opf_hash_mix(hash + last + 1);
    }
  }
  return has_interpreter ? (guint32)(hash & G_MAXINT32) | 1 : 0;
}

/* Whether native frame `index` is the one that runs a Python frame, or is further out. A frame
 * reaches up to where its caller's begins. Without stack pointers, the interpreter's first frame
 * has to stand for all. */
static gboolean has_reached(OpfPythonStacks *stacks, gsize index, const OpfPythonFrame *frame)
{
  const OpfDraft *draft = stacks->draft;
  gsize caller = index + 1;

  if (role_at(stacks, index) != ROLE_INTERPRETER)
    return FALSE;
  if (draft->sps.length == 0)
    return TRUE;
  while (caller < draft->sps.length && !opf_draft_sp(draft, caller))
    caller++;
  return frame->stack_address < opf_draft_sp(draft, caller);
}

static void add_python_frame(OpfPythonStacks *stacks, const OpfPythonFrame *frame)
{
  OPF_COLUMN_PUSH(&stacks->merged, OpfFrameId,
                  opf_python_rows_frame(stacks->rows, &stacks->interpreter->place, frame));
}

/* Past this native frame there is no room for Python's, unless the native stack was cut. */
static gsize find_last_place(OpfPythonStacks *stacks)
{
  gsize length = stacks->draft->frames.length;

  for (gsize i = length; stacks->draft->root == OPF_NONE && i-- > 0;)
    if (role_at(stacks, i) == ROLE_INTERPRETER)
      return i;
  return length;
}

/* Callers that were inferred are in the root, and may be the interpreter's too. */
static void mark_root_as_late(OpfDraft *draft)
{
  while (draft->root != OPF_NONE) {
    const OpfStack *outer = opf_builder_row(draft->builder, OPF_TABLE_STACKS, draft->root);
    if (outer->parent == OPF_NONE)
      break;
    opf_draft_push(draft, outer->frame);
    draft->root = outer->parent;
  }
  opf_draft_push(draft, opf_marks_late(&draft->marks));
}

/* The mark of a late stack goes outside the interpreter's frames that lead to the outermost Python
 * frame, so that those are still folded. */
static void weave(OpfPythonStacks *stacks, const OpfPythonStack *stack, gboolean is_late)
{
  OpfDraft *draft = stacks->draft;
  const OpfFrameId *native = draft->frames.data;
  const OpfPythonFrame *next = stack->frames, *end = next + stack->n_frames;
  gsize last_place = find_last_place(stacks);

  stacks->merged.length = 0;
  for (gsize i = 0; i <= draft->frames.length; i++) {
    /* The native frames above a cut Python stack would pass for its callers. */
    if (next == end && stack->state == OPF_PYTHON_STACK_CUT)
      break;
    while (next < end && (i >= last_place || has_reached(stacks, i, next)))
      add_python_frame(stacks, next++);
    if (is_late && next == end && i < draft->frames.length &&
        role_at(stacks, i) != ROLE_INTERPRETER) {
      OPF_COLUMN_PUSH(&stacks->merged, OpfFrameId, opf_marks_late(&draft->marks));
      is_late = FALSE;
    }
    if (i < draft->frames.length)
      OPF_COLUMN_PUSH(&stacks->merged, OpfFrameId, native[i]);
  }
  opf_draft_replace_frames(draft, &stacks->merged);
  if (stack->state == OPF_PYTHON_STACK_CUT)
    draft->root = opf_marks_root(&draft->marks, OPF_CUT_DEPTH_LIMIT);
  if (is_late)
    mark_root_as_late(draft);
}

static gboolean begin(OpfPythonStacks *stacks)
{
  const OpfLiveProcess *process = stacks->draft->process;

  stacks->interpreter = process ? opf_python_processes_find(stacks->processes, process->pid) : NULL;
  if (process && !stacks->interpreter)
    opf_python_processes_go_without(stacks->processes, process->pid);
  return stacks->interpreter != NULL;
}

static gboolean is_usable(const OpfPythonStack *stack)
{
  return stack && stack->state != OPF_PYTHON_STACK_TORN;
}

static OpfFrameId innermost_frame(OpfPythonStacks *stacks, const OpfPythonStack *stack)
{
  return opf_python_rows_frame(stacks->rows, &stacks->interpreter->place, stack->frames);
}

void opf_python_stacks_merge(OpfPythonStacks *stacks, const OpfPythonStack *stack)
{
  if (!begin(stacks))
    return;
  guint32 route = find_route(stacks);
  if (!is_usable(stack) || stack->n_frames == 0 || (!route && stacks->draft->root == OPF_NONE))
    return;
  weave(stacks, stack, FALSE);
  OpfFrameId line = innermost_frame(stacks, stack);
  if (!stack->waits_for_gil && opf_id_map_get(&stacks->routes, line) == OPF_NONE)
    opf_id_map_set(&stacks->routes, line, ASLEEP);
}

static void remember(OpfPythonStacks *stacks, Memory *memory, guint32 route,
                     const OpfPythonStack *stack)
{
  g_free(memory->stack);
  *memory = (Memory){stacks->draft->tid, route, 0, g_memdup2(stack, opf_python_stack_size(stack))};
}

/* A late reading shows where the thread went next, which is as good a sample as any if it is still
 * the same kind of work. But its line may be known for sleeping, or for another library. */
static gboolean is_plausible(OpfPythonStacks *stacks, const OpfPythonStack *late, guint32 route)
{
  if (!is_usable(late) || late->n_frames == 0)
    return FALSE;
  guint32 known = opf_id_map_get(&stacks->routes, innermost_frame(stacks, late));
  return known == OPF_NONE || known == route;
}

/* The best guess for a sample that has no exact stack, or NULL. */
static const OpfPythonStack *guess(OpfPythonStacks *stacks, Memory *memory, guint32 route,
                                   const OpfPythonStack *late)
{
  gboolean is_remembered =
      memory->stack && memory->tid == stacks->draft->tid && memory->route == route;

  if (is_remembered && (++memory->n_reuses <= MOST_REUSES || !is_plausible(stacks, late, route)))
    return memory->stack;
  if (!is_usable(late))
    return NULL;
  /* It is nearer to the next samples, which may have no reading at all. */
  remember(stacks, memory, route, late);
  memory->n_reuses = MOST_REUSES;
  return late;
}

void opf_python_stacks_merge_sample(OpfPythonStacks *stacks, const OpfPerfRecord *sample)
{
  if (!begin(stacks))
    return;
  OpfDraft *draft = stacks->draft;
  guint32 route = find_route(stacks);

  /* Such a sample is of an allocation, so its stack must not stand in for those of time. */
  if (sample->sample.python) {
    weave(stacks, sample->sample.python, FALSE);
    return;
  }
  gboolean is_proven;
  const OpfPythonStack *stack =
      opf_python_processes_at_sample(stacks->processes, sample, &is_proven);
  Memory *memory = &stacks->memories[opf_hash_mix(opf_id_pair(route, draft->tid)) % N_MEMORIES];

  if (is_proven && is_usable(stack)) {
    remember(stacks, memory, route, stack);
    if (stack->n_frames > 0)
      opf_id_map_set(&stacks->routes, innermost_frame(stacks, stack), route);
    weave(stacks, stack, FALSE);
  } else if ((route || draft->root != OPF_NONE) && (stack = guess(stacks, memory, route, stack)) &&
             stack->n_frames > 0) {
    weave(stacks, stack, TRUE);
  }
}

gboolean opf_python_stacks_explain_wait(OpfPythonStacks *stacks, guint32 pid,
                                        const OpfPythonStack *stack, OpfCauseKind seen,
                                        OpfPythonWait *wait)
{
  const OpfPythonInterpreter *interpreter = opf_python_processes_find(stacks->processes, pid);

  if (!interpreter)
    return FALSE;
  if (!stacks->waits)
    stacks->waits = opf_python_waits_new(stacks->rows);
  return opf_python_waits_explain(stacks->waits, &interpreter->place, stack, seen, wait);
}
