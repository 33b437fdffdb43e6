#include "perf/decoder.h"

#define WORD sizeof(guint64)

typedef struct {
  GArray *words;
  gsize n_fetched;
} Source;

static void add_word(GArray *words, guint64 word)
{
  g_array_append_val(words, word);
}

static void add_random_words(GArray *words, gsize count)
{
  while (count-- > 0)
    add_word(words, g_test_rand_int());
}

static void fetch(gsize offset, void *bytes, gsize size, gpointer data)
{
  Source *source = data;

  g_assert_cmpuint(offset + size, <=, source->words->len * WORD);
  memcpy(bytes, source->words->data + offset, size);
  source->n_fetched += size;
}

static GArray *make_sample(guint64 fields, gsize chain_length, gsize stack_words, gsize n_filled)
{
  GArray *words = g_array_new(FALSE, FALSE, WORD);

  add_word(words, 0);
  add_word(words, chain_length);
  add_random_words(words, chain_length);
  add_word(words, stack_words * WORD);
  add_random_words(words, stack_words);
  add_word(words, n_filled * WORD);
  add_random_words(words, fields & PERF_SAMPLE_WEIGHT ? 1 : 0);
  memcpy(words->data, &(struct perf_event_header){PERF_RECORD_SAMPLE, 0, words->len * WORD}, WORD);
  return words;
}

static void assert_same_bytes(const OpfCursor *a, const OpfCursor *b)
{
  g_assert_cmpmem(a->at, opf_cursor_left(a), b->at, opf_cursor_left(b));
}

static void test_fetching(gconstpointer further_fields)
{
  static guint8 buffer[G_MAXUINT16];
  guint64 fields =
      PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER | GPOINTER_TO_UINT(further_fields);
  g_autoptr(OpfPerfDecoder) decoder = opf_perf_decoder_new(FALSE);
  gsize total = 0, n_fetched = 0;

  opf_perf_decoder_add_source(decoder, &(OpfPerfSource){.attr.sample_type = fields});
  for (guint round = 0; round < 500; round++) {
    gint32 stack_words = g_test_rand_int_range(1, 4097);
    g_autoptr(GArray) words = make_sample(fields, g_test_rand_int_range(0, 400), stack_words,
                                          g_test_rand_int_range(0, stack_words + 1));
    Source source = {words};
    OpfPerfRecord plain, fetched;

    g_assert_true(opf_perf_decode(decoder, words->data, words->len * WORD, &plain));
    g_assert_true(
        opf_perf_fetch_and_decode(decoder, fetch, &source, buffer, words->len * WORD, &fetched));
    assert_same_bytes(&plain.sample.callchain, &fetched.sample.callchain);
    assert_same_bytes(&plain.sample.stack, &fetched.sample.stack);
    total += words->len * WORD;
    n_fetched += source.n_fetched;
  }
  g_assert_true(further_fields || n_fetched < total * 9 / 10);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_data_func("/decoder/fetching/stack-last", NULL, test_fetching);
  g_test_add_data_func("/decoder/fetching/more-after", GUINT_TO_POINTER(PERF_SAMPLE_WEIGHT),
                       test_fetching);
  return g_test_run();
}
