/* From what systemd remembers to the chain that a boot waited for. */
#include "base/units.h"
#include "model/builder.h"
#include "present/messages/boot-text.h"
#include "present/messages/finding-text.h"
#include "present/sheets/boot-sheets.h"
#include "recorder/boot/compose.h"

#define MS(milliseconds) ((guint64)(milliseconds)*OPF_NS_PER_MS)
#define USERSPACE_MS 1000
#define N_ROUNDS 300
#define MOST_UNITS 30

/* Times are in milliseconds, and lists have spaces between their names. */
typedef struct {
  const char *name;
  guint64 start, active, inactive;
  const char *after, *wants, *state;
} Unit;

static void add_list(GVariantDict *properties, const char *key, const char *names)
{
  g_auto(GStrv) list = g_strsplit(names ?: "", " ", -1);
  g_variant_dict_insert(properties, key, "^as", list);
}

static void add_unit(OpfBootHistory *history, Unit unit)
{
  g_auto(GVariantDict) properties = G_VARIANT_DICT_INIT(NULL);

  g_variant_dict_insert(&properties, "Id", "s", unit.name);
  g_variant_dict_insert(&properties, "ActiveState", "s", unit.state ?: "active");
  g_variant_dict_insert(&properties, "InactiveExitTimestampMonotonic", "t", unit.start * 1000);
  g_variant_dict_insert(&properties, "ActiveEnterTimestampMonotonic", "t", unit.active * 1000);
  g_variant_dict_insert(&properties, "InactiveEnterTimestampMonotonic", "t", unit.inactive * 1000);
  add_list(&properties, "Names", g_str_equal(unit.name, "goal.target") ? "default.target" : NULL);
  add_list(&properties, "After", unit.after);
  add_list(&properties, "Wants", unit.wants);
  g_autoptr(GVariant) all = g_variant_ref_sink(g_variant_dict_end(&properties));
  opf_boot_history_add_unit(history, all);
}

static OpfBootHistory *new_history(guint64 finish)
{
  OpfBootHistory *history = opf_boot_history_new();

  history->userspace = MS(USERSPACE_MS);
  history->finish = MS(finish);
  history->now = MS(100000);
  return history;
}

static void check_steps_add_up(const OpfBoot *boot)
{
  guint64 time = boot->start;

  for (guint32 i = 0; i < boot->n_steps; i++) {
    g_assert_cmpuint(boot->steps[i].start, ==, time);
    g_assert_cmpuint(boot->steps[i].end, >, time);
    time = boot->steps[i].end;
  }
  g_assert_cmpuint(time, ==, boot->end);
}

typedef struct {
  const char *name;
  guint64 finish;
  Unit units[6];
  const char *headline;
} Story;

static const Story stories[] = {
    {"/boot/longest-is-not-awaited",
     20000,
     {{"beside.service", 1100, 20000},
      {"slow.service", 1100, 5100},
      {"goal.target", 5100, 5100, .after = "slow.service"}},
     "slow.service held up the boot for 4.00 s of 5.10 s"},
    {"/boot/job-that-exits",
     9000,
     {{"job.service", 1100, 0, 9000, .state = "inactive"},
      {"goal.target", 9000, 9000, .after = "job.service"}},
     "job.service held up the boot for 7.90 s of 9.00 s"},
    {"/boot/failure-behind-a-skipped-unit",
     9000,
     {{"bad.service", 1100, 0, 9000, .state = "failed"},
      {"skipped.service", .after = "bad.service"},
      {"goal.target", 9000, 9000, .after = "skipped.service"}},
     "bad.service held up the boot for 7.90 s of 9.00 s, and then failed"},
    {"/boot/missing-device",
     91000,
     {{"dev-a\\x2db.device"},
      {"dev-unwanted.device"},
      {"a.swap", .after = "dev-a\\x2db.device", .wants = "dev-a\\x2db.device"},
      {"goal.target", 91000, 91000, .after = "dev-unwanted.device a.swap", .wants = "a.swap"}},
     "The device /dev/a-b held up the boot for 90.0 s of 91.0 s, and never appeared"},
    {"/boot/late-device",
     9000,
     {{"systemd-udev-trigger.service", 1100, 2000},
      {"dev-sdb.device", 9000, 9000},
      {"goal.target", 9000, 9000, .after = "dev-sdb.device"}},
     "The device /dev/sdb held up the boot for 7.00 s of 9.00 s, until it appeared"},
    {"/boot/gap-without-a-culprit",
     9000,
     {{"dev-unwanted.device"},
      {"early.service", 1100, 1200},
      {"goal.target", 9000, 9000, .after = "early.service dev-unwanted.device"}},
     "systemd took 7.80 s of the boot’s 9.00 s between two units"},
    {"/boot/job-that-timed-out",
     7000,
     {{"stuck.service", 1000, .state = "activating"},
      {"next.service", 6000, 7000, .after = "stuck.service"},
      {"goal.target", 7000, 7000, .after = "next.service"}},
     "stuck.service held up the boot for 5.00 s of 7.00 s, and was still starting when the "
     "recording ended"},
    {"/boot/unfinished",
     0,
     {{"hung.service", 2000, .state = "activating"},
      {"later.target", .after = "hung.service"},
      {"goal.target", .after = "later.target"}},
     "hung.service held up the boot for 98.0 s of 100 s, and was still starting when the "
     "recording ended"},
    {"/boot/another-target",
     6000,
     {{"slow.service", 1000, 5990}, {"other.target", 6000, 6000, .after = "slow.service"}},
     "slow.service held up the boot for 4.99 s of 6.00 s"},
    {"/boot/kernel",
     1100,
     {{"goal.target", 1100, 1100}},
     "The kernel took 1.00 s of the boot’s 1.10 s"},
};

static void test_story(gconstpointer data)
{
  const Story *story = data;
  g_autoptr(OpfBootHistory) history = new_history(story->finish);

  for (const Unit *unit = story->units; unit->name; unit++)
    add_unit(history, *unit);
  g_autoptr(OpfProfile) profile = opf_boot_compose(NULL, history, NULL, 0, NULL);
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
  g_autoptr(OpfFindings) findings = opf_findings_new(filter, NULL, NULL);
  g_autofree char *headline = opf_finding_text(findings, 0);

  g_autoptr(GString) plain = g_string_new(headline);
  g_string_replace(plain, "\u00a0", " ", 0);
  g_assert_cmpstr(plain->str, ==, story->headline);
  check_steps_add_up(findings->boot);
}

typedef struct {
  guint n_units;
  guint64 lengths[MOST_UNITS]; /* in milliseconds; 0 for a unit that is skipped */
  guint32 after[MOST_UNITS];   /* a bit for each earlier unit */
} Plan;

/* Starts each unit as soon as it may, as systemd does. Returns when the last one has started. */
static guint64 schedule(const Plan *plan, OpfBootHistory *history)
{
  guint64 ends[MOST_UNITS];

  for (guint i = 0; i < plan->n_units; i++) {
    g_autofree char *name =
        i + 1 == plan->n_units ? g_strdup("goal.target") : g_strdup_printf("%u", i);
    g_autoptr(GString) after = g_string_new(NULL);
    guint64 start = USERSPACE_MS;

    for (guint k = 0; k < i; k++) {
      if (plan->after[i] >> k & 1) {
        start = MAX(start, ends[k]);
        g_string_append_printf(after, "%u ", k);
      }
    }
    ends[i] = start + plan->lengths[i];
    if (history)
      add_unit(history, (Unit){name, plan->lengths[i] ? start : 0, ends[i], .after = after->str});
  }
  return ends[plan->n_units - 1];
}

/* A unit is on the chain if and only if making it a little quicker makes the boot quicker. */
static void test_chain_is_what_matters(void)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);

  for (guint round = 0; round < N_ROUNDS; round++) {
    Plan plan = {(guint)g_rand_int_range(random, 1, MOST_UNITS + 1)};
    for (guint i = 0; i < plan.n_units; i++) {
      gboolean is_skipped = i + 1 < plan.n_units && g_rand_int_range(random, 0, 5) == 0;
      plan.lengths[i] = is_skipped ? 0 : (guint64)g_rand_int_range(random, 2, G_MAXINT32);
      plan.after[i] = g_rand_int(random);
      plan.after[i] &= g_rand_int(random);
    }
    guint64 end = schedule(&plan, NULL);
    g_autoptr(OpfBootHistory) history = new_history(end);
    schedule(&plan, history);
    g_autoptr(OpfProfile) profile = opf_boot_compose(NULL, history, NULL, 0, NULL);
    g_autoptr(OpfBoot) boot = opf_boot_new(profile);

    g_assert_cmpuint(boot->end, ==, MS(end));
    check_steps_add_up(boot);
    for (guint i = 0; i < boot->units->len; i++) {
      const OpfSpan *unit = boot->units->pdata[i];
      Plan quicker = plan;
      quicker.lengths[unit == boot->target ? plan.n_units - 1
                                           : g_ascii_strtoull(unit->name, NULL, 10)]--;
      g_assert_cmpint(schedule(&quicker, NULL) < end, ==, opf_boot_find_step(boot, unit) != NULL);
    }
  }
}

/* A file may hold any spans: units that wait for each other, or stages in any order. */
static void test_any_spans(void)
{
  static const char *const names[] = {OPF_STAGE_KERNEL, OPF_STAGE_INITRD, OPF_STAGE_RECORDING,
                                      OPF_STAGE_LOADER, ".device",        "a\\x.device",
                                      "\\xff.device",   "init.scope",     ""};
  g_autoptr(GRand) random = g_rand_new_with_seed(2);

  for (guint round = 0; round < N_ROUNDS; round++) {
    g_autoptr(OpfBuilder) builder = opf_builder_new();
    opf_builder_add(builder, OPF_TABLE_RUNS,
                    &(OpfRun){.start = MS(g_rand_int_range(random, 0, 9)), .end = MS(10)});
    for (guint i = 0; i < MOST_UNITS; i++) {
      guint64 start = MS(g_rand_int_range(random, 0, 20));
      const char *name = names[g_rand_int_range(random, 0, G_N_ELEMENTS(names))];
      OpfSpan span = {start, start + MS(g_rand_int_range(random, 0, 20)), 0, OPF_NONE, OPF_NONE};

      span.kind =
          i == 0 || g_rand_int_range(random, 0, 8) == 0 ? OPF_SPAN_BOOT_STAGE : OPF_SPAN_UNIT;
      span.name = i == 0 ? OPF_STAGE_USERSPACE : name;
      span.group = names[g_rand_int_range(random, 0, G_N_ELEMENTS(names))];
      span.value = (guint64)g_rand_int_range(random, 0, OPF_N_START_OUTCOMES + 1);
      opf_builder_add(builder, OPF_TABLE_SPANS, &span);
      opf_builder_add(builder, OPF_TABLE_PROCESSES,
                      &(OpfProcess){"p", "", 0, i > 0 ? i / 2 : OPF_NONE, i, .unit = name});
    }
    g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
    g_autoptr(OpfUnitChart) chart = opf_unit_chart_new(profile);
    g_autoptr(OpfSheet) sheet = opf_unit_sheet_new(profile);
    guint n_processes = 0;

    check_steps_add_up(chart->boot);
    for (guint32 i = 0; i < chart->boot->n_steps; i++) {
      g_autofree char *text = opf_boot_step_text(chart->boot, &chart->boot->steps[i]);
      g_assert_true(g_utf8_validate(text, -1, NULL));
    }
    for (guint i = 0; i < chart->all->len; i++)
      n_processes += g_array_index(chart->all, OpfUnitRow, i).kind == OPF_UNIT_ROW_PROCESS;
    g_assert_cmpuint(n_processes, ==, profile->n_processes);
    g_assert_cmpuint(sheet->n_rows + n_processes + 1, ==, chart->all->len);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(stories); i++)
    g_test_add_data_func(stories[i].name, &stories[i], test_story);
  g_test_add_func("/boot/chain-is-what-matters", test_chain_is_what_matters);
  g_test_add_func("/boot/any-spans", test_any_spans);
  return g_test_run();
}
