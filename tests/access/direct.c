/* What engine/access does without a broker. */

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access/access.h"
#include "access/cpus.h"
#include "access/processes.h"
#include "base/error.h"
#include "base/limits.h"

static const struct perf_event_attr user_clock = {
    .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK, .exclude_kernel = 1};

static void test_cpu_lists(void)
{
  static const char *const same[][2] = {
      {"0", "0"}, {"3,0,2", "0,2-3"}, {" 1 - 2 , 5\n", "1-2,5"}, {"0-3,2-7,7", "0-7"}};
  static const char *const bad[] = {"",  ",",   "1,",  "-1",   "1-",    "3-2",
                                    "a", "1 2", "0x1", "8192", "1-2-3", "99999999999999999999999"};

  for (guint i = 0; i < G_N_ELEMENTS(same); i++) {
    g_autoptr(GArray) cpus = opf_cpus_parse(same[i][0], NULL);
    g_autofree char *list = opf_cpus_format(cpus);
    g_assert_cmpstr(list, ==, same[i][1]);
  }
  for (guint i = 0; i < G_N_ELEMENTS(bad); i++) {
    g_autoptr(GError) error = NULL;
    g_assert_null(opf_cpus_parse(bad[i], &error));
    g_assert_error(error, OPF_ERROR, OPF_ERROR_USAGE);
  }
}

static void test_cpu_lists_round_trip(void)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);

  for (int round = 0; round < 100; round++) {
    g_autoptr(GArray) cpus = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 cpu = g_rand_int_range(random, 0, 3); cpu < OPF_MAX_CPUS;
         cpu += g_rand_int_range(random, 1, 3 + round * round))
      g_array_append_val(cpus, cpu);
    g_autofree char *list = opf_cpus_format(cpus);
    g_autoptr(GArray) parsed = opf_cpus_parse(list, NULL);
    g_assert_cmpmem(parsed->data, parsed->len * 4, cpus->data, cpus->len * 4);
  }
}

static void test_choosing_cpus(void)
{
  g_autoptr(GError) error = NULL;
  g_autoptr(GArray) all = opf_cpus_choose(NULL, NULL);

  g_assert_cmpuint(all->len, ==, sysconf(_SC_NPROCESSORS_ONLN));
  g_assert_null(opf_cpus_choose("8191", &error));
  g_assert_nonnull(strstr(error->message, "no CPU 8191"));
}

static const OpfRunningProcess *find_self(const GPtrArray *processes)
{
  for (guint i = 0; i < processes->len; i++)
    if (((const OpfRunningProcess *)processes->pdata[i])->pid == (guint32)getpid())
      return processes->pdata[i];
  g_assert_not_reached();
}

static void test_process_list(void)
{
  prctl(PR_SET_NAME, "a) Z (b\n\xff", 0, 0, 0);
  g_autoptr(GPtrArray) first = opf_processes_list(NULL);
  for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 20;)
    ;
  g_autoptr(GPtrArray) second = opf_processes_list(first);
  const OpfRunningProcess *self = find_self(second);

  g_assert_cmpstr(self->name, ==, "a) Z (b\n\xff");
  g_assert_cmpstr(self->user, ==, g_get_user_name());
  g_assert_nonnull(strstr(self->command, "access-direct"));
  g_assert_true(self->own && !self->kernel_thread);
  g_assert_cmpfloat(self->cpu_use, >, 0);
  g_assert_cmpfloat(self->cpu_use, <, 2);
}

static gboolean skip_without_events(OpfAccess *access)
{
  g_autoptr(GError) error = NULL;
  int fd = opf_access_open_event(access, &user_clock, 0, -1, -1, &error);

  if (fd < 0) {
    g_test_skip(error->message);
    return TRUE;
  }
  g_assert_cmpint(fcntl(fd, F_GETFD), ==, FD_CLOEXEC);
  close(fd);
  return FALSE;
}

static void test_process_that_is_gone(void)
{
  g_autoptr(OpfAccess) access = opf_access_new();
  g_autoptr(GError) error = NULL;

  if (skip_without_events(access))
    return;
  g_assert_cmpint(opf_access_open_event(access, &user_clock, G_MAXINT, -1, -1, &error), ==, -1);
  g_assert_cmpint(errno, ==, ESRCH);
  g_assert_error(error, OPF_ERROR, OPF_ERROR_NOT_FOUND);
}

static void test_too_few_descriptors(void)
{
  g_autoptr(OpfAccess) access = opf_access_new();
  g_autoptr(GError) error = NULL;
  struct rlimit limit;

  if (skip_without_events(access))
    return;
  getrlimit(RLIMIT_NOFILE, &limit);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
  int fd = opf_access_open_event(access, &user_clock, 0, -1, -1, &error);
  setrlimit(RLIMIT_NOFILE, &limit);
  g_assert_cmpint(fd, ==, -1);
  g_assert_error(error, OPF_ERROR, OPF_ERROR_LIMIT);
  g_assert_nonnull(strstr(error->message, "ulimit -n"));
}

static void test_mapped_file(void)
{
  g_autoptr(OpfAccess) access = opf_access_new();
  g_autofree char *path = g_file_read_link("/proc/self/exe", NULL);
  int fd = opf_access_open_mapped_file(access, getpid(), (guintptr)test_mapped_file, path, NULL);
  struct stat opened, expected;

  g_assert_no_errno(fstat(fd, &opened));
  g_assert_no_errno(stat(path, &expected));
  g_assert_cmpuint(opened.st_ino, ==, expected.st_ino);
  close(fd);
}

/* Opening the pipe would wait for ever. */
static void test_mapped_name_is_no_regular_file(void)
{
  g_autoptr(OpfAccess) access = opf_access_new();
  g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
  g_autofree char *pipe = g_build_filename(folder, "pipe", NULL);
  const char *const paths[] = {pipe, folder, "/dev/zero", "/no/such/file", ""};

  g_assert_no_errno(mkfifo(pipe, 0600));
  for (guint i = 0; i < G_N_ELEMENTS(paths); i++)
    g_assert_cmpint(opf_access_open_mapped_file(access, getpid(), 0, paths[i], NULL), ==, -1);
  g_remove(pipe);
  g_remove(folder);
}

static void test_tracepoints(void)
{
  g_autoptr(OpfAccess) access = opf_access_new();
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) names = opf_access_list_tracepoints(access, &error);
  guint64 id = 0;

  if (!names) {
    g_test_skip(error->message);
    return;
  }
  g_assert_true(g_strv_contains((const char *const *)names, "sched:sched_switch"));
  for (guint i = 0; i < g_strv_length(names); i += 17)
    g_assert_true(opf_access_tracepoint_id(access, names[i], &id, NULL) && id > 0);
  g_assert_false(opf_access_tracepoint_id(access, "sched:enable", &id, &error));
  g_assert_error(error, OPF_ERROR, OPF_ERROR_NOT_FOUND);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/cpus/lists", test_cpu_lists);
  g_test_add_func("/cpus/round-trip", test_cpu_lists_round_trip);
  g_test_add_func("/cpus/choose", test_choosing_cpus);
  g_test_add_func("/processes/list", test_process_list);
  g_test_add_func("/access/process-gone", test_process_that_is_gone);
  g_test_add_func("/access/descriptors", test_too_few_descriptors);
  g_test_add_func("/access/mapped-file", test_mapped_file);
  g_test_add_func("/access/no-regular-file", test_mapped_name_is_no_regular_file);
  g_test_add_func("/access/tracepoints", test_tracepoints);
  return g_test_run();
}
