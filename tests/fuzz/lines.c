/* The target for single lines that a recorded program, its source or a capture supplies. */
#include "account/lock-names.h"
#include "base/redact.h"
#include "fuzz/targets.h"
#include "present/messages/wordings.h"
#include "recorder/process/maps.h"

static gboolean names_file(const char *word, gpointer unused)
{
  return g_str_has_suffix(word, ".c");
}

static void read_mapping(const char *text)
{
  g_autofree char *line = g_strdup(text);
  OpfPerfMapping mapping;

  if (!opf_maps_parse_line(line, &mapping))
    return;
  g_autofree char *path = (char *)mapping.path;
  g_assert_null(strchr(path, '\n'));
}

static void read_source(const char *text, OpfCauseKind kind)
{
  g_autofree char *line = g_utf8_make_valid(text, -1);
  g_autofree char *variable = opf_futex_name_in_line(line, kind);

  g_assert_true(!variable || strstr(line, variable));
}

void opf_fuzz_lines(const guint8 *data, gsize size)
{
  g_autofree char *text = g_strndup(size > 0 ? (const char *)data : "", size);

  read_mapping(text);
  read_source(text, OPF_CAUSE_LOCK);
  read_source(text, OPF_CAUSE_CONDITION);
  g_free(opf_redact_command_line(text, &(OpfCommandOrigin){size % 2 ? "a" : NULL, names_file}));
  g_free(opf_message_text(text));
}
