/* Decoding source, and finding it. */
#include <ftw.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/limits.h"
#include "model/builder.h"
#include "query/annotate/source-finder.h"
#include "query/annotate/source-text.h"

static char *root; /* a folder for the tests' files */

static char *decode(const char *data, gsize size, gsize max_characters)
{
  g_autoptr(GBytes) bytes = g_bytes_new(data, size);
  g_auto(GStrv) lines = opf_source_text_lines(bytes, max_characters);
  return g_strjoinv("|", lines);
}

static void test_decoding(void)
{
  static const char *const cases[][2] = {
      {"", ""},
      {"caf\xc3\xa9\n\n\tb\n", "café||\tb"},
      {"caf\xc3\xa9\r\n\r\n\tb", "café||\tb"},
      {"caf\xc3\xa9\r\r\tb\r", "café||\tb"},
      {"\357\273\277caf\xc3\xa9\n", "café"},
      {"caf\xe9\ncaf\xc3\xa9\n", "caf\uFFFD|café"},
      {"a\033[2J\fb\xe2\x80\xa9", "a\\x1b[2J b\\u2029"},
      {"\xc3\xa9-234567890123456789\nb", "é-2345678901…|b"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *text = decode(cases[i][0], strlen(cases[i][0]), 12);
    g_assert_cmpstr(text, ==, cases[i][1]);
  }
}

static void test_any_bytes_decode(void)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);

  for (guint round = 0; round < 300; round++) {
    char data[200];
    for (gsize i = 0; i < sizeof data; i++)
      data[i] = (char)g_rand_int(random);
    g_autofree char *text = decode(data, sizeof data, round % 40);
    g_assert_true(g_utf8_validate(text, -1, NULL));
    for (const char *at = text; *at; at = g_utf8_next_char(at))
      g_assert_true(*at == '\t' || !g_unichar_iscntrl(g_utf8_get_char(at)));
  }
}

static char *make_file(const char *name, const char *text)
{
  char *path = g_build_filename(root, name, NULL);
  g_autofree char *folder = g_path_get_dirname(path);

  g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
  g_assert_true(!text || g_file_set_contents(path, text, -1, NULL));
  return path;
}

typedef struct {
  const char *path;
  const char *snapshot;
  guint32 flags;
  guint64 built;
  const char *folder, *mapping;
} Case;

static OpfSourceFile *find(Case c, GError **error)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(GBytes) text = c.snapshot ? g_bytes_new(c.snapshot, strlen(c.snapshot)) : NULL;
  OpfModule module = {.path = "/app", .modified = c.built};
  OpfFile file = {c.path, opf_builder_add(builder, OPF_TABLE_MODULES, &module), c.flags, text};
  OpfFileId id = opf_builder_add(builder, OPF_TABLE_FILES, &file);
  g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
  const char *folders[] = {c.folder, NULL}, *mappings[] = {c.mapping, NULL};

  return opf_source_file_find(profile, id, &(OpfSourceSearch){folders, mappings}, error);
}

static void expect(Case c, const char *text, OpfSourceAge age)
{
  g_autoptr(OpfSourceFile) source = find(c, NULL);

  g_assert_nonnull(source);
  g_assert_cmpmem(g_bytes_get_data(source->text, NULL), g_bytes_get_size(source->text), text,
                  strlen(text));
  g_assert_cmpint(source->age, ==, age);
}

static void expect_error(Case c, int code)
{
  g_autoptr(GError) error = NULL;
  g_assert_null(find(c, &error));
  g_assert_error(error, OPF_ERROR, code);
}

static void test_snapshot_and_age(void)
{
  g_autofree char *path = make_file("a.c", "new");

  expect((Case){"/gone/a.c", "old"}, "old", OPF_SOURCE_CURRENT);
  expect((Case){path, "new", .built = 1}, "new", OPF_SOURCE_CURRENT);
  expect((Case){path, "old", .built = 1}, "old", OPF_SOURCE_EDITED);
  expect((Case){path, "old", OPF_FILE_CHANGED, 1}, "old", OPF_SOURCE_CHANGED);
  expect((Case){path, .built = 1}, "new", OPF_SOURCE_CHANGED);
  expect((Case){path, .built = G_MAXINT64}, "new", OPF_SOURCE_CURRENT);
}

static void test_folders(void)
{
  g_free(make_file("a.c", "shallow"));
  g_free(make_file("src/a.c", "deep"));
  expect((Case){"/build/src/a.c", .folder = root}, "deep", OPF_SOURCE_CURRENT);
  expect((Case){"../obj/../src/a.c", .folder = root}, "deep", OPF_SOURCE_CURRENT);
  expect((Case){"/build/lib/a.c", .folder = root}, "shallow", OPF_SOURCE_CURRENT);
  expect_error((Case){"/build/src/b.c", .folder = root}, OPF_ERROR_NOT_FOUND);
}

static void test_learnt_mapping_finds_neighbours(void)
{
  static const char *const roots[] = {"/build/x", "/a=b/==", "relative", "/tree"};
  g_autofree char *found = make_file("c=d/tree/src/a.c", "a");

  g_free(make_file("c=d/tree/lib/b.c", "b"));
  for (gsize i = 0; i < G_N_ELEMENTS(roots); i++) {
    g_autofree char *recorded = g_strconcat(roots[i], "/src/a.c", NULL);
    g_autofree char *other = g_strconcat(roots[i], "/lib/b.c", NULL);
    g_autofree char *unrelated = g_strconcat(roots[i], "lib/b.c", NULL);
    g_autofree char *mapping = opf_source_mapping_learn(recorded, found);

    expect((Case){recorded, .mapping = mapping}, "a", OPF_SOURCE_CURRENT);
    expect((Case){other, .mapping = mapping}, "b", OPF_SOURCE_CURRENT);
    expect_error((Case){unrelated, .mapping = mapping}, OPF_ERROR_NOT_FOUND);
  }
  g_autofree char *renamed = opf_source_mapping_learn("/build/old-a.c", found);
  expect((Case){"/build/old-a.c", .mapping = renamed}, "a", OPF_SOURCE_CURRENT);
}

static void test_only_regular_files(void)
{
  g_autofree char *fifo = make_file("fifo.c", NULL);
  g_autofree char *link = make_file("link.c", NULL);
  g_autofree char *huge = make_file("huge.c", "");

  g_assert_no_errno(mkfifo(fifo, 0600));
  g_assert_no_errno(symlink(fifo, link));
  g_assert_no_errno(truncate(huge, OPF_MAX_SOURCE_BYTES + 1));
  expect_error((Case){fifo}, OPF_ERROR_UNKNOWN_FORMAT);
  expect_error((Case){link}, OPF_ERROR_UNKNOWN_FORMAT);
  expect_error((Case){"/dev/zero"}, OPF_ERROR_UNKNOWN_FORMAT);
  expect_error((Case){root}, OPF_ERROR_UNKNOWN_FORMAT);
  expect_error((Case){huge}, OPF_ERROR_LIMIT);
  expect((Case){fifo, "stored"}, "stored", OPF_SOURCE_CURRENT);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
  return remove(path);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/source/decoding", test_decoding);
  g_test_add_func("/source/any-bytes", test_any_bytes_decode);
  g_test_add_func("/source/snapshot-and-age", test_snapshot_and_age);
  g_test_add_func("/source/folders", test_folders);
  g_test_add_func("/source/mappings", test_learnt_mapping_finds_neighbours);
  g_test_add_func("/source/only-regular-files", test_only_regular_files);

  root = g_dir_make_tmp("opflame-source-XXXXXX", NULL);
  int status = g_test_run();
  g_assert_no_errno(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
  g_free(root);
  return status;
}
