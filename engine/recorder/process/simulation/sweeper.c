#include "recorder/process/simulation/sweeper.h"

#include <glib/gstdio.h>
#include <sys/prctl.h>

#include "base/fd.h"
#include "base/install.h"
#include "base/proc.h"

#define FOLDER_PREFIX "opflame-simulation-"
#define ROUND_US (G_USEC_PER_SEC / 2)
/* A process has no command line in the middle of an exec, so one search may miss it. */
#define EMPTY_ROUNDS 2

struct OpfSweeper {
  char *folder;
  OpfFd link; /* the process's standard input. It begins its work when that ends */
};

static void empty_folder(const char *path)
{
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *file = g_build_filename(path, name, NULL);
    g_unlink(file);
  }
}

/* The signals that end the job are not for the sweeper. */
static void leave_session(gpointer unused)
{
  setsid();
}

OpfSweeper *opf_sweeper_new(GError **error)
{
  g_autofree char *made = g_dir_make_tmp(FOLDER_PREFIX "XXXXXX", error);
  if (!made)
    return NULL;

  g_autofree char *program =
      IS_BOARD_FILE ? g_strdup("/proc/self/exe")
                    : opf_install_helper_path("engine/recorder/process", "opflame-recorder");
  g_autofree char *folder = g_canonicalize_filename(made, NULL);
  char option[] = OPF_SWEEPER_OPTION;
  int link;
  if (!g_spawn_async_with_pipes(folder, (char *[]){program, option, NULL}, NULL,
                                G_SPAWN_CLOEXEC_PIPES | G_SPAWN_STDOUT_TO_DEV_NULL |
                                    G_SPAWN_STDERR_TO_DEV_NULL,
                                leave_session, NULL, NULL, &link, NULL, NULL, error)) {
    g_rmdir(folder);
    return NULL;
  }
  OpfSweeper sweeper = {g_steal_pointer(&folder), link};
  return g_memdup2(&sweeper, sizeof sweeper);
}

const char *opf_sweeper_folder(const OpfSweeper *sweeper)
{
  return sweeper->folder;
}

void opf_sweeper_free(OpfSweeper *sweeper, gboolean is_in_use)
{
  if (!is_in_use) {
    empty_folder(sweeper->folder);
    g_rmdir(sweeper->folder);
  }
  opf_fd_clear(&sweeper->link);
  g_free(sweeper->folder);
  g_free(sweeper);
}

/* Valgrind's command line has the folder in the names of its files. */
static gboolean uses(guint32 pid, const char *name)
{
  gsize size = 0;
  g_autofree char *words = opf_proc_read(&size, "/proc/%u/cmdline", pid);

  return words && memmem(words, size, name, strlen(name));
}

/* Returns 0 if there is none. */
static guint32 find_user(const char *name)
{
  g_autoptr(GArray) pids = opf_proc_list("/proc");

  for (guint i = 0; i < pids->len; i++)
    if (uses(g_array_index(pids, guint32, i), name))
      return g_array_index(pids, guint32, i);
  return 0;
}

/* Once the folder is gone, anyone may put a link in its place. So it is only known as ".". */
static gboolean is_folder_there(void)
{
  struct stat status;
  return stat(".", &status) == 0 && status.st_nlink > 0;
}

int opf_sweeper_main(void)
{
  g_autofree char *folder = g_file_read_link("/proc/self/cwd", NULL);
  const char *name = folder ? strrchr(folder, '/') : NULL;
  guint32 user = 0;
  char byte;

  if (!name || !g_str_has_prefix(name + 1, FOLDER_PREFIX))
    return 2;
  prctl(PR_SET_NAME, "opflame-sweeper");
  while (read(STDIN_FILENO, &byte, 1) > 0)
    continue;
  for (guint n_empty = 0; n_empty < EMPTY_ROUNDS && is_folder_there();) {
    empty_folder(".");
    g_usleep(ROUND_US);
    user = user && uses(user, name) ? user : find_user(name);
    n_empty = user ? 0 : n_empty + 1;
  }
  empty_folder(".");
  if (is_folder_there())
    g_rmdir(folder);
  return 0;
}
