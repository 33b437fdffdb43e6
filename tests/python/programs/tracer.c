/* A library for Python to load. Python's own tracing tells it of each call, line and return, and it
 * notes the stack and the time. That is the reference for what a sample should have found. */
#include <Python.h>
#include <glib.h>
#include <time.h>

typedef struct Node {
  struct Node *caller;
  PyCodeObject *code;
  long line, number;
} Node;

typedef struct {
  gint64 time, node;
} Event;

static GHashTable *known;
static GPtrArray *nodes;
static GArray *events;
static Node *top;

static guint hash_node(gconstpointer data)
{
  const Node *node = data;
  return (guint)(((guintptr)node->caller * 31 + (guintptr)node->code) / 16 * 31 + node->line);
}

static gboolean nodes_equal(gconstpointer a, gconstpointer b)
{
  return memcmp(a, b, offsetof(Node, number)) == 0;
}

static Node *find_node(Node *caller, PyFrameObject *frame)
{
  Node wanted = {caller, PyFrame_GetCode(frame), PyFrame_GetLineNumber(frame), nodes->len};
  Node *node = g_hash_table_lookup(known, &wanted);

  if (node) {
    Py_DECREF(wanted.code);
    return node;
  }
  node = g_memdup2(&wanted, sizeof wanted);
  g_hash_table_add(known, node);
  g_ptr_array_add(nodes, node);
  return node;
}

static int trace(PyObject *unused, PyFrameObject *frame, int what, PyObject *argument)
{
  struct timespec now;

  /* A frame comes to the line of a call without an event if it was resumed there. */
  if (what == PyTrace_CALL && top) {
    PyFrameObject *caller = PyFrame_GetBack(frame);
    top = find_node(top->caller, caller);
    Py_DECREF(caller);
  }
  if (what == PyTrace_CALL)
    top = find_node(top, frame);
  else if (top && what == PyTrace_RETURN)
    top = top->caller;
  else if (top)
    top = find_node(top->caller, frame);
  clock_gettime(CLOCK_MONOTONIC, &now);
  Event event = {now.tv_sec * 1000000000 + now.tv_nsec, top ? top->number : -1};
  g_array_append_val(events, event);
  return 0;
}

void start(void)
{
  known = g_hash_table_new(hash_node, nodes_equal);
  nodes = g_ptr_array_new();
  events = g_array_new(FALSE, FALSE, sizeof(Event));
  PyEval_SetTrace(trace, NULL);
}

/* Writes the events as they are, and each node as a line: its caller, a tab, and NAME FILE LINE. */
void stop(const char *events_path, const char *nodes_path)
{
  FILE *file = fopen(events_path, "w");

  PyEval_SetTrace(NULL, NULL);
  fwrite(events->data, sizeof(Event), events->len, file);
  file = freopen(nodes_path, "w", file);
  for (guint i = 0; i < nodes->len; i++) {
    const Node *node = nodes->pdata[i];
    fprintf(file, "%ld\t%s %s %ld\n", node->caller ? node->caller->number : -1,
            PyUnicode_AsUTF8(node->code->co_qualname), PyUnicode_AsUTF8(node->code->co_filename),
            node->line > 0 ? node->line : node->code->co_firstlineno);
  }
  fclose(file);
}
