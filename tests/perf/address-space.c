#include "perf/address-space.h"

#define N_PAGES 64

typedef struct {
  OpfImage *image;
  guint64 offset;
} Page;

static void assert_agrees(OpfAddressSpace *space, const Page *pages)
{
  for (guint64 address = 0; address < N_PAGES; address++) {
    const OpfMap *map = opf_address_space_find(space, address);
    g_assert_true((map ? map->image : NULL) == pages[address].image);
    if (map)
      g_assert_cmpuint(map->offset + address - map->start, ==, pages[address].offset);
  }
}

/* Against a table with an entry for each address; a fork halfway must keep what it saw. */
static void test_random_mappings(void)
{
  static char images[20];

  for (guint32 seed = 0; seed < 200; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    OpfAddressSpace *space = NULL, *forked = NULL;
    Page pages[N_PAGES] = {0}, forked_pages[N_PAGES] = {0};

    for (gsize i = 0; i < sizeof images; i++) {
      OpfMap map = {.start = g_rand_int(random) % N_PAGES, .image = (OpfImage *)&images[i]};
      map.end = map.start + g_rand_int(random) % (N_PAGES - map.start + 1);
      map.offset = g_rand_int(random);
      opf_address_space_map(&space, &map);
      for (guint64 address = map.start; address < map.end; address++)
        pages[address] = (Page){map.image, map.offset + address - map.start};
      assert_agrees(space, pages);
      if (i == sizeof images / 2) {
        forked = opf_address_space_share(space);
        for (guint page = 0; page < N_PAGES; page++)
          forked_pages[page] = pages[page];
      }
    }
    assert_agrees(forked, forked_pages);
    opf_address_space_clear(&space);
    opf_address_space_clear(&forked);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/perf/address-space/random", test_random_mappings);
  return g_test_run();
}
