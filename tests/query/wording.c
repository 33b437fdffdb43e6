/* What queries say and how they colour, on profiles made by hand. */
#include <math.h>

#include "base/error.h"
#include "base/units.h"
#include "model/builder.h"
#include "present/colours/palette.h"
#include "present/messages/finding-text.h"
#include "present/messages/query-text.h"
#include "present/messages/warnings.h"
#include "present/search.h"

static OpfBuilder *builder_for(const char *event, const char *unit)
{
  OpfBuilder *builder = opf_builder_new();
  opf_builder_add(builder, OPF_TABLE_EVENTS, &(OpfEvent){event, unit, .frequency = 1000});
  return builder;
}

/* A frame is written NAME, or NAME:LINE for own code, and with a leading "?" if it is unnamed. */
static OpfFrameId frame_for(OpfBuilder *builder, const char *program, const char *text)
{
  g_auto(GStrv) parts = g_strsplit(text, ":", 2);
  g_autofree char *path =
      g_strconcat(parts[1] ? "/home/u/" : "/usr/lib/", parts[1] ? program : "libc.so", NULL);
  OpfModuleId module = opf_builder_module(builder, path, program, OPF_MODULE_BINARY);
  OpfFileId file = parts[1] ? opf_builder_file(builder, module, "/home/u/app.c") : OPF_NONE;
  OpfFunction function = {parts[0], module, file, .flags = *text == '?' ? OPF_FUNCTION_UNNAMED : 0};
  OpfLocation location = {opf_builder_add(builder, OPF_TABLE_FUNCTIONS, &function), file,
                          parts[1] ? (guint32)g_ascii_strtoull(parts[1], NULL, 10) : 0, OPF_NONE};
  OpfLocationId id = opf_builder_add(builder, OPF_TABLE_LOCATIONS, &location);

  return opf_builder_add(builder, OPF_TABLE_FRAMES, &(OpfFrame){id, module, id});
}

static void add_stack(OpfBuilder *builder, const char *program, const char *text, guint32 count)
{
  g_auto(GStrv) frames = g_strsplit(text, ";", -1);
  OpfStackId stack = OPF_NONE;

  for (gsize i = 0; frames[i]; i++)
    stack = g_str_equal(frames[i], "[truncated]")
                ? opf_builder_truncated_root(builder)
                : opf_builder_stack(builder, stack, frame_for(builder, program, frames[i]));
  opf_builder_add_sample(builder, 0, &(OpfSample){1, count * 1e6, stack, OPF_NONE, count, 0});
}

/* The arguments after the first are stacks, each with its milliseconds, up to NULL. */
static OpfProfile *profile_of(const char *program, ...)
{
  g_autoptr(OpfBuilder) builder = builder_for("cpu-clock", OPF_UNIT_NANOSECONDS);
  va_list arguments;

  va_start(arguments, program);
  for (const char *stack; (stack = va_arg(arguments, const char *));)
    add_stack(builder, program, stack, va_arg(arguments, guint32));
  va_end(arguments);
  return opf_builder_snapshot(builder);
}

static void assert_finding(OpfProfile *taken, const char *sentence)
{
  g_autoptr(OpfProfile) profile = taken;
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
  g_autoptr(OpfFindings) findings = opf_findings_new(filter, NULL, NULL);
  g_autofree char *said = opf_finding_text(findings, 0);
  g_assert_cmpstr(said, ==, sentence);
}

static void test_finding(void)
{
  assert_finding(profile_of("app", "main:3;is_new(int):10;find;memcmp", 400,
                            "main:3;is_new(int):10;find", 200, "main:4", 400, NULL),
                 "60.0% of 1.00 s is under is_new, app.c:10");
  assert_finding(profile_of("app", "main:9;f5:9", 50, "main:9;f3:9", 600, "main:9;f1:9", 350, NULL),
                 "60.0% of 1.00 s is under f3, app.c:9");
  assert_finding(profile_of("app", "main:0;qsort", 900, "main:0;work:0", 100, NULL),
                 "90.0% of 1.00 s is under main");
  assert_finding(profile_of("app", "start;eval", 990, "main:4", 10, NULL),
                 "99.0% of 1.00 s is in eval itself");
  assert_finding(profile_of("app", "", 5, NULL), "No sample has a frame to show");
  assert_finding(profile_of("app", NULL), "There are no samples");
}

static void assert_codes(OpfBuilder *builder, const char *expected)
{
  g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
  g_autoptr(OpfWarnings) warnings = opf_warnings_new(profile);
  g_autoptr(GString) codes = g_string_new(NULL);

  for (guint i = 0; i < warnings->list->len; i++) {
    const OpfShownWarning *warning = &g_array_index(warnings->list, OpfShownWarning, i);
    g_assert_true(*warning->remedy || g_str_equal(warning->code, "stored") ||
                  warning->is_beyond_settings);
    g_string_append_printf(codes, i > 0 ? " %s" : "%s", warning->code);
  }
  g_assert_cmpstr(codes->str, ==, expected);
}

static void test_few_samples_of_a_later_event(void)
{
  static const struct {
    OpfEvent event;
    guint32 count;
    const char *codes;
  } cases[] = {
      {{"page-faults", OPF_UNIT_EVENTS, .frequency = 1000}, 99, "few-samples"},
      {{"page-faults", OPF_UNIT_EVENTS, .period = 2}, 1, "few-samples"},
      {{"page-faults", OPF_UNIT_EVENTS, .frequency = 1000}, 100, ""},
      {{"page-faults", OPF_UNIT_EVENTS, .period = 1}, 7, ""},
      {{"dummy", OPF_UNIT_EVENTS, .frequency = 1000}, 0, ""},
      {{OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS}, 7, ""},
  };

  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(OpfBuilder) builder = builder_for("cpu-clock", OPF_UNIT_NANOSECONDS);
    OpfEventId later = opf_builder_add(builder, OPF_TABLE_EVENTS, &cases[i].event);

    add_stack(builder, "app", "main:1", 1000);
    if (cases[i].count > 0)
      opf_builder_add_sample(builder, later, &(OpfSample){1, 1, 0, OPF_NONE, cases[i].count, 0});
    assert_codes(builder, cases[i].codes);
  }
}

static void test_warnings(void)
{
  g_autoptr(OpfBuilder) builder = builder_for("cpu-clock", OPF_UNIT_NANOSECONDS);
  OpfRun run = {.outcome = OPF_OUTCOME_EXITED};

  opf_builder_add(builder, OPF_TABLE_RUNS, &run);
  add_stack(builder, "app", "main:1", 99);
  assert_codes(builder, "few-samples");
  add_stack(builder, "app", "main:1", 900);
  add_stack(builder, "app", "[truncated];?a", 1);
  assert_codes(builder, "");
  add_stack(builder, "app", "[truncated];?a", 200);
  assert_codes(builder, "truncated-stacks missing-symbols");

  add_stack(builder, "app", "main:1", 100000);
  run = (OpfRun){.outcome = OPF_OUTCOME_KILLED, .status = 11, .lost_samples = 1, .throttles = 1};
  opf_builder_set(builder, OPF_TABLE_RUNS, 0, &run);
  opf_builder_warn(builder, NULL, "stored");
  assert_codes(builder, "program-failed stored lost-samples throttled");

  OpfFile file = *(const OpfFile *)opf_builder_row(builder, OPF_TABLE_FILES, 0);
  OpfModule module = *(const OpfModule *)opf_builder_row(builder, OPF_TABLE_MODULES, 0);
  file.flags |= OPF_FILE_CHANGED;
  module.flags |= OPF_MODULE_EXAMINED;
  opf_builder_set(builder, OPF_TABLE_FILES, 0, &file);
  opf_builder_set(builder, OPF_TABLE_MODULES, 0, &module);
  opf_builder_set(builder, OPF_TABLE_RUNS, 0, &(OpfRun){.outcome = OPF_OUTCOME_STOPPED});
  opf_builder_add(builder, OPF_TABLE_EVENTS, &(OpfEvent){"arcs", .flags = OPF_EVENT_ESTIMATED});
  assert_codes(builder, "stored estimate source-changed missing-lines");
}

static void test_parts(void)
{
  static const char *const expected[] = {"0.800–0.825 s", "CPU 1, 3", "Focus on Box::get",
                                         "Without a\\nb", "Kernel hidden"};
  g_autoptr(OpfProfile) profile = profile_of("app", NULL);
  g_autoptr(OpfQuery) query = opf_query_new(), empty = opf_query_new();

  opf_query_add_transform(query, OPF_TRANSFORM_FOCUS, "int Box<int>::get(long)", "app");
  opf_query_add_transform(query, OPF_TRANSFORM_DROP, "a\nb", "app");
  opf_query_add_transform(query, OPF_TRANSFORM_HIDE_KERNEL, NULL, NULL);
  opf_query_add_transform(query, OPF_TRANSFORM_HIDE_KERNEL, NULL, NULL);
  opf_query_set_ids(query, OPF_SET_CPUS, (guint32[]){3, 1, 3}, 3);
  query->from = 800000000;
  query->to = 825000000;
  g_assert_cmpuint(opf_query_n_parts(query), ==, G_N_ELEMENTS(expected));
  for (guint part = G_N_ELEMENTS(expected); part-- > 0;) {
    g_autoptr(OpfQuery) copy = opf_query_copy(query);
    g_autofree char *text = opf_query_describe_part(copy, profile, part);
    g_assert_cmpstr(text, ==, expected[part]);
    g_assert_true(opf_query_equal(copy, query));
    opf_query_remove_part(query, part);
    g_assert_false(opf_query_equal(copy, query));
  }
  g_assert_true(opf_query_equal(query, empty));
}

static void test_wall_clock_from_cycles(void)
{
  g_autoptr(OpfBuilder) builder = builder_for("cycles:u", OPF_UNIT_EVENTS);
  g_autoptr(OpfQuery) query = opf_query_new();

  opf_builder_add_sample(builder, 0, &(OpfSample){1, 6e9, OPF_NONE, OPF_NONE, 2000, 0});
  opf_builder_add_sample(builder, opf_builder_event(builder, "off-cpu", OPF_UNIT_NANOSECONDS),
                         &(OpfSample){1, 1e9, OPF_NONE, OPF_NONE, 1, 0});
  opf_query_set_event(query, OPF_EVENT_WALL_CLOCK);
  g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
  g_assert_cmpfloat_with_epsilon(filter->cost.weight, 3e9, 1);
}

static void test_wall_clock_with_a_part_missing(void)
{
  static const struct {
    const char *event, *unit;
    double running, waiting;
    gboolean exists;
  } cases[] = {
      {"cpu-clock", OPF_UNIT_NANOSECONDS, 5, 0, TRUE},
      {"cpu-clock", OPF_UNIT_NANOSECONDS, 0, 7, TRUE},
      {"cpu-clock", OPF_UNIT_NANOSECONDS, 0, 0, TRUE},
      {"cycles", OPF_UNIT_EVENTS, 0, 7, TRUE},
      {"page-faults", OPF_UNIT_EVENTS, 0, 7, FALSE},
  };

  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(OpfBuilder) builder = builder_for(cases[i].event, cases[i].unit);
    OpfEventId off_cpu = opf_builder_event(builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS);
    g_autoptr(OpfQuery) query = opf_query_new();

    if (cases[i].running > 0)
      opf_builder_add_sample(builder, 0,
                             &(OpfSample){1, cases[i].running, OPF_NONE, OPF_NONE, 1, 0});
    if (cases[i].waiting > 0)
      opf_builder_add_sample(builder, off_cpu,
                             &(OpfSample){1, cases[i].waiting, OPF_NONE, OPF_NONE, 1, 0});
    opf_query_set_event(query, OPF_EVENT_WALL_CLOCK);
    g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
    g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
    g_assert_cmpint(filter != NULL, ==, cases[i].exists);
    if (filter)
      g_assert_cmpfloat(filter->cost.weight, ==, cases[i].running + cases[i].waiting);
  }
}

static void test_bad_expression(void)
{
  g_autoptr(GError) error = NULL;
  g_autoptr(GRegex) text = opf_search_new("operator(", FALSE, NULL);

  g_assert_true(opf_search_matches(text, "F::operator()"));
  g_assert_null(opf_search_new("operator(", TRUE, &error));
  g_assert_error(error, OPF_ERROR, OPF_ERROR_USAGE);
}

static double luminance(OpfColour colour)
{
  return 0.2126 * pow((colour.red + 0.055) / 1.055, 2.4) +
         0.7152 * pow((colour.green + 0.055) / 1.055, 2.4) +
         0.0722 * pow((colour.blue + 0.055) / 1.055, 2.4);
}

/* How far apart two colours are to someone who cannot tell red from green. */
static double dichromat_distance(OpfColour a, OpfColour b)
{
  return hypot((a.red + 2 * a.green - b.red - 2 * b.green) / 3, a.blue - b.blue);
}

static void test_palette(void)
{
  for (int dark = FALSE; dark <= TRUE; dark++) {
    for (OpfCategory category = 0; category < OPF_N_CATEGORIES; category++) {
      for (int inlined = FALSE; inlined <= TRUE; inlined++) {
        OpfColour fill = opf_palette_frame(category, "main", inlined, dark);
        double ratio = (luminance(fill) + 0.05) / (luminance(opf_palette_text(fill)) + 0.05);
        g_assert_cmpfloat(MAX(ratio, 1 / ratio), >=, 4.5);
      }
    }
    for (OpfCategory one = 0; one <= OPF_CATEGORY_JIT; one++)
      for (OpfCategory other = 0; other < one; other++)
        g_assert_cmpfloat(dichromat_distance(opf_palette_frame(one, NULL, FALSE, dark),
                                             opf_palette_frame(other, NULL, FALSE, dark)),
                          >, 0.15);
    g_assert_cmpfloat(dichromat_distance(opf_palette_change(-1, dark), opf_palette_change(1, dark)),
                      >, 0.5);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/query/finding", test_finding);
  g_test_add_func("/query/warnings", test_warnings);
  g_test_add_func("/query/few-samples-of-a-later-event", test_few_samples_of_a_later_event);
  g_test_add_func("/query/parts", test_parts);
  g_test_add_func("/query/wall-clock-from-cycles", test_wall_clock_from_cycles);
  g_test_add_func("/query/wall-clock-with-a-part-missing", test_wall_clock_with_a_part_missing);
  g_test_add_func("/query/bad-expression", test_bad_expression);
  g_test_add_func("/query/palette", test_palette);
  return g_test_run();
}
