#include "config.h"

#include "base/error.h"

#include <errno.h>
#include <glib/gi18n.h>

#include "base/reasons.h"

typedef struct {
  char *message; /* or NULL */
} OpfErrorPrivate;

static void opf_error_private_init(OpfErrorPrivate *private)
{
  private->message = NULL;
}

static void opf_error_private_copy(const OpfErrorPrivate *from, OpfErrorPrivate *to)
{
  to->message = g_strdup(from->message);
}

static void opf_error_private_clear(OpfErrorPrivate *private)
{
  g_free(private->message);
}

G_DEFINE_EXTENDED_ERROR(OpfError, opf_error)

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

gboolean opf_fail_with(GError **error, OpfError code, const char *message)
{
  if (error) {
    g_autofree char *text = opf_reason_text(message);
    GError *made = g_error_new_literal(OPF_ERROR, code, text);
    opf_error_get_private(made)->message = g_strdup(message);
    g_propagate_error(error, made);
  }
  return FALSE;
}

gboolean opf_fail_for(GError **error, OpfError code, const char *format, ...)
{
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = opf_message_new_valist(format, arguments);
  va_end(arguments);
  return opf_fail_with(error, code, message);
}

gboolean opf_fail_for_errno(GError **error, int errno_value, const char *format, ...)
{
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *what = opf_message_new_valist(format, arguments);
  va_end(arguments);

  g_autofree char *why = opf_message_new("errno %d", errno_value);
  return opf_fail_for(error, code_for_errno(errno_value), "because {%s} {%s}", what, why);
}

char *opf_error_reason(const GError *error)
{
  const char *message = error->domain == OPF_ERROR ? opf_error_get_private(error)->message : NULL;
  return g_strdup(message ?: error->message);
}

gboolean opf_error_is_refusal(const GError *error)
{
  return error && error->domain == OPF_ERROR && error->code >= OPF_ERROR_AUTH_DISMISSED &&
         error->code <= OPF_ERROR_AUTH_NO_POLKIT;
}
