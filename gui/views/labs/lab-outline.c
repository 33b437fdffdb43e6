#include "views/labs/lab-outline.h"

#include <string.h>

#include "state/lab-answers.h"

static void clear_question(gpointer data)
{
  g_free(((OpfLabQuestion *)data)->key);
}

/* 0 unless the text starts with a number and a dot. */
static guint64 number_of(const char *heading)
{
  char *end;
  guint64 number = g_ascii_strtoull(heading, &end, 10);

  return *end == '.' ? number : 0;
}

static gboolean is_question(const OpfBlock *block)
{
  return block->kind == OPF_BLOCK_PARAGRAPH &&
         (block->marker ? strchr(block->text, '?') != NULL : g_str_has_suffix(block->text, "?"));
}

static void read_blocks(OpfLabOutline *outline)
{
  const char *section = "";
  OpfLabStep step = OPF_N_STEPS;
  guint n_steps = 0, n_in_section = 0;

  for (guint i = 0; i < outline->guide->n_blocks; i++) {
    const OpfBlock *block = &outline->guide->blocks[i];
    if (block->kind == OPF_BLOCK_HEADING && block->level <= 2) {
      gboolean is_step = number_of(block->text) == n_steps + 1;
      step = is_step ? MIN(n_steps, OPF_N_STEPS) : OPF_N_STEPS;
      if (step < OPF_N_STEPS)
        outline->steps[step] = i;
      n_steps += is_step;
      n_in_section = g_strcmp0(section, block->target) == 0 ? n_in_section : 0;
      section = block->target ?: "";
    } else if (is_question(block)) {
      OpfLabQuestion question = {i, g_strdup_printf("%s %u", section, ++n_in_section), step};
      g_array_append_val(outline->questions, question);
    }
  }
  outline->has_steps = n_steps == OPF_N_STEPS;
}

OpfLabOutline *opf_lab_outline_load(OpfLabWork *work, GError **error)
{
  g_autoptr(GFile) file =
      opf_lab_guide_for_copy(opf_lab_work_get_lab(work), opf_lab_work_get_folder(work));
  OpfLabOutline outline = {opf_markdown_load(file, error)};

  if (!outline.guide)
    return NULL;
  outline.questions = g_array_new(FALSE, FALSE, sizeof(OpfLabQuestion));
  g_array_set_clear_func(outline.questions, clear_question);
  read_blocks(&outline);
  return g_memdup2(&outline, sizeof outline);
}

void opf_lab_outline_free(OpfLabOutline *outline)
{
  opf_markdown_unref(outline->guide);
  g_array_unref(outline->questions);
  g_free(outline);
}

OpfHandIn *opf_lab_hand_in_new(OpfLabWork *work)
{
  const OpfLab *lab = opf_lab_work_get_lab(work);
  g_autoptr(OpfLabOutline) outline = opf_lab_outline_load(work, NULL);
  guint length = outline ? outline->questions->len : 0;
  OpfHandIn hand_in = {g_strdup(lab->id), lab->goal, g_new0(char *, length + 1),
                       g_new0(char *, length + 1)};

  for (guint i = 0; i < length; i++) {
    const OpfLabQuestion *question = &g_array_index(outline->questions, OpfLabQuestion, i);
    hand_in.questions[i] = g_strdup(outline->guide->blocks[question->block].text);
    hand_in.answers[i] =
        g_strstrip(opf_lab_answer_get(opf_lab_work_get_folder(work), question->key));
  }
  return g_memdup2(&hand_in, sizeof hand_in);
}
