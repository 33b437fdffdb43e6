#include "config.h"

#include "formats/folded/folded.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/lines.h"
#include "formats/folded/syntax.h"

typedef struct {
  OpfImport *import;
  GHashTable *frames;      /* by name */
  GArray *samples;         /* OpfSample, one for each distinct stack */
  OpfIdMap sample_indexes; /* by stack */
  guint64 n_lines, n_with_two_weights;
} Reader;

/* FlameGraph's scripts mark where a frame runs by the end of its name. */
static OpfModuleId module_of(OpfBuilder *builder, const char *name)
{
  if (g_str_has_suffix(name, "_[k]"))
    return opf_builder_module(builder, "[kernel]", NULL, OPF_MODULE_KERNEL);
  if (g_str_has_suffix(name, "_[j]"))
    return opf_builder_module(builder, "[jit]", NULL, OPF_MODULE_JIT);
  return opf_builder_no_module(builder);
}

static OpfFrameId frame_named(Reader *reader, const char *name)
{
  OpfBuilder *builder = reader->import->builder;
  gpointer known;

  if (g_hash_table_lookup_extended(reader->frames, name, NULL, &known))
    return GPOINTER_TO_UINT(known);
  OpfFrameId frame =
      opf_builder_named_frame(builder, module_of(builder, name), OPF_NO_ADDRESS, name);
  g_hash_table_insert(reader->frames, g_strdup(name), GUINT_TO_POINTER(frame));
  return frame;
}

static gboolean parse_stack(Reader *reader, char *text, OpfStackId *stack)
{
  guint depth = 0;

  *stack = OPF_NONE;
  for (char *name; (name = strsep(&text, ";"));) {
    if (!*g_strstrip(name))
      continue;
    if (++depth > OPF_MAX_STACK_DEPTH)
      return FALSE;
    *stack = opf_builder_stack(reader->import->builder, *stack, frame_named(reader, name));
  }
  return TRUE;
}

/* awk and printf write a decimal comma in some locales, and group thousands by one in others. */
static gboolean is_ambiguous(const char *weight)
{
  const char *comma = strchr(weight, ',');
  return comma && (strchr(weight, '.') || strspn(comma + 1, G_CSET_DIGITS) == 3);
}

static gboolean parse_weight(char *text, double *weight)
{
  char *end;
  *weight = g_ascii_strtod(g_strdelimit(text, ",", '.'), &end);
  return !*end && isfinite(*weight);
}

static void add_weight(Reader *reader, OpfStackId stack, double weight)
{
  guint32 index = opf_id_map_get(&reader->sample_indexes, stack);

  if (index == OPF_NONE) {
    OpfSample sample = {.stack = stack, .thread = OPF_NONE, .count = 1, .cpu = OPF_NO_CPU};
    index = reader->samples->len;
    opf_id_map_set(&reader->sample_indexes, stack, index);
    g_array_append_val(reader->samples, sample);
  }
  g_array_index(reader->samples, OpfSample, index).weight += weight;
}

static gboolean read_line(Reader *reader, OpfLines *lines, GError **error)
{
  char *line = lines->line->str;
  char *weight_text = opf_folded_find_weight(line);
  OpfStackId stack;
  double weight;

  if (weight_text && is_ambiguous(weight_text))
    return opf_fail(error, OPF_ERROR_DAMAGED,
                    _("The comma in “%s” on line %llu may group thousands or start a fraction. "
                      "Write weights without grouping and with a decimal point."),
                    weight_text, (unsigned long long)lines->number);
  if (!weight_text || !parse_weight(weight_text, &weight)) {
    opf_import_damaged_on_line(reader->import, lines->number, OPF_MESSAGE("folded-line"));
    return TRUE;
  }
  weight_text[-1] = 0;
  reader->n_lines++;
  reader->n_with_two_weights += opf_folded_find_weight(line) != NULL;
  if (!parse_stack(reader, line, &stack))
    return opf_import_refuse_depth(error);
  add_weight(reader, stack, weight);
  return TRUE;
}

static gboolean read_lines(Reader *reader, GError **error)
{
  OpfImport *import = reader->import;
  g_auto(OpfLines) lines = opf_lines(import->data, import->size);

  while (opf_lines_next(&lines)) {
    if (lines.is_text && (!lines.line->len || opf_folded_is_comment(lines.line->str)))
      continue;
    /* The weight may have lost digits. */
    if (!lines.has_end && import->contents.ends_early)
      break;
    if (!read_line(reader, &lines, error) || !opf_import_advance(import, lines.at, error))
      return FALSE;
  }
  return TRUE;
}

OpfProfile *opf_folded_read(OpfImport *import, GError **error)
{
  g_autoptr(GHashTable) frames = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(OpfSample));
  Reader reader = {.import = import, .frames = frames, .samples = samples};
  gboolean is_read = read_lines(&reader, error);

  opf_id_map_clear(&reader.sample_indexes);
  if (!is_read)
    return NULL;
  /* The format does not say what its weights count. */
  OpfEventId event = opf_builder_event(import->builder, "samples", "count");
  for (guint i = 0; i < samples->len; i++)
    opf_builder_add_sample(import->builder, event, &g_array_index(samples, OpfSample, i));
  if (reader.n_lines > 1 && reader.n_with_two_weights == reader.n_lines)
    opf_builder_warn(import->builder, NULL, "two-weights");
  return opf_import_finish(import, error);
}
