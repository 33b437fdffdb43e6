#include "base/proc.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/redact.h"
#include "base/text.h"
#include "base/units.h"

/* Fields of a stat file, counted from the one after the name. */
enum {
  STAT_STATE = 0,
  STAT_PARENT = 1,
  STAT_TERMINAL = 4,
  STAT_FLAGS = 6,
  STAT_USER_TIME = 11,
  STAT_SYSTEM_TIME = 12,
  STAT_CHILDREN_USER_TIME = 13,
  STAT_CHILDREN_SYSTEM_TIME = 14,
  STAT_THREADS = 17,
  STAT_START = 19,
  N_STAT_FIELDS,
};

#define PF_KTHREAD 0x00200000

guint64 opf_read_clock(clockid_t clock)
{
  struct timespec time;
  clock_gettime(clock, &time);
  return (guint64)time.tv_sec * OPF_NS_PER_SECOND + (guint64)time.tv_nsec;
}

char *opf_proc_read(gsize *length, const char *path_format, ...)
{
  va_list arguments;
  char *text = NULL;

  va_start(arguments, path_format);
  g_autofree char *path = g_strdup_vprintf(path_format, arguments);
  va_end(arguments);
  g_file_get_contents(path, &text, length, NULL);
  return text;
}

guint64 opf_proc_number_after(const char *text, const char *key)
{
  const char *found = text ? strstr(text, key) : NULL;
  return found ? g_ascii_strtoull(found + strlen(key), NULL, 10) : 0;
}

GArray *opf_proc_list(const char *folder)
{
  GArray *numbers = g_array_new(FALSE, FALSE, sizeof(guint32));
  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
  guint64 number;

  for (const char *name; entries && (name = g_dir_read_name(entries));)
    if (g_ascii_string_to_unsigned(name, 10, 1, G_MAXINT32, &number, NULL))
      g_array_append_vals(numbers, &(guint32){(guint32)number}, 1);
  return numbers;
}

GArray *opf_proc_threads(guint32 pid)
{
  g_autofree char *folder = g_strdup_printf("/proc/%u/task", pid);
  return opf_proc_list(folder);
}

guint32 opf_proc_inner_tid(guint32 pid, guint32 tid)
{
  g_autofree char *status = opf_proc_read(NULL, "/proc/%u/task/%u/status", pid, tid);
  char *at = status ? strstr(status, "\nNSpid:") : NULL;

  for (at = at ? at + strlen("\nNSpid:") : NULL; at && *at == '\t' && g_ascii_isdigit(at[1]);)
    tid = (guint32)g_ascii_strtoull(at, &at, 10);
  return tid;
}

GArray *opf_proc_children(guint32 pid)
{
  g_autoptr(GArray) tids = opf_proc_threads(pid);
  GArray *children = g_array_new(FALSE, FALSE, sizeof pid);

  for (guint i = 0; i < tids->len; i++) {
    g_autofree char *text =
        opf_proc_read(NULL, "/proc/%u/task/%u/children", pid, g_array_index(tids, guint32, i));
    guint32 child;
    for (char *at = text; at && (child = (guint32)g_ascii_strtoull(at, &at, 10));)
      g_array_append_val(children, child);
  }
  return children;
}

gboolean opf_proc_task(guint32 pid, guint32 tid, OpfTaskFacts *facts)
{
  g_autofree char *text = tid ? opf_proc_read(NULL, "/proc/%u/task/%u/stat", pid, tid)
                              : opf_proc_read(NULL, "/proc/%u/stat", pid);
  /* The name may hold spaces and parentheses. */
  char *opening = text ? strchr(text, '(') : NULL;
  char *closing = opening ? strrchr(opening, ')') : NULL;
  if (!closing || !closing[1])
    return FALSE;

  g_auto(GStrv) fields = g_strsplit(closing + 2, " ", N_STAT_FIELDS + 1);
  guint64 numbers[N_STAT_FIELDS], tick = OPF_NS_PER_SECOND / (guint64)sysconf(_SC_CLK_TCK);
  if (g_strv_length(fields) < N_STAT_FIELDS)
    return FALSE;
  for (guint i = 0; i < N_STAT_FIELDS; i++)
    numbers[i] = g_ascii_strtoull(fields[i], NULL, 10);

  guint64 boot = opf_read_clock(CLOCK_REALTIME) - opf_read_clock(CLOCK_BOOTTIME);
  *facts = (OpfTaskFacts){
      .state = *fields[STAT_STATE],
      .is_kernel_thread = (numbers[STAT_FLAGS] & PF_KTHREAD) != 0,
      .has_terminal = numbers[STAT_TERMINAL] != 0,
      .parent = (guint32)numbers[STAT_PARENT],
      .n_threads = (guint32)numbers[STAT_THREADS],
      .cpu_time = (numbers[STAT_USER_TIME] + numbers[STAT_SYSTEM_TIME]) * tick,
      .start = numbers[STAT_START] * tick,
      .started = (boot + numbers[STAT_START] * tick) / OPF_NS_PER_SECOND,
      .user_time = (numbers[STAT_USER_TIME] + numbers[STAT_CHILDREN_USER_TIME]) * tick,
      .system_time = (numbers[STAT_SYSTEM_TIME] + numbers[STAT_CHILDREN_SYSTEM_TIME]) * tick,
  };
  *closing = '\0';
  g_strlcpy(facts->name, opening + 1, sizeof facts->name);
  return TRUE;
}

typedef struct {
  int directory, root; /* -1 where another user's are hidden */
} Folders;

static int open_folder(guint32 pid, const char *name)
{
  g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);
  return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static gboolean names_file(const char *word, gpointer data)
{
  const Folders *folders = data;

  if (*word != '/')
    return opf_file_exists_at(folders->directory, word);
  return folders->root >= 0 ? opf_file_exists_at(folders->root, word + strspn(word, "/"))
                            : opf_file_exists_at(AT_FDCWD, word);
}

static GStrv read_arguments(guint32 pid)
{
  gsize length = 0;
  g_autofree char *text = opf_proc_read(&length, "/proc/%u/cmdline", pid);
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();

  /* A program that sets its own title leaves NULs behind it. */
  while (length > 0 && !text[length - 1])
    length--;
  for (gsize at = 0; at < length; at += strlen(text + at) + 1)
    g_strv_builder_add(words, text + at);
  return length > 0 ? g_strv_builder_end(words) : NULL;
}

char *opf_proc_command(guint32 pid, gboolean with_arguments)
{
  if (with_arguments) {
    g_auto(GStrv) words = read_arguments(pid);
    return words ? opf_text_join_command((const char *const *)words) : NULL;
  }

  /* These come first, as the process may end at any moment. */
  g_auto(OpfFd) directory = open_folder(pid, "cwd");
  g_auto(OpfFd) root = open_folder(pid, "root");
  g_auto(GStrv) words = read_arguments(pid);
  g_autofree char *name = words ? opf_proc_read(NULL, "/proc/%u/comm", pid) : NULL;
  OpfCommandOrigin origin = {name ? g_strchomp(name) : NULL, names_file,
                             &(Folders){directory, root}};
  return words ? opf_redact_command((const char *const *)words, &origin) : NULL;
}
