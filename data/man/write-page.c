/* Copies the manual page from standard input, and puts the options of a recording in the place of
 * the lines @MEASURING@ and @SAMPLING@. */
#include <stdio.h>
#include <string.h>

#include "recorder/option-words.h"

OPF_OPTION_SHORT_USES;

#define N_(text) text
#define SETS(value) .choice = 0
#define SPELLING(member, kind, uses, ...) {(uses), {__VA_ARGS__}},
#define OPTION(type, ...) SPELLING(__VA_ARGS__)

static const struct {
  unsigned uses;
  OpfOptionWords words;
} options[] = {
#include "recorder/option-list.h"
};

static void put_text(const char *text)
{
  static const char *const escapes[][2] = {
      {"-", "\\-"}, {"“", "\\(lq"}, {"”", "\\(rq"}, {"’", "\\(cq"}};
  const size_t n_escapes = sizeof escapes / sizeof *escapes;

  while (*text) {
    size_t i = 0;
    while (i < n_escapes && strncmp(text, escapes[i][0], strlen(escapes[i][0])) != 0)
      i++;
    if (i < n_escapes)
      fputs(escapes[i][1], stdout);
    else
      putchar(*text);
    text += i < n_escapes ? strlen(escapes[i][0]) : 1;
  }
}

/* "[BYTES]" is, and "[USER@]HOST" is not. */
static int is_optional(const char *value)
{
  return *value == '[' && value[strlen(value) - 1] == ']';
}

static void put_option(const OpfOptionWords *words)
{
  puts(".TP");
  if (words->letter)
    printf("\\fB\\-%c\\fR, ", words->letter);
  fputs("\\fB\\-\\-", stdout);
  put_text(words->name);
  if (words->value && is_optional(words->value))
    printf("\\fR[=\\fI%.*s\\fR]", (int)strlen(words->value) - 2, words->value + 1);
  else if (words->value)
    printf("\\fR \\fI%s", words->value);
  puts("\\fR");
  put_text(words->help);
  puts(".");
  if (words->manual) {
    put_text(words->manual);
    putchar('\n');
  }
}

int main(void)
{
  char line[BUFSIZ];

  while (fgets(line, sizeof line, stdin)) {
    unsigned use = strcmp(line, "@MEASURING@\n") == 0  ? MEASURING
                   : strcmp(line, "@SAMPLING@\n") == 0 ? SAMPLING
                                                       : 0;
    if (!use)
      fputs(line, stdout);
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
      if (options[i].uses & use)
        put_option(&options[i].words);
  }
  return ferror(stdin) || fflush(stdout) != 0;
}
