#include "formats/perf-script/scanner.h"

#include <string.h>

#include "model/rows.h"

#define LINES_TO_SURVEY 1000

gboolean opf_script_fields_are_distinctive(OpfScriptFields fields)
{
  return (fields & OPF_SCRIPT_TIME) ||
         ((fields & OPF_SCRIPT_EVENT) && (fields & (OPF_SCRIPT_TASK | OPF_SCRIPT_CPU)));
}

/* What all headers of a text have in common. A name may end in a number that looks like an id, and
 * before a call chain what looks like an address is some other number. */
static OpfScriptFields shape_of(OpfScriptFields fields, gboolean has_chain)
{
  if (fields & OPF_SCRIPT_COMM)
    fields |= OPF_SCRIPT_TASK;
  return has_chain ? fields & ~OPF_SCRIPT_ADDRESS : fields;
}

static gboolean is_comment(const char *line)
{
  return line[0] == '#' && (!line[1] || line[1] == ' ');
}

static gboolean is_other_record(const char *line)
{
  return g_str_has_prefix(line, "PERF_RECORD_") || strstr(line, " PERF_RECORD_") ||
         strstr(line, "\tmetric: ");
}

/* Each line votes that is clearly a header, has a sampled frame, or comes before a call chain. */
static OpfScriptLayout survey(const guint8 *data, gsize size)
{
  g_auto(OpfLines) lines = opf_lines(data, size);
  guint votes[OPF_SCRIPT_ALL_FIELDS + 1] = {0};
  gboolean lacks_ids[OPF_SCRIPT_ALL_FIELDS + 1] = {0};
  OpfScriptLayout layout = {0};
  OpfScriptHeader header = {0};
  OpfScriptFrame frame;
  gboolean may_lead_chain = FALSE;

  while (lines.number < LINES_TO_SURVEY && opf_lines_next(&lines) && lines.is_text) {
    char *line = lines.line->str;
    gboolean is_frame = opf_script_is_in_chain(line), counts = is_frame && may_lead_chain;
    layout.has_chains |= is_frame;
    may_lead_chain = FALSE;
    if (!is_frame && !is_comment(line) && *line != '|' && !is_other_record(line)) {
      opf_script_cut_trailer(line);
      if (g_str_has_prefix(line, "  ") && opf_script_parse_source_line(line, &frame))
        continue;
      opf_script_parse_header(line, FALSE, &header);
      counts = opf_script_fields_are_distinctive(header.fields) || header.frame;
      may_lead_chain = TRUE;
    }
    OpfScriptFields shape = shape_of(header.fields, is_frame);
    votes[shape] += is_frame ? 2 * counts : counts;
    lacks_ids[shape] |= counts && !(header.fields & OPF_SCRIPT_TASK);
  }
  for (guint shape = 0; shape <= OPF_SCRIPT_ALL_FIELDS; shape++)
    if (votes[shape] > votes[layout.fields])
      layout.fields = shape;
  layout.lacks_ids = lacks_ids[layout.fields];
  layout.is_distinctive = opf_script_fields_are_distinctive(
      layout.lacks_ids ? layout.fields & ~OPF_SCRIPT_TASK : layout.fields);
  return layout;
}

OpfScriptScanner opf_script_scanner(const guint8 *data, gsize size)
{
  return (OpfScriptScanner){opf_lines(data, size), survey(data, size),
                            .header_text = g_string_new(NULL)};
}

void opf_script_scanner_clear(OpfScriptScanner *scanner)
{
  opf_lines_clear(&scanner->lines);
  g_string_free(scanner->header_text, TRUE);
}

gboolean opf_script_scanner_is_past_start(const OpfScriptScanner *scanner)
{
  return scanner->lines.number > LINES_TO_SURVEY;
}

static gboolean take_header(OpfScriptScanner *scanner, const char *line)
{
  const OpfScriptLayout *layout = &scanner->layout;
  OpfScriptHeader *header = &scanner->header;

  opf_script_parse_header(g_string_assign(scanner->header_text, line)->str, layout->lacks_ids,
                          header);
  gboolean fits = !layout->is_distinctive && scanner->place != OPF_SCRIPT_IN_CHAIN &&
                  shape_of(header->fields, layout->has_chains) == layout->fields;
  if (!fits && !opf_script_fields_are_distinctive(header->fields))
    return FALSE;
  if (header->frame)
    opf_script_parse_frame(header->frame, &scanner->frame);
  scanner->begins_sample = TRUE;
  scanner->place = OPF_SCRIPT_AFTER_HEADER;
  return TRUE;
}

static OpfScriptLineKind take_frame(OpfScriptScanner *scanner, char *line)
{
  scanner->is_padded = opf_script_has_padded_address(line);
  if (!opf_script_parse_frame(line, &scanner->frame)) {
    /* Disassembly has further tabs and labels, and so have the lists of namespaces. */
    gboolean is_listing = *line == '\t' && (strchr(line + 1, '\t') || g_str_has_suffix(line, ":"));
    return is_listing ? OPF_SCRIPT_LINE_IGNORED : OPF_SCRIPT_LINE_BAD;
  }
  if (scanner->place == OPF_SCRIPT_BETWEEN) {
    if (scanner->layout.fields != 0)
      return OPF_SCRIPT_LINE_BAD;
    scanner->header = (OpfScriptHeader){"", OPF_NONE, OPF_NONE, OPF_NO_CPU};
    scanner->begins_sample = TRUE;
  }
  scanner->place = OPF_SCRIPT_IN_CHAIN;
  return OPF_SCRIPT_LINE_FRAME;
}

static OpfScriptLineKind take_line(OpfScriptScanner *scanner, char *line)
{
  gboolean is_in_sample = scanner->place != OPF_SCRIPT_BETWEEN;

  if (is_comment(line))
    return OPF_SCRIPT_LINE_COMMENT;
  if (opf_script_is_in_chain(line))
    return take_frame(scanner, line);
  if (*line == '|')
    return OPF_SCRIPT_LINE_IGNORED;
  if (is_other_record(line)) {
    scanner->place = OPF_SCRIPT_BETWEEN;
    return OPF_SCRIPT_LINE_IGNORED;
  }
  opf_script_cut_trailer(line);
  if (!*line) {
    /* An empty line may also come between a header and its chain. */
    if (scanner->place == OPF_SCRIPT_IN_CHAIN)
      scanner->place = OPF_SCRIPT_BETWEEN;
    return OPF_SCRIPT_LINE_IGNORED;
  }
  if (take_header(scanner, line))
    return OPF_SCRIPT_LINE_HEADER;
  if (is_in_sample && opf_script_parse_source_line(line, &scanner->frame))
    return OPF_SCRIPT_LINE_SOURCE;
  /* Frames may have lost their indentation on the way. */
  return is_in_sample && !(scanner->layout.fields & OPF_SCRIPT_ADDRESS) &&
                 scanner->layout.is_distinctive
             ? take_frame(scanner, line)
             : OPF_SCRIPT_LINE_BAD;
}

gboolean opf_script_scanner_next(OpfScriptScanner *scanner)
{
  if (!opf_lines_next(&scanner->lines))
    return FALSE;
  scanner->begins_sample = FALSE;
  scanner->frame = (OpfScriptFrame){.symbol = "", .module = ""};
  scanner->kind =
      scanner->lines.is_text ? take_line(scanner, scanner->lines.line->str) : OPF_SCRIPT_LINE_BAD;
  return TRUE;
}
