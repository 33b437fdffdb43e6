/* Targets that read what a user types, and what the helper programs are asked. */
#include <linux/hw_breakpoint.h>
#include <sys/socket.h>

#include "access/cpus.h"
#include "base/fd.h"
#include "base/text.h"
#include "base/units.h"
#include "broker/event.h"
#include "broker/serve.h"
#include "cli/query-options.h"
#include "events/daemonrc.h"
#include "events/parser.h"
#include "events/simulated.h"
#include "fuzz/targets.h"
#include "recorder/boot/request.h"
#include "recorder/channel.h"
#include "recorder/remote/destination.h"
#include "state/command-line.h"

#define LOOKUP_ODDS 31

/* Resolving a name may try its event out. The linker sends that here, and not to the kernel. */
int refuse_event(const struct perf_event_attr *attr, pid_t pid, int cpu,
                 int group_fd) __asm__("__wrap_opf_broker_open_event");

int refuse_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
  errno = ENOENT;
  return -1;
}

static GStrv respell(const char *const *texts, OpfEventUse use)
{
  g_autoptr(GPtrArray) specs = opf_event_specs_parse(texts, use, NULL);
  return specs ? opf_event_specs_format(specs) : NULL;
}

void opf_fuzz_event(const guint8 *data, gsize size)
{
  g_autofree char *text = g_strndup((const char *)data, size);
  const char *texts[] = {text, NULL};
  OpfEventUse use = size % 2 ? OPF_EVENTS_COUNTED : OPF_EVENTS_SAMPLED;
  g_auto(GStrv) spelled = respell(texts, use);
  if (!spelled)
    return;

  g_auto(GStrv) again = respell((const char *const *)spelled, use);
  /* Looking names up is hundreds of times slower than the syntax. */
  if (!opf_fuzz_is_thorough && g_str_hash(text) % LOOKUP_ODDS != 0)
    return;

  g_autoptr(OpfAccess) access = opf_access_new();
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) events = opf_events_parse(texts, use, access, &error);
  g_assert_true((events == NULL) != (error == NULL));
  /* A made-up mask such as "ku" may read as modifiers the second time. */
  if (events)
    g_assert_cmpstrv(spelled, again);
}

static void check_cpus(const char *text)
{
  g_autoptr(GArray) cpus = opf_cpus_parse(text, NULL);
  if (!cpus)
    return;

  g_autofree char *list = opf_cpus_format(cpus);
  g_autoptr(GArray) again = opf_cpus_parse(list, NULL);
  g_assert_cmpmem(cpus->data, cpus->len * sizeof(guint32), again->data,
                  again->len * sizeof(guint32));
}

static void check_caches(const char *text)
{
  g_autofree char *caches = opf_simulated_caches_parse(text, NULL);
  if (!caches)
    return;

  g_autofree char *again = opf_simulated_caches_parse(caches, NULL);
  g_assert_cmpstr(caches, ==, again);
}

/* ssh must not take it for an option, nor a shell for more than a word. */
static void check_destination(const char *text)
{
  if (opf_destination_check(text, NULL))
    g_assert_true(*text != '-' && !strpbrk(text, " \t\n'\"\\$`;&|<>(){}"));
}

static void check_number(const char *text, gboolean is_whole)
{
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  double value;

  if (opf_parse_typed_number(valid, is_whole, &value))
    g_assert_cmpfloat(value, >=, 0);
}

static void check_time(const char *text)
{
  g_autofree char *stripped = g_strdup(text);
  guint64 time = 0;

  if (opf_cli_parse_time(stripped, &time))
    g_assert_cmpuint(time, <=, G_MAXINT64);
}

/* A request has one spelling, so no other name of a unit can stand for it. */
static void check_boot_request(const char *text)
{
  OpfBootRequest request;
  if (!opf_boot_request_parse(text, &request))
    return;

  g_autofree char *unit = opf_boot_request_unit(request);
  g_autofree char *expected = g_strconcat(OPF_BOOT_UNIT_PREFIX, text, OPF_BOOT_UNIT_SUFFIX, NULL);
  g_assert_cmpstr(unit, ==, expected);
}

void opf_fuzz_typed(const guint8 *data, gsize size)
{
  g_autofree char *text = g_strndup((const char *)data, size);
  g_autofree char *joined = opf_text_join_command((const char *[]){text, NULL});
  g_autoptr(OpfRecordOptions) options = opf_record_options_new();

  check_cpus(text);
  check_caches(text);
  check_destination(text);
  check_number(text, TRUE);
  check_number(text, FALSE);
  check_time(text);
  check_boot_request(text);
  /* The window does this to the command of anybody's capture. */
  g_free(opf_command_line_program(text));
  g_free(opf_command_line_program(joined));
  /* "~name" would ask the machine's directory of users. */
  if (!strchr(text, '~') && opf_command_line_apply(text, options, NULL))
    g_assert_true(!options->command || options->command[0]);
}

void opf_fuzz_daemonrc(const guint8 *data, gsize size)
{
  g_autoptr(GError) error = NULL;
  g_autoptr(OpfDaemonrc) settings = opf_daemonrc_parse((const char *)data, size, &error);

  g_assert_true((settings == NULL) != (error == NULL));
}

void opf_fuzz_broker(const guint8 *data, gsize size)
{
  OpfBrokerRequest request = {0};

  memcpy(&request, data, MIN(size, sizeof request));
  if (!opf_broker_is_well_formed(&request, -1))
    return;
  g_assert_nonnull(memchr(request.name, 0, sizeof request.name));
  g_assert_true(!strchr(request.name, '/') && !strstr(request.name, ".."));
  if (request.operation != OPF_BROKER_EVENT ||
      opf_broker_judge_event(&request.attr, request.pid, request.cpu) != OPF_BROKER_NOT_REFUSED)
    return;
  /* What the narrow grant must never cover. */
  g_assert_cmpint(request.pid, >, 0);
  if (request.attr.type == PERF_TYPE_BREAKPOINT)
    g_assert_true(request.attr.bp_type == HW_BREAKPOINT_X && request.attr.exclude_kernel);
  g_assert_cmpuint(request.attr.sample_type & (PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_INTR |
                                               PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR),
                   ==, 0);
}

static void check_options(GVariant *body)
{
  if (!g_variant_is_of_type(body, G_VARIANT_TYPE("(a{sv}b)")))
    return;
  g_autoptr(GVariant) dictionary = g_variant_get_child_value(body, 0);
  g_autoptr(OpfRecordOptions) options = opf_record_options_from_variant(dictionary);
  if (!opf_record_options_check(options, NULL))
    return;

  g_autofree char *name = opf_record_options_default_name(options);
  g_assert_null(strchr(name, '/'));
  g_free(opf_record_options_to_command(options));
}

void opf_fuzz_recorder(const guint8 *data, gsize size)
{
  int ends[2];
  OpfMessageKind kind;

  g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
  g_auto(OpfFd) client = ends[0];
  OpfChannel *channel = opf_channel_new(ends[1]);
  g_assert_no_errno(send(client, data, size, MSG_DONTWAIT));
  opf_channel_fill(channel);
  for (GVariant *body; (body = opf_channel_next(channel, &kind)); g_variant_unref(body))
    check_options(body);
  opf_channel_free(channel);
}
