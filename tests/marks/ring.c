/* A writer that follows Sysprof's rules, against the ring's reader. */
#include "formats/sysprof/ring.h"

#include <sys/mman.h>

#include "base/fd.h"
#include "formats/sysprof/record.h"

#define N_STEPS 1500

typedef struct {
  guint32 head, tail, body_offset, body_size;
} Header;

typedef struct {
  OpfSysprofRing *ring;
  Header *header;
  gsize mapped_size;
  guint64 n_written;
} Writer;

static Writer new_writer(void)
{
  guint32 size = 4 * (guint32)getpagesize();
  int fd = opf_sysprof_ring_create(size);
  g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
  g_auto(OpfFd) own = opf_sysprof_ring_open_for_writer(path);
  Writer writer = {opf_sysprof_ring_new(fd, size), .mapped_size = (gsize)getpagesize() + size};

  writer.header = mmap(NULL, writer.mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, own, 0);
  g_assert_true(writer.header != MAP_FAILED);
  g_assert_cmpint(ftruncate(own, 0), ==, -1);
  return writer;
}

static void clear_writer(Writer *writer)
{
  g_assert_false(opf_sysprof_ring_is_abandoned(writer->ring));
  munmap(writer->header, writer->mapped_size);
  g_assert_true(opf_sysprof_ring_is_abandoned(writer->ring));
  opf_sysprof_ring_free(writer->ring);
}

/* The record's time is its number. Like the real writer, this leaves padding as it finds it. */
static void write_record(Writer *writer, guint16 length)
{
  Header *header = writer->header;
  guint8 *body = (guint8 *)header + header->body_offset;
  guint8 start[OPF_SYSPROF_HEADER_BYTES] = {0};

  g_assert_cmpuint(header->tail + length, <, header->head);
  memcpy(start, &length, sizeof length);
  memcpy(start + 8, &writer->n_written, sizeof writer->n_written);
  for (gsize i = 0; i < sizeof start; i++)
    body[(header->tail + i) % header->body_size] = start[i];
  header->tail = (header->tail + length) % header->body_size;
  writer->n_written++;
}

static guint8 *body_of(const Writer *writer)
{
  return (guint8 *)writer->header + writer->header->body_offset;
}

/* Whatever the next record leaves unwritten must not pass for the id of a counter. Any word's first
 * two bytes may be the length of a record, which the real library reads back. */
static void check_what_the_reader_left(const Writer *writer, const guint8 *before)
{
  const guint8 *body = body_of(writer);
  guint32 n_wrong = 0;

  for (guint32 at = 0; at < writer->header->body_size; at += sizeof(guint32)) {
    guint32 word;
    memcpy(&word, body + at, sizeof word);
    n_wrong += word != 0 && word >> 24 != OPF_SYSPROF_SPOILT_BYTE;
    n_wrong += memcmp(body + at, before + at, sizeof(guint16)) != 0;
  }
  g_assert_cmpuint(n_wrong, ==, 0);
}

static void test_each_record_arrives_once_or_a_loss_is_told(void)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  Writer writer = new_writer();
  guint32 size = writer.header->body_size, n_losses = 0;
  gboolean skips_one = FALSE;

  for (guint step = 0; step < N_STEPS; step++) {
    guint64 next = writer.n_written;
    /* Exactly one or two laps leave the tail where it was. */
    gboolean is_whole_laps = step % 100 == 0;
    guint32 wanted = is_whole_laps ? size * (1 + step % 200 / 100)
                                   : g_rand_int(random) % (step % 5 ? size : 3 * size);
    guint32 written = 0;
    OpfSysprofRecord record;

    while (written < wanted) {
      guint16 length = is_whole_laps ? 128 : 8 * g_rand_int_range(random, 3, 40);
      write_record(&writer, length);
      written += length;
    }
    g_autofree void *before = g_memdup2(body_of(&writer), size);
    gboolean is_whole = opf_sysprof_ring_read(writer.ring, g_byte_array_set_size(bytes, 0));
    check_what_the_reader_left(&writer, before);
    if (!is_whole) {
      g_assert_cmpuint(written, >, size * 3 / 4);
      g_assert_cmpuint(bytes->len, ==, 0);
      n_losses++;
      skips_one = TRUE;
      continue;
    }
    next += skips_one && written > 0;
    skips_one &= written == 0;
    OpfCursor records = opf_cursor(bytes->data, bytes->len);
    while (opf_sysprof_next_record(&records, &record))
      g_assert_cmpuint(record.time, ==, next++);
    g_assert_cmpuint(next, ==, writer.n_written);
  }
  g_assert_cmpuint(n_losses, >, N_STEPS / 20);
  clear_writer(&writer);
}

static void test_an_impossible_tail_is_a_loss(void)
{
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  Writer writer = new_writer();
  const guint32 tails[] = {4, writer.header->body_size, G_MAXUINT32 - 7};

  for (gsize i = 0; i < G_N_ELEMENTS(tails); i++) {
    writer.header->tail = tails[i];
    g_assert_false(opf_sysprof_ring_read(writer.ring, bytes));
  }
  writer.header->tail = 0;
  write_record(&writer, 32);
  g_assert_true(opf_sysprof_ring_read(writer.ring, bytes));
  g_assert_cmpuint(bytes->len, ==, 32);
  clear_writer(&writer);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/ring/once-or-told", test_each_record_arrives_once_or_a_loss_is_told);
  g_test_add_func("/ring/impossible-tail", test_an_impossible_tail_is_a_loss);
  return g_test_run();
}
