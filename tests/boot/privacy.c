/* Whose a process is, and what the capture of a boot keeps of it. */
#include "base/units.h"
#include "model/builder.h"
#include "recorder/boot/compose.h"
#include "recorder/boot/membership.h"
#include "recorder/boot/request.h"

#define ORIGIN (3 * OPF_NS_PER_SECOND)

static void test_membership(void)
{
  static const struct {
    const char *cgroups;
    guint32 uid;
    const char *unit;
    guint32 person;
  } cases[] = {
      {"0::/\n", 0, NULL, OPF_NONE},
      {"", 0, NULL, OPF_NONE},
      {"0::/init.scope\n", 0, "init.scope", OPF_NONE},
      {"0::/system.slice/system-getty.slice/getty@tty1.service\n", 0, "getty@tty1.service",
       OPF_NONE},
      {"0::/system.slice/systemd-udevd.service/udev\n", 0, "systemd-udevd.service", OPF_NONE},
      {"0::/system.slice/_cpu.service\n", 61184, "cpu.service", OPF_NONE},
      {"0::/\n1:name=systemd:/system.slice/a:b.service\n2:cpu:/x\n", 33, "a:b.service", OPF_NONE},
      {"0::/user.slice/user-116.slice/session-c1.scope\n", 116, "session-c1.scope", OPF_NONE},
      {"0::/system.slice/sshd@3-10.0.0.1:22-10.0.0.2:5.service\n", 0, "sshd@3.service", OPF_NONE},
      {"0::/system.slice/opflame-boot@7-60.service\n", 0, "opflame-boot@7-60.service", OPF_NONE},
      {"0::/system.slice/cron.service\n", 1001, "user-1001.slice", 1001},
      {"0::/system.slice/cron.service\n", 200000, "user-200000.slice", 200000},
      {"0::/user.slice/user-1001.slice/session-2.scope\n", 0, "user-1001.slice", 1001},
      {"0::/user.slice/user-0.slice/session-2.scope\n", 0, "user-0.slice", 0},
  };

  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *unit =
        opf_unit_of_process("", &(OpfIdentity){cases[i].cgroups, {cases[i].uid}, OPF_NONE});
    g_assert_cmpstr(unit, ==, cases[i].unit ?: "");
    g_assert_cmpuint(opf_unit_person(unit), ==, cases[i].person);
  }
}

static void test_work_for_people(void)
{
  static const char service[] = "0::/system.slice/a.service\n";
  static const struct {
    const char *before;
    OpfIdentity identity;
    const char *unit, *of_child;
  } cases[] = {
      {"?b.service", {service, {0}, OPF_NONE}, "a.service", "a.service"},
      /* root's logins, and a login screen */
      {"a.service", {service, {0}, OPF_NONE, TRUE}, "!a.service", "!a.service"},
      {"a.service", {service, {33, 33, 33, 33}, 0}, "!a.service", "!a.service"},
      {"a.service", {service, {116, 116, 116, 116}, 116, TRUE}, "a.service", "a.service"},
      /* sudo under cron */
      {"a.service", {service, {0}, 1001}, "user-1001.slice", "user-1001.slice"},
      /* seteuid() and setfsuid(), and after them */
      {"a.service", {service, {0, 1001, 0, 1001}, OPF_NONE}, "!a.service", "!a.service"},
      {"a.service", {service, {0, 0, 0, 1001}, OPF_NONE}, "!a.service", "!a.service"},
      {"!a.service", {service, {0}, OPF_NONE}, "!a.service", "!a.service"},
      /* From one person to a service, and to another person */
      {"?user-1001.slice", {service, {0}, OPF_NONE}, "user-1001.slice", "user-1001.slice"},
      {"user-0.slice", {service, {1000}, 0}, "!user-1000.slice", "?user-1000.slice"},
      {"user-1000.slice", {service, {1001}, 1000}, "!user-1001.slice", "?user-1001.slice"},
  };

  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *unit = opf_unit_of_process(cases[i].before, &cases[i].identity);
    g_autofree char *of_child = opf_unit_of_child(unit);
    g_assert_cmpstr(unit, ==, cases[i].unit);
    g_assert_cmpstr(of_child, ==, cases[i].of_child);
  }
}

static void test_requests(void)
{
  static const char *const wrong[] = {"",       "-",        "-5",         "1000-",
                                      "1000-0", "1000-601", "01000",      "1000-05",
                                      "+1000",  "1-2-3",    "4294967295", "root"};
  OpfBootRequest request;

  for (gsize i = 0; i < G_N_ELEMENTS(wrong); i++)
    g_assert_false(opf_boot_request_parse(wrong[i], &request));
  g_assert_true(opf_boot_request_parse("1000-600", &request));
  g_autofree char *unit = opf_boot_request_unit(request);
  g_assert_cmpstr(unit, ==, "opflame-boot@1000-600.service");
}

/* All of its strings are `word`. */
static void add_process(OpfBuilder *builder, const char *unit, const char *word)
{
  OpfProcessId process = opf_builder_add(builder, OPF_TABLE_PROCESSES,
                                         &(OpfProcess){"name", word, 0, OPF_NONE, .unit = unit});
  OpfThreadId thread = opf_builder_add(builder, OPF_TABLE_THREADS, &(OpfThread){"name", process});
  OpfModuleId module = opf_builder_module(builder, word, NULL, OPF_MODULE_BINARY);
  OpfFrameId frame = opf_builder_named_frame(builder, module, 1, word);
  OpfSample sample = {100, 10, opf_builder_stack(builder, OPF_NONE, frame), thread, 1};

  opf_builder_add(builder, OPF_TABLE_CAUSES, &(OpfCause){frame, OPF_CAUSE_FILE, word, OPF_NONE});
  opf_builder_add_sample(builder, 0, &sample);
  opf_builder_add_sample(builder, 1, &sample);
}

static gboolean mentions(const OpfProfile *profile, const char *word)
{
  for (OpfTable table = 0; table < OPF_N_TABLES; table++) {
    const OpfSchema *schema = opf_schema(table);
    for (guint32 i = 0; i < opf_profile_table_length(profile, table); i++) {
      for (const OpfField *field = schema->fields; field < schema->fields + schema->n_fields;
           field++)
        if ((field->kind == OPF_FIELD_TEXT || field->kind == OPF_FIELD_PATH) &&
            strstr(G_STRUCT_MEMBER(const char *, opf_profile_row(profile, table, i), field->offset),
                   word))
          return TRUE;
    }
  }
  return FALSE;
}

static void test_other_people_keep_only_names_and_times(void)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();

  opf_builder_add(builder, OPF_TABLE_RUNS,
                  &(OpfRun){.start = 5, .end = 200, .clock_origin = ORIGIN});
  opf_builder_event(builder, "cpu-clock", OPF_UNIT_NANOSECONDS);
  opf_builder_event(builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS);
  add_process(builder, "user-1001.slice", "/others");
  add_process(builder, "user-0.slice", "/roots");
  add_process(builder, OPF_UNVERIFIED_MARK "cron.service", "/anybodys");
  add_process(builder, OPF_PRIVATE_MARK "user-1000.slice", "/formerly-others");
  add_process(builder, "user-1000.slice", "/mine");
  add_process(builder, "ssh.service", "/systems");
  opf_builder_warn(builder, "/others/map", "bad-symbols/jit %s", "/others/map");
  opf_builder_warn(builder, NULL, "lost-switches");
  g_autoptr(OpfProfile) sampled = opf_builder_snapshot(builder);
  g_autoptr(OpfProfile) boot = opf_boot_compose(sampled, NULL, NULL, 1000, NULL);

  g_assert_true(mentions(boot, "/mine") && mentions(boot, "/systems"));
  g_assert_true(mentions(boot, "lost-switches"));
  g_assert_false(mentions(boot, "/others") || mentions(boot, "/roots") ||
                 mentions(boot, "/anybodys") || mentions(boot, "/formerly-others"));
  g_assert_cmpstr(boot->processes[2].unit, ==, "cron.service");
  g_assert_cmpuint(boot->n_processes, ==, 6);
  for (OpfEventId event = 0; event < 2; event++) {
    g_assert_cmpfloat(boot->samples[event].total_weight, ==, 60);
    g_assert_cmpuint(opf_samples_time(&boot->samples[event], 0), ==, ORIGIN + 95);
  }
}

static void test_transient_units_keep_no_command(void)
{
  g_autoptr(OpfBootHistory) history = opf_boot_history_new();

  for (gboolean is_transient = FALSE; is_transient <= TRUE; is_transient++) {
    g_autoptr(GVariant) properties = g_variant_ref_sink(
        g_variant_new_parsed("{'Id': <%s>, 'Description': <%s>, 'Transient': <%b>, "
                             "'InactiveExitTimestampMonotonic': <uint64 1>}",
                             is_transient ? "run.service" : "ssh.service",
                             is_transient ? "x --pin=hunter2" : "Shell", is_transient));
    opf_boot_history_add_unit(history, properties);
  }
  g_autoptr(OpfProfile) boot = opf_boot_compose(NULL, history, NULL, 1000, NULL);
  g_assert_true(mentions(boot, "run.service") && mentions(boot, "Shell"));
  g_assert_false(mentions(boot, "hunter2"));
}

static void test_units_name_no_peer_and_no_folder_of_a_person(void)
{
  static const struct {
    const char *name, *description;
    guint64 end;
  } units[] = {{"sshd@3-10.0.0.1:22-10.0.0.2:5.service", "Shell (10.0.0.2:5)", 9},
               {"home-alice-Acme.mount", "/home/alice/Acme", 1},
               {"boot.mount", "/boot", 9}};
  g_autoptr(OpfBootHistory) history = opf_boot_history_new();

  for (gsize i = 0; i < G_N_ELEMENTS(units); i++) {
    g_autoptr(GVariant) properties = g_variant_ref_sink(g_variant_new_parsed(
        "{'Id': <%s>, 'Description': <%s>, 'InactiveExitTimestampMonotonic': <uint64 1>, "
        "'ActiveEnterTimestampMonotonic': <%t>}",
        units[i].name, units[i].description, units[i].end));
    opf_boot_history_add_unit(history, properties);
  }
  g_autoptr(OpfProfile) boot = opf_boot_compose(NULL, history, NULL, 1000, NULL);
  g_assert_true(mentions(boot, "sshd@3.service") && mentions(boot, "boot.mount"));
  g_assert_false(mentions(boot, "10.0.0") || mentions(boot, "Acme"));
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/boot/membership", test_membership);
  g_test_add_func("/boot/work-for-people", test_work_for_people);
  g_test_add_func("/boot/names-of-units", test_units_name_no_peer_and_no_folder_of_a_person);
  g_test_add_func("/boot/requests", test_requests);
  g_test_add_func("/boot/other-people", test_other_people_keep_only_names_and_times);
  g_test_add_func("/boot/transient-units", test_transient_units_keep_no_command);
  return g_test_run();
}
