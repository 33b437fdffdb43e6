#include "config.h"

#include "base/stored-text.h"

#include <libintl.h>
#include <stdlib.h>
#include <string.h>

#include "base/catalogues.h"

#define MAX_ARGUMENTS 9
/* A wording with less text of its own, such as "%s of %s", would also fit what it never said. */
#define LEAST_OWN_BYTES 16
/* The exception: it joins what failed to the reason, and either may be a message. */
#define JOINT "%s: %s"

typedef struct {
  const char *start;
  gsize length;
} Span;

/* A format's text up to its next conversion, and that conversion. */
typedef struct {
  Span text;
  int argument; /* from 0, or -1 if none follows the text */
  gboolean is_number;
} Piece;

typedef struct {
  const OpfCatalogueEntry *entry;
  Span arguments[MAX_ARGUMENTS];
  gulong count;    /* the first number among them, which chooses a plural form */
  gsize own_bytes; /* of the sentence that are no argument */
} Match;

/* `n_read` counts the conversions so far. */
static Piece read_piece(const char **format, int *n_read)
{
  const char *percent = strchrnul(*format, '%');
  Piece piece = {{*format, (gsize)(percent - *format)}, -1};

  if (!*percent || percent[1] == '%') {
    piece.text.length += *percent != '\0';
    *format = *percent ? percent + 2 : percent;
    return piece;
  }
  gboolean has_position = percent[1] >= '1' && percent[1] <= '9' && percent[2] == '$';
  const char *letter = percent + 1 + strspn(percent + 1, "0123456789$'#.*-hjlz");
  piece.argument = has_position ? percent[1] - '1' : MIN(*n_read, MAX_ARGUMENTS - 1);
  piece.is_number = *letter != 's';
  ++*n_read;
  *format = letter + (*letter != '\0');
  return piece;
}

/* Where a piece's text is, if an argument lies between `at` and it. */
static const char *find_after_argument(const char *at, Span text, gboolean is_last)
{
  gsize left = strlen(at);

  if (left <= text.length)
    return NULL;
  return is_last ? at + left - text.length : memmem(at + 1, left - 1, text.start, text.length);
}

static gboolean match_wording(const char *format, const char *at, Match *match)
{
  Piece previous = {.argument = -1};
  int n_read = 0;

  do {
    Piece piece = read_piece(&format, &n_read);
    gboolean is_last = !*format && piece.argument < 0;
    const char *found = previous.argument < 0 ? at : find_after_argument(at, piece.text, is_last);

    if (!found || strncmp(found, piece.text.start, piece.text.length) != 0 ||
        (previous.is_number && !g_ascii_isdigit(*at)))
      return FALSE;
    if (previous.argument >= 0)
      match->arguments[previous.argument] = (Span){at, (gsize)(found - at)};
    if (previous.is_number && match->count == 0)
      match->count = strtoul(at, NULL, 10);
    match->own_bytes += piece.text.length;
    at = found + piece.text.length;
    previous = piece;
  } while (*format || previous.argument >= 0);
  return !*at;
}

/* The message that explains most of `text`. */
static Match find_message(const char *text)
{
  const GArray *entries = opf_catalogues_read();
  Match best = {NULL};

  for (guint i = 0; i < entries->len; i++) {
    const OpfCatalogueEntry *entry = &g_array_index(entries, OpfCatalogueEntry, i);
    if (*entry->wording != '%' && *entry->wording != *text)
      continue;
    Match match = {entry};
    if (match_wording(entry->wording, text, &match) && match.own_bytes > best.own_bytes &&
        (match.own_bytes >= LEAST_OWN_BYTES || g_str_equal(entry->message, JOINT)))
      best = match;
  }
  return best;
}

static char *copy_span(Span span)
{
  return g_strndup(span.start ? span.start : "", span.length);
}

/* `say_argument` gives the text for each argument. */
static char *say(Span span, char *(*say_argument)(Span))
{
  g_autofree char *text = copy_span(span);
  Match match = find_message(text);

  if (!match.entry)
    return g_steal_pointer(&text);

  const OpfCatalogueEntry *entry = match.entry;
  const char *format = entry->plural
                           ? dngettext(GETTEXT_PACKAGE, entry->message, entry->plural, match.count)
                           : dgettext(GETTEXT_PACKAGE, entry->message);
  GString *said = g_string_new(NULL);
  for (int n_read = 0; *format;) {
    Piece piece = read_piece(&format, &n_read);
    g_string_append_len(said, piece.text.start, (gssize)piece.text.length);
    if (piece.argument >= 0) {
      g_autofree char *argument = say_argument(match.arguments[piece.argument]);
      g_string_append(said, argument);
    }
  }
  return g_string_free(said, FALSE);
}

static char *say_reason(Span span)
{
  return say(span, copy_span);
}

/* A warning may quote an error, and that its reason. */
static char *say_quotation(Span span)
{
  return say(span, say_reason);
}

char *opf_stored_text_translate(const char *text)
{
  return *text ? say((Span){text, strlen(text)}, say_quotation) : g_strdup("");
}
