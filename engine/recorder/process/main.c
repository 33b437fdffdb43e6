/* opflame-recorder: the sampling engine. recorder/client.h starts it, with a socket's number.
 * On a board, ssh starts it with --speaks VERSION and then with --serve. */
#include "config.h"

#include "base/install.h"
#include "recorder/process/run.h"
#include "recorder/process/simulation/simulation.h"
#include "recorder/process/simulation/sweeper.h"
#include "recorder/remote/board/heap-library.h"
#include "recorder/remote/board/serve.h"
#include "recorder/remote/wire.h"

/* Compared as a whole, so that the file holds it. */
static gboolean speaks(const char *version)
{
  g_autofree char *stamp = g_strconcat("opflame speaks ", version, NULL);
  return g_strcmp0(stamp, OPF_WIRE_STAMP) == 0;
}

int main(int argc, char **argv)
{
  int socket;

  opf_install_init();
  if (argc == 2 && g_str_equal(argv[1], OPF_SWEEPER_OPTION))
    return opf_sweeper_main();
  if (argc == 3 && g_str_equal(argv[1], "--speaks"))
    return speaks(argv[2]) ? 0 : 1;
  if (argc == 2 && g_str_equal(argv[1], "--serve"))
    return opf_board_serve(!IS_BOARD_FILE);
  if (!opf_channel_find_socket(argc, argv, &socket))
    return 2;
#if IS_BOARD_FILE
  opf_board_unpack_heap_library();
#endif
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
