#include "recorder/boot/ordering.h"

#include "base/units.h"

/* A unit that starts this long after all that it is known to follow has waited for more. */
#define UNEXPLAINED_WAIT OPF_NS_PER_SECOND
/* It asks the kernel to announce its devices. */
#define DEVICE_SCAN "systemd-udev-trigger.service"

typedef struct {
  OpfBootHistory *history;
  GHashTable *by_name;
  GHashTable *awaited; /* by unit, the one that it waited for last */
} Ordering;

static gboolean is_device(const OpfUnitHistory *unit)
{
  return g_str_has_suffix(unit->name, ".device");
}

/* systemd has a unit for each name of each device, and for whatever anybody mounts in their home.
 */
static gboolean was_only_noticed(const OpfUnitHistory *unit)
{
  return is_device(unit) || (g_str_has_suffix(unit->name, ".mount") && unit->end == unit->start);
}

/* The units that `unit` is ordered after. One that never started, as when its condition failed,
 * still passes on the order of those before it. */
static GPtrArray *list_earlier(const Ordering *self, const OpfUnitHistory *unit,
                               gboolean only_pulled)
{
  GPtrArray *earlier = g_ptr_array_new();
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

  g_hash_table_add(seen, (gpointer)unit);
  for (guint next = 0; unit;) {
    for (char **name = unit->after; *name; name++) {
      OpfUnitHistory *other = g_hash_table_lookup(self->by_name, *name);
      if (other && (!only_pulled || g_strv_contains((const char *const *)unit->pulled, *name)) &&
          g_hash_table_add(seen, other))
        g_ptr_array_add(earlier, other);
    }
    for (unit = NULL; !unit && next < earlier->len; next++)
      if (!((const OpfUnitHistory *)earlier->pdata[next])->start)
        unit = earlier->pdata[next];
  }
  return earlier;
}

static OpfUnitHistory *find_last(const GPtrArray *units, guint64 until)
{
  OpfUnitHistory *last = NULL;

  for (guint i = 0; i < units->len; i++) {
    OpfUnitHistory *unit = units->pdata[i];
    if (unit->start && unit->end <= until && (!last || unit->end > last->end))
      last = unit;
  }
  return last;
}

/* systemd keeps no time for a device that it gave up on. The late start of what needed it tells. */
static gboolean blame_missing_device(Ordering *self, OpfUnitHistory *unit, OpfUnitHistory *awaited)
{
  g_autoptr(GPtrArray) needed = list_earlier(self, unit, TRUE);

  for (guint i = 0; i < needed->len; i++) {
    OpfUnitHistory *device = needed->pdata[i];
    if (!is_device(device) || (device->start && device->outcome != OPF_START_MISSING))
      continue;
    if (!device->start || unit->start < device->end) {
      device->start = self->history->userspace;
      device->end = unit->start;
      device->outcome = OPF_START_MISSING;
      g_hash_table_insert(self->awaited, device, awaited);
    }
    g_hash_table_insert(self->awaited, unit, device);
    return TRUE;
  }
  return FALSE;
}

/* systemd may give up waiting for a unit that goes on starting, as it does for the recorder's. */
static void blame_abandoned_unit(Ordering *self, OpfUnitHistory *unit)
{
  g_autoptr(GPtrArray) earlier = list_earlier(self, unit, FALSE);

  for (guint i = 0; i < earlier->len; i++) {
    OpfUnitHistory *other = earlier->pdata[i];
    if (other->start && other->start + UNEXPLAINED_WAIT <= unit->start && other->end > unit->start)
      g_hash_table_insert(self->awaited, unit, other);
  }
}

static void explain_late_start(Ordering *self, OpfUnitHistory *unit)
{
  OpfUnitHistory *awaited = g_hash_table_lookup(self->awaited, unit);
  guint64 ready = MAX(awaited ? awaited->end : 0, self->history->userspace);

  if (unit->start >= ready + UNEXPLAINED_WAIT && !blame_missing_device(self, unit, awaited))
    blame_abandoned_unit(self, unit);
}

/* A device has only the moment at which it appeared. systemd waited for it from the start. */
static void stretch_device(Ordering *self, OpfUnitHistory *device)
{
  OpfUnitHistory *scan = g_hash_table_lookup(self->by_name, DEVICE_SCAN);

  device->start = MIN(device->start, self->history->userspace);
  if (device->outcome == OPF_START_DONE && scan && scan->start && scan->start <= device->end)
    g_hash_table_insert(self->awaited, device, scan);
}

static void find_awaited(Ordering *self)
{
  const GPtrArray *units = self->history->units;

  for (guint i = 0; i < units->len; i++) {
    OpfUnitHistory *unit = units->pdata[i];
    if (!unit->start || is_device(unit))
      continue;
    g_autoptr(GPtrArray) earlier = list_earlier(self, unit, FALSE);
    g_hash_table_insert(self->awaited, unit, find_last(earlier, unit->start));
  }
  for (guint i = 0; i < units->len; i++) {
    OpfUnitHistory *unit = units->pdata[i];
    if (unit->start && !is_device(unit))
      explain_late_start(self, unit);
  }
}

/* The unit whose start ends the boot. The kernel's command line may have chosen another than the
 * default target. */
static const OpfUnitHistory *find_goal(OpfBootHistory *history)
{
  OpfUnitHistory *target = history->target;

  if (target && !target->start && !history->finish) {
    target->start = target->end = history->now;
    target->outcome = OPF_START_UNFINISHED;
  }
  return target && target->start ? target
                                 : find_last(history->units, history->finish ?: history->now);
}

static void add_stages(OpfBuilder *builder, OpfRunId run, const OpfBootHistory *history,
                       const OpfUnitHistory *goal)
{
  const OpfSpan stages[] = {
      {.name = OPF_STAGE_FIRMWARE, .value = history->firmware},
      {.name = OPF_STAGE_LOADER, .value = history->loader},
      {0, history->initrd ?: history->userspace, .name = OPF_STAGE_KERNEL},
      {history->initrd, history->initrd ? history->userspace : 0, .name = OPF_STAGE_INITRD},
      {history->userspace, history->finish ?: history->now, .name = OPF_STAGE_USERSPACE,
       .group = goal ? goal->name : NULL,
       .value = history->finish ? OPF_START_DONE : OPF_START_UNFINISHED},
  };

  for (gsize i = 0; i < G_N_ELEMENTS(stages); i++) {
    OpfSpan span = stages[i];
    span.run = run;
    span.process = span.thread = OPF_NONE;
    span.kind = OPF_SPAN_BOOT_STAGE;
    if (span.end > span.start || (span.value && span.end == span.start))
      opf_builder_add(builder, OPF_TABLE_SPANS, &span);
  }
}

void opf_boot_add_spans(OpfBuilder *builder, OpfRunId run, OpfBootHistory *history)
{
  g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) awaited = g_hash_table_new(NULL, NULL);
  Ordering self = {history, by_name, awaited};

  for (guint i = 0; i < history->units->len; i++) {
    OpfUnitHistory *unit = history->units->pdata[i];
    g_hash_table_insert(by_name, unit->name, unit);
  }
  add_stages(builder, run, history, find_goal(history));
  find_awaited(&self);

  g_autoptr(GList) all_awaited = g_hash_table_get_values(awaited);
  for (guint i = 0; i < history->units->len; i++) {
    OpfUnitHistory *unit = history->units->pdata[i];
    if (!unit->start || (was_only_noticed(unit) && !g_list_find(all_awaited, unit)))
      continue;
    if (is_device(unit))
      stretch_device(&self, unit);
    const OpfUnitHistory *before = g_hash_table_lookup(awaited, unit);
    opf_builder_add(builder, OPF_TABLE_SPANS,
                    &(OpfSpan){unit->start, unit->end, run, OPF_NONE, OPF_NONE, OPF_SPAN_UNIT,
                               unit->name, unit->description, before ? before->name : NULL,
                               unit->outcome});
  }
}
