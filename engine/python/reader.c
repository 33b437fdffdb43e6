#include "python/reader.h"

#include "python/codes.h"
#include "python/line-table.h"
#include "python/threads.h"

#define MOST_SEARCHED_FRAMES 100000
/* Thread.join() is among so many innermost frames while it waits. */
#define JOIN_DEPTH 2
#define INSTRUCTION_BYTES 2
/* From 3.14, a frame's references have flags in their lowest bits. */
#define POINTER_MASK (~(guint64)7)

struct OpfPythonReader {
  OpfPythonRuntime runtime;
  OpfPythonThreads *threads;
  OpfPythonCodes *codes;
  OpfPythonMemory memory;
};

/* The way from a thread's innermost frame outwards. */
typedef struct {
  OpfPythonReader *reader;
  guint64 now;
  GByteArray *bytes;
  guint n_frames;
  guint n_placed;     /* of them, those that have their `stack_address` */
  guint64 record;     /* of the present call of the interpreter, in 3.11 */
  guint64 joined;     /* the Thread object that it joins, or 0 */
  guint n_searched;   /* frames, for that object's thread */
  guint64 last_place; /* the instruction of the last frame, which a recursion repeats */
} Walk;

OpfPythonReader *opf_python_reader_new(const OpfPythonRuntime *runtime, OpfPythonNames *names)
{
  OpfPythonReader *reader = g_new0(OpfPythonReader, 1);

  reader->runtime = *runtime;
  reader->threads = opf_python_threads_new(&reader->runtime, &reader->memory);
  reader->codes = opf_python_codes_new(&reader->runtime.layout, &reader->memory, names);
  return reader;
}

void opf_python_reader_free(OpfPythonReader *reader)
{
  opf_python_codes_free(reader->codes);
  opf_python_threads_free(reader->threads);
  g_free(reader);
}

static OpfPythonStack *stack_of(const GByteArray *bytes)
{
  return (OpfPythonStack *)bytes->data;
}

static gboolean has_code(const OpfPythonLayout *layout, const guint8 *frame)
{
  return frame[layout->frame_owner] < OPF_PY_FRAME_OWNED_BY_INTERPRETER;
}

static guint64 first_local(const OpfPythonLayout *layout, const guint8 *frame)
{
  return opf_python_word(frame, layout->frame_locals) & POINTER_MASK;
}

/* Returns FALSE if the frame makes no sense. */
static gboolean add_frame(Walk *walk, const guint8 *frame)
{
  const OpfPythonLayout *layout = &walk->reader->runtime.layout;
  guint64 address = opf_python_word(frame, layout->frame_code) & POINTER_MASK;
  guint64 place = opf_python_word(frame, OPF_PY_FRAME_INSTRUCTION);

  if (place == walk->last_place && walk->n_frames > JOIN_DEPTH) {
    OpfPythonFrame again = stack_of(walk->bytes)->frames[walk->n_frames++ - 1];
    again.stack_address = G_MAXUINT64;
    g_byte_array_append(walk->bytes, (const guint8 *)&again, sizeof again);
    return TRUE;
  }
  const OpfPythonCode *code = opf_python_codes_find(walk->reader->codes, address, place, walk->now);
  /* Before 3.13, a frame that has not begun is one instruction before its first. */
  gint64 instruction = (gint64)(place - address - layout->code_instructions) / INSTRUCTION_BYTES;

  if (!code || instruction < -1 || instruction >= (gint64)MIN(code->n_instructions, G_MAXINT32))
    return FALSE;
  if (instruction < code->first_traceable &&
      frame[layout->frame_owner] != OPF_PY_FRAME_OWNED_BY_GENERATOR)
    return TRUE;

  OpfPythonFrame added = {code->function, G_MAXUINT64,
                          opf_python_line_at(code->lines, (guint32)MAX(instruction, 0))
                              ?: code->function->line};
  g_byte_array_append(walk->bytes, (const guint8 *)&added, sizeof added);
  walk->last_place = place;
  if (walk->n_frames++ < JOIN_DEPTH && g_str_equal(code->function->name, "Thread.join"))
    walk->joined = first_local(layout, frame);
  return TRUE;
}

static void place_frames(Walk *walk, guint64 stack_address)
{
  for (; walk->n_placed < walk->n_frames; walk->n_placed++)
    stack_of(walk->bytes)->frames[walk->n_placed].stack_address = stack_address;
}

/* In 3.11 the records on the C stack are a second chain, which must lead to the same `caller`. */
static gboolean leave_record(Walk *walk, guint64 caller)
{
  const OpfPythonLayout *layout = &walk->reader->runtime.layout;
  OpfPythonMemory *memory = &walk->reader->memory;
  const guint8 *record = opf_python_memory_frame(memory, walk->record);

  place_frames(walk, walk->record);
  if (!caller || !record)
    return !caller;
  walk->record = opf_python_word(record, layout->record_previous);
  record = opf_python_memory_frame(memory, walk->record);
  return record && opf_python_word(record, layout->record_frame) == caller;
}

static OpfPythonStackState follow(Walk *walk, guint64 address)
{
  const OpfPythonLayout *layout = &walk->reader->runtime.layout;

  /* A chain that runs in a circle may hold only frames that do not count. */
  for (guint n_steps = 0; address; n_steps++) {
    if (walk->n_frames == OPF_MAX_PYTHON_FRAMES)
      return OPF_PYTHON_STACK_CUT;
    const guint8 *frame = opf_python_memory_frame(&walk->reader->memory, address);
    if (!frame || n_steps > 3 * OPF_MAX_PYTHON_FRAMES)
      return OPF_PYTHON_STACK_TORN;

    guint64 caller = opf_python_word(frame, layout->frame_previous);
    if (!has_code(layout, frame))
      place_frames(walk, address);
    else if (!add_frame(walk, frame) || (layout->frame_is_entry && frame[layout->frame_is_entry] &&
                                         !leave_record(walk, caller)))
      return OPF_PYTHON_STACK_TORN;
    address = caller;
  }
  return walk->n_placed == walk->n_frames ? OPF_PYTHON_STACK_WHOLE : OPF_PYTHON_STACK_TORN;
}

/* A thread's outermost frame is Thread._bootstrap(self). */
static gboolean is_joined(const OpfPythonThread *thread, gpointer data)
{
  Walk *walk = data;
  const OpfPythonLayout *layout = &walk->reader->runtime.layout;
  guint64 address = thread->frame, self = 0;

  for (; address && walk->n_searched < MOST_SEARCHED_FRAMES; walk->n_searched++) {
    const guint8 *frame = opf_python_memory_frame(&walk->reader->memory, address);
    if (!frame)
      return FALSE;
    self = has_code(layout, frame) ? first_local(layout, frame) : self;
    address = opf_python_word(frame, layout->frame_previous);
  }
  return !address && self == walk->joined;
}

OpfPythonStack *opf_python_reader_read(OpfPythonReader *reader, const OpfPythonRequest *request,
                                       GByteArray *bytes)
{
  Walk walk = {reader, request->now, g_byte_array_set_size(bytes, sizeof(OpfPythonStack))};
  OpfPythonStack head = {OPF_PYTHON_STACK_WHOLE};
  OpfPythonThread thread;

  opf_python_memory_begin(&reader->memory, request->read, request->data);
  if (request->futex)
    head.waits_for_gil =
        opf_python_threads_find_gil(reader->threads, request->futex, &head.awaited);
  if (opf_python_threads_find(reader->threads, request->thread, request->now, &thread)) {
    walk.record = thread.record;
    head.state = follow(&walk, thread.frame);
  }
  if (request->futex && walk.joined && !head.waits_for_gil &&
      opf_python_threads_search(reader->threads, is_joined, &walk, &thread))
    head.awaited = thread.id;
  if (head.awaited == request->thread)
    head.awaited = 0;
  head.n_frames = head.state == OPF_PYTHON_STACK_TORN ? 0 : walk.n_frames;
  *stack_of(bytes) = head;
  return stack_of(g_byte_array_set_size(bytes, (guint)opf_python_stack_size(&head)));
}
