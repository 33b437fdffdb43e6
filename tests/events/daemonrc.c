/* OProfile's settings, as it wrote them and as people edited them. */
#include <string.h>

#include "base/error.h"
#include "events/daemonrc.h"

static void test_variants(void)
{
  static const char *const texts[] = {
      "SESSION_DIR=/var/lib/oprofile\nCHOSEN_EVENTS_0=CPU_CLK_UNHALTED:500000:0:1:1\n"
      "CHOSEN_EVENTS_1=L2_RQSTS:6000:63:0:1\nCHOSEN_EVENTS_2=STALE:1:0:1:1\nNR_CHOSEN=2\n"
      "SEPARATE_LIB=0\nSEPARATE_THREAD=1\nSEPARATE_CPU=0\nVMLINUX=/my boot/vmlinux\n"
      "IMAGE_FILTER=\nBUF_SIZE=65536\nCPU_BUF_SIZE=0\nCALLGRAPH=16\n",

      "\xef\xbb\xbf"
      "CALLGRAPH=16 # deep enough\r\n# VMLINUX=none\r\n\r\n"
      "CHOSEN_EVENTS[1]='L2_RQSTS:6000:0x3f:0:1'\r\n"
      "  CHOSEN_EVENTS[0] = \"CPU_CLK_UNHALTED:500000\"\r\nexport SEPARATE_THREAD=1\r\n"
      "VMLINUX=\"/my boot/vmlinux\"\r\nNOTE=caf\xe9\r\nBUF_SIZE=1",
  };
  const char *const events[] = {"CPU_CLK_UNHALTED/period=500000/", "L2_RQSTS:0x3f/period=6000/u",
                                NULL};
  for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
    g_autoptr(GError) error = NULL;
    g_autoptr(OpfDaemonrc) settings = opf_daemonrc_parse(texts[i], strlen(texts[i]), &error);
    g_assert_no_error(error);
    g_assert_cmpstrv(settings->events, events);
    g_assert_cmpstrv(settings->ignored, ((const char *[]){"BUF_SIZE", NULL}));
    g_assert_cmpstr(settings->vmlinux, ==, "/my boot/vmlinux");
    g_assert_cmpuint(settings->depth, ==, 16);
    g_assert_true(settings->by_thread && !settings->by_cpu && !settings->by_application);
  }
}

static void test_mistakes(void)
{
  static const char *const cases[][2] = {
      {"", "It holds none*"},
      {"PATH=/bin\nwhat's=this'n'that\n", "It holds none*"},
      {"NR_CHOSEN=1\nCALLGRAPH=deep\n", "Line 2: *number*"},
      {"CHOSEN_EVENTS_0=CPU_CLK_UNHALTED:0:0:1:1\n", "Line 1: *above zero*"},
      {"NR_CHOSEN=1\r\n\rCALLGRAPH=deep\r", "Line 3: *number*"},
      {"CHOSEN_EVENTS_4000000000=cs\n", "Line 1: *number*"},
      {"NR_CHOSEN=0\nVMLINUX='/boot\n", "Line 2: *quote*"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GError) error = NULL;
    g_assert_null(opf_daemonrc_parse(cases[i][0], strlen(cases[i][0]), &error));
    if (!g_pattern_match_simple(cases[i][1], error->message))
      g_test_fail_printf("%s: %s", cases[i][0], error->message);
  }
}

static void test_only_files_are_read(void)
{
  g_autoptr(GError) error = NULL;
  g_assert_null(opf_daemonrc_read("/dev/zero", &error));
  g_assert_error(error, OPF_ERROR, OPF_ERROR_UNKNOWN_FORMAT);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/daemonrc/variants", test_variants);
  g_test_add_func("/daemonrc/mistakes", test_mistakes);
  g_test_add_func("/daemonrc/only-files-are-read", test_only_files_are_read);
  return g_test_run();
}
