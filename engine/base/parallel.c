#include "base/parallel.h"

#define MOST_THREADS 8

typedef struct {
  gint next;
  guint n_tasks;
  gboolean spares_a_core;
  void (*run)(guint task, gpointer data);
  gpointer data;
} Queue;

static _Thread_local gboolean spares_a_core;

guint opf_task_threads(void)
{
  static gsize count;
  if (g_once_init_enter(&count))
    g_once_init_leave(&count, MIN(g_get_num_processors(), MOST_THREADS));
  return (guint)count;
}

void opf_tasks_spare_a_core(gboolean spare)
{
  spares_a_core = spare;
}

static gpointer work(gpointer data)
{
  Queue *queue = data;

  spares_a_core = queue->spares_a_core;
  for (guint task; (task = (guint)g_atomic_int_add(&queue->next, 1)) < queue->n_tasks;)
    queue->run(task, queue->data);
  return NULL;
}

void opf_run_tasks(guint n_tasks, gboolean spread, void (*run)(guint task, gpointer data),
                   gpointer data)
{
  Queue queue = {0, n_tasks, spares_a_core, run, data};
  GThread *helpers[MOST_THREADS] = {0};
  guint n_threads = spread ? MIN(n_tasks, opf_task_threads() - spares_a_core) : 1;

  for (guint i = 1; i < n_threads; i++)
    helpers[i] = g_thread_try_new("opflame-names", work, &queue, NULL);
  work(&queue);
  for (guint i = 1; i < n_threads; i++)
    if (helpers[i])
      g_thread_join(helpers[i]);
}
