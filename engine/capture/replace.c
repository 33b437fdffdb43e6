#include "config.h"

#include "capture/replace.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "capture/chunk.h"
#include "capture/reader.h"

typedef enum {
  HOLDS_NOTHING,
  HOLDS_CAPTURE,
  HOLDS_OTHER,
} Content;

static Content find_content(const char *path)
{
  guint8 start[OPF_CAPTURE_MAGIC_SIZE];
  struct stat status;

  if (stat(path, &status) != 0)
    return HOLDS_NOTHING;
  if (!S_ISREG(status.st_mode) || status.st_size == 0)
    return S_ISBLK(status.st_mode) ? HOLDS_OTHER : HOLDS_NOTHING;

  g_auto(OpfFd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  gssize size = read(fd, start, sizeof start);
  return size > 0 && opf_capture_recognise(start, (gsize)size) ? HOLDS_CAPTURE : HOLDS_OTHER;
}

gboolean opf_capture_check_replaceable(const char *path, GError **error)
{
  Content content = opf_output_is_inherited(path) ? HOLDS_NOTHING : find_content(path);
  if (content == HOLDS_NOTHING)
    return TRUE;

  g_autofree char *shown = g_filename_display_name(path);
  if (content == HOLDS_OTHER)
    return opf_fail(error, OPF_ERROR_FAILED,
                    _("“%s” is not an Opflame capture, so it is not replaced. Remove it, or choose "
                      "another name"),
                    shown);

  g_autofree char *target = realpath(path, NULL);
  g_autofree char *old = g_strconcat(target ? target : path, OPF_OLD_SUFFIX, NULL);
  g_autofree char *old_shown = g_filename_display_name(old);
  return (find_content(old) != HOLDS_OTHER && !g_file_test(old, G_FILE_TEST_IS_DIR)) ||
         opf_fail(
             error, OPF_ERROR_FAILED,
             _("The capture in “%s” would be kept as “%s”, but that is not an Opflame capture. "
               "Remove one of them, or choose another name"),
             shown, old_shown);
}

OpfOutput *opf_capture_output_open(const char *path, GError **error)
{
  OpfOutput *output = opf_capture_check_replaceable(path, error)
                          ? opf_output_open(path, OPF_MODE_PRIVATE, error)
                          : NULL;
  if (output)
    opf_output_keep_old(output);
  return output;
}
