#include "cli/command.h"

int opf_cli_annotate(int argc, char **argv)
{
  opf_cli_say("%s: not written yet", argv[0]);
  return OPF_EXIT_FAILURE;
}
