#include "recorder/boot/history.h"

#include "base/clock.h"
#include "base/units.h"
#include "recorder/boot/membership.h"
#include "recorder/boot/systemd.h"

static void free_unit(gpointer data)
{
  OpfUnitHistory *unit = data;

  g_free(unit->name);
  g_free(unit->description);
  g_strfreev(unit->after);
  g_strfreev(unit->pulled);
  g_free(unit);
}

OpfBootHistory *opf_boot_history_new(void)
{
  OpfBootHistory *history = g_new0(OpfBootHistory, 1);

  history->units = g_ptr_array_new_with_free_func(free_unit);
  return history;
}

void opf_boot_history_free(OpfBootHistory *history)
{
  g_ptr_array_unref(history->units);
  g_free(history);
}

static const char *text_of(GVariant *properties, const char *key)
{
  const char *text = "";

  g_variant_lookup(properties, key, "&s", &text);
  return text;
}

static guint64 time_of(GVariant *properties, const char *key)
{
  guint64 microseconds = 0;

  g_variant_lookup(properties, key, "t", &microseconds);
  return microseconds * OPF_NS_PER_US;
}

static GStrv join_lists(GVariant *properties, const char *const *keys)
{
  g_autoptr(GStrvBuilder) all = g_strv_builder_new();

  for (; *keys; keys++) {
    g_autofree const char **names = NULL;
    if (g_variant_lookup(properties, *keys, "^a&s", &names))
      g_strv_builder_addv(all, names);
  }
  return g_strv_builder_end(all);
}

/* A unit that fails, or does one job and exits, goes back to being inactive without having been
 * active. */
static void find_end(OpfUnitHistory *unit, GVariant *properties, guint64 now)
{
  guint64 active = time_of(properties, "ActiveEnterTimestampMonotonic");
  guint64 inactive = time_of(properties, "InactiveEnterTimestampMonotonic");

  if (active >= unit->start) {
    unit->end = active;
  } else if (inactive >= unit->start) {
    unit->end = inactive;
    if (g_str_equal(text_of(properties, "ActiveState"), "failed"))
      unit->outcome = OPF_START_FAILED;
  } else {
    unit->end = MAX(now, unit->start);
    unit->outcome = OPF_START_UNFINISHED;
  }
}

void opf_boot_history_add_unit(OpfBootHistory *history, GVariant *properties)
{
  OpfUnitHistory *unit = g_new(OpfUnitHistory, 1);
  g_auto(GStrv) names = join_lists(properties, (const char *[]){"Names", NULL});
  const char *id = text_of(properties, "Id");
  char *name = opf_unit_without_addresses(id);
  gboolean is_transient = FALSE;

  /* systemd-run describes its unit by the whole command line, secrets too. The description of a
   * connection has its peer. */
  g_variant_lookup(properties, "Transient", "b", &is_transient);
  *unit = (OpfUnitHistory){
      .name = name,
      .description = g_strdup(
          is_transient || !g_str_equal(name, id) ? "" : text_of(properties, "Description")),
      .start = time_of(properties, "InactiveExitTimestampMonotonic"),
      .after = join_lists(properties, (const char *[]){"After", NULL}),
      .pulled = join_lists(properties, (const char *[]){"Wants", "Requires", "BindsTo", NULL}),
  };
  if (unit->start)
    find_end(unit, properties, history->now);
  if (g_strv_contains((const char *const *)names, "default.target"))
    history->target = unit;
  g_ptr_array_add(history->units, unit);
}

static guint64 read_time(GDBusConnection *bus, const char *name)
{
  return opf_systemd_get_time(bus, OPF_SYSTEMD_PATH, OPF_SYSTEMD_MANAGER, name);
}

OpfBootHistory *opf_boot_history_read(GDBusConnection *bus, GError **error)
{
  g_autoptr(GVariant) reply =
      opf_systemd_call(bus, "ListUnits", NULL, "(a(ssssssouso))", NULL, error);
  if (!reply)
    return NULL;

  OpfBootHistory *history = opf_boot_history_new();
  /* These two count back from the kernel's start. */
  guint64 firmware = read_time(bus, "FirmwareTimestampMonotonic");
  history->loader = read_time(bus, "LoaderTimestampMonotonic");
  history->firmware = firmware - MIN(history->loader, firmware);
  history->initrd = read_time(bus, "InitRDTimestampMonotonic");
  history->userspace = read_time(bus, "UserspaceTimestampMonotonic");
  history->finish = read_time(bus, "FinishTimestampMonotonic");
  history->now = opf_now();

  g_autoptr(GVariant) units = g_variant_get_child_value(reply, 0);
  for (gsize i = 0; i < g_variant_n_children(units); i++) {
    const char *path;
    g_variant_get_child(units, i, "(ssssss&ouso)", NULL, NULL, NULL, NULL, NULL, NULL, &path, NULL,
                        NULL, NULL);
    g_autoptr(GVariant) properties = opf_systemd_get(bus, path, OPF_SYSTEMD_UNIT, NULL);
    if (properties)
      opf_boot_history_add_unit(history, properties);
  }
  return history;
}
