#include "config.h"

#include <glib/gi18n.h>
#include <stdio.h>

#include "base/install.h"
#include "cli/command.h"

static const struct {
  const char *name;
  int (*run)(int argc, char **argv);
  const char *summary;
} subcommands[] = {
    {"record", opf_cli_record, N_("Sample a command, running processes or the whole system")},
    {"stat", opf_cli_stat, N_("Count events")},
    {"top", opf_cli_top, N_("Watch the hottest functions live")},
    {"boot", opf_cli_boot, N_("Record the next boot, and see what delayed it")},
    {"events", opf_cli_events, N_("List the events of this machine")},
    {"diagnose", opf_cli_diagnose, N_("Explain what this machine allows")},
    {"info", opf_cli_info, N_("Describe a profile")},
    {"report", opf_cli_report, N_("List where the cost is")},
    {"stalls", opf_cli_stalls, N_("List the turns of event loops that took too long")},
    {"latency", opf_cli_latency, N_("Show how regularly periodic threads ran")},
    {"annotate", opf_cli_annotate, N_("Show the cost of each source line or instruction")},
    {"marks", opf_cli_marks, N_("List the frames and marks that the program sent")},
    {"export", opf_cli_export, N_("Write a profile in another format")},
    {"diff", opf_cli_diff, N_("Compare two profiles")},
    {"merge", opf_cli_merge, N_("Join profiles into one")},
    {"collect", opf_cli_collect, N_("Make a table of the lab reports that students handed in")},
};

static void print_usage(FILE *stream)
{
  fprintf(stream, "%s\n\n", _("Usage: opflame-cli SUBCOMMAND [OPTION…]"));
  for (gsize i = 0; i < G_N_ELEMENTS(subcommands); i++)
    fprintf(stream, "  %-10s %s\n", subcommands[i].name, _(subcommands[i].summary));
  fprintf(stream, "\n%s\n", _("“opflame-cli SUBCOMMAND --help” lists a subcommand’s options."));
}

int main(int argc, char **argv)
{
  opf_install_init();
  if (argc < 2) {
    print_usage(stderr);
    return OPF_EXIT_USAGE;
  }
  if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
    print_usage(stdout);
    return 0;
  }
  if (g_str_equal(argv[1], "--version")) {
    puts("opflame-cli " OPF_VERSION);
    return 0;
  }
  for (gsize i = 0; i < G_N_ELEMENTS(subcommands); i++) {
    if (g_str_equal(argv[1], subcommands[i].name)) {
      g_autofree char *name = g_strconcat("opflame-cli ", argv[1], NULL);
      g_set_prgname(name);
      opf_cli_set_summary(_(subcommands[i].summary));
      return subcommands[i].run(argc - 1, argv + 1);
    }
  }
  opf_cli_say(_("There is no subcommand “%s”."), argv[1]);
  print_usage(stderr);
  return OPF_EXIT_USAGE;
}
