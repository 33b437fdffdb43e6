#include "recorder/boot/membership.h"

#include <string.h>

#include "base/id-map.h"

#define SLICE_PREFIX "user-"
#define SLICE_SUFFIX ".slice"

/* The ranges of systemd's UIDS-GIDS document. */
#define FIRST_PERSON 1000
#define FIRST_DYNAMIC_USER 61184
#define NOBODY 65534

static gboolean is_person(guint32 uid)
{
  return uid >= FIRST_PERSON && !(uid >= FIRST_DYNAMIC_USER && uid <= NOBODY);
}

guint32 opf_unit_person(const char *unit)
{
  char *end = NULL;
  guint64 uid = g_str_has_prefix(unit, SLICE_PREFIX)
                    ? g_ascii_strtoull(unit + strlen(SLICE_PREFIX), &end, 10)
                    : OPF_NONE;

  /* root logs in like a person. The account of a login screen does too, but is none. */
  return uid < OPF_NONE && g_str_equal(end, SLICE_SUFFIX) && (uid == 0 || is_person((guint32)uid))
             ? (guint32)uid
             : OPF_NONE;
}

/* Each line is "ID:CONTROLLERS:PATH". systemd's own hierarchy is the named one, where it exists. */
static char *find_path(const char *cgroups)
{
  g_auto(GStrv) lines = g_strsplit(cgroups, "\n", -1);
  const char *path = "";

  for (char **line = lines; *line; line++) {
    const char *rest = *line + strcspn(*line, ":");
    if (g_str_has_prefix(rest, ":name=systemd:"))
      return g_strdup(strchr(rest + 1, ':') + 1);
    if (g_str_has_prefix(*line, "0::"))
      path = *line + strlen("0::");
  }
  return g_strdup(path);
}

char *opf_unit_of_process(const char *cgroups, guint32 uid)
{
  g_autofree char *path = find_path(cgroups);
  g_auto(GStrv) parts = g_strsplit(path, "/", -1);

  if (is_person(uid))
    return g_strdup_printf(SLICE_PREFIX "%u" SLICE_SUFFIX, uid);
  /* A unit may make groups of its own below itself. An underscore escapes a reserved name. */
  for (char **part = parts; *part; part++)
    if (**part && (!g_str_has_suffix(*part, SLICE_SUFFIX) || opf_unit_person(*part) != OPF_NONE))
      return g_strdup(*part + (**part == '_'));
  return NULL;
}
