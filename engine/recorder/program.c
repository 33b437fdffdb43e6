#include "recorder/program.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "base/proc.h"
#include "base/text.h"
#include "recorder/family.h"
#include "symbols/jit/runtimes.h"

/* The keeper reports the end of the command. That of other processes has to be looked for. */
#define POLL_MS 100

struct _OpfProgram {
  GObject parent;
  OpfRecordOptions *options;
  OpfProgramState state, remote_state;
  OpfFd link;
  OpfFamily *family;
  GHashTable *jit_users; /* the pids that may write maps at their end */
  char *name;
  GPid pid, keeper;
  gboolean has_command, has_keeper, is_left, shares_stops;
  int status, end_signal;
  gint64 launched;
  guint link_watch, poll_timer;
  GSource *duration_timer, *kill_timer;
};

enum {
  CHANGED,
  MISSED_SIGNAL,
  N_SIGNALS
};
static guint signals[N_SIGNALS];

G_DEFINE_FINAL_TYPE(OpfProgram, opf_program, G_TYPE_OBJECT)

static gboolean call_once(GSource *source, GSourceFunc callback, gpointer data)
{
  callback(data);
  return G_SOURCE_REMOVE;
}

/* g_timeout_add() reaches only 49 days. */
static GSource *add_timer(gint64 since, double seconds, GSourceFunc callback, gpointer data)
{
  static GSourceFuncs functions = {.dispatch = call_once};
  GSource *timer = g_source_new(&functions, sizeof(GSource));

  g_source_set_ready_time(timer, since + (gint64)(seconds * G_USEC_PER_SEC));
  g_source_set_callback(timer, callback, data, NULL);
  g_source_attach(timer, NULL);
  return timer;
}

static void remove_timer(GSource *timer)
{
  g_source_destroy(timer);
  g_source_unref(timer);
}

static void close_link(OpfProgram *self)
{
  g_clear_handle_id(&self->link_watch, g_source_remove);
  opf_fd_clear(&self->link);
  self->has_keeper = FALSE;
}

static void stop_watching(OpfProgram *self)
{
  close_link(self);
  g_clear_handle_id(&self->poll_timer, g_source_remove);
  g_clear_pointer(&self->duration_timer, remove_timer);
  g_clear_pointer(&self->kill_timer, remove_timer);
}

static void set_name(OpfProgram *self, const char *name)
{
  g_free(self->name);
  self->name = g_filename_display_basename(name);
}

/* Returns whether anything runs. */
static gboolean look_at_family(OpfProgram *self)
{
  g_autoptr(GArray) members = opf_family_list(self->family);
  gboolean has_pid = FALSE;
  OpfTaskFacts facts;

  for (guint i = 0; i < members->len; i++) {
    has_pid |= (GPid)g_array_index(members, guint32, i) == self->pid;
    if (self->options->jit_options)
      g_hash_table_add(self->jit_users, GUINT_TO_POINTER(g_array_index(members, guint32, i)));
  }
  if (!self->has_keeper)
    self->has_command &= has_pid;
  if (!self->has_command && members->len > 0 &&
      opf_proc_task(g_array_index(members, guint32, 0), 0, &facts)) {
    self->pid = (GPid)g_array_index(members, guint32, 0);
    set_name(self, facts.name);
  }
  return self->has_command || members->len > 0;
}

static void take_news(OpfProgram *self, const OpfKeeperNews *news)
{
  if (news->kind == OPF_KEEPER_FORKED && news->command > 0) {
    self->family = opf_family_new(news);
    self->pid = news->command;
    self->keeper = news->keeper;
    self->has_command = self->has_keeper = TRUE;
    self->launched = g_get_monotonic_time();
  } else if (news->kind == OPF_KEEPER_ENDED) {
    self->has_command = FALSE;
    self->status = WIFSIGNALED(news->value) ? OPF_SHELL_SIGNAL_BASE + WTERMSIG(news->value)
                                            : WEXITSTATUS(news->value);
  } else if (news->kind == OPF_KEEPER_LOST) {
    self->has_keeper = FALSE;
  } else if (news->kind == OPF_KEEPER_MISSED_SIGNAL) {
    g_signal_emit(self, signals[MISSED_SIGNAL], 0, news->value);
  }
}

static void take_remote_news(OpfProgram *self, const OpfRemoteNews *news)
{
  if (news->missed_signal) {
    g_signal_emit(self, signals[MISSED_SIGNAL], 0, news->missed_signal);
    return;
  }
  self->remote_state = news->state;
  self->has_command = news->has_command;
  self->pid = news->pid;
  self->status = news->status;
  self->end_signal = news->end_signal;
  if (*news->name) {
    g_free(self->name);
    self->name = opf_text_plain(news->name);
  }
}

static void read_link(OpfProgram *self)
{
  union {
    OpfKeeperNews local;
    OpfRemoteNews remote;
  } news;

  while (self->link >= 0) {
    gssize received = recv(self->link, &news, sizeof news, MSG_DONTWAIT);
    /* A keeper that left a request unread causes one reset, and its news is still there. */
    if (self->options->host && received == sizeof news.remote)
      take_remote_news(self, &news.remote);
    else if (!self->options->host && received == sizeof news.local)
      take_news(self, &news.local);
    else if (received < 0 && errno == EAGAIN)
      return;
    else if (received >= 0 || errno != ECONNRESET)
      close_link(self);
  }
}

static OpfProgramState find_remote_state(OpfProgram *self)
{
  if (self->link >= 0 && !(self->is_left && self->remote_state == OPF_PROGRAM_UNBORN))
    return self->remote_state;
  self->has_command = FALSE;
  return OPF_PROGRAM_GONE;
}

static OpfProgramState find_state(OpfProgram *self)
{
  if (!self->family)
    return self->is_left ? OPF_PROGRAM_GONE : OPF_PROGRAM_UNBORN;
  if (!self->is_left && !self->end_signal)
    return OPF_PROGRAM_RECORDED;
  if (!(self->has_command && self->has_keeper) && !look_at_family(self))
    return OPF_PROGRAM_GONE;
  return self->end_signal ? OPF_PROGRAM_ENDING : OPF_PROGRAM_LEFT;
}

static gboolean on_poll(gpointer self)
{
  OPF_PROGRAM(self)->poll_timer = 0;
  opf_program_refresh(self);
  return G_SOURCE_REMOVE;
}

void opf_program_refresh(OpfProgram *self)
{
  G_GNUC_UNUSED g_autoptr(OpfProgram) held = g_object_ref(self);

  if (self->state == OPF_PROGRAM_GONE)
    return;
  read_link(self);
  self->state = self->options->host ? find_remote_state(self) : find_state(self);
  if (self->state == OPF_PROGRAM_GONE) {
    stop_watching(self);
    if (self->is_left)
      opf_runtimes_clean_up(self->jit_users, self->options->directory);
  } else if (self->state > OPF_PROGRAM_RECORDED && !(self->has_command && self->has_keeper) &&
             !self->poll_timer && !self->options->host) {
    self->poll_timer = g_timeout_add(POLL_MS, on_poll, self);
  }
  g_signal_emit(self, signals[CHANGED], 0);
}

static gboolean on_readable(int fd, GIOCondition condition, gpointer self)
{
  opf_program_refresh(self);
  return G_SOURCE_CONTINUE;
}

OpfProgram *opf_program_new(int link, const OpfRecordOptions *options)
{
  OpfProgram *self = g_object_new(OPF_TYPE_PROGRAM, NULL);

  self->options = opf_record_options_copy(options);
  self->link = link;
  self->link_watch = g_unix_fd_add(link, G_IO_IN | G_IO_HUP, on_readable, self);
  set_name(self, options->command[0]);
  return self;
}

int opf_program_copy_link(OpfProgram *self)
{
  return fcntl(self->link, F_DUPFD_CLOEXEC, 0);
}

static gboolean send_request(OpfProgram *self, OpfKeeperRequest request)
{
  return send(self->link, &request, sizeof request, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

static gboolean on_kill_due(gpointer self)
{
  opf_program_refresh(self);
  opf_program_end(self, SIGKILL);
  return G_SOURCE_REMOVE;
}

void opf_program_end(OpfProgram *self, int signal_number)
{
  if (self->options->host) {
    send_request(self, (OpfKeeperRequest){OPF_KEEPER_END, signal_number});
    return;
  }
  read_link(self);
  if (!self->family || self->state == OPF_PROGRAM_GONE)
    return;
  if (!self->end_signal && self->options->kill_after > 0)
    self->kill_timer =
        add_timer(g_get_monotonic_time(), self->options->kill_after, on_kill_due, self);
  self->end_signal = signal_number;
  if (self->options->jit_options)
    look_at_family(self);
  opf_family_signal(self->family, signal_number);
  opf_program_refresh(self);
}

static gboolean on_duration_over(gpointer data)
{
  OpfProgram *self = data;

  if (!self->end_signal)
    opf_program_end(self, SIGTERM);
  return G_SOURCE_REMOVE;
}

void opf_program_leave(OpfProgram *self, gboolean broke_off)
{
  const OpfRecordOptions *options = self->options;

  self->is_left = TRUE;
  read_link(self);
  if (self->state == OPF_PROGRAM_GONE) {
    opf_runtimes_clean_up(self->jit_users, self->options->directory);
  } else if (self->has_command && !options->host) {
    look_at_family(self);
    if (broke_off && options->duration > 0)
      self->duration_timer =
          add_timer(self->launched, options->delay + options->duration, on_duration_over, self);
  }
  opf_program_refresh(self);
}

OpfProgramState opf_program_get_state(OpfProgram *self)
{
  return self->state;
}

const char *opf_program_get_name(OpfProgram *self)
{
  return self->name;
}

GPid opf_program_get_pid(OpfProgram *self)
{
  return self->pid;
}

const char *opf_program_get_host(OpfProgram *self)
{
  return self->options->host;
}

gboolean opf_program_has_command(OpfProgram *self)
{
  return self->has_command;
}

int opf_program_get_status(OpfProgram *self)
{
  return self->status;
}

int opf_program_get_end_signal(OpfProgram *self)
{
  return self->end_signal;
}

void opf_program_signal_command(OpfProgram *self, int signal_number)
{
  if (self->options->host)
    send_request(self, (OpfKeeperRequest){OPF_KEEPER_SIGNAL_COMMAND, signal_number});
  else if (self->has_command)
    kill(self->pid, signal_number);
}

/* The keeper is in that group, and passes the signal to a command that has made its own. */
void opf_program_signal_job(OpfProgram *self, int signal_number)
{
  pid_t group = self->has_keeper ? getpgid(self->keeper) : -1;

  if (group > 0)
    killpg(group, signal_number);
}

void opf_program_check_signal(OpfProgram *self, int signal_number, GPid sender)
{
  /* Without a keeper, only the terminal's keys are known to have reached the command. */
  if (!send_request(self, (OpfKeeperRequest){OPF_KEEPER_CHECK_SIGNAL, signal_number, sender}) &&
      (sender != 0 || signal_number == SIGHUP))
    g_signal_emit(self, signals[MISSED_SIGNAL], 0, signal_number);
}

void opf_program_share_stops(OpfProgram *self)
{
  self->shares_stops = send_request(self, (OpfKeeperRequest){OPF_KEEPER_SHARE_STOPS});
}

gboolean opf_program_shares_stops(OpfProgram *self)
{
  return self->shares_stops && self->has_command && self->has_keeper;
}

static void opf_program_finalize(GObject *object)
{
  OpfProgram *self = OPF_PROGRAM(object);

  stop_watching(self);
  g_clear_pointer(&self->family, opf_family_free);
  g_hash_table_unref(self->jit_users);
  opf_record_options_free(self->options);
  g_free(self->name);
  G_OBJECT_CLASS(opf_program_parent_class)->finalize(object);
}

static void opf_program_class_init(OpfProgramClass *klass)
{
  G_OBJECT_CLASS(klass)->finalize = opf_program_finalize;
  signals[CHANGED] = g_signal_new("changed", OPF_TYPE_PROGRAM, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 0);
  signals[MISSED_SIGNAL] = g_signal_new("missed-signal", OPF_TYPE_PROGRAM, G_SIGNAL_RUN_LAST, 0,
                                        NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_INT);
}

static void opf_program_init(OpfProgram *self)
{
  self->status = -1;
  self->jit_users = g_hash_table_new(NULL, NULL);
}
