#include "recorder/process/relay.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "base/fd.h"
#include "recorder/process/scheduling.h"

/* Draining takes about a part in 200 of the CPUs, and a turn costs some more. */
#define THREADS_FOR_A_HELPER 24
#define MOST_HELPERS 32
#define TURN_INTERVAL_MS 6

struct OpfRelay {
  void (*drain)(gpointer data);
  gpointer data;
  GMutex turn;
  int ending; /* an eventfd */
  GPtrArray *helpers;
  gint n_wanted;
};

OpfRelay *opf_relay_new(void (*drain)(gpointer data), gpointer data)
{
  OpfRelay *relay = g_new(OpfRelay, 1);

  *relay = (OpfRelay){drain, data, .ending = eventfd(0, EFD_CLOEXEC), .helpers = g_ptr_array_new()};
  g_mutex_init(&relay->turn);
  g_mutex_lock(&relay->turn);
  return relay;
}

void opf_relay_free(OpfRelay *relay)
{
  g_autoptr(GPtrArray) helpers = g_steal_pointer(&relay->helpers);

  eventfd_write(relay->ending, 1);
  g_mutex_unlock(&relay->turn);
  for (guint i = 0; i < helpers->len; i++)
    g_thread_join(helpers->pdata[i]);
  g_mutex_clear(&relay->turn);
  opf_fd_clear(&relay->ending);
  g_free(relay);
}

void opf_relay_leave(OpfRelay *relay)
{
  g_mutex_unlock(&relay->turn);
}

void opf_relay_enter(OpfRelay *relay)
{
  g_mutex_lock(&relay->turn);
}

static int time_to_rest(OpfRelay *relay)
{
  int n_helpers = g_atomic_int_get(&relay->n_wanted);
  return g_random_int_range(1, 2 * TURN_INTERVAL_MS * (n_helpers > 0 ? n_helpers : MOST_HELPERS));
}

static gpointer help(gpointer data)
{
  OpfRelay *relay = data;
  struct pollfd ending = {relay->ending, POLLIN};

  opf_ask_for_prompt_service();
  do {
    if (g_atomic_int_get(&relay->n_wanted) > 0 && g_mutex_trylock(&relay->turn)) {
      if (relay->helpers)
        relay->drain(relay->data);
      g_mutex_unlock(&relay->turn);
    }
  } while (poll(&ending, 1, time_to_rest(relay)) <= 0);
  return NULL;
}

void opf_relay_set_load(OpfRelay *relay, guint n_threads)
{
  guint n_wanted = MIN(n_threads / THREADS_FOR_A_HELPER, MOST_HELPERS);

  g_atomic_int_set(&relay->n_wanted, (gint)n_wanted);
  while (relay->helpers->len < n_wanted) {
    GThread *helper = g_thread_try_new("relay", help, relay, NULL);
    if (!helper)
      break;
    g_ptr_array_add(relay->helpers, helper);
  }
}
