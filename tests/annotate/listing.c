/* Listings of made-up x86 code: targets, lines and arrows. */
#include <elf.h>

#include "model/builder.h"
#include "query/annotate/listing.h"

#define START 0x1000
#define JUMP_SIZE 5

static OpfLocationId add_location(OpfBuilder *builder, const char *name, guint32 line,
                                  OpfLocationId inlined_into)
{
  OpfFileId file = opf_builder_file(builder, 0, inlined_into == OPF_NONE ? "/a.c" : "/a.h");
  OpfFunction function = {name, 0, file};
  OpfLocation location = {opf_builder_add(builder, OPF_TABLE_FUNCTIONS, &function), file, line,
                          inlined_into};
  return opf_builder_add(builder, OPF_TABLE_LOCATIONS, &location);
}

/* The code is function 0's. From its second instruction on, it is inlined from a header. */
static OpfListing *list(const guint8 *code, gsize size)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(GBytes) bytes = g_bytes_new(code, size);

  opf_builder_add(builder, OPF_TABLE_MODULES, &(OpfModule){"/app", .machine = EM_X86_64});
  OpfLocationId outer = add_location(builder, "outer", 7, OPF_NONE);
  const OpfCodeLine lines[] = {{0x2000, 0, add_location(builder, "ns::callee(int)", 1, OPF_NONE)},
                               {START + 5, 0, add_location(builder, "inner", 3, outer)},
                               {START, 0, outer}};
  for (gsize i = 0; i < G_N_ELEMENTS(lines); i++)
    opf_builder_add(builder, OPF_TABLE_CODE_LINES, &lines[i]);
  opf_builder_add(builder, OPF_TABLE_CODE, &(OpfCode){0, START, bytes});

  g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
  return opf_listing_new(profile, 0, NULL, OPF_SYNTAX_INTEL, NULL);
}

static void test_targets_and_lines(void)
{
  static const guint8 code[] = {0xe8, 0xfb, 0x0f, 0, 0, 0x90, 0x75, 0xfd, 0xc3};
  g_autoptr(OpfListing) listing = list(code, sizeof code);
  g_autofree char *call = opf_listing_row_text(listing, 0);

  g_assert_cmpuint(listing->n_rows, ==, 4);
  g_assert_cmpstr(call, ==, "call    0x2000 <ns::callee>");
  g_assert_cmpuint(opf_listing_row_callee(listing, 0, listing->code), ==, 1);
  g_assert_cmpuint(listing->rows[2].target_row, ==, 1);
  g_assert_cmpuint(opf_listing_find_row(listing, START + 4), ==, 0);
  g_assert_cmpuint(opf_listing_find_row(listing, START + sizeof code), ==, OPF_NONE);
  g_assert_cmpuint(opf_listing_row_line(listing, 0, "/a.h"), ==, 0);
  g_assert_cmpuint(opf_listing_row_line(listing, 2, "/a.h"), ==, 3);
  g_assert_true(opf_listing_row_is_from(listing, 2, "/a.c", 7));
  g_assert_false(opf_listing_row_is_from(listing, 2, "/a.c", 3));
}

static OpfListing *list_random_jumps(GRand *random, guint n_rows)
{
  g_autofree guint8 *code = g_malloc((gsize)n_rows * JUMP_SIZE);

  for (guint i = 0; i < n_rows; i++) {
    gint32 rows = g_rand_int_range(random, 0, (gint32)n_rows) - (gint32)i - 1;
    guint32 distance = GUINT32_TO_LE((guint32)(rows * JUMP_SIZE));
    code[i * JUMP_SIZE] = g_rand_int_range(random, 0, 4) ? 0xb8 : 0xe9; /* mov or jmp */
    memcpy(&code[i * JUMP_SIZE + 1], &distance, sizeof distance);
  }
  return list(code, (gsize)n_rows * JUMP_SIZE);
}

static void test_arrows_never_share_a_lane(void)
{
  for (guint32 seed = 1; seed <= 60; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(OpfListing) listing = list_random_jumps(random, seed * 2);
    g_autofree guint8 *taken = g_new0(guint8, listing->n_rows);
    guint n_jumps = 0, n_arrows = 0;

    for (guint32 from = 0; from < listing->n_rows; from++) {
      const OpfListingRow *row = &listing->rows[from];
      guint32 top = MIN(from, row->target_row), bottom = MAX(from, row->target_row);
      n_jumps += row->target_row != OPF_NONE;
      if (row->lane == OPF_ARROW_LANES)
        continue;
      n_arrows++;
      g_assert_true(listing->rows[row->target_row].lanes_in >> row->lane & 1);
      for (guint32 i = top; i <= bottom; i++) {
        g_assert_false(taken[i] >> row->lane & 1);
        g_assert_cmpint(listing->rows[i].lanes_up >> row->lane & 1, ==, i > top);
        g_assert_cmpint(listing->rows[i].lanes_down >> row->lane & 1, ==, i < bottom);
        taken[i] |= 1U << row->lane;
      }
    }
    g_assert_cmpuint(n_arrows, >=, MIN(n_jumps, OPF_ARROW_LANES));
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/listing/targets-and-lines", test_targets_and_lines);
  g_test_add_func("/listing/arrows", test_arrows_never_share_a_lane);
  return g_test_run();
}
