#include <glib/gstdio.h>
#include <stdio.h>

#include "symbols/jit/jit.h"

#define PID 77

typedef struct {
  char *root, *folder, *map, *dump;
  OpfBuilder *builder;
  OpfJit *jit;
} Fixture;

static void set_up(Fixture *f, gconstpointer unused)
{
  f->root = g_dir_make_tmp("opflame-jit-XXXXXX", NULL);
  f->folder = g_build_filename(f->root, "tmp", NULL);
  g_assert_cmpint(g_mkdir(f->folder, 0700), ==, 0);
  f->map = g_strdup_printf("%s" OPF_JIT_MAP_FORMAT, f->root, PID);
  f->dump = g_build_filename(f->root, "jit-77.dump", NULL);
  f->builder = opf_builder_new();
  f->jit = opf_jit_new(f->builder, opf_builder_module(f->builder, "[jit]", NULL, OPF_MODULE_JIT));
}

static void tear_down(Fixture *f, gconstpointer unused)
{
  opf_jit_free(f->jit);
  opf_builder_free(f->builder);
  char *paths[] = {f->map, f->dump, f->folder, f->root};
  for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
    g_remove(paths[i]);
    g_free(paths[i]);
  }
}

static void write_file(const char *path, const char *mode, const void *bytes, gsize size)
{
  FILE *file = fopen(path, mode);
  g_assert_cmpuint(fwrite(bytes, 1, size, file), ==, size);
  g_assert_cmpint(fclose(file), ==, 0);
}

static void write_map(Fixture *f, const char *mode, const char *text, guint64 now)
{
  write_file(f->map, mode, text, strlen(text));
  opf_jit_follow_map(f->jit, f->root, PID, 0);
  opf_jit_refresh(f->jit, now);
}

static const OpfLocation *location_of(Fixture *f, OpfFrameId id)
{
  const OpfFrame *frame = opf_builder_row(f->builder, OPF_TABLE_FRAMES, id);
  return opf_builder_row(f->builder, OPF_TABLE_LOCATIONS, frame->location);
}

static const char *name_of(Fixture *f, OpfFrameId id)
{
  const OpfFunction *function =
      opf_builder_row(f->builder, OPF_TABLE_FUNCTIONS, location_of(f, id)->function);
  return function->name;
}

static const char *name_at(Fixture *f, guint64 address, guint64 time)
{
  return name_of(f, opf_jit_frame(f->jit, address, time));
}

static guint n_warnings(Fixture *f)
{
  return opf_builder_length(f->builder, OPF_TABLE_WARNINGS);
}

static void test_a_growing_map(Fixture *f, gconstpointer unused)
{
  OpfFrameId early = opf_jit_frame(f->jit, 0x1010, 5);
  g_assert_cmpstr(name_of(f, early), ==, "[jit]");

  write_map(f, "a", "0x1000 0x20 int A.b(int, long)\r\n2000 90000 JS:*big a.js:1:2\n1000 20 ha",
            10);
  g_assert_cmpstr(name_of(f, early), ==, "int A.b(int, long)");
  g_assert_cmpuint(opf_jit_frame(f->jit, 0x1010, 9), ==, early);
  g_assert_cmpstr(name_at(f, 0x1020, 9), ==, "[jit]");
  g_assert_cmpstr(name_at(f, 0x91fff, 9), ==, "big a.js:1:2");

  write_map(f, "a", "lf\n", 20);
  g_assert_cmpstr(name_at(f, 0x1010, 15), ==, "half");
  g_assert_cmpstr(name_of(f, early), ==, "int A.b(int, long)");
  g_assert_cmpuint(n_warnings(f), ==, 0);
}

static void test_a_map_that_is_written_anew(Fixture *f, gconstpointer unused)
{
  write_map(f, "w", "1000 20 old\n", 10);
  write_map(f, "w", "3000 20 newer\n1000 20 old\n", 20);
  g_assert_cmpstr(name_at(f, 0x3000, 15), ==, "newer");
  g_assert_cmpuint(n_warnings(f), ==, 0);
}

static void test_an_earlier_process_lends_no_names(Fixture *f, gconstpointer unused)
{
  opf_jit_follow_map(f->jit, f->root, PID, (guint64)g_get_real_time() / G_USEC_PER_SEC + 100);
  write_map(f, "w", "1000 20 stale\n", 10);
  g_assert_cmpstr(name_at(f, 0x1000, 5), ==, "[jit]");
}

static void test_a_bad_line_costs_only_itself(Fixture *f, gconstpointer unused)
{
  write_map(f, "w", "rubbish\n\n0 ffffffffffffffff all\n1000 20 good\n", 10);
  g_assert_cmpstr(name_at(f, 0x1000, 5), ==, "good");
  g_assert_cmpuint(n_warnings(f), ==, 1);
}

static void add_record(GByteArray *dump, guint32 type, guint64 time, const guint64 *words,
                       guint n_words, const char *text)
{
  guint32 head[] = {type, (guint32)(16 + n_words * 8 + strlen(text) + 1)};
  g_byte_array_append(dump, (const guint8 *)head, sizeof head);
  g_byte_array_append(dump, (const guint8 *)&time, sizeof time);
  g_byte_array_append(dump, (const guint8 *)words, n_words * 8);
  g_byte_array_append(dump, (const guint8 *)text, (guint)strlen(text) + 1);
}

static GByteArray *make_dump(void)
{
  static const guint32 header[10] = {0x4a695444, 1, sizeof header};
  static const guint64 twelve_twice = 0x0000000c0000000c;
  GByteArray *dump = g_byte_array_append(g_byte_array_new(), (const guint8 *)header, sizeof header);

  add_record(dump, 2, 10, (guint64[]){0x1000, 1, 0x1000, twelve_twice}, 4, "/src/first.py");
  add_record(dump, 0, 10, (guint64[]){0, 0x1000, 0x1000, 0x40, 1}, 5, "first");
  add_record(dump, 1, 20, (guint64[]){0, 0x5000, 0x1000, 0x5000, 0x40, 1}, 6, "");
  add_record(dump, 0, 30, (guint64[]){0, 0x0ff0, 0x0ff0, 0x4000, 2}, 5, "second");
  return dump;
}

/* Runtimes buffer their dump, so it arrives late and in arbitrary pieces. */
static void test_a_dump_in_pieces(Fixture *f, gconstpointer unused)
{
  g_autoptr(GByteArray) dump = make_dump();
  OpfFrameId before = opf_jit_frame(f->jit, 0x1008, 15), after = opf_jit_frame(f->jit, 0x1010, 35);

  opf_jit_follow_dump(f->jit, NULL, f->dump);
  for (guint i = 0; i < dump->len; i++) {
    write_file(f->dump, "a", dump->data + i, 1);
    opf_jit_refresh(f->jit, 100 + i);
  }
  g_assert_cmpstr(name_of(f, before), ==, "first");
  g_assert_cmpuint(location_of(f, before)->line, ==, 12);
  g_assert_cmpstr(name_of(f, after), ==, "second");
  g_assert_cmpstr(name_at(f, 0x1008, 35), ==, "second");
  g_assert_cmpstr(name_at(f, 0x5008, 25), ==, "first");
  g_assert_cmpuint(n_warnings(f), ==, 0);
}

static void test_damaged_dumps(Fixture *f, gconstpointer unused)
{
  g_autoptr(GRand) dice = g_rand_new_with_seed(9);

  for (guint round = 0; round < 500; round++) {
    g_autoptr(GByteArray) dump = make_dump();
    g_autoptr(OpfJit) jit = opf_jit_new(f->builder, 0);
    for (guint i = 0; i < 3; i++)
      dump->data[g_rand_int_range(dice, 0, (int)dump->len)] = (guint8)g_rand_int(dice);
    write_file(f->dump, "w", dump->data, dump->len);
    opf_jit_follow_dump(jit, NULL, f->dump);
    opf_jit_refresh(jit, 0);
    g_assert_cmpstr(name_of(f, opf_jit_frame(jit, 0x1008, 15)), !=, "");
  }
  g_assert_cmpuint(n_warnings(f), ==, 1);
}

#define ADD(path, test) g_test_add(path, Fixture, NULL, set_up, test, tear_down)

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  ADD("/jit/map/growing", test_a_growing_map);
  ADD("/jit/map/anew", test_a_map_that_is_written_anew);
  ADD("/jit/map/stale", test_an_earlier_process_lends_no_names);
  ADD("/jit/map/bad-line", test_a_bad_line_costs_only_itself);
  ADD("/jit/dump/pieces", test_a_dump_in_pieces);
  ADD("/jit/dump/damaged", test_damaged_dumps);
  return g_test_run();
}
