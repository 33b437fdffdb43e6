/* Logs, traces and tables have lines that could be perf's. So a text must show something that they
 * do not, and the fewer fields it has, the more exactly it must keep to perf's columns. */
#include <string.h>

#include "formats/perf-script/perf-script.h"
#include "formats/perf-script/scanner.h"

#define LONGEST_COMM 16
#define LOWEST_CODE_ADDRESS 0x10000
/* Without distinctive headers, so many samples make up for one stray line. */
#define SAMPLES_FOR_A_BAD_LINE 20

typedef struct {
  guint n_good, n_bad, n_samples;
  gboolean has_proof, has_version;
  gboolean chain_would_prove; /* the latest header's */
} Tally;

/* ftrace has "bash-1234 [001] 5.000001: sched_switch:", with the id joined to the name. */
static gboolean could_be_perfs(const OpfScriptHeader *header)
{
  const char *dash = strrchr(header->comm, '-');
  gboolean has_joined_id = !(header->fields & OPF_SCRIPT_TASK) && dash &&
                           strspn(dash + 1, G_CSET_DIGITS) > 0 && !header->comm_is_padded;
  return strlen(header->comm) <= LONGEST_COMM && !has_joined_id;
}

/* A column of decimal numbers can pass for addresses. */
static gboolean is_clearly_code(const OpfScriptFrame *frame)
{
  char digits[sizeof(guint64) * 2 + 1];

  g_snprintf(digits, sizeof digits, "%" G_GINT64_MODIFIER "x", frame->address);
  return frame->address >= LOWEST_CODE_ADDRESS &&
         (strpbrk(digits, "abcdef") || *frame->module == '/');
}

static gboolean header_proves(const OpfScriptScanner *scanner)
{
  const OpfScriptHeader *header = &scanner->header;
  OpfScriptFields fields = header->fields;

  if (!opf_script_fields_are_distinctive(fields))
    return header->frame && is_clearly_code(&scanner->frame) &&
           (header->comm_is_padded || !(fields & OPF_SCRIPT_COMM));
  if (header->frame && (scanner->frame.has_module || is_clearly_code(&scanner->frame)))
    return TRUE;
  /* Without a frame there are a tracepoint's arguments, or nothing. */
  return (fields & OPF_SCRIPT_TASK) && ((fields & OPF_SCRIPT_TIME) || header->comm_is_padded) &&
         (!*header->rest || (header->event && strchr(header->event, ':')));
}

static void count_line(Tally *tally, const OpfScriptScanner *scanner)
{
  if (scanner->begins_sample) {
    tally->n_samples++;
    tally->chain_would_prove = could_be_perfs(&scanner->header);
  }
  if (scanner->kind == OPF_SCRIPT_LINE_HEADER)
    tally->has_proof |= tally->chain_would_prove && header_proves(scanner);
  else if (scanner->kind == OPF_SCRIPT_LINE_FRAME)
    tally->has_proof |=
        tally->chain_would_prove &&
        (scanner->layout.is_distinctive ? scanner->layout.has_chains || scanner->frame.has_module
                                        : scanner->is_padded);
  else if (scanner->kind == OPF_SCRIPT_LINE_COMMENT)
    tally->has_version |= g_str_has_prefix(scanner->lines.line->str, "# perf version");

  if (scanner->kind == OPF_SCRIPT_LINE_BAD)
    tally->n_bad += scanner->lines.has_end || !tally->has_proof;
  else
    tally->n_good += scanner->kind >= OPF_SCRIPT_LINE_HEADER;
}

gboolean opf_perf_script_recognise(const guint8 *start, gsize size)
{
  g_auto(OpfScriptScanner) scanner = opf_script_scanner(start, size);
  Tally tally = {0};

  while (opf_script_scanner_next(&scanner) && scanner.lines.is_text &&
         !opf_script_scanner_is_past_start(&scanner))
    count_line(&tally, &scanner);
  /* A recording without samples. `perf report` starts in the same way, but goes on. */
  if (!tally.has_proof)
    return tally.has_version && tally.n_good + tally.n_bad == 0;
  return scanner.layout.is_distinctive ? tally.n_bad <= tally.n_good
                                       : tally.n_bad * SAMPLES_FOR_A_BAD_LINE <= tally.n_samples;
}
