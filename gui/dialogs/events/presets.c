#include "config.h"

#include "dialogs/events/presets.h"

#include <glib/gi18n.h>

#include "dialogs/events/chosen.h"

static const struct {
  const char *name, *question;
  const char *events[3];
  gboolean simulate, off_cpu, count_only, allocations;
} built_in[] = {
    {N_("Time"), N_("Where does the program spend its time?")},
    {N_("Waiting"), N_("Where does it wait? With the kernel, even the shortest waits are exact."),
     .off_cpu = TRUE},
    {N_("Memory"), N_("Who allocates, what fills the peak, and what leaks?"), .allocations = TRUE},
    {N_("Cycles"), N_("Where does the processor work, whatever its clock speed?"), {"cycles"}},
    {N_("Cache misses"), N_("Which code waits for memory?"), {"cache-misses", "cycles"}},
    {N_("Simulated cache misses"),
     N_("Which code misses the cache? There are no counters here, so Valgrind simulates them, 20 "
        "to 100 times slower."),
     {"cache-misses"},
     .simulate = TRUE},
    {N_("Branch misses"), N_("Which conditions are hard to guess?"), {"branch-misses", "cycles"}},
    {N_("Simulated branch misses"),
     N_("Which conditions are hard to guess? There are no counters here, so Valgrind simulates "
        "them, 20 to 100 times slower."),
     {"branch-misses"},
     .simulate = TRUE},
    {N_("Page faults"), N_("Where is memory first touched?"), {"page-faults"}},
    {N_("Count only"), N_("How much of everything, in all?"), .count_only = TRUE},
};

static void preset_free(gpointer data)
{
  OpfPreset *preset = data;
  g_free(preset->name);
  g_free(preset->question);
  opf_record_options_free(preset->options);
  g_free(preset);
}

/* A preset says how to record, and leaves alone what is recorded. */
static void copy_from_preset(OpfRecordOptions *to, const OpfRecordOptions *from,
                             gboolean with_settings)
{
  opf_record_options_take(to, from,
                          OPF_OPTION_OF_PRESET | (with_settings ? OPF_OPTION_SETTING : 0));
  /* No events and an empty list of them are the same. */
  opf_options_set_events(to, (const char *const *)from->events);
}

static GVariant *essence_of(const OpfRecordOptions *options, gboolean with_settings)
{
  g_autoptr(OpfRecordOptions) essence = opf_record_options_new();
  copy_from_preset(essence, options, with_settings);
  return g_variant_ref_sink(opf_record_options_to_variant(essence));
}

static void add_saved(GPtrArray *presets, GSettings *settings)
{
  g_autoptr(GVariant) saved = g_settings_get_value(settings, OPF_PRESETS_KEY);
  GVariantIter iter;
  const char *name;
  GVariant *dictionary;
  g_variant_iter_init(&iter, saved);
  while (g_variant_iter_loop(&iter, "(&s@a{sv})", &name, &dictionary)) {
    OpfRecordOptions *options = opf_record_options_from_variant(dictionary);
    char *events = options->events && *options->events ? g_strjoinv(", ", options->events)
                                                       : g_strdup(_("The default events"));
    g_ptr_array_add(
        presets, g_memdup2(&(OpfPreset){g_strdup(name), events, options, TRUE}, sizeof(OpfPreset)));
  }
}

GPtrArray *opf_presets_list(OpfState *state)
{
  GPtrArray *presets = g_ptr_array_new_with_free_func(preset_free);
  for (gsize i = 0; i < G_N_ELEMENTS(built_in); i++) {
    OpfPreset preset = {g_strdup(_(built_in[i].name)), g_strdup(_(built_in[i].question)),
                        opf_record_options_new()};
    opf_options_set_events(preset.options, built_in[i].events);
    preset.options->simulate = built_in[i].simulate;
    preset.options->off_cpu = built_in[i].off_cpu;
    preset.options->allocations = built_in[i].allocations ? OPF_ALLOCATIONS_AUTOMATIC : 0;
    preset.options->count_only = built_in[i].count_only;
    g_ptr_array_add(presets, g_memdup2(&preset, sizeof preset));
  }
  add_saved(presets, opf_state_get_settings(state));
  return presets;
}

const OpfPreset *opf_presets_find_current(const GPtrArray *presets, OpfState *state)
{
  /* The saved ones say more, so they come first. */
  for (guint i = presets->len; i-- > 0;) {
    const OpfPreset *preset = presets->pdata[i];
    g_autoptr(GVariant) wanted = essence_of(preset->options, preset->is_saved);
    g_autoptr(GVariant) present = essence_of(opf_state_get_options(state), preset->is_saved);
    if (g_variant_equal(wanted, present))
      return preset;
  }
  return NULL;
}

void opf_preset_apply(const OpfPreset *preset, OpfState *state)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(state));
  copy_from_preset(options, preset->options, preset->is_saved);
  opf_state_set_options(state, options);
}

void opf_presets_reset(OpfState *state)
{
  g_autoptr(OpfRecordOptions) defaults = opf_record_options_new();
  opf_preset_apply(&(OpfPreset){.options = defaults, .is_saved = TRUE}, state);
  g_settings_reset(opf_state_get_settings(state), "default-separation");
}

/* `replacement` may be NULL. */
static void replace_saved(OpfState *state, const char *name, GVariant *replacement)
{
  GSettings *settings = opf_state_get_settings(state);
  g_autoptr(GVariant) saved = g_settings_get_value(settings, OPF_PRESETS_KEY);
  GVariantBuilder builder;
  GVariantIter iter;
  const char *other;
  GVariant *dictionary;

  g_variant_builder_init(&builder, g_variant_get_type(saved));
  g_variant_iter_init(&iter, saved);
  while (g_variant_iter_loop(&iter, "(&s@a{sv})", &other, &dictionary))
    if (!g_str_equal(other, name))
      g_variant_builder_add(&builder, "(s@a{sv})", other, dictionary);
  if (replacement)
    g_variant_builder_add(&builder, "(s@a{sv})", name, replacement);
  g_settings_set_value(settings, OPF_PRESETS_KEY, g_variant_builder_end(&builder));
}

void opf_presets_save(OpfState *state, const char *name)
{
  g_autoptr(GVariant) essence = essence_of(opf_state_get_options(state), TRUE);
  replace_saved(state, name, essence);
}

void opf_presets_delete(OpfState *state, const char *name)
{
  replace_saved(state, name, NULL);
}
