/* Spreads independent tasks over the cores. */
#pragma once

#include <glib.h>

/* The most threads that opf_run_tasks() uses, the caller's included. It never changes. */
guint opf_task_threads(void);

/* While set, the calling thread's tasks leave one core free, for a program that is being measured.
 */
void opf_tasks_spare_a_core(gboolean spare);

/* Calls `run` with each number below `n_tasks`, starting them in order, and returns when all are
 * done. Unless `spread` is set, all run on the calling thread. */
void opf_run_tasks(guint n_tasks, gboolean spread, void (*run)(guint task, gpointer data),
                   gpointer data);
