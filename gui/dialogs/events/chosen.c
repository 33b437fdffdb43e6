#include "dialogs/events/chosen.h"

OpfEventUse opf_chosen_use(OpfState *state)
{
  return opf_state_get_options(state)->count_only ? OPF_EVENTS_COUNTED : OPF_EVENTS_SAMPLED;
}

GPtrArray *opf_chosen_read(OpfState *state)
{
  const char *const *events = (const char *const *)opf_state_get_options(state)->events;
  GPtrArray *specs = opf_event_specs_parse(events, opf_chosen_use(state), NULL);
  return specs ? specs : opf_event_specs_parse(NULL, OPF_EVENTS_SAMPLED, NULL);
}

void opf_options_set_events(OpfRecordOptions *options, const char *const *events)
{
  g_strfreev(options->events);
  options->events = events && *events ? g_strdupv((char **)events) : NULL;
}

void opf_chosen_write(OpfState *state, const GPtrArray *specs)
{
  g_auto(GStrv) texts = opf_event_specs_format(specs);
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(state));
  opf_options_set_events(options, (const char *const *)texts);
  opf_state_set_options(state, options);
}

gboolean opf_chosen_add(OpfState *state, const char *text, GError **error)
{
  g_autoptr(GPtrArray) specs = opf_chosen_read(state);
  g_auto(GStrv) before = opf_event_specs_format(specs);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_addv(builder, (const char **)before);
  g_strv_builder_add(builder, text);

  g_auto(GStrv) texts = g_strv_builder_end(builder);
  g_autoptr(GPtrArray) all =
      opf_event_specs_parse((const char *const *)texts, opf_chosen_use(state), error);
  if (all)
    opf_chosen_write(state, all);
  return all != NULL;
}
