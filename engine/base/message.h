/* A message is what a profile stores in place of a sentence: a code and its arguments, which
 * present/messages/wordings.h puts into the reader's language. It is a string, written as a tuple
 * in GVariant's text format: ('rate-clamped', 'cycles', int64 5000). Any other string stands for
 * itself, as do the sentences in captures of format 1. Any thread may call these. */
#pragma once

#include <glib.h>

/* A message without arguments, as a string literal. */
#define OPF_MESSAGE(code) "('" code "',)"

/* `format` is the code, then one conversion for each argument, with spaces between them:
 * "rate-clamped %s %lu". They are %s, %d, %u, %lu, %zu, and {%s} for another message.
 * Captures store codes, so never give an old one new arguments. The caller frees. */
char *opf_message_new(const char *format, ...) G_GNUC_PRINTF(1, 2);
char *opf_message_new_valist(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);

/* A row of a table of wordings. `text` has a conversion for each argument of the message. */
typedef struct {
  const char *code;
  const char *text;
  const char *plural; /* or NULL; the first number among the arguments chooses the form */
} OpfWording;

/* Marks `text` and `plural` for translation. */
#define NP_(text, plural) text, plural

/* The message in the calling thread's language. `tables` ends with NULL, and each table with an
 * empty row. The caller frees. */
char *opf_message_word(const char *message, const OpfWording *const *tables);
