#include "config.h"

#include "recorder/process/meters.h"

#include <glib/gi18n.h>
#include <sys/ioctl.h>

#include "access/cpus.h"
#include "base/error.h"
#include "base/fd.h"
#include "recorder/process/attributes.h"

static void close_event(gpointer data)
{
  opf_fd_clear(&((OpfOpenEvent *)data)->fd);
}

OpfMeters *opf_meters_new(const OpfPlan *plan, OpfAccess *access, const OpfRings *rings)
{
  OpfMeters *meters = g_new(OpfMeters, 1);

  *meters = (OpfMeters){plan, access, rings, opf_perf_decoder_new(FALSE),
                        g_array_new(FALSE, FALSE, sizeof(OpfOpenEvent))};
  g_array_set_clear_func(meters->events, close_event);
  g_mutex_init(&meters->lock);
  meters->held = g_new(gboolean, plan->meters->len);
  for (guint i = 0; i < plan->meters->len; i++) {
    const OpfMeter *meter = opf_plan_meter(plan, i);
    OpfPerfSource source = {opf_attributes_of_meter(plan, meter, &meter->event->encodings[0]),
                            meter->role == OPF_METER_SAMPLES ? meter->row : OPF_NONE,
                            meter->role == OPF_METER_WAITS};
    source.is_for_account = source.marks_waits || i == plan->clock || i == plan->dense_clock;
    meters->held[i] = i == plan->dense_clock || i == plan->doorbell;
    opf_perf_decoder_add_source(meters->decoder, &source);
  }
  return meters;
}

void opf_meters_free(OpfMeters *meters)
{
  g_array_unref(meters->events);
  opf_perf_decoder_free(meters->decoder);
  opf_id_map_clear(&meters->events_by_id);
  opf_id_map_clear(&meters->first_ids);
  g_mutex_clear(&meters->lock);
  g_free(meters->held);
  g_free(meters);
}

/* Among the events from `first`, which are one thread's. */
static int find_leader(const OpfMeters *meters, guint first, const OpfOpenEvent *member)
{
  guint leader = opf_plan_meter(meters->plan, member->meter)->leader;

  for (guint i = first; leader != member->meter && i < meters->events->len; i++) {
    const OpfOpenEvent *event = opf_meters_event(meters, i);
    if (event->meter == leader && event->cpu == member->cpu &&
        (event->cpu != OPF_NO_CPU || event->encoding == member->encoding))
      return event->fd;
  }
  return -1;
}

static OpfRingKind ring_of(OpfMeterRole role)
{
  return role == OPF_METER_TRACKS || role == OPF_METER_COUNTS ? OPF_RING_TASKS
         : role == OPF_METER_SWITCHES                         ? OPF_RING_SWITCHES
         : role == OPF_METER_DOORBELL                         ? OPF_RING_DOORBELL
                                                              : OPF_RING_SAMPLES;
}

static gboolean connect_to_ring(OpfMeters *meters, const OpfOpenEvent *event, OpfRingKind kind,
                                GError **error)
{
  guint64 id;

  if (ioctl(event->fd, PERF_EVENT_IOC_ID, &id) != 0 ||
      ioctl(event->fd, PERF_EVENT_IOC_SET_OUTPUT, opf_rings_fd(meters->rings, kind, event->cpu)) !=
          0)
    return opf_fail_errno(error, errno, _("Cannot connect an event to its buffer"));
  opf_perf_decoder_add_id(meters->decoder, event->meter, id);
  opf_id_map_set(&meters->events_by_id, id, meters->events->len - 1);
  return TRUE;
}

static gboolean explain_failure(const OpfMeter *meter, int errno_value, gboolean in_group,
                                GError *cause, GError **error)
{
  g_autoptr(GError) owned = cause;

  if (errno_value == EMFILE || errno_value == ENFILE)
    return opf_fail(
        error, OPF_ERROR_LIMIT,
        _("There are too few file descriptors: each event takes one for each thread and "
          "CPU. Raise “ulimit -n”, or choose fewer events or CPUs"));
  if (in_group && (errno_value == EINVAL || errno_value == ENOSPC))
    return opf_meter_fail_in_group(meter, error);
  owned->code = errno_value == ESRCH                 ? OPF_ERROR_NOT_FOUND
                : owned->code == OPF_ERROR_NOT_FOUND ? OPF_ERROR_UNSUPPORTED
                                                     : owned->code;
  g_propagate_error(error, g_steal_pointer(&owned));
  return FALSE;
}

static gboolean open_one(OpfMeters *meters, guint first, OpfOpenEvent event, gboolean on_exec,
                         GError **error)
{
  const OpfMeter *meter = opf_plan_meter(meters->plan, event.meter);
  struct perf_event_attr attr =
      opf_attributes_of_meter(meters->plan, meter, &meter->event->encodings[event.encoding]);
  gboolean tracks = meter->role == OPF_METER_TRACKS;
  int leader = find_leader(meters, first, &event);
  GError *cause = NULL;

  /* The kernel sees whether a group fits only for members that are switched on. They wait for
   * their leader all the same. */
  attr.disabled = leader < 0;
  attr.enable_on_exec =
      tracks ? meters->plan->target == OPF_TARGET_COMMAND : on_exec && !meters->held[event.meter];
  event.fd = opf_access_open_event(meters->access, &attr, (pid_t)event.tid,
                                   event.cpu == OPF_NO_CPU ? -1 : (int)event.cpu, leader, &cause);
  if (event.fd < 0)
    return explain_failure(meter, errno, leader >= 0, cause, error);
  g_array_append_val(meters->events, event);

  if (meter->role == OPF_METER_COUNTS && !attr.inherit_stat)
    return TRUE;
  if (!connect_to_ring(meters, &event, ring_of(meter->role), error))
    return FALSE;
  if (tracks && !attr.enable_on_exec)
    ioctl(event.fd, PERF_EVENT_IOC_ENABLE, 0);
  return TRUE;
}

/* A generic event that does not name its type of core gets it from the CPU that it is opened on. */
static gboolean needs_cpu(const OpfEncoding *encoding)
{
  const struct perf_event_attr *attr = &encoding->attr;
  return encoding->cpus && (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) &&
         attr->config >> PERF_PMU_TYPE_SHIFT == 0;
}

/* The members of a group must all be opened in the same way. */
static gboolean group_needs_cpu(const OpfPlan *plan, guint leader)
{
  for (guint i = leader; i < plan->meters->len && opf_plan_meter(plan, i)->leader == leader; i++)
    if (needs_cpu(&opf_plan_meter(plan, i)->event->encodings[0]))
      return TRUE;
  return FALSE;
}

static gboolean open_encoding(OpfMeters *meters, guint first, OpfOpenEvent event, gboolean on_exec,
                              GError **error)
{
  const OpfPlan *plan = meters->plan;
  const OpfMeter *meter = opf_plan_meter(plan, event.meter);
  const char *limit = meter->event->encodings[event.encoding].cpus;
  g_autoptr(GArray) possible = limit ? opf_cpus_parse(limit, NULL) : NULL;
  const GArray *cpus = meter->role == OPF_METER_TRACKS ? plan->online_cpus : plan->cpus;

  /* An inherited event can write to a ring only if it is bound to a CPU; a plain count need not. */
  if (meter->role == OPF_METER_COUNTS && plan->target != OPF_TARGET_SYSTEM &&
      !plan->options->cpus && plan->options->count_split == OPF_COUNT_TOTAL &&
      !group_needs_cpu(plan, meter->leader))
    return open_one(meters, first, event, on_exec, error);

  for (guint i = 0; i < cpus->len; i++) {
    event.cpu = g_array_index(cpus, guint32, i);
    if ((!possible || opf_cpus_contain(possible, event.cpu)) &&
        !open_one(meters, first, event, on_exec, error))
      return FALSE;
  }
  return TRUE;
}

/* Switching between a thread and its child, the kernel swaps their counts pair by pair, though the
 * two list their events in different orders. An event that is not inherited keeps it from that. */
static gboolean keep_counts_apart(OpfMeters *meters, OpfOpenEvent event, GError **error)
{
  const struct perf_event_attr attr = {.size = sizeof attr,
                                       .type = PERF_TYPE_SOFTWARE,
                                       .config = PERF_COUNT_SW_DUMMY,
                                       .disabled = 1,
                                       .exclude_kernel = 1,
                                       .exclude_hv = 1};
  GError *cause = NULL;

  if (meters->plan->options->count_split != OPF_COUNT_PER_THREAD || event.tid == OPF_NONE)
    return TRUE;
  event.fd = opf_access_open_event(meters->access, &attr, (pid_t)event.tid, -1, -1, &cause);
  if (event.fd < 0)
    return explain_failure(opf_plan_meter(meters->plan, event.meter), errno, FALSE, cause, error);
  g_array_append_val(meters->events, event);
  return TRUE;
}

gboolean opf_meters_open(OpfMeters *meters, guint32 pid, guint32 tid, gboolean on_exec,
                         GError **error)
{
  guint first = meters->events->len;

  meters->enabled = on_exec;
  for (guint i = 0; i < meters->plan->meters->len; i++) {
    const OpfMeter *meter = opf_plan_meter(meters->plan, i);
    if (meter->problem || meter->from_usage)
      continue;
    if (meter->role == OPF_METER_TRACKS &&
        !keep_counts_apart(meters, (OpfOpenEvent){-1, i, pid, tid, OPF_NO_CPU}, error))
      return FALSE;
    for (guint encoding = 0; encoding < meter->event->n_encodings; encoding++)
      if (!(meter->unusable & opf_encoding_bit(encoding)) &&
          !open_encoding(meters, first, (OpfOpenEvent){-1, i, pid, tid, OPF_NO_CPU, encoding},
                         on_exec, error))
        return FALSE;
  }
  return TRUE;
}

static OpfMeterRole role_of(const OpfMeters *meters, const OpfOpenEvent *event)
{
  return opf_plan_meter(meters->plan, event->meter)->role;
}

static void turn(const OpfMeters *meters, const OpfOpenEvent *event)
{
  gboolean runs = meters->enabled && !meters->held[event->meter];
  ioctl(event->fd, runs ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void opf_meters_set_enabled(OpfMeters *meters, gboolean enabled)
{
  g_mutex_lock(&meters->lock);
  meters->enabled = enabled;
  /* Backwards, so that a group's members are ready when its leader starts. */
  for (guint i = meters->events->len; i-- > 0;)
    if (role_of(meters, opf_meters_event(meters, i)) != OPF_METER_TRACKS)
      turn(meters, opf_meters_event(meters, i));
  g_mutex_unlock(&meters->lock);
}

void opf_meters_hold(OpfMeters *meters, guint meter, gboolean held)
{
  g_mutex_lock(&meters->lock);
  meters->held[meter] = held;
  for (guint i = 0; i < meters->events->len; i++)
    if (opf_meters_event(meters, i)->meter == meter)
      turn(meters, opf_meters_event(meters, i));
  g_mutex_unlock(&meters->lock);
}

void opf_meters_set_period(OpfMeters *meters, guint meter, guint64 period)
{
  for (guint i = 0; i < meters->events->len; i++)
    if (opf_meters_event(meters, i)->meter == meter)
      ioctl(opf_meters_event(meters, i)->fd, PERF_EVENT_IOC_PERIOD, &period);
}

gboolean opf_meters_is_echo(OpfMeters *meters, const OpfPerfRecord *sample)
{
  guint32 index =
      meters->may_overlap ? opf_id_map_get(&meters->events_by_id, sample->id) : OPF_NONE;
  if (index == OPF_NONE)
    return FALSE;

  guint64 key =
      opf_id_pair(sample->tid, opf_meters_event(meters, index)->meter << 16 | sample->cpu);
  guint32 first = opf_id_map_get(&meters->first_ids, key);
  if (first == OPF_NONE)
    opf_id_map_set(&meters->first_ids, key, index);
  return first != OPF_NONE && first != index;
}

/* `lost` comes only from newer kernels. */
typedef struct {
  OpfMeterReading reading;
  guint64 lost;
} EventReading;

OpfMeterReading opf_meters_read(const OpfMeters *meters, guint meter, OpfEventValueFunc visit,
                                gpointer data)
{
  OpfMeterReading total = {0};
  guint64 enabled_for_thread = 0;
  guint32 tid = OPF_NONE;

  for (guint i = 0; i < meters->events->len; i++) {
    const OpfOpenEvent *event = opf_meters_event(meters, i);
    EventReading one;

    if (event->meter != meter || read(event->fd, &one, sizeof one) < (gssize)sizeof one.reading)
      continue;
    if (visit)
      visit(i, one.reading.value, data);
    total.value += one.reading.value;
    total.running += one.reading.running;
    /* A thread's events on several CPUs are all enabled for the same time, and share the running.
     */
    if (event->tid != tid || tid == OPF_NONE)
      enabled_for_thread = 0;
    tid = event->tid;
    total.enabled += one.reading.enabled - MIN(one.reading.enabled, enabled_for_thread);
    enabled_for_thread = MAX(enabled_for_thread, one.reading.enabled);
  }
  return total;
}

gboolean opf_meters_take_turns(const OpfMeters *meters, guint meter)
{
  const OpfPlan *plan = meters->plan;
  const OpfParsedEvent *event = opf_plan_meter(plan, meter)->event;
  /* For a thread, time on a CPU that is left out looks just like a missed turn. */
  gboolean on_some_cpus = plan->options->cpus || opf_plan_meter(plan, meter)->unusable ||
                          (event->n_encodings == 1 && event->encodings[0].cpus);

  return (event->flags & OPF_PARSED_HARDWARE) && (opf_plan_watches_cpus(plan) || !on_some_cpus);
}

guint64 opf_meters_losses(const OpfMeters *meters, gboolean of_tracking)
{
  guint64 total = 0;

  for (guint i = 0; meters->plan->reads_losses && i < meters->events->len; i++) {
    const OpfOpenEvent *event = opf_meters_event(meters, i);
    OpfMeterRole role = role_of(meters, event);
    EventReading reading;
    if (role != OPF_METER_COUNTS &&
        ring_of(role) == (of_tracking ? OPF_RING_TASKS : OPF_RING_SAMPLES) &&
        read(event->fd, &reading, sizeof reading) == sizeof reading)
      total += reading.lost;
  }
  return total;
}
