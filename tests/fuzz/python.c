#include "fuzz/targets.h"
#include "python/line-table.h"
#include "python/waits.h"
#include "support/made-python.h"

#define N_THREADS 3
#define EDIT_BYTES 8

static OpfMadePython *make_process(guint version)
{
  static const char *const names[] = {"Thread._bootstrap", "größe", "worker", "Thread.join"};
  OpfMadePython *python = opf_made_python_new(version);
  guint64 codes[G_N_ELEMENTS(names)];

  for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
    codes[i] = opf_made_python_code(python, names[i], i == 1 ? "<string>" : "/usr/threading.py", 1);
  for (guint32 id = 1; id <= N_THREADS; id++) {
    guint64 thread = opf_made_python_thread(python, id);
    for (guint i = 0; i <= id; i++) {
      if (i % 2 == 0)
        opf_made_python_enter(python, thread);
      opf_made_python_call(python, thread, codes[i], 1 + i);
    }
  }
  return python;
}

/* An edit is a kind, a 16-bit place and a value. Half of the kinds write a pointer into the
 * process, which chance would never find. */
static void edit(OpfMadePython *python, const guint8 *bytes)
{
  guint64 words = python->memory->len / sizeof(guint64), value = opf_python_word(bytes, 0) >> 24;
  guint64 address = OPF_MADE_PYTHON_BASE + (opf_python_word(bytes, 0) >> 8 & 0xffff) % words * 8;

  if (*bytes & 1)
    opf_made_python_set(python, address, OPF_MADE_PYTHON_BASE + value % python->memory->len, 8);
  else if (*bytes & 2)
    opf_made_python_set(python, address + (*bytes >> 2 & 7), value, 1);
  else
    opf_made_python_set(python, address, *bytes & 4 ? ~value : value, 8);
}

void opf_fuzz_python(const guint8 *data, gsize size)
{
  g_autoptr(OpfMadePython) python = make_process(size ? *data % OPF_MADE_PYTHON_VERSIONS : 0);
  g_autoptr(OpfPythonNames) names = opf_python_names_new();
  g_autoptr(OpfPythonReader) reader = opf_python_reader_new(&python->runtime, names);
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(OpfPythonRows) rows = opf_python_rows_new(builder, FALSE);
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  g_autoptr(GArray) lines = opf_python_lines_decode(data, size, (gint32)size);
  OpfPythonWaits *waits = opf_python_waits_new(rows);
  /* No path that the input makes up leads to a file. */
  const OpfPythonPlace place = {"/dev/null", "/"};
  guint64 now = 0;

  opf_python_line_at(lines, (guint32)size);
  /* The memory changes between the rounds, under what the reader remembers of it. */
  for (gsize round = 0, at = 1; round < 3; round++) {
    for (; at + EDIT_BYTES <= size * round / 2; at += EDIT_BYTES)
      edit(python, data + at);
    for (guint32 id = 1; id <= N_THREADS + 1; id++) {
      OpfPythonRequest request = {opf_made_python_read, python, id, id == 1 ? python->gil : id - 2,
                                  ++now};
      python->n_bytes_read = 0;
      const OpfPythonStack *stack = opf_python_reader_read(reader, &request, bytes);
      g_assert_cmpuint(python->n_bytes_read, <=, OPF_MAX_PYTHON_READ_BYTES);
      g_assert_cmpuint(stack->n_frames, <=, OPF_MAX_PYTHON_FRAMES);
      for (guint i = 0; i < stack->n_frames; i++)
        opf_python_rows_frame(rows, &place, &stack->frames[i]);
      opf_python_waits_explain(waits, &place, stack, OPF_CAUSE_CONDITION, &(OpfPythonWait){0});
    }
  }
  opf_python_waits_free(waits);
}
