/* Writes a shop's sales to a file, one line for each. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SALES 400000
#define RIGHT_CHECKSUM 0xa2d0c755u

static void put_text(FILE *file, const char *text)
{
  if (write(fileno(file), text, strlen(text)) < 0) abort();
}

static void put_sale(FILE *file, unsigned number)
{
  static const char *const goods[] = {"apples", "bread", "cheese", "dates", "eggs"};
  static const char *const prices[] = {"0.99", "1.50", "2.25", "4.10"};
  unsigned choice = number * 2654435761u >> 16;

  put_text(file, goods[choice % 5]);
  put_text(file, ",");
  put_text(file, prices[choice % 4]);
  put_text(file, "\n");
}

/* Of what has really reached the file. */
static unsigned read_checksum(FILE *file)
{
  unsigned char block[65536];
  unsigned checksum = 0;
  ssize_t size;

  lseek(fileno(file), 0, SEEK_SET);
  while ((size = read(fileno(file), block, sizeof block)) > 0)
    for (ssize_t i = 0; i < size; i++) checksum = checksum * 31 + block[i];
  return checksum;
}

int main(void)
{
  FILE *file = tmpfile();

  if (!file) abort();
  for (unsigned number = 0; number < SALES; number++) put_sale(file, number);
  unsigned checksum = read_checksum(file);
  fclose(file);

  printf("checksum %08x: %s\n", checksum, checksum == RIGHT_CHECKSUM ? "right" : "WRONG");
  return checksum == RIGHT_CHECKSUM ? EXIT_SUCCESS : EXIT_FAILURE;
}
