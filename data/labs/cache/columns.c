/* Adds up each column of a large table, several times over. */
#include <stdio.h>
#include <stdlib.h>

#define ROWS 4096
#define COLUMNS 4096
#define ROUNDS 10
#define RIGHT_CHECKSUM 0x111a97b0u
/* A simulation is slow, so it gets less work. */
#define SIMULATED_ROUNDS 1
#define SIMULATED_CHECKSUM 0x01b5dbf8u

/* Compiled on its own, as in a library: the compiler cannot tell that `table` and `totals` are
 * apart, so it must keep the loops in the order in which they are written. */
__attribute__((noinline)) void add_columns(unsigned table[][COLUMNS], unsigned totals[])
{
  for (int column = 0; column < COLUMNS; column++) {
    for (int row = 0; row < ROWS; row++) totals[column] += table[row][column] % 1000;
  }
}

static void fill(unsigned table[][COLUMNS])
{
  for (unsigned row = 0; row < ROWS; row++)
    for (unsigned column = 0; column < COLUMNS; column++)
      table[row][column] = (row * 2654435761u) ^ (column * 40503u);
}

int main(void)
{
  static unsigned table[ROWS][COLUMNS], totals[COLUMNS];
  int rounds = getenv("OPFLAME_SIMULATED") ? SIMULATED_ROUNDS : ROUNDS;
  unsigned checksum = 0, right = rounds == ROUNDS ? RIGHT_CHECKSUM : SIMULATED_CHECKSUM;

  fill(table);
  for (int round = 0; round < rounds; round++) add_columns(table, totals);
  for (int column = 0; column < COLUMNS; column++) checksum = checksum * 31 + totals[column];

  printf("checksum %08x: %s\n", checksum, checksum == right ? "right" : "WRONG");
  return checksum == right ? EXIT_SUCCESS : EXIT_FAILURE;
}
