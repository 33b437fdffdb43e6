#include "cli/command.h"

int opf_cli_record(int argc, char **argv)
{
  opf_cli_say("%s: not written yet", argv[0]);
  return OPF_EXIT_FAILURE;
}
