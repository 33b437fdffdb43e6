#include "account/lock-names.h"

static void test_names_in_lines(void)
{
  static const struct {
    const char *line;
    OpfCauseKind kind;
    const char *name;
  } cases[] = {
      {"  pthread_mutex_lock(&table_mutex);", OPF_CAUSE_LOCK, "table_mutex"},
      {"if (pthread_mutex_lock (&(store->table_mutex)) != 0)", OPF_CAUSE_LOCK, "table_mutex"},
      {"pthread_mutex_lock(&queue->lock);", OPF_CAUSE_LOCK, "queue->lock"},
      {"pthread_mutex_lock(&shards[i].mutex);", OPF_CAUSE_LOCK, "shards[i].mutex"},
      {"pthread_mutex_lock(&locks[job->shard]);", OPF_CAUSE_LOCK, "locks[job->shard]"},
      {"pthread_mutex_timedlock(&guard, &deadline);", OPF_CAUSE_LOCK, "guard"},
      {"pthread_rwlock_rdlock(&cache.index_lock);", OPF_CAUSE_LOCK, "index_lock"},
      {"g_mutex_lock (&self->priv->lock);", OPF_CAUSE_LOCK, "self->priv->lock"},
      {"G_LOCK (registry);", OPF_CAUSE_LOCK, "registry"},
      {"g_autoptr(GMutexLocker) l = g_mutex_locker_new(&state);", OPF_CAUSE_LOCK, "state"},
      {"std::lock_guard<std::mutex> g(table_mutex);\r", OPF_CAUSE_LOCK, "table_mutex"},
      {"std::unique_lock<std::mutex> lock(this->mutex_);", OPF_CAUSE_LOCK, "mutex_"},
      {"std::scoped_lock guard{io};", OPF_CAUSE_LOCK, "io"},
      {"QMutexLocker locker(&m_cacheMutex);", OPF_CAUSE_LOCK, "m_cacheMutex"},
      {"store.index_mutex.lock();", OPF_CAUSE_LOCK, "index_mutex"},
      {"let rows = self.table.lock().unwrap();", OPF_CAUSE_LOCK, "table"},
      {"let rows = table.read().unwrap();", OPF_CAUSE_LOCK, "table"},
      {"pthread_cond_wait(&not_empty, &mutex);", OPF_CAUSE_CONDITION, "not_empty"},
      {"ready.wait(lock, [&] { return done; });", OPF_CAUSE_CONDITION, "ready"},
      {"sem_wait(&pool->slots);", OPF_CAUSE_CONDITION, "slots"},
      /* Better no name than a wrong one. */
      {"pthread_cond_wait(&not_empty, &mutex);", OPF_CAUSE_LOCK, NULL},
      {"std::scoped_lock both(from, to);", OPF_CAUSE_LOCK, NULL},
      {"lock(&a); lock(&b);", OPF_CAUSE_LOCK, NULL},
      {"pthread_mutex_unlock(&a);", OPF_CAUSE_LOCK, NULL},
      {"read_block(file);", OPF_CAUSE_LOCK, NULL},
      {"printf(\"%ld\", clock(now));", OPF_CAUSE_LOCK, NULL},
      {"find(key)->lock();", OPF_CAUSE_LOCK, NULL},
      {"", OPF_CAUSE_CONDITION, NULL},
  };

  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *name = opf_futex_name_in_line(cases[i].line, cases[i].kind);
    g_test_message("%s", cases[i].line);
    g_assert_cmpstr(name, ==, cases[i].name);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/lock-names/in-lines", test_names_in_lines);
  return g_test_run();
}
