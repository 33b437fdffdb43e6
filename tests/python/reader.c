/* The reader of Python stacks, on memory that is made up for each version. */
#include "base/units.h"
#include "support/made-python.h"

#define MAIN 70
#define OTHER 71

typedef struct {
  OpfMadePython *python;
  const OpfPythonLayout *layout;
  OpfPythonNames *names;
  OpfPythonReader *reader;
  GByteArray *bytes;
  guint64 now, thread;
  char *text;
} Fixture;

static void set_up(Fixture *f, gconstpointer version)
{
  f->python = opf_made_python_new(GPOINTER_TO_UINT(version));
  f->layout = &f->python->runtime.layout;
  f->names = opf_python_names_new();
  f->reader = opf_python_reader_new(&f->python->runtime, f->names);
  f->bytes = g_byte_array_new();
  f->thread = opf_made_python_thread(f->python, MAIN);
}

static void tear_down(Fixture *f, gconstpointer version)
{
  opf_python_reader_free(f->reader);
  opf_python_names_unref(f->names);
  opf_made_python_free(f->python);
  g_byte_array_unref(f->bytes);
  g_free(f->text);
}

static const OpfPythonStack *read_stack(Fixture *f, guint32 id, guint64 futex)
{
  OpfPythonRequest request = {opf_made_python_read, f->python, id, futex, f->now += OPF_NS_PER_MS};

  f->python->n_bytes_read = 0;
  const OpfPythonStack *stack = opf_python_reader_read(f->reader, &request, f->bytes);
  g_assert_cmpuint(f->python->n_bytes_read, <=, OPF_MAX_PYTHON_READ_BYTES);
  return stack;
}

static const char *describe(Fixture *f, guint32 id)
{
  const OpfPythonStack *stack = read_stack(f, id, 0);
  GString *text = g_string_new(stack->state == OPF_PYTHON_STACK_TORN ? "torn" : "");

  for (guint i = stack->n_frames; i-- > 0;)
    g_string_append_printf(text, "%s %s:%u;", stack->frames[i].function->name,
                           stack->frames[i].function->path, stack->frames[i].line);
  g_free(f->text);
  return f->text = g_string_free(text, FALSE);
}

static guint64 call(Fixture *f, guint64 thread, const char *name, guint instruction)
{
  return opf_made_python_call(f->python, thread, opf_made_python_code(f->python, name, "a.py", 10),
                              instruction);
}

static void test_frames_know_their_native_frame(Fixture *f, gconstpointer version)
{
  g_assert_cmpstr(describe(f, MAIN), ==, "");
  guint64 outer = opf_made_python_enter(f->python, f->thread);
  call(f, f->thread, "main", 1);
  call(f, f->thread, "Café.größe", 2);
  guint64 inner = opf_made_python_enter(f->python, f->thread);
  call(f, f->thread, "ключ.<locals>.𐐀", 15);
  call(f, f->thread, "not_begun", 0);

  g_assert_cmpstr(describe(f, MAIN), ==,
                  "main a.py:11;Café.größe a.py:12;ключ.<locals>.𐐀 a.py:25;");
  const OpfPythonStack *stack = read_stack(f, MAIN, 0);
  g_assert_cmphex(stack->frames[0].stack_address, ==, inner);
  g_assert_cmphex(stack->frames[1].stack_address, ==, outer);
  g_assert_cmphex(stack->frames[2].stack_address, ==, outer);
}

static void test_a_stack_of_many_pages(Fixture *f, gconstpointer version)
{
  guint64 code = opf_made_python_code(f->python, "dive", "a.py", 0);

  for (guint depth = 0; depth < 700; depth++) {
    if (depth % 37 == 0)
      opf_made_python_enter(f->python, f->thread);
    opf_made_python_call(f->python, f->thread, code, 1 + depth / 3 % 15);
  }
  const OpfPythonStack *stack = read_stack(f, MAIN, 0);
  g_assert_cmpuint(stack->n_frames, ==, 700);
  for (guint depth = 1; depth < 700; depth++) {
    const OpfPythonFrame *frame = &stack->frames[699 - depth];
    g_assert_cmpuint(frame->line, ==, 1 + depth / 3 % 15);
    g_assert_cmpint(frame->stack_address != frame[1].stack_address, ==, depth % 37 == 0);
  }
}

static void test_a_thread_that_begins_late_is_found(Fixture *f, gconstpointer version)
{
  for (guint i = 0; i < 20; i++)
    g_assert_cmpstr(describe(f, OTHER), ==, "");
  guint64 thread = opf_made_python_thread(f->python, OTHER);
  opf_made_python_enter(f->python, thread);
  call(f, thread, "callback", 1);
  g_assert_cmpstr(describe(f, OTHER), ==, "callback a.py:11;");

  /* Its state is freed, and another thread gets the memory. */
  opf_made_python_set(f->python, thread + f->layout->thread_native_id, OTHER + 1, sizeof(guint64));
  g_assert_cmpstr(describe(f, OTHER), ==, "");
}

static void test_reused_addresses_get_new_names(Fixture *f, gconstpointer version)
{
  guint64 code = opf_made_python_code(f->python, "one", "<string>", 1);
  guint64 name = opf_made_python_get(f->python, code + OPF_PY_CODE_NAME);

  opf_made_python_enter(f->python, f->thread);
  opf_made_python_call(f->python, f->thread, code, 1);
  for (guint i = 0; i < 500; i++)
    g_assert_cmpstr(describe(f, MAIN), ==, "one <string>:2;");
  opf_made_python_set(f->python, name + f->layout->ascii_data + 2, 'x', 1);
  g_assert_cmpstr(describe(f, MAIN), ==, "onx <string>:2;");
  opf_made_python_set(f->python, code + f->layout->code_first_line, 7, sizeof(guint32));
  g_assert_cmpstr(describe(f, MAIN), ==, "onx <string>:8;");
  opf_made_python_set(f->python, code + OPF_PY_OBJECT_TYPE, f->thread, sizeof(guint64));
  g_assert_cmpstr(describe(f, MAIN), ==, "torn");
}

static void test_code_from_a_file_is_checked_in_time(Fixture *f, gconstpointer version)
{
  opf_made_python_enter(f->python, f->thread);
  guint64 frame = call(f, f->thread, "old", 1);
  guint64 code = opf_made_python_get(f->python, frame + f->layout->frame_code);
  guint n_stale = 0;

  for (guint i = 0; i < 80; i++)
    describe(f, MAIN);
  opf_made_python_set(f->python, code + f->layout->code_first_line, 20, sizeof(guint32));
  for (guint i = 0; i < 80; i++)
    n_stale += !g_str_equal(describe(f, MAIN), "old a.py:21;");
  g_assert_cmpuint(n_stale, <=, 10);
}

static void test_code_from_a_file_that_is_replaced_in_place(Fixture *f, gconstpointer version)
{
  opf_made_python_enter(f->python, f->thread);
  guint64 code = opf_made_python_get(f->python, call(f, f->thread, "?", 1) + f->layout->frame_code);
  guint64 name = opf_made_python_get(f->python, code + OPF_PY_CODE_NAME) + f->layout->ascii_data;
  guint n_stale = 0;

  for (guint i = 0; i < 100; i++) {
    guint letter = 'a' + i / 4;
    opf_made_python_set(f->python, name, letter, 1);
    n_stale += (guint)*describe(f, MAIN) != letter;
  }
  g_assert_cmpuint(n_stale, <=, 8);
}

static void test_half_made_chains_are_torn(Fixture *f, gconstpointer version)
{
  opf_made_python_enter(f->python, f->thread);
  call(f, f->thread, "main", 1);
  guint64 frame = call(f, f->thread, "leaf", 1);
  const struct {
    gsize offset;
    guint64 value;
  } faults[] = {{f->layout->frame_previous, 0},
                {f->layout->frame_previous, 8},
                {f->layout->frame_code, frame},
                {OPF_PY_FRAME_INSTRUCTION, frame}};

  for (gsize i = 0; i < G_N_ELEMENTS(faults); i++) {
    guint64 right = opf_made_python_get(f->python, frame + faults[i].offset);
    opf_made_python_set(f->python, frame + faults[i].offset, faults[i].value, sizeof right);
    g_assert_cmpstr(describe(f, MAIN), ==, "torn");
    opf_made_python_set(f->python, frame + faults[i].offset, right, sizeof right);
    g_assert_cmpstr(describe(f, MAIN), ==, "main a.py:11;leaf a.py:11;");
  }
}

static void test_circles_end(Fixture *f, gconstpointer version)
{
  opf_made_python_enter(f->python, f->thread);
  call(f, f->thread, "main", 1);
  guint64 frame = call(f, f->thread, "again", 1);
  opf_made_python_set(f->python, frame + f->layout->frame_previous, frame, sizeof frame);
  g_assert_cmpint(read_stack(f, MAIN, 0)->state, ==, OPF_PYTHON_STACK_CUT);
  g_assert_cmpuint(read_stack(f, MAIN, 0)->n_frames, ==, OPF_MAX_PYTHON_FRAMES);

  opf_made_python_set(f->python, f->thread + OPF_PY_THREAD_NEXT, f->thread, sizeof frame);
  g_assert_cmpstr(describe(f, OTHER), ==, "");
}

static void test_the_gil_tells_its_holder(Fixture *f, gconstpointer version)
{
  guint64 gil = f->python->gil, holder = opf_made_python_thread(f->python, OTHER);

  opf_made_python_set(f->python, gil + OPF_PY_GIL_HOLDER, holder, sizeof holder);
  g_assert_true(read_stack(f, MAIN, gil + 72)->waits_for_gil);
  g_assert_cmpuint(read_stack(f, MAIN, gil + 72)->awaited, ==, 0);
  opf_made_python_set(f->python, gil + OPF_PY_GIL_LOCKED, 1, sizeof(guint32));
  g_assert_cmpuint(read_stack(f, MAIN, gil + 72)->awaited, ==, OTHER);
  g_assert_false(read_stack(f, MAIN, gil + OPF_PY_GIL_BYTES)->waits_for_gil);
  g_assert_false(read_stack(f, MAIN, gil - 4)->waits_for_gil);
}

static void test_a_join_tells_its_thread(Fixture *f, gconstpointer version)
{
  for (guint32 id = MAIN; id < MAIN + 4; id++) {
    guint64 thread = id == MAIN ? f->thread : opf_made_python_thread(f->python, id);
    opf_made_python_enter(f->python, thread);
    guint64 outer = call(f, thread, id == MAIN ? "<module>" : "Thread._bootstrap", 1);
    guint64 inner = call(f, thread, id == MAIN ? "Thread.join" : "work", 1);
    opf_made_python_set(f->python, (id == MAIN ? inner : outer) + f->layout->frame_locals,
                        (guint64)(id == MAIN ? MAIN + 2 : id) << 8, sizeof(guint64));
  }
  g_assert_cmpuint(read_stack(f, MAIN, 4)->awaited, ==, MAIN + 2);
}

static void test_other_builds_are_refused(void)
{
  guint64 table[16] = {0};
  const guint8 *bytes = (const guint8 *)table;
  OpfPythonLayout layout;

  memcpy(table, "xdebugpy", sizeof *table);
  g_assert_true(opf_python_layout_init(&layout, 0x030e00f0, bytes, sizeof table));
  g_assert_false(opf_python_layout_init(&layout, 0x030a00f0, bytes, sizeof table));
  g_assert_false(opf_python_layout_init(&layout, 0x030f00f0, bytes, sizeof table));
  g_assert_false(opf_python_layout_init(&layout, 0x030e00f0, bytes, sizeof table - 1));
  table[2] = 1;
  g_assert_false(opf_python_layout_init(&layout, 0x030e00f0, bytes, sizeof table));
}

int main(int argc, char **argv)
{
  static const struct {
    const char *name;
    void (*run)(Fixture *f, gconstpointer version);
  } tests[] = {{"frames", test_frames_know_their_native_frame},
               {"late-thread", test_a_thread_that_begins_late_is_found},
               {"reuse", test_reused_addresses_get_new_names},
               {"trust", test_code_from_a_file_is_checked_in_time},
               {"deep", test_a_stack_of_many_pages},
               {"in-place", test_code_from_a_file_that_is_replaced_in_place},
               {"torn", test_half_made_chains_are_torn},
               {"circles", test_circles_end},
               {"gil", test_the_gil_tells_its_holder},
               {"join", test_a_join_tells_its_thread}};

  g_test_init(&argc, &argv, NULL);
  for (guint version = 0; version < OPF_MADE_PYTHON_VERSIONS; version++) {
    for (gsize i = 0; i < G_N_ELEMENTS(tests); i++) {
      g_autofree char *path = g_strdup_printf("/python/3.%u/%s", 11 + version, tests[i].name);
      g_test_add(path, Fixture, GUINT_TO_POINTER(version), set_up, tests[i].run, tear_down);
    }
  }
  g_test_add_func("/python/other-builds", test_other_builds_are_refused);
  return g_test_run();
}
