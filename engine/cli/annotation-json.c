#include "cli/annotation.h"

#include "base/json-writer.h"

/* `costs` has one for each event. The first is written in place, and all of several by name. */
static void write_costs(const OpfAnnotation *annotation, const OpfSiteCost *costs,
                        OpfJsonWriter *json)
{
  opf_json_number(json, "self", costs[0].self);
  opf_json_number(json, "total", costs[0].total);
  if (annotation->events->len == 1)
    return;
  opf_json_begin_array(json, "events");
  for (guint event = 0; event < annotation->events->len; event++) {
    opf_json_begin_object(json, NULL);
    opf_json_string(json, "name", opf_annotation_filter(annotation, event)->event);
    opf_json_number(json, "self", costs[event].self);
    opf_json_number(json, "total", costs[event].total);
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
}

static void write_file(OpfAnnotation *annotation, const OpfChosenCode *chosen, OpfJsonWriter *json)
{
  const OpfFile *row = &annotation->profile->files[chosen->id];
  const OpfAnnotatedFile *file = opf_annotation_read(annotation, annotation->profile, chosen->id);
  g_autofree OpfSiteCost *costs = g_new(OpfSiteCost, annotation->events->len);

  opf_json_string(json, "path", row->path);
  opf_json_string(json, "module", annotation->profile->modules[row->module].name);
  opf_json_string(json, "local_path", file->source ? file->source->path : NULL);
  opf_json_boolean(json, "changed", file->source && file->source->age == OPF_SOURCE_CHANGED);
  opf_json_string(json, "problem", file->error ? file->error->message : NULL);
  opf_json_begin_array(json, "lines");
  for (guint i = 0; i < chosen->lines->len; i++) {
    guint32 line = g_array_index(chosen->lines, guint32, i);
    for (guint event = 0; event < annotation->events->len; event++)
      costs[event] = opf_site_costs_of_line(annotation->events->pdata[event], chosen->id, line);
    opf_json_begin_object(json, NULL);
    opf_json_number(json, "line", line);
    write_costs(annotation, costs, json);
    opf_json_string(json, "text", opf_annotated_file_line(file, line));
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
}

/* As text, because a JSON number cannot hold every 64-bit address. */
static void write_address(OpfJsonWriter *json, const char *key, guint64 address)
{
  g_autofree char *text = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", address);
  opf_json_string(json, key, text);
}

static void write_instruction(const OpfAnnotation *annotation, const OpfListing *listing,
                              const OpfListingRow *row, OpfJsonWriter *json)
{
  const OpfInstruction *instruction = row->instruction;
  g_autofree OpfSiteCost *costs = g_new(OpfSiteCost, annotation->events->len);

  for (guint event = 0; event < annotation->events->len; event++)
    costs[event] = opf_site_costs_of_code(annotation->events->pdata[event], listing->module,
                                          instruction->address, instruction->size);
  opf_json_begin_object(json, NULL);
  write_address(json, "address", instruction->address);
  opf_json_string(json, "mnemonic", instruction->mnemonic);
  opf_json_string(json, "operands", instruction->operands);
  write_costs(annotation, costs, json);
  if (row->target_row != OPF_NONE)
    write_address(json, "jumps_to", instruction->target);
  if (row->target_name)
    opf_json_string(json, "calls", row->target_name);
  if (row->location && row->location->file != OPF_NONE && row->location->line != 0) {
    opf_json_string(json, "file", listing->code->files[row->location->file].path);
    opf_json_number(json, "line", row->location->line);
  }
  opf_json_end_object(json);
}

static void write_function(OpfAnnotation *annotation, const OpfChosenCode *chosen,
                           OpfJsonWriter *json)
{
  const OpfFunction *function = &annotation->profile->functions[chosen->id];
  g_autoptr(GError) error = NULL;
  g_autoptr(OpfListing) listing = opf_listing_new(annotation->profile, chosen->id,
                                                  annotation->locator, annotation->syntax, &error);

  opf_json_string(json, "name", function->name);
  opf_json_string(json, "module", annotation->profile->modules[function->module].name);
  opf_json_number(json, "self", chosen->cost.self);
  opf_json_string(json, "problem", error ? error->message : NULL);
  opf_json_begin_array(json, "instructions");
  for (guint32 i = 0; listing && i < listing->n_rows; i++)
    write_instruction(annotation, listing, &listing->rows[i], json);
  opf_json_end_array(json);
}

static void write_parts(OpfAnnotation *annotation, const char *key, const GArray *parts,
                        void (*write_part)(OpfAnnotation *, const OpfChosenCode *, OpfJsonWriter *),
                        OpfJsonWriter *json)
{
  opf_json_begin_array(json, key);
  for (guint i = 0; parts && i < parts->len; i++) {
    opf_json_begin_object(json, NULL);
    write_part(annotation, &g_array_index(parts, OpfChosenCode, i), json);
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
}

void opf_annotation_write_json(OpfAnnotation *annotation, FILE *stream)
{
  const OpfFilter *filter = opf_annotation_filter(annotation, 0);
  OpfJsonWriter json = {.stream = stream};

  opf_json_begin_object(&json, NULL);
  opf_json_string(&json, "event", filter->event);
  opf_json_string(&json, "unit", filter->unit);
  opf_json_number(&json, "weight", filter->cost.weight);
  write_parts(annotation, "files", annotation->files, write_file, &json);
  write_parts(annotation, "functions", annotation->functions, write_function, &json);
  opf_json_end_object(&json);
}
