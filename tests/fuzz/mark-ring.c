/* The target that plays a program which writes anything anywhere in its ring for marks. */
#include <unistd.h>

#include "formats/sysprof/marks.h"
#include "formats/sysprof/ring.h"
#include "fuzz/targets.h"
#include "query/marks/marks.h"

#define ORIGIN 1000000000000U
#define TAIL_OFFSET 4

static void add_records(OpfSysprofMarks *marks, const GByteArray *bytes, guint32 ring)
{
  OpfCursor records = opf_cursor(bytes->data, bytes->len);
  OpfSysprofRecord record;

  while (opf_sysprof_next_record(&records, &record))
    if (opf_sysprof_is_for_marks(&record))
      opf_sysprof_marks_add(marks, &record, &(OpfSysprofSender){OPF_NONE, ring, 2 * ORIGIN});
}

static void check(const OpfProfile *profile)
{
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
  g_autoptr(OpfMarks) marks = opf_marks_new(filter, 0);

  g_assert_cmpuint(marks->marks->len + marks->log_lines->len, ==, profile->n_spans);
  for (const OpfSpan *span = profile->spans; span && span < profile->spans + profile->n_spans;
       span++) {
    g_assert_true(span->start <= span->end && span->end < 2 * ORIGIN);
    g_assert_true(g_utf8_validate(span->name, -1, NULL) && g_utf8_validate(span->detail, -1, NULL));
  }
}

void opf_fuzz_mark_ring(const guint8 *data, gsize size)
{
  guint32 ring_size = 2 * (guint32)getpagesize();
  int fd = opf_sysprof_ring_create(ring_size);
  g_autoptr(OpfSysprofRing) ring = opf_sysprof_ring_new(fd, ring_size);
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(OpfSysprofMarks) marks = opf_sysprof_marks_new(
      builder, opf_builder_add(builder, OPF_TABLE_RUNS, &(OpfRun){0}), ORIGIN, TRUE);
  g_autoptr(GByteArray) bytes = g_byte_array_new();

  for (OpfCursor input = opf_cursor(data, size); opf_cursor_left(&input) > 0;) {
    guint32 place = opf_cursor_u16(&input) % ring_size, tail = opf_cursor_u16(&input);
    gsize length = opf_cursor_u16(&input);
    length = MIN(MIN(length, opf_cursor_left(&input)), ring_size - place);

    g_assert_cmpint(pwrite(fd, opf_cursor_take(&input, length), length, getpagesize() + place), ==,
                    length);
    g_assert_cmpint(pwrite(fd, &tail, sizeof tail, TAIL_OFFSET), ==, sizeof tail);
    opf_sysprof_ring_read(ring, g_byte_array_set_size(bytes, 0));
    g_assert_cmpuint(bytes->len, <, ring_size);
    add_records(marks, bytes, 1 + place % 2);
  }
  g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
  check(profile);
}
