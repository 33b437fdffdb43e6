#include <glib/gstdio.h>
#include <zlib.h>
#include <zstd.h>

#include "base/error.h"
#include "base/fd.h"
#include "capture/chunk.h"
#include "capture/reader.h"
#include "capture/writer.h"
#include "support/random-profile.h"

typedef struct {
  char *path;
  OpfFd fd;
} Fixture;

static void set_up(Fixture *fixture, gconstpointer unused)
{
  fixture->fd = g_file_open_tmp("opflame-test-XXXXXX", &fixture->path, NULL);
  g_assert_cmpint(fixture->fd, >=, 0);
}

static void tear_down(Fixture *fixture, gconstpointer unused)
{
  opf_fd_clear(&fixture->fd);
  g_unlink(fixture->path);
  g_free(fixture->path);
}

static GByteArray *load(const Fixture *fixture)
{
  char *data;
  gsize size;
  g_assert_true(g_file_get_contents(fixture->path, &data, &size, NULL));
  return g_byte_array_new_take((guint8 *)data, size);
}

static GByteArray *save(const Fixture *fixture, const OpfProfile *profile)
{
  g_assert_cmpint(ftruncate(fixture->fd, 0), ==, 0);
  lseek(fixture->fd, 0, SEEK_SET);
  g_assert_true(opf_capture_write(profile, fixture->fd, NULL));
  return load(fixture);
}

static OpfProfile *parse(const GByteArray *file, gsize size, GError **error)
{
  g_autoptr(GBytes) bytes = g_bytes_new(file->data, size);
  return opf_capture_read(bytes, NULL, error);
}

static const char *last_warning(const OpfProfile *profile)
{
  return profile->n_warnings ? profile->warnings[profile->n_warnings - 1].code : "";
}

static void assert_same_samples(const OpfProfile *a, const OpfProfile *b)
{
  g_autofree char *left = opf_test_describe_samples(a), *right = opf_test_describe_samples(b);
  g_assert_true(g_str_equal(left, right));
}

static void test_random(Fixture *fixture, gconstpointer unused)
{
  for (guint32 seed = 0; seed < 20; seed++) {
    /* The last one needs several chunks for a table. */
    g_autoptr(OpfProfile) written = opf_test_random_profile(seed, seed == 19 ? 90000 : seed * 30);
    g_autoptr(GByteArray) file = save(fixture, written);
    g_autoptr(OpfProfile) read = parse(file, file->len, NULL);
    g_assert_cmpstr(last_warning(read), ==, "");
    assert_same_samples(written, read);
  }
}

static void test_odd_values(Fixture *fixture, gconstpointer unused)
{
  static const double weights[] = {0, 0.125, 1e-300, 1e300, 9007199254740992.0};
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(GBytes) text = g_bytes_new_static("a\0b", 3);
  OpfEventId event = opf_builder_event(builder, "e", "");
  OpfModuleId module = opf_builder_module(builder, "/caf\xe9", NULL, OPF_MODULE_BINARY);

  opf_builder_add(builder, OPF_TABLE_FILES, &(OpfFile){"/a.c", module, 0, text});
  for (gsize i = 0; i < G_N_ELEMENTS(weights); i++)
    opf_builder_add_sample(
        builder, event, &(OpfSample){0, weights[i], OPF_NONE, OPF_NONE, G_MAXUINT32, OPF_NO_CPU});
  g_autoptr(OpfProfile) written = opf_builder_snapshot(builder);
  g_autoptr(GByteArray) file = save(fixture, written);
  g_autoptr(OpfProfile) read = parse(file, file->len, NULL);

  assert_same_samples(written, read);
  g_assert_cmpstr(read->modules[0].path, ==, "/caf\xe9");
  g_assert_cmpstr(read->modules[0].name, ==, "caf\xef\xbf\xbd");
  g_assert_true(g_bytes_equal(read->files[0].text, text));
  g_assert_false(read->samples[0].has_times || read->samples[0].has_cpus);
}

static void test_every_cut(Fixture *fixture, gconstpointer unused)
{
  g_autoptr(OpfProfile) written = opf_test_random_profile(1, 40);
  g_autoptr(GByteArray) file = save(fixture, written);
  guint n_opened = 0;

  for (gsize size = 0; size < file->len; size++) {
    g_autoptr(GError) error = NULL;
    g_autoptr(OpfProfile) read = parse(file, size, &error);
    g_assert_true(read ? g_str_equal(last_warning(read), "ended-early") : error && !n_opened);
    n_opened += read != NULL;
  }
  g_assert_cmpuint(n_opened, >, file->len / 2);
}

static void test_flipped_bits(Fixture *fixture, gconstpointer unused)
{
  g_autoptr(OpfProfile) written = opf_test_random_profile(2, 40);
  g_autoptr(GByteArray) file = save(fixture, written);
  g_autofree char *whole = opf_test_describe_samples(written);

  for (gsize i = 0; i < file->len; i++) {
    file->data[i] ^= 1 << i % 8;
    g_autoptr(OpfProfile) read = parse(file, file->len, NULL);
    file->data[i] ^= 1 << i % 8;
    if (read) {
      g_autofree char *part = opf_test_describe_samples(read);
      g_assert_cmpstr(last_warning(read), ==, "damaged");
      g_assert_true(g_str_has_prefix(whole, part));
    }
  }
}

static void append_chunk(GByteArray *file, guint16 type, guint16 flags, const void *content,
                         gsize size)
{
  g_autofree guint8 *packed = g_malloc(ZSTD_compressBound(size));
  guint8 header[OPF_CHUNK_HEADER_SIZE];
  OpfChunk chunk = {type, flags, ZSTD_compress(packed, ZSTD_compressBound(size), content, size, 1),
                    size, packed};

  opf_chunk_encode_header(&chunk, header);
  g_byte_array_append(file, header, sizeof header);
  g_byte_array_append(file, packed, chunk.packed_size);
}

/* Checksums stop accidents alone. A made-up chunk has good ones. */
static void test_forged_content(Fixture *fixture, gconstpointer unused)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  g_autoptr(OpfProfile) written = opf_test_random_profile(3, 40);
  g_autoptr(GByteArray) file = save(fixture, written);
  guint n_caught = 0;

  for (guint round = 0; round < 1500; round++) {
    g_autoptr(GByteArray) forged = g_byte_array_new();
    OpfChunk chunk;
    g_byte_array_append(forged, file->data, OPF_CAPTURE_HEADER_SIZE);
    for (gsize at = OPF_CAPTURE_HEADER_SIZE;
         opf_chunk_decode(file->data + at, file->len - at, &chunk) == OPF_CHUNK_WHOLE;
         at += OPF_CHUNK_HEADER_SIZE + chunk.packed_size) {
      g_autofree guint8 *content = g_malloc(chunk.unpacked_size + 1);
      ZSTD_decompress(content, chunk.unpacked_size, chunk.packed, chunk.packed_size);
      if (chunk.unpacked_size > 0 && g_rand_int_range(random, 0, 6) == 0)
        content[g_rand_int(random) % chunk.unpacked_size] = (guint8)g_rand_int(random);
      append_chunk(forged, chunk.type, chunk.flags, content, chunk.unpacked_size);
    }
    g_autoptr(OpfProfile) read = parse(forged, forged->len, NULL);
    if (read)
      g_free(opf_test_describe_samples(read));
    n_caught += !read || read->n_warnings > 0;
  }
  g_assert_cmpuint(n_caught, >, 100);
}

static void test_newer_files(Fixture *fixture, gconstpointer unused)
{
  g_autoptr(OpfProfile) written = opf_test_random_profile(4, 10);
  g_autoptr(GByteArray) file = save(fixture, written);
  g_autoptr(GError) chunk_error = NULL, version_error = NULL;

  append_chunk(file, 0x7000, 0, "later", 5);
  g_autoptr(OpfProfile) read = parse(file, file->len, NULL);
  g_assert_cmpstr(last_warning(read), ==, "");

  append_chunk(file, 0x7001, OPF_CHUNK_MUST_UNDERSTAND, "later", 5);
  g_assert_null(parse(file, file->len, &chunk_error));
  g_assert_error(chunk_error, OPF_ERROR, OPF_ERROR_UNSUPPORTED);

  file->data[OPF_CAPTURE_MAGIC_SIZE]++;
  guint32 checksum = GUINT32_TO_LE(crc32(0, file->data, 12));
  memcpy(file->data + 12, &checksum, sizeof checksum);
  g_assert_null(parse(file, OPF_CAPTURE_HEADER_SIZE, &version_error));
  g_assert_error(version_error, OPF_ERROR, OPF_ERROR_UNSUPPORTED);
}

static void test_following(Fixture *fixture, gconstpointer unused)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(OpfCaptureWriter) writer = opf_capture_writer_new(fixture->fd, OPF_CAPTURE_NEW);
  g_autoptr(OpfCaptureFollower) follower = opf_capture_follower_new(fixture->path, NULL);
  g_autoptr(GPtrArray) seen = g_ptr_array_new_with_free_func((GDestroyNotify)opf_profile_unref);
  OpfEventId event = opf_builder_event(builder, "e", "");
  OpfModuleId module = opf_builder_module(builder, "/app", NULL, OPF_MODULE_BINARY);
  OpfFrame frame = {16, module, opf_builder_unknown_location(builder, module)};
  OpfFrameId id = opf_builder_append(builder, OPF_TABLE_FRAMES, &frame);

  for (guint round = 0; round < 2; round++) {
    OpfSample sample = {10 - round, 1, opf_builder_stack(builder, OPF_NONE, id), OPF_NONE, 1, 0};
    opf_builder_add_sample(builder, event, &sample);
    g_autoptr(OpfProfile) snapshot = opf_builder_snapshot(builder);
    opf_builder_drop_samples(builder);
    g_assert_true(opf_capture_writer_add(writer, snapshot, NULL));
    g_ptr_array_add(seen, opf_capture_follower_update(follower, NULL));

    OpfFrameId named = opf_builder_named_frame(builder, module, 16, "main");
    opf_builder_set(builder, OPF_TABLE_FRAMES, id,
                    opf_builder_row(builder, OPF_TABLE_FRAMES, named));
  }
  const OpfProfile *first = seen->pdata[0], *second = seen->pdata[1];
  g_assert_cmpstr(first->functions[opf_profile_outer_location(first, id)->function].name, ==,
                  "[app]");
  g_assert_cmpstr(second->functions[opf_profile_outer_location(second, id)->function].name, ==,
                  "main");
  g_assert_cmpuint(first->samples[0].length, ==, 1);
  g_assert_cmpuint(opf_samples_time(&first->samples[0], 0), ==, 10);
  g_assert_cmpuint(second->samples[0].length, ==, 2);
  g_assert_cmpuint(opf_samples_time(&second->samples[0], 0), ==, 9);
  g_assert_cmpuint(second->n_warnings, ==, 0);
}

static void test_append_and_label(Fixture *fixture, gconstpointer unused)
{
  g_autoptr(OpfProfile) run = opf_test_random_profile(5, 100);
  g_autoptr(GByteArray) once = save(fixture, run);
  OpfFd fd = opf_capture_open_for_append(fixture->path, NULL);
  g_autoptr(OpfCaptureWriter) writer = opf_capture_writer_new(fd, OPF_CAPTURE_APPEND);

  g_assert_true(opf_capture_writer_add(writer, run, NULL));
  g_assert_true(opf_capture_writer_finish(writer, NULL));
  g_assert_true(opf_capture_is_locked(fixture->path));
  g_assert_false(opf_capture_relabel(fixture->path, &(OpfLabel){"too soon"}, NULL));
  opf_fd_clear(&fd);
  g_assert_true(opf_capture_relabel(fixture->path, &(OpfLabel){"twice", "notes"}, NULL));

  g_autoptr(GByteArray) twice = load(fixture);
  g_autoptr(OpfProfile) both = parse(twice, twice->len, NULL);
  g_assert_cmpmem(twice->data, once->len, once->data, once->len);
  g_assert_cmpuint(both->n_runs, ==, 2);
  g_assert_cmpuint(both->runs[1].start, ==, both->runs[0].end);
  g_assert_cmpuint(both->n_functions, ==, run->n_functions);
  g_assert_cmpfloat(both->samples[0].total_weight, ==, 2 * run->samples[0].total_weight);

  g_autoptr(OpfProfile) summary = opf_capture_read_summary(fixture->path, NULL);
  g_assert_cmpstr(opf_profile_label(summary).title, ==, "twice");
  g_assert_cmpuint(summary->n_runs, ==, 2);
  g_assert_cmpuint(summary->n_stacks + summary->n_warnings, ==, 0);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add("/capture/random", Fixture, NULL, set_up, test_random, tear_down);
  g_test_add("/capture/odd-values", Fixture, NULL, set_up, test_odd_values, tear_down);
  g_test_add("/capture/every-cut", Fixture, NULL, set_up, test_every_cut, tear_down);
  g_test_add("/capture/flipped-bits", Fixture, NULL, set_up, test_flipped_bits, tear_down);
  g_test_add("/capture/forged-content", Fixture, NULL, set_up, test_forged_content, tear_down);
  g_test_add("/capture/newer-files", Fixture, NULL, set_up, test_newer_files, tear_down);
  g_test_add("/capture/following", Fixture, NULL, set_up, test_following, tear_down);
  g_test_add("/capture/append-and-label", Fixture, NULL, set_up, test_append_and_label, tear_down);
  return g_test_run();
}
