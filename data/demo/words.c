/* Counts the words of a made-up book, more slowly than it should. Can you see why? */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Keeps each step apart in the flame graph. */
#define STEP __attribute__((noinline))

enum {
  BOOK_SIZE = 64 * 1000 * 1000,
  CHAPTER_SIZE = 400 * 1000,
  MAX_WORDS = 20000,
  WORD_SIZE = 16,
};

typedef struct {
  char text[WORD_SIZE];
  int count;
} Word;

static Word words[MAX_WORDS];
static int n_words;

static unsigned roll(unsigned sides)
{
  static unsigned seed = 1;
  seed = seed * 1664525 + 1013904223;
  return (seed >> 16) % sides;
}

STEP static char *write_word(char *end)
{
  for (unsigned syllables = 1 + roll(3); syllables > 0; syllables--) {
    *end++ = "klmnt"[roll(5)];
    *end++ = "aeio"[roll(4)];
  }
  return end;
}

STEP static char *write_sentence(char *end)
{
  char *start = end;
  for (unsigned length = 4 + roll(9); length > 0; length--) {
    end = write_word(end);
    *end++ = length > 1 ? ' ' : '.';
  }
  *start = (char)toupper(*start);
  return end;
}

STEP static void write_book(char *book)
{
  for (char *end = book; end < book + BOOK_SIZE - 100;)
    end = write_sentence(end);
}

STEP static long count_sentences(const char *book)
{
  long sentences = 0;
  for (; *book; book++)
    sentences += ispunct(*book) != 0;
  return sentences;
}

/* A hash table would not have to try every word. */
STEP static Word *find_word(const char *text)
{
  for (int i = 0; i < n_words; i++)
    if (strcmp(words[i].text, text) == 0)
      return &words[i];
  return NULL;
}

STEP static void add_word(const char *text)
{
  Word *word = find_word(text);
  if (!word) {
    word = &words[n_words++];
    snprintf(word->text, sizeof word->text, "%s", text);
  }
  word->count++;
}

STEP static void count_words(char *chapter)
{
  for (char *text = strtok(chapter, " ."); text; text = strtok(NULL, " ."))
    add_word(text);
}

static int by_count(const void *a, const void *b)
{
  return ((const Word *)b)->count - ((const Word *)a)->count;
}

STEP static void print_favourites(void)
{
  qsort(words, n_words, sizeof words[0], by_count);
  printf("The first chapter has %d different words. The favourites:\n", n_words);
  for (int i = 0; i < 5; i++)
    printf("  %-4s %d times\n", words[i].text, words[i].count);
}

int main(void)
{
  static char book[BOOK_SIZE];

  write_book(book);
  printf("The book has %ld sentences.\n", count_sentences(book));
  book[CHAPTER_SIZE] = '\0';
  count_words(book);
  print_favourites();
  return 0;
}
