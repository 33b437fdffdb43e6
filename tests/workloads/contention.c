/* The thread "waiter" spends 0.6 seconds in wait_for_ledger(), on a mutex that main() holds while
 * it sleeps in hold_ledger().
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <time.h>

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t ready;

__attribute__((noinline)) int wait_for_ledger(void)
{
  return pthread_mutex_lock(&ledger) + 1;
}

__attribute__((noinline)) int hold_ledger(void)
{
  return nanosleep(&(struct timespec){.tv_nsec = 600000000}, NULL) + 1;
}

static void *waiter(void *result)
{
  pthread_setname_np(pthread_self(), "waiter");
  pthread_barrier_wait(&ready);
  return (char *)result + wait_for_ledger();
}

int main(void)
{
  pthread_t thread;

  pthread_barrier_init(&ready, NULL, 2);
  pthread_mutex_lock(&ledger);
  pthread_create(&thread, NULL, waiter, NULL);
  pthread_barrier_wait(&ready);
  hold_ledger();
  pthread_mutex_unlock(&ledger);
  pthread_join(thread, NULL);
  return 0;
}
