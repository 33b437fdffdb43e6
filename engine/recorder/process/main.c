/* opflame-recorder: the sampling engine. recorder/client.h starts it, with a socket's number. */
#include "config.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/install.h"
#include "recorder/process/run.h"
#include "recorder/process/simulation/simulation.h"
#include "recorder/process/simulation/sweeper.h"

static gboolean find_socket(int argc, char **argv, int *socket)
{
  struct stat status;
  gint64 number;

  if (argc != 2 || !g_ascii_string_to_signed(argv[1], 10, 0, G_MAXINT, &number, NULL))
    return FALSE;
  *socket = (int)number;
  return fstat(*socket, &status) == 0 && S_ISSOCK(status.st_mode) &&
         fcntl(*socket, F_SETFD, FD_CLOEXEC) == 0;
}

int main(int argc, char **argv)
{
  int socket;

  opf_install_init();
  if (argc == 2 && g_str_equal(argv[1], OPF_SWEEPER_OPTION))
    return opf_sweeper_main();
  if (!find_socket(argc, argv, &socket)) {
    fprintf(stderr, "%s\n", _("This program is a part of Opflame. Run opflame or opflame-cli."));
    return 2;
  }
  opf_command_lift_own_limits();

  g_autoptr(OpfControl) control = opf_control_new(socket);
  g_autoptr(OpfAccess) access = opf_access_new();
  for (OpfRequest *request; (request = opf_control_next_request(control));) {
    if (request->options->simulate)
      opf_simulate(control, request);
    else
      opf_run(control, access, request);
  }
  return 0;
}
