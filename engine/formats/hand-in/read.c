/* A report is not XML, but its header and its sections are, as present/html writes them. */
#include "config.h"

#include "formats/hand-in/handed-in.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/limits.h"

typedef struct {
  OpfHandedIn *report;
  char **target; /* of the text that is being read, or NULL */
  guint depth, target_depth;
  GString *text;
} Reader;

static const char *find_attribute(const char **names, const char **values, const char *name)
{
  for (; *names; names++, values++)
    if (g_str_equal(*names, name))
      return *values;
  return "";
}

static void set_text(char **member, const char *text)
{
  g_free(*member);
  *member = g_utf8_make_valid(text, (gssize)strnlen(text, OPF_MAX_ANSWER_BYTES));
}

static double read_figure(const char *text)
{
  guint64 number;
  return g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT64, &number, NULL) ? (double)number : NAN;
}

static void read_outcome(OpfHandedIn *report, const char **names, const char **values)
{
  set_text(&report->lab, find_attribute(names, values, "data-lab"));
  set_text(&report->measure, find_attribute(names, values, "data-measure"));
  set_text(&report->unit, find_attribute(names, values, "data-unit"));
  report->before = read_figure(find_attribute(names, values, "data-before"));
  report->after = read_figure(find_attribute(names, values, "data-after"));
  for (OpfLabOutcome outcome = 0; outcome < OPF_N_LAB_OUTCOMES; outcome++)
    if (g_str_equal(opf_lab_outcome_names[outcome], find_attribute(names, values, "data-outcome")))
      report->outcome = outcome;
}

static char **last_of(GPtrArray *texts)
{
  return texts->len > 0 ? (char **)&texts->pdata[texts->len - 1] : NULL;
}

static char **find_target(OpfHandedIn *report, const char *element, const char *class,
                          const char *id)
{
  if (g_str_equal(element, "h1"))
    return &report->title;
  if (g_str_equal(id, "notes"))
    return &report->notes;
  if (g_str_equal(class, "author"))
    return &report->name;
  if (g_str_equal(class, "lead"))
    return &report->headline;
  if (g_str_equal(class, "question"))
    return last_of(report->questions);
  return g_str_equal(class, "answer") ? last_of(report->answers) : NULL;
}

static void start_element(GMarkupParseContext *context, const char *element, const char **names,
                          const char **values, gpointer data, GError **error)
{
  Reader *reader = data;
  OpfHandedIn *report = reader->report;
  const char *class = find_attribute(names, values, "class");

  reader->depth++;
  if (reader->target)
    return;
  if (g_str_equal(class, "outcome"))
    read_outcome(report, names, values);
  if (g_str_equal(class, "question")) {
    if (report->questions->len == OPF_MAX_QUESTIONS) {
      g_set_error(error, G_MARKUP_ERROR, G_MARKUP_ERROR_INVALID_CONTENT,
                  _("It has more questions than the limit of %u."), OPF_MAX_QUESTIONS);
      return;
    }
    g_ptr_array_add(report->questions, g_strdup(""));
    g_ptr_array_add(report->answers, g_strdup(""));
  }
  reader->target = find_target(report, element, class, find_attribute(names, values, "id"));
  reader->target_depth = reader->depth;
  g_string_truncate(reader->text, 0);
}

static void end_element(GMarkupParseContext *context, const char *element, gpointer data,
                        GError **error)
{
  Reader *reader = data;

  if (reader->target && reader->depth == reader->target_depth) {
    set_text(reader->target, g_strstrip(reader->text->str));
    reader->target = NULL;
  } else if (g_str_equal(element, "h2")) {
    g_string_truncate(reader->text, 0);
  } else if (reader->target && g_str_equal(element, "p")) {
    g_string_append_c(reader->text, '\n');
  }
  reader->depth--;
}

static void add_text(GMarkupParseContext *context, const char *text, gsize size, gpointer data,
                     GError **error)
{
  Reader *reader = data;

  if (reader->target)
    g_string_append_len(reader->text, text, (gssize)size);
}

/* Reads from `opening` to `closing`, if the report has them. */
static gboolean read_part(OpfHandedIn *report, const char *html, gsize size, const char *opening,
                          const char *closing, GError **error)
{
  static const GMarkupParser parser = {start_element, end_element, add_text};
  const char *start = memmem(html, size, opening, strlen(opening));

  if (!start)
    return TRUE;
  size -= (gsize)(start - html);
  const char *end = memmem(start, size, closing, strlen(closing));
  size = MIN(end ? (gsize)(end - start) + strlen(closing) : size, OPF_MAX_REPORT_PART_BYTES);

  /* A browser that saves the page again writes this entity, which XML lacks. */
  g_autofree char *valid = g_utf8_make_valid(start, (gssize)size);
  g_auto(GStrv) pieces = g_strsplit(valid, "&nbsp;", -1);
  g_autofree char *part = g_strjoinv("\u00a0", pieces);
  g_autoptr(GString) text = g_string_new(NULL);
  Reader reader = {report, .text = text};
  g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &reader, NULL);
  return g_markup_parse_context_parse(context, part, -1, error) &&
         g_markup_parse_context_end_parse(context, error);
}

static OpfHandedIn *new_report(const char *file)
{
  OpfHandedIn report = {g_strdup(file),
                        g_filename_display_name(file),
                        .name = g_strdup(""),
                        .title = g_strdup(""),
                        .headline = g_strdup(""),
                        .notes = g_strdup(""),
                        .lab = g_strdup(""),
                        .outcome = OPF_N_LAB_OUTCOMES,
                        .measure = g_strdup(""),
                        .unit = g_strdup(""),
                        .before = NAN,
                        .after = NAN,
                        .questions = g_ptr_array_new_with_free_func(g_free),
                        .answers = g_ptr_array_new_with_free_func(g_free)};
  return g_memdup2(&report, sizeof report);
}

OpfHandedIn *opf_handed_in_parse(const char *file, const char *html, gsize size)
{
  static const char generator[] = "<meta name=\"generator\" content=\"Opflame ";
  g_autoptr(OpfHandedIn) report = new_report(file);
  g_autoptr(GError) error = NULL;
  gboolean is_report = html && memmem(html, size, generator, strlen(generator));
  gboolean is_whole = is_report && memmem(html, size, "</main>", strlen("</main>"));

  if (is_whole && read_part(report, html, size, "<header>", "</header>", &error) &&
      read_part(report, html, size, "<section id=\"lab\">", "</section>", &error) &&
      read_part(report, html, size, "<section id=\"notes\">", "</section>", &error))
    return g_steal_pointer(&report);

  /* Half of a report would pass for a poor one. */
  OpfHandedIn *unread = new_report(file);
  unread->problem = !is_report ? g_strdup(_("It is not a report from Opflame."))
                    : error    ? g_strdup_printf(_("It is damaged. %s"), error->message)
                               : g_strdup(_("It breaks off before its end."));
  return unread;
}

double opf_handed_in_gain(const OpfHandedIn *report)
{
  gboolean counts = report->outcome == OPF_LAB_REACHED || report->outcome == OPF_LAB_SHORT_OF_GOAL;
  return counts ? report->before / report->after : NAN;
}

void opf_handed_in_free(OpfHandedIn *report)
{
  char *texts[] = {report->path,     report->file,  report->problem, report->name,    report->title,
                   report->headline, report->notes, report->lab,     report->measure, report->unit};

  for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
  g_ptr_array_unref(report->questions);
  g_ptr_array_unref(report->answers);
  g_free(report);
}
