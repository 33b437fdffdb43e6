/* The engine's error domain. Every message is a translated sentence that names the cause. */
#pragma once

#include <gio/gio.h>

#include "base/message.h"

#define OPF_ERROR (opf_error_quark())

/* The values cross the recorder's socket. Cancelled work reports G_IO_ERROR_CANCELLED instead. */
typedef enum {
  OPF_ERROR_FAILED,
  OPF_ERROR_USAGE,       /* an option or argument makes no sense */
  OPF_ERROR_NOT_FOUND,   /* a file, command, process or event does not exist */
  OPF_ERROR_PERMISSION,  /* the kernel or the file system refused */
  OPF_ERROR_UNSUPPORTED, /* this machine or this version cannot do it */
  OPF_ERROR_UNKNOWN_FORMAT,
  OPF_ERROR_DAMAGED,
  OPF_ERROR_LIMIT,          /* past a limit of base/limits.h or of the system */
  OPF_ERROR_AUTH_DISMISSED, /* the user closed the password dialog */
  OPF_ERROR_AUTH_DENIED,
  OPF_ERROR_AUTH_NO_AGENT,
  OPF_ERROR_AUTH_NO_POLKIT,
} OpfError;

GQuark opf_error_quark(void);

/* Sets `error` and returns FALSE, so that a failing function can end in one statement. */
gboolean opf_fail(GError **error, OpfError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Like opf_fail(), with the code chosen from errno and its text appended after a colon. */
gboolean opf_fail_errno(GError **error, int errno_value, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* These three are for errors that a profile may store. They keep the message, whose wording is a
 * row of base/reasons.c. `format` is as for opf_message_new(). */
gboolean opf_fail_with(GError **error, OpfError code, const char *message);
gboolean opf_fail_for(GError **error, OpfError code, const char *format, ...) G_GNUC_PRINTF(3, 4);
gboolean opf_fail_for_errno(GError **error, int errno_value, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The message that an error keeps. For any other, such as a library's, it is the error's text.
 * The caller frees. */
char *opf_error_reason(const GError *error);

/* Whether `error` says that privilege was asked for and not granted. */
gboolean opf_error_is_refusal(const GError *error);
