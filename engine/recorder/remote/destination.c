#include "config.h"

#include "recorder/remote/destination.h"

#include <glib/gi18n.h>

#include "base/error.h"

/* ssh puts the user and the host into the shell commands of a configuration, such as ProxyCommand,
 * without quoting them. */
#define USER "[A-Za-z0-9_][A-Za-z0-9_.+@-]*@"
#define HOST "[A-Za-z0-9_:][A-Za-z0-9_.:+%/-]*"
#define PATTERN                                                                                    \
  "^(?|ssh://(?:" USER ")?\\[([0-9A-Fa-f:.]+)\\](?::[0-9]+)?|ssh://(?:" USER                       \
  ")?([A-Za-z0-9_][A-Za-z0-9_.+-]*)(?::[0-9]+)?|(?!ssh://)(?:" USER ")?(" HOST "))\\z"

char *opf_destination_host(const char *destination)
{
  g_autoptr(GRegex) regex = g_regex_new(PATTERN, G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;

  return g_regex_match(regex, destination, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

gboolean opf_destination_check(const char *destination, GError **error)
{
  g_autofree char *host = opf_destination_host(destination);
  g_autofree char *shown = g_utf8_make_valid(destination, -1);

  if (!*destination)
    return opf_fail(error, OPF_ERROR_USAGE, _("Name the machine to record on, as USER@HOST"));
  if (!host)
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("“%s” does not name a machine. Write HOST, USER@HOST or "
                      "ssh://USER@HOST:PORT"),
                    shown);
  return TRUE;
}
