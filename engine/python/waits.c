#include "python/waits.h"

#include "model/own-code.h"

/* The standard library is never deeper than this between its caller and a wait. */
#define DEEPEST_FRAME 12
/* As a rule's `callee`: the function waits in native code. */
#define NO_CALLEE ""

typedef struct {
  const char *file, *function;
  const char *callee; /* or NULL for any */
  OpfCauseKind kind;
} Rule;

static const Rule rules[] = {
    /* Pools that have nothing to do. */
    {"/multiprocessing/pool.py", "worker", "SimpleQueue.get", OPF_CAUSE_EVENTS},
    {"/multiprocessing/pool.py", "Pool._handle_results", NULL, OPF_CAUSE_EVENTS},
    {"/multiprocessing/pool.py", "Pool._handle_tasks", NULL, OPF_CAUSE_EVENTS},
    {"/multiprocessing/pool.py", "Pool._handle_workers", NULL, OPF_CAUSE_EVENTS},
    {"/multiprocessing/resource_tracker.py", "main", NO_CALLEE, OPF_CAUSE_EVENTS},
    {"/concurrent/futures/process.py", "_process_worker", "Queue.get", OPF_CAUSE_EVENTS},
    {"/concurrent/futures/process.py", "_ExecutorManagerThread.wait_result_broken_or_wakeup", NULL,
     OPF_CAUSE_EVENTS},
    {"/concurrent/futures/thread.py", "_worker", NO_CALLEE, OPF_CAUSE_EVENTS},

    /* Its readers take turns at the pipe under a lock, which is not what holds them up. */
    {"/multiprocessing/queues.py", "Queue.get", NULL, OPF_CAUSE_PIPE},
    {"/multiprocessing/queues.py", "SimpleQueue.get", NULL, OPF_CAUSE_PIPE},
    {"/multiprocessing/process.py", "BaseProcess.join", NULL, OPF_CAUSE_CHILD},
    {"/subprocess.py", "Popen.communicate", NULL, OPF_CAUSE_CHILD},
    {"/subprocess.py", "Popen.wait", NULL, OPF_CAUSE_CHILD},
    {"/threading.py", "Thread.join", NULL, OPF_CAUSE_THREAD},
    {"/threading.py", "_shutdown", NO_CALLEE, OPF_CAUSE_THREAD},
    {"/threading.py", "Condition.wait", NO_CALLEE, OPF_CAUSE_CONDITION},
    {"/threading.py", "Condition.__enter__", NO_CALLEE, OPF_CAUSE_LOCK},
    {"/multiprocessing/synchronize.py", "SemLock.__enter__", NO_CALLEE, OPF_CAUSE_LOCK},
    {"/logging/__init__.py", "Handler.acquire", NO_CALLEE, OPF_CAUSE_LOCK},
    {"/logging/__init__.py", "Handler.handle", NO_CALLEE, OPF_CAUSE_LOCK},
};

#define VARIABLE "(?:self\\.)?(?<variable>[A-Za-z_][\\w.]*)"

/* What a line of the user's waits for. */
typedef struct {
  gboolean takes_lock;
  char *name; /* or NULL */
} Line;

struct OpfPythonWaits {
  OpfPythonRows *rows;
  GRegex *taking, *waiting;
  GHashTable *lines; /* by frame */
};

static void free_line(gpointer data)
{
  Line *line = data;
  g_free(line->name);
  g_free(line);
}

OpfPythonWaits *opf_python_waits_new(OpfPythonRows *rows)
{
  OpfPythonWaits *waits = g_new(OpfPythonWaits, 1);

  *waits = (OpfPythonWaits){
      rows,
      g_regex_new("(?J)^\\s*with\\s+" VARIABLE "\\s*(?::|as\\b)|(?<![\\w.])" VARIABLE
                  "\\.acquire\\(",
                  0, 0, NULL),
      g_regex_new("(?<![\\w.])" VARIABLE "\\.(?:get|put|wait|wait_for|result|join)\\(", 0, 0, NULL),
      g_hash_table_new_full(NULL, NULL, NULL, free_line)};
  return waits;
}

void opf_python_waits_free(OpfPythonWaits *waits)
{
  g_regex_unref(waits->taking);
  g_regex_unref(waits->waiting);
  g_hash_table_unref(waits->lines);
  g_free(waits);
}

/* Of two on one line, either may be meant. */
static char *find_variable(const GRegex *pattern, const char *text)
{
  g_autoptr(GMatchInfo) match = NULL;

  if (!text || !g_regex_match(pattern, text, 0, &match))
    return NULL;
  g_autofree char *variable = g_match_info_fetch_named(match, "variable");
  return g_match_info_next(match, NULL) || g_str_equal(variable, OPF_LOCK_GIL)
             ? NULL
             : g_steal_pointer(&variable);
}

static const Line *line_of(OpfPythonWaits *waits, OpfFrameId frame)
{
  Line *line = g_hash_table_lookup(waits->lines, GUINT_TO_POINTER(frame));

  if (!line) {
    g_autofree char *text = opf_python_rows_source_line(waits->rows, frame);
    char *lock = find_variable(waits->taking, text);

    line = g_new(Line, 1);
    *line = (Line){lock != NULL, lock ?: find_variable(waits->waiting, text)};
    g_hash_table_insert(waits->lines, GUINT_TO_POINTER(frame), line);
  }
  return line;
}

static const Rule *find_rule(const OpfPythonStack *stack, guint index)
{
  const OpfPythonFunction *function = stack->frames[index].function;
  const char *callee = index > 0 ? stack->frames[index - 1].function->name : NO_CALLEE;

  for (const Rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++)
    if (g_str_equal(rule->function, function->name) &&
        g_str_has_suffix(function->path, rule->file) &&
        (!rule->callee || g_str_equal(rule->callee, callee)))
      return rule;
  return NULL;
}

/* A page fault or a file can hold up any code, and a native lock is explained already. */
static gboolean fits(const Rule *rule, OpfCauseKind seen)
{
  if (rule->kind == OPF_CAUSE_LOCK || rule->kind == OPF_CAUSE_CONDITION ||
      rule->kind == OPF_CAUSE_THREAD)
    return seen == OPF_CAUSE_CONDITION;
  return seen != OPF_CAUSE_MEMORY && seen != OPF_CAUSE_FILE && seen != OPF_CAUSE_LOCK &&
         seen != rule->kind;
}

gboolean opf_python_waits_explain(OpfPythonWaits *waits, const OpfPythonPlace *place,
                                  const OpfPythonStack *stack, OpfCauseKind seen,
                                  OpfPythonWait *wait)
{
  const Rule *outermost = NULL;
  const Line *line = NULL;
  guint depth = 0;

  if (stack->waits_for_gil) {
    *wait = (OpfPythonWait){OPF_CAUSE_LOCK, OPF_LOCK_GIL};
    return TRUE;
  }
  for (; depth < MIN(stack->n_frames, DEEPEST_FRAME); depth++) {
    OpfFrameId frame = opf_python_rows_frame(waits->rows, place, &stack->frames[depth]);
    if (opf_python_rows_is_own(waits->rows, frame)) {
      line = line_of(waits, frame);
      break;
    }
    outermost = find_rule(stack, depth) ?: outermost;
  }

  /* Locks and SimpleQueue are native, so only the line tells which it is. */
  if (depth == 0 && line && line->name && seen == OPF_CAUSE_CONDITION) {
    *wait = (OpfPythonWait){line->takes_lock ? OPF_CAUSE_LOCK : seen, line->name};
    return TRUE;
  }
  if (!outermost || !fits(outermost, seen))
    return FALSE;
  gboolean has_name = outermost->kind == OPF_CAUSE_CONDITION ||
                      (outermost->kind == OPF_CAUSE_LOCK && line && line->takes_lock);
  *wait = (OpfPythonWait){outermost->kind, has_name && line ? line->name : NULL};
  return TRUE;
}
