#include "recorder/boot/membership.h"

#include <string.h>

#include "base/id-map.h"

#define SLICE_PREFIX "user-"
#define SLICE_SUFFIX ".slice"
#define SERVICE_SUFFIX ".service"

/* The ranges of systemd's UIDS-GIDS document. */
#define FIRST_PERSON 1000
#define FIRST_DYNAMIC_USER 61184
#define NOBODY 65534

static gboolean is_person(guint32 uid)
{
  return uid >= FIRST_PERSON && uid != OPF_NONE && !(uid >= FIRST_DYNAMIC_USER && uid <= NOBODY);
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

const char *opf_unit_without_mark(const char *unit)
{
  return unit + strspn(unit, OPF_UNVERIFIED_MARK OPF_PRIVATE_MARK);
}

/* The instance is "NUMBER-HOST:PORT-HOST:PORT", and newer versions put more numbers first. */
char *opf_unit_without_addresses(const char *unit)
{
  const char *instance = strchr(unit, '@');
  gsize n_digits = instance ? strspn(instance + 1, "0123456789") : 0;

  if (n_digits == 0 || instance[1 + n_digits] != '-' || !strchr(instance, ':') ||
      !g_str_has_suffix(unit, SERVICE_SUFFIX))
    return g_strdup(unit);
  return g_strdup_printf("%.*s" SERVICE_SUFFIX, (int)(instance + 1 + n_digits - unit), unit);
}

/* NULL if the process is in none. */
static char *find_unit(const OpfIdentity *identity)
{
  g_autofree char *path = find_path(identity->cgroups);
  g_auto(GStrv) parts = g_strsplit(path, "/", -1);
  guint32 uid = is_person(identity->uids[0]) ? identity->uids[0] : identity->login_uid;

  if (is_person(uid))
    return g_strdup_printf(SLICE_PREFIX "%u" SLICE_SUFFIX, uid);
  /* A unit may make groups of its own below itself. An underscore escapes a reserved name. */
  for (char **part = parts; *part; part++)
    if (**part && (!g_str_has_suffix(*part, SLICE_SUFFIX) || opf_unit_person(*part) != OPF_NONE))
      return opf_unit_without_addresses(*part + (**part == '_'));
  return NULL;
}

/* A login without systemd's PAM module, as through Dropbear, stays in the unit of its service. */
static gboolean works_for_another(const OpfIdentity *identity, guint32 owner)
{
  for (gsize i = 0; i < G_N_ELEMENTS(identity->uids); i++)
    if (is_person(identity->uids[i]) && identity->uids[i] != owner)
      return TRUE;
  return owner == OPF_NONE &&
         (identity->login_uid == 0 || (identity->uids[0] == 0 && identity->has_terminal));
}

char *opf_unit_of_process(const char *before, const OpfIdentity *identity)
{
  const char *unit = opf_unit_without_mark(before);
  guint32 earlier_owner = opf_unit_person(unit);
  g_autofree char *found = find_unit(identity);

  /* A person's process stays theirs, whatever it runs next. */
  if (found && (earlier_owner == OPF_NONE || opf_unit_person(found) != OPF_NONE))
    unit = found;
  guint32 owner = opf_unit_person(unit);
  gboolean is_private = g_str_has_prefix(before, OPF_PRIVATE_MARK) ||
                        (earlier_owner != OPF_NONE && owner != earlier_owner) ||
                        works_for_another(identity, owner);
  return g_strconcat(is_private ? OPF_PRIVATE_MARK : "", unit, NULL);
}

/* What a person's login went through before it was theirs does not concern its children. */
char *opf_unit_of_child(const char *unit)
{
  const char *plain = opf_unit_without_mark(unit);

  return plain != unit && opf_unit_person(plain) != OPF_NONE
             ? g_strconcat(OPF_UNVERIFIED_MARK, plain, NULL)
             : g_strdup(unit);
}
