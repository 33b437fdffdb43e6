#include "cli/command.h"

int opf_cli_merge(int argc, char **argv)
{
  opf_cli_say("%s: not written yet", argv[0]);
  return OPF_EXIT_FAILURE;
}
