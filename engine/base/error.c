#include "config.h"

#include "base/error.h"

#include <errno.h>
#include <glib/gi18n.h>

GQuark opf_error_quark(void)
{
  return g_quark_from_static_string("opflame-error");
}

gboolean opf_fail(GError **error, OpfError code, const char *format, ...)
{
  va_list arguments;
  va_start(arguments, format);
  g_propagate_error(error, g_error_new_valist(OPF_ERROR, code, format, arguments));
  va_end(arguments);
  return FALSE;
}

static OpfError code_for_errno(int errno_value)
{
  switch (errno_value) {
  case ENOENT:
  case ESRCH:
    return OPF_ERROR_NOT_FOUND;
  case EACCES:
  case EPERM:
    return OPF_ERROR_PERMISSION;
  case EMFILE:
  case ENFILE:
    return OPF_ERROR_LIMIT;
  case ENOSYS:
  case EOPNOTSUPP:
    return OPF_ERROR_UNSUPPORTED;
  default:
    return OPF_ERROR_FAILED;
  }
}

gboolean opf_fail_errno(GError **error, int errno_value, const char *format, ...)
{
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *what = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  /* Translators: a label and its value, or what failed and why. */
  return opf_fail(error, code_for_errno(errno_value), _("%s: %s"), what, g_strerror(errno_value));
}

gboolean opf_error_is_refusal(const GError *error)
{
  return error && error->domain == OPF_ERROR && error->code >= OPF_ERROR_AUTH_DISMISSED &&
         error->code <= OPF_ERROR_AUTH_NO_POLKIT;
}
