#include "account/lock-names.h"

#include "account/waiters.h"
#include "base/lines.h"

/* Only so many frames above the system call are searched for a known function. */
#define DEEPEST_FRAME 8

#define ROW(type, table, index) ((const type *)opf_builder_row(builder, OPF_TABLE_##table, index))

static const OpfWaiter waiters[] = {
    {"pthread_mutex_", OPF_CAUSE_LOCK},
    {"lll_lock_wait", OPF_CAUSE_LOCK},
    {"pthread_rwlock_", OPF_CAUSE_LOCK},
    {"g_mutex_lock", OPF_CAUSE_LOCK},
    {"g_bit_lock", OPF_CAUSE_LOCK},
    {"g_pointer_bit_lock", OPF_CAUSE_LOCK},
    {"Mutex::lock", OPF_CAUSE_LOCK},
    {"Mutex>::lock", OPF_CAUSE_LOCK},
    {"RwLock::", OPF_CAUSE_LOCK},
    {"RwLock>::", OPF_CAUSE_LOCK},
    {"gomp_mutex_lock", OPF_CAUSE_LOCK},
    {"GOMP_critical", OPF_CAUSE_LOCK},
    {"pthread_cond_", OPF_CAUSE_CONDITION},
    {"g_cond_wait", OPF_CAUSE_CONDITION},
    {"Condvar", OPF_CAUSE_CONDITION},
    {"sem_wait", OPF_CAUSE_CONDITION},
    {"barrier_wait", OPF_CAUSE_CONDITION},
    {"pthread_join", OPF_CAUSE_THREAD},
    {"pthread_clockjoin", OPF_CAUSE_THREAD},
    {"pthread_timedjoin", OPF_CAUSE_THREAD},
    {"thread::join", OPF_CAUSE_THREAD},
    {NULL},
};

OpfCauseKind opf_futex_kind_at(const OpfBuilder *builder, OpfStackId place, OpfCauseKind guess)
{
  return opf_waiters_find(waiters, DEEPEST_FRAME, builder, place, guess);
}

/* Such as `cache->shards[i].lock`. */
#define VARIABLE "(?<variable>[A-Za-z_]\\w*(?:(?:\\.|->|::)[A-Za-z_]\\w*|\\[[^][]*\\])*)"
#define ARGUMENT "\\s*[({]\\s*[&*]?\\s*\\(?" VARIABLE "\\)?\\s*"

static gpointer compile_patterns(gpointer unused)
{
  static GRegex *patterns[2];

  patterns[0] = g_regex_new("(?J)(?<![\\w.>])" VARIABLE
                            "(?:\\.|->)(?:lock|lock_shared|try_lock_\\w+|read|write)\\s*\\(\\s*\\)|"
                            "\\b(?:lock_guard|unique_lock|shared_lock|scoped_lock|\\w*Locker)\\b(?:"
                            "<[^;(]*>)?\\s*\\w*" ARGUMENT "[)}]|"
                            "\\b(?i:\\w*(?<!un|b|c)lock(?:er_new)?)" ARGUMENT "\\)|"
                            "\\b\\w+_(?:timed|clock)\\w*lock" ARGUMENT ",",
                            0, 0, NULL);
  patterns[1] = g_regex_new("(?J)(?<![\\w.>])" VARIABLE "(?:\\.|->)(?:wait\\w*|acquire)\\s*\\(|"
                            "\\b\\w*(?:cond|cnd|sem|barrier)_\\w*wait\\w*" ARGUMENT "[,)]",
                            0, 0, NULL);
  return patterns;
}

/* A member's name is enough, unless all locks have it. */
static char *shorten(const char *variable)
{
  static const char *const common[] = {"lock",   "mutex",   "mtx",   "mu",  "m",
                                       "rwlock", "cond",    "cv",    "sem", "lock_",
                                       "mutex_", "m_mutex", "inner", NULL};
  const char *member = variable;

  for (const char *at = variable; *at && !strchr(at, '['); at++)
    if (*at == '.' || *at == '>' || *at == ':')
      member = at + 1;
  gboolean is_own_member =
      (member == variable + strlen("this->") && g_str_has_prefix(variable, "this->")) ||
      (member == variable + strlen("self.") && g_str_has_prefix(variable, "self."));
  return g_strdup(is_own_member || !g_strv_contains(common, member) ? member : variable);
}

char *opf_futex_name_in_line(const char *line, OpfCauseKind kind)
{
  static GOnce once = G_ONCE_INIT;
  GRegex **patterns = g_once(&once, compile_patterns, NULL);
  g_autoptr(GMatchInfo) match = NULL;

  if (kind == OPF_CAUSE_THREAD || !g_regex_match(patterns[kind != OPF_CAUSE_LOCK], line, 0, &match))
    return NULL;
  g_autofree char *variable = g_match_info_fetch_named(match, "variable");
  /* Of two locks on one line, either may be meant. */
  return g_match_info_next(match, NULL) ? NULL : shorten(variable);
}

static char *name_in_file(GBytes *text, guint32 number, OpfCauseKind kind)
{
  g_autofree char *line = opf_lines_find(text, number);
  return line ? opf_futex_name_in_line(line, kind) : NULL;
}

char *opf_futex_name_at(const OpfBuilder *builder, OpfStackId place, OpfCauseKind kind)
{
  for (; place != OPF_NONE; place = ROW(OpfStack, STACKS, place)->parent) {
    const OpfFrame *frame = ROW(OpfFrame, FRAMES, ROW(OpfStack, STACKS, place)->frame);
    for (OpfLocationId id = frame->location; id != OPF_NONE;) {
      const OpfLocation *location = ROW(OpfLocation, LOCATIONS, id);
      const OpfFile *file = location->file == OPF_NONE ? NULL : ROW(OpfFile, FILES, location->file);
      if (file && (file->flags & OPF_FILE_OWN) && file->text && location->line > 0)
        return file->flags & OPF_FILE_CHANGED ? NULL
                                              : name_in_file(file->text, location->line, kind);
      id = location->inlined_into;
    }
  }
  return NULL;
}
