#include "perf/copies.h"

#include "base/clock.h"
#include "base/limits.h"
#include "perf/inference.h"
#include "perf/stack-reader.h"

/* A stack that is still growing, and fills one part in so many of its copy, may soon outgrow it. */
#define NEARLY_DEEP_DIVISOR 2
/* A program is large by its code, or by the number of its libraries. */
#define LARGE_PROGRAM (20 * OPF_MIB)
#define WEIGHT_OF_A_LIBRARY (512 * OPF_KIB)
/* The saved registers lie within this much of the frame that a signal has pushed. */
#define LARGEST_SIGNAL_FRAME OPF_KIB

struct OpfCopies {
  OpfDraft *draft;
  OpfUnwound unwound;
  OpfInference *inference;
  GHashTable *deep_programs; /* the names of those whose stacks have outgrown their copies */
};

OpfCopies *opf_copies_new(OpfDraft *draft)
{
  OpfCopies *copies = g_new0(OpfCopies, 1);

  copies->draft = draft;
  opf_unwound_init(&copies->unwound, draft);
  copies->inference = opf_inference_new(&copies->unwound);
  copies->deep_programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  return copies;
}

void opf_copies_free(OpfCopies *copies)
{
  opf_inference_free(copies->inference);
  opf_unwound_clear(&copies->unwound);
  g_hash_table_unref(copies->deep_programs);
  g_free(copies);
}

guint64 opf_copies_due(const OpfCopies *copies)
{
  return opf_inference_due(copies->inference);
}

guint64 opf_copies_count_scouted(const OpfCopies *copies)
{
  return copies->unwound.n_scouted;
}

static OpfCut cause_of(OpfCopies *copies, const OpfStackCopy *copy, const OpfStop *stop)
{
  guint64 sp = opf_registers_sp(&copy->registers);
  guint64 root_sp = opf_inference_root_sp(copies->inference);

  switch (stop->end) {
  case OPF_UNWIND_TOO_DEEP:
    return OPF_CUT_DEPTH_LIMIT;
  case OPF_UNWIND_OTHER_STACK:
    return OPF_CUT_OTHER_STACK;
  case OPF_UNWIND_AMBIGUOUS:
    return copy->asked_size == 0 ? OPF_CUT_VARYING_FRAME : OPF_CUT_NO_TABLES;
  case OPF_UNWIND_LOST:
    return opf_stop_last_frame(stop)->key == OPF_NONE ? OPF_CUT_NO_CODE : OPF_CUT_NO_TABLES;
  default:
    if (opf_stack_copy_met_unwritten_page(copy, stop->end))
      return OPF_CUT_UNWRITTEN_PAGE;
    return copy->asked_size == 0 || opf_stack_copy_is_largest(copy) ||
                   MAX(MAX(root_sp, stop->unread), sp) - sp > OPF_MAX_STACK_COPY_BYTES
               ? OPF_CUT_DEEP_STACK
               : OPF_CUT_SHORT_COPY;
  }
}

/* Where the copy holds the last frame's address on its other stack, or 0. The outermost place
 * changes least from sample to sample. */
static guint64 find_link(const OpfStackCopy *copy, const OpfUnwoundFrame *frames, guint n_frames)
{
  guint64 sp = opf_registers_sp(&copy->registers), other_sp = frames[n_frames - 1].sp;
  gsize end = n_frames > 1 ? frames[n_frames - 2].sp - sp + LARGEST_SIGNAL_FRAME : 0;

  for (gsize at = MIN(end, copy->size) / sizeof other_sp; at-- > 0;)
    if (memcmp(copy->bytes + at * sizeof other_sp, &other_sp, sizeof other_sp) == 0)
      return sp + at * sizeof other_sp;
  return 0;
}

static const char *program_of(const OpfCopies *copies, const OpfLiveProcess *process)
{
  const OpfProcess *row =
      opf_builder_row(copies->draft->builder, OPF_TABLE_PROCESSES, process->row);
  return row->name;
}

/* Only the kernel's own samples wake a reader, and they have their event's id. */
static gboolean wakes_readers(const OpfCopies *copies, const OpfStackCopy *copy)
{
  return copies->draft->host->readings && copies->draft->process && copy->sample &&
         copy->sample->id != 0 && !copy->sample->source->marks_waits;
}

static void teach_reader(OpfCopies *copies, const OpfStackCopy *copy, OpfUnwindEnd end,
                         OpfStackLesson *lesson)
{
  const OpfDraft *draft = copies->draft;
  guint64 root_sp = opf_inference_root_sp(copies->inference);
  guint64 depth = root_sp - opf_registers_sp(&copy->registers);

  lesson->pid = draft->process->pid;
  lesson->tid = draft->tid;
  lesson->time = draft->time;
  lesson->root_sp = root_sp;
  lesson->switched = end == OPF_UNWIND_OTHER_STACK;
  lesson->is_deep = end == OPF_UNWIND_OUT_OF_STACK;
  if (end == OPF_UNWIND_ROOT && depth <= copy->size && depth > draft->process->deepest_stack) {
    draft->process->deepest_stack = depth;
    lesson->is_deep = depth > copy->asked_size / NEARLY_DEEP_DIVISOR;
  }
  opf_stack_reader_learn(draft->host, lesson);
  if (end == OPF_UNWIND_OUT_OF_STACK &&
      !g_hash_table_contains(copies->deep_programs, program_of(copies, draft->process)))
    g_hash_table_add(copies->deep_programs, g_strdup(program_of(copies, draft->process)));
}

/* Samples are drained late, so waiting for the first deep stack would lose the first few. Large
 * programs mostly have some soon after they start, and so do those that had them before. */
void opf_copies_add_code(OpfCopies *copies, OpfLiveProcess *process, const OpfPerfRecord *mapped)
{
  const OpfPerfHost *host = copies->draft->host;
  OpfStackLesson lesson = {process->pid, mapped->tid, mapped->time ?: opf_now()};
  guint64 size = process->code_size;

  process->code_size += mapped->mapping.size + WEIGHT_OF_A_LIBRARY;
  if (size == 0)
    opf_inference_forget_thread(copies->inference, mapped->tid);
  lesson.is_deep =
      size == 0 && g_hash_table_contains(copies->deep_programs, program_of(copies, process));
  lesson.may_be_deep = size < LARGE_PROGRAM && process->code_size >= LARGE_PROGRAM;
  if (host->readings && host->copies_stacks && (lesson.is_deep || lesson.may_be_deep))
    opf_stack_reader_learn(host, &lesson);
}

static void push_frames(OpfCopies *copies, const OpfUnwinder *unwinder)
{
  OpfDraft *draft = copies->draft;

  for (guint i = 0; i < unwinder->n_frames; i++) {
    if (G_UNLIKELY(i == unwinder->first_inferred))
      opf_draft_push(draft, opf_marks_inferred(&draft->marks));
    opf_draft_push_at(draft, opf_unwound_frame(&copies->unwound, i), copies->unwound.frames[i].sp);
  }
}

/* Unwinds the copy together with what was read while the thread stood still. Returns FALSE if that
 * ends too soon as well, and leaves the copy's own frames then. */
static gboolean unwind_proven(OpfCopies *copies, const OpfStackCopy *copy, const OpfStop *stop,
                              const OpfStillReading *reading, OpfStackLesson *lesson)
{
  OpfUnwound *unwound = &copies->unwound;
  OpfUnwinder unwinder = {.read_stack = opf_stack_reader_read,
                          .stack_data = (gpointer)reading,
                          .is_read_exactly = TRUE};
  OpfUnwindEnd end = opf_unwound_attempt(unwound, &unwinder, copy, copy->size, stop->room);

  if (opf_unwind_may_go_on(end)) {
    lesson->needed_more = unwinder.n_frames > stop->n_frames;
    opf_unwound_attempt(unwound, &(OpfUnwinder){0}, copy, copy->size, stop->room);
    return FALSE;
  }
  push_frames(copies, &unwinder);
  if (end == OPF_UNWIND_ROOT) {
    opf_inference_note_whole(copies->inference, &unwinder, stop);
  } else {
    OpfStop further = opf_unwound_stop(unwound, &unwinder, end, stop->room);
    opf_draft_cut(copies->draft, cause_of(copies, copy, &further));
  }
  return TRUE;
}

static void go_beyond(OpfCopies *copies, const OpfStackCopy *copy, const OpfUnwinder *unwinder,
                      const OpfStop *stop, OpfStackLesson *lesson)
{
  OpfDraft *draft = copies->draft;
  const OpfStillReading *reading = opf_unwind_may_go_on(stop->end) && wakes_readers(copies, copy)
                                       ? opf_stack_reader_find(draft->host, copy->sample)
                                       : NULL;

  if (stop->end == OPF_UNWIND_OTHER_STACK)
    lesson->link = find_link(copy, copies->unwound.frames, stop->n_frames);
  if (reading && reading->is_proven && unwind_proven(copies, copy, stop, reading, lesson))
    return;
  push_frames(copies, unwinder);
  if (draft->root != OPF_NONE)
    return;
  draft->root = opf_inference_callers(copies->inference, copy, stop, reading);
  if (draft->root != OPF_NONE)
    opf_draft_push(draft, opf_marks_inferred(&draft->marks));
  else
    opf_draft_cut(draft, cause_of(copies, copy, stop));
}

OpfUnwindEnd opf_copies_unwind(OpfCopies *copies, const OpfStackCopy *copy, guint64 *last_sp)
{
  OpfDraft *draft = copies->draft;
  guint room = opf_draft_room(draft);
  OpfUnwinder unwinder;
  OpfStackLesson lesson = {0};

  if (room == 0) {
    opf_draft_cut(draft, OPF_CUT_DEPTH_LIMIT);
    return OPF_UNWIND_TOO_DEEP;
  }
  OpfUnwindEnd end = opf_unwound_copy_alone(&copies->unwound, &unwinder, copy, room);
  *last_sp = unwinder.last_sp;
  if (end == OPF_UNWIND_ROOT) {
    push_frames(copies, &unwinder);
    opf_inference_note_whole(copies->inference, &unwinder, NULL);
  } else {
    OpfStop stop = opf_unwound_stop(&copies->unwound, &unwinder, end, room);
    go_beyond(copies, copy, &unwinder, &stop, &lesson);
  }
  if (wakes_readers(copies, copy))
    teach_reader(copies, copy, end, &lesson);
  return end;
}
