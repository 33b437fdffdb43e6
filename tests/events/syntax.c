/* What specifications mean, whatever the machine. */
#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "events/parser.h"

static char *normalize(const char *text, OpfEventUse use, GError **error)
{
  g_autoptr(GPtrArray) specs = opf_event_specs_parse((const char *[]){text, NULL}, use, error);
  g_auto(GStrv) texts = specs ? opf_event_specs_format(specs) : NULL;
  return texts ? g_strjoinv(",", texts) : NULL;
}

static void test_meanings(void)
{
  static const struct {
    OpfEventUse use;
    const char *typed, *meant;
  } cases[] = {
      {OPF_EVENTS_SAMPLED, " cycles:u , cs ", "cycles:u,cs"},
      {OPF_EVENTS_SAMPLED, "cycles:pp:ku", "cycles:ukpp"},
      {OPF_EVENTS_SAMPLED, "CPU_CLK_UNHALTED:500000:0:1:1", "CPU_CLK_UNHALTED/period=500000/"},
      {OPF_EVENTS_SAMPLED, "A:7:63:0:1", "A:0x3f/period=7/u"},
      {OPF_EVENTS_SAMPLED, "A:7:miss:1:0", "A:miss/period=7/k"},
      {OPF_EVENTS_SAMPLED, "A:7::0", "A/period=7/u"},
      {OPF_EVENTS_SAMPLED, "A:63", "A/period=63/"},
      {OPF_EVENTS_SAMPLED, "A:0x3F", "A:0x3f"},
      {OPF_EVENTS_COUNTED, "A:63", "A:0x3f"},
      {OPF_EVENTS_COUNTED, "A:0:0:1", "A:u"},
      {OPF_EVENTS_SAMPLED, "cpu/event=0x24, umask=0x3f,freq=99/:u,b",
       "cpu/event=0x24,umask=0x3f,freq=99/u,b"},
      {OPF_EVENTS_SAMPLED, "{a,b:k}:u,{c},d", "{a:u,b:uk},{c},d"},
      {OPF_EVENTS_SAMPLED, "sched:sched_switch/period=2/", "sched:sched_switch/period=2/"},
      {OPF_EVENTS_SAMPLED, "skl::L2_RQSTS:1000:MISS", "skl::L2_RQSTS:MISS/period=1000/"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *meant = normalize(cases[i].typed, cases[i].use, NULL);
    g_assert_cmpstr(meant, ==, cases[i].meant);
  }
}

static void test_mistakes(void)
{
  static const char *const cases[][2] = {
      {"", "name is missing"},
      {"a,,b", "name is missing"},
      {"{}", "name is missing"},
      {"a:0", "above zero"},
      {"a/period=0/", "above zero"},
      {"a/freq=-1/", "above zero"},
      {"a:99999999999999999999", "above zero"},
      {"a:5/freq=5/", "only one"},
      {"a:5:0:0:0", "nothing to measure"},
      {"a:5:0:2", "0 or 1"},
      {"a:5:0:1:1:1", "0 or 1"},
      {"a:pppp", "ppp"},
      {"cpu/event=1", "slash"},
      {"cpu/event=1/U", "no modifier"},
      {"{a,b", "must end"},
      {"{a,{b}}", "another group"},
      {"a}", "brace"},
      {"\xff", "UTF-8"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GError) error = NULL;
    g_assert_null(normalize(cases[i][0], OPF_EVENTS_SAMPLED, &error));
    g_assert_error(error, OPF_ERROR, OPF_ERROR_USAGE);
    if (!strstr(error->message, cases[i][1]))
      g_test_fail_printf("%s: %s", cases[i][0], error->message);
  }
}

static void test_limits(void)
{
  g_autofree char *long_name = g_strnfill(OPF_MAX_EVENT_SPEC_BYTES + 1, 'a');
  g_autoptr(GString) many = g_string_new("cs");
  for (guint i = 0; i < OPF_MAX_EVENTS; i++)
    g_string_append(many, ",cs");

  const char *const texts[] = {long_name, many->str};
  for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
    g_autoptr(GError) error = NULL;
    g_assert_null(normalize(texts[i], OPF_EVENTS_COUNTED, &error));
    g_assert_error(error, OPF_ERROR, OPF_ERROR_LIMIT);
  }
}

static char *random_text(GRand *random)
{
  static const char *const pieces[] = {
      "cs",  "cycles",   "cpu", "msr",    "tsc", "r1f", "L2_RQSTS", ":",  ":",       ":",
      ",",   "/",        "/",   "{",      "}",   "u",   "kp",       "0",  "1",       "77",
      "0x3", "period=5", "=",   "name=n", " ",   ".",   "é",        "::", "event=1", "P",
  };
  GString *text = g_string_new(pieces[g_rand_int_range(random, 0, 7)]);
  for (int n = g_rand_int_range(random, 0, 7); n > 0; n--)
    g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
  return g_string_free(text, FALSE);
}

static char *describe(const GPtrArray *events)
{
  GString *text = g_string_new(NULL);
  for (guint i = 0; events && i < events->len; i++) {
    const OpfParsedEvent *event = events->pdata[i];
    g_string_append_printf(text, "%s %u %u %u %x;", event->name, (guint)event->period,
                           event->leader, event->flags, (guint)event->encodings[0].attr.config);
  }
  return g_string_free(text, FALSE);
}

/* The dialog saves what it formats, so that must mean what was typed. */
static void test_random_text(void)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  g_autoptr(OpfAccess) access = opf_access_new();
  guint n_understood = 0;
  for (int i = 0; i < 600; i++) {
    g_autofree char *typed = random_text(random);
    g_autoptr(GError) error = NULL;
    g_autofree char *saved = normalize(typed, OPF_EVENTS_SAMPLED, NULL);
    g_autoptr(GPtrArray) events =
        opf_events_parse((const char *[]){typed, NULL}, OPF_EVENTS_SAMPLED, access, &error);
    g_assert_true(!events != !error);
    if (!events) {
      g_assert_true(g_utf8_validate(error->message, -1, NULL));
      continue;
    }
    g_autoptr(GPtrArray) again =
        opf_events_parse((const char *[]){saved, NULL}, OPF_EVENTS_COUNTED, access, NULL);
    g_autofree char *first = describe(events);
    g_autofree char *second = describe(again);
    g_assert_cmpstr(first, ==, second);
    n_understood++;
  }
  g_assert_cmpuint(n_understood, >, 30);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/syntax/meanings", test_meanings);
  g_test_add_func("/syntax/mistakes", test_mistakes);
  g_test_add_func("/syntax/limits", test_limits);
  g_test_add_func("/syntax/random-text", test_random_text);
  return g_test_run();
}
