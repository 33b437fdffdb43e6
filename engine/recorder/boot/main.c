/* opflame-boot record|finish FOLDER INSTANCE: the units in data/systemd run it. */
#include "config.h"

#include <glib/gi18n.h>

#include "base/install.h"
#include "recorder/boot/steps.h"

int main(int argc, char **argv)
{
  g_autoptr(GError) error = NULL;
  OpfBootRequest request;

  opf_install_init();
  if (argc != 4 || !g_strv_contains((const char *[]){"record", "finish", NULL}, argv[1]) ||
      !opf_boot_request_parse(argv[3], &request)) {
    g_printerr("%s\n", _("This program is a part of Opflame. Run opflame or opflame-cli."));
    return 2;
  }
  if ((g_str_equal(argv[1], "record") ? opf_boot_record : opf_boot_finish)(request, argv[2],
                                                                           &error))
    return 0;
  g_printerr("%s\n", error->message);
  return 1;
}
