/* A made-up ring whose reader stalls. Each of its words holds its own position. */
#include "recorder/process/spill.h"

#define RING_BYTES 4096
#define RECORD_BYTES 248
#define WORD sizeof(guint64)

typedef struct {
  struct perf_event_mmap_page control;
  guint64 words[RING_BYTES / WORD];
  OpfRingView view;
} Ring;

static gsize held(const Ring *ring)
{
  return opf_ring_view_head(&ring->view) - opf_ring_view_tail(&ring->view);
}

static void write_record(Ring *ring)
{
  guint64 head = opf_ring_view_head(&ring->view);

  for (guint64 at = head; at < head + RECORD_BYTES; at += WORD)
    ring->words[at % RING_BYTES / WORD] = at;
  __atomic_store_n(&ring->control.data_head, head + RECORD_BYTES, __ATOMIC_RELEASE);
}

static void read_record(OpfSpill *spill, guint64 position)
{
  guint64 words[RECORD_BYTES / WORD];

  opf_spill_read(spill, position, words, sizeof words);
  for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
    g_assert_cmpuint(words[i], ==, position + i * WORD);
}

static void test_nothing_is_lost(void)
{
  g_autofree Ring *ring = g_new0(Ring, 1);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  OpfSpiller *spiller = opf_spiller_new(0);
  guint64 position = 0, most_behind = 0;

  ring->view = (OpfRingView){&ring->control, (const guint8 *)ring->words, RING_BYTES};
  OpfSpill *spill = opf_spiller_add(spiller, ring->view, RECORD_BYTES);
  for (guint round = 0; round < 40; round++) {
    for (int n = g_rand_int_range(random, 0, 50); n > 0; n--) {
      while (held(ring) > RING_BYTES / 2)
        g_usleep(100);
      write_record(ring);
    }
    guint64 head = opf_ring_view_head(&ring->view);
    most_behind = MAX(most_behind, head - position);
    for (int n = g_rand_int_range(random, 0, 70); n > 0 && position < head; n--) {
      read_record(spill, position);
      position += RECORD_BYTES;
      if (g_rand_boolean(random))
        opf_spill_release(spill, position);
    }
  }
  g_assert_cmpuint(most_behind, >, (guint64)3 * RING_BYTES);
  opf_spiller_free(spiller);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/spill/nothing-is-lost", test_nothing_is_lost);
  return g_test_run();
}
