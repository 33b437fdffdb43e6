#include "config.h"

#include "cli/annotation.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "events/simulated.h"
#include "present/messages/amounts.h"

#define COLUMN_WIDTH 8
#define CONTEXT_LINES 3
#define TAB_WIDTH 4

static void write_at_right(FILE *stream, const char *text, gsize width)
{
  fprintf(stream, "%*s%s", (int)(width - MIN(width - 1, opf_text_width(text))), "", text);
}

static void write_plain(FILE *stream, const char *format, const char *text)
{
  g_autofree char *plain = opf_text_plain(text);
  fprintf(stream, format, plain);
}

static void write_titles(const OpfAnnotation *annotation, FILE *stream)
{
  for (guint event = 0; annotation->events->len > 1 && event < annotation->events->len; event++) {
    g_autofree char *name = opf_text_plain(opf_annotation_filter(annotation, event)->event);
    /* The totals above have the whole names, which would not fit here. */
    write_at_right(stream,
                   name + (g_str_has_prefix(name, OPF_SIMULATED) ? strlen(OPF_SIMULATED) : 0),
                   2 * COLUMN_WIDTH);
  }
  if (annotation->events->len > 1)
    fputc('\n', stream);
  for (guint event = 0; event < annotation->events->len; event++) {
    /* Translators: the cost with what is called ("Total"), and without it ("Self"): 7 letters at
     * most. */
    write_at_right(stream, _("Total"), COLUMN_WIDTH);
    write_at_right(stream, _("Self"), COLUMN_WIDTH);
  }
  fputc('\n', stream);
}

static void write_cost(const OpfAnnotation *annotation, guint event, OpfSiteCost cost, FILE *stream)
{
  const double weights[] = {cost.total, cost.self};

  for (gsize i = 0; i < G_N_ELEMENTS(weights); i++) {
    g_autofree char *share =
        opf_format_share(weights[i], opf_annotation_filter(annotation, event)->cost.weight);
    write_at_right(stream, weights[i] > 0 ? share : "", COLUMN_WIDTH);
  }
}

/* The columns to the left would shift the terminal's own tab stops. */
static void write_code(const char *text, FILE *stream)
{
  g_auto(GStrv) pieces = g_strsplit(text ? text : "", "\t", -1);

  if (pieces[0])
    fputs("  ", stream);
  for (guint i = 0; pieces[i]; i++)
    fprintf(stream, "%s%*s", pieces[i],
            pieces[i + 1] ? (int)(TAB_WIDTH - opf_text_width(pieces[i]) % TAB_WIDTH) : 0, "");
  fputc('\n', stream);
}

static void write_line(const OpfAnnotation *annotation, OpfFileId id, const OpfAnnotatedFile *file,
                       guint32 line, FILE *stream)
{
  for (guint event = 0; event < annotation->events->len; event++)
    write_cost(annotation, event,
               opf_site_costs_of_line(annotation->events->pdata[event], id, line), stream);
  fprintf(stream, " %6u", line);
  write_code(opf_annotated_file_line(file, line), stream);
}

void opf_annotation_write_file_text(OpfAnnotation *annotation, const OpfChosenCode *chosen,
                                    FILE *stream)
{
  const OpfFile *row = &annotation->profile->files[chosen->id];
  const OpfAnnotatedFile *file = opf_annotation_read(annotation, annotation->profile, chosen->id);
  guint64 context = annotation->with_source ? G_MAXUINT32 : CONTEXT_LINES, next = 1;

  write_plain(stream, "%s", file->source && file->source->path ? file->source->path : row->path);
  write_plain(stream, " (%s)\n", annotation->profile->modules[row->module].name);
  if (file->error)
    write_plain(stream, "%s\n", file->error->message);
  write_titles(annotation, stream);
  for (guint i = 0; i < chosen->lines->len; i++) {
    guint64 line = g_array_index(chosen->lines, guint32, i);
    guint64 first = line > file->n_lines ? line : line - MIN(line, context);
    guint64 last = MAX(line, MIN(line + context, file->n_lines));
    if (first > next && i > 0 && file->source)
      fprintf(stream, "%*s\n", (int)annotation->events->len * 2 * COLUMN_WIDTH + 7, "...");
    for (next = MAX(next, first); next <= last; next++)
      write_line(annotation, chosen->id, file, (guint32)next, stream);
  }
}

static void write_place(OpfAnnotation *annotation, const OpfListing *listing,
                        const OpfLocation *location, FILE *stream)
{
  const OpfAnnotatedFile *file = opf_annotation_read(annotation, listing->code, location->file);
  const char *text = opf_annotated_file_line(file, location->line);
  g_autofree char *name = g_path_get_basename(listing->code->files[location->file].path);

  fprintf(stream, "%*s", (int)annotation->events->len * 2 * COLUMN_WIDTH, "");
  write_plain(stream, "  %s", name);
  fprintf(stream, ":%u", location->line);
  write_code(text ? text + strspn(text, " \t") : NULL, stream);
}

static void write_arrows(const OpfListing *listing, const OpfListingRow *row, FILE *stream)
{
  gboolean is_level = FALSE;

  for (guint lane = listing->n_lanes; lane-- > 0;) {
    guint bit = 1U << lane;
    gboolean ends = row->lane == lane || (row->lanes_in & bit);
    is_level |= ends;
    fputc(ends ? '+' : row->lanes_up & bit ? '|' : is_level ? '-' : ' ', stream);
  }
  if (listing->n_lanes > 0)
    fputs(row->lanes_in ? "> " : is_level ? "- " : "  ", stream);
}

static void write_listing(OpfAnnotation *annotation, const OpfListing *listing, FILE *stream)
{
  OpfLocation shown = {.file = OPF_NONE};

  write_titles(annotation, stream);
  for (guint32 i = 0; i < listing->n_rows; i++) {
    const OpfListingRow *row = &listing->rows[i];
    const OpfInstruction *instruction = row->instruction;
    g_autofree char *text = opf_listing_row_text(listing, i);

    if (annotation->with_source && row->location && row->location->file != OPF_NONE &&
        row->location->line != 0 &&
        (row->location->file != shown.file || row->location->line != shown.line)) {
      shown = *row->location;
      write_place(annotation, listing, &shown, stream);
    }
    for (guint event = 0; event < annotation->events->len; event++)
      write_cost(annotation, event,
                 opf_site_costs_of_code(annotation->events->pdata[event], listing->module,
                                        instruction->address, instruction->size),
                 stream);
    fprintf(stream, "  %8" G_GINT64_MODIFIER "x  ", instruction->address);
    write_arrows(listing, row, stream);
    fprintf(stream, "%s\n", text);
  }
}

static void write_function(OpfAnnotation *annotation, OpfFunctionId id, FILE *stream)
{
  const OpfFunction *function = &annotation->profile->functions[id];
  g_autoptr(GError) error = NULL;
  g_autoptr(OpfListing) listing =
      opf_listing_new(annotation->profile, id, annotation->locator, annotation->syntax, &error);

  write_plain(stream, "%s", function->name);
  write_plain(stream, " (%s)\n", annotation->profile->modules[function->module].name);
  if (listing)
    write_listing(annotation, listing, stream);
  else
    write_plain(stream, "%s\n", error->message);
}

void opf_annotation_write_text(OpfAnnotation *annotation, FILE *stream)
{
  const GArray *parts = annotation->files ? annotation->files : annotation->functions;

  for (guint event = 0; event < annotation->events->len; event++) {
    const OpfFilter *filter = opf_annotation_filter(annotation, event);
    g_autofree char *weight = opf_format_cost(filter, filter->cost.weight);
    g_autofree char *line = g_strdup_printf(_("%s: %s"), filter->event, weight);
    write_plain(stream, "%s\n", line);
  }
  for (guint i = 0; i < parts->len; i++) {
    const OpfChosenCode *chosen = &g_array_index(parts, OpfChosenCode, i);
    fputc('\n', stream);
    if (annotation->files)
      opf_annotation_write_file_text(annotation, chosen, stream);
    else
      write_function(annotation, chosen->id, stream);
  }
}
