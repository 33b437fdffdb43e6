#include "query/account/phases.h"

#include <string.h>

#include "model/own-code.h"

/* These are exported, so they have their names even in a stripped compiler or library. */
static const struct {
  const char *name; /* without arguments */
  OpfPhase phase;
} entries[] = {
    {"c_parse_file", OPF_PHASE_PARSING},
    {"instantiate_pending_templates", OPF_PHASE_TEMPLATES},
    {"symbol_table::finalize_compilation_unit", OPF_PHASE_CODE_GENERATION},
    {"clang::Parser::ParseTopLevelDecl", OPF_PHASE_PARSING},
    {"clang::Sema::PerformPendingInstantiations", OPF_PHASE_TEMPLATES},
    {"clang::EmitBackendOutput", OPF_PHASE_CODE_GENERATION},
    {"clang::emitBackendOutput", OPF_PHASE_CODE_GENERATION},
    {"gtk_builder_add_from_file", OPF_PHASE_BUILDING_WIDGETS},
    {"gtk_builder_add_from_resource", OPF_PHASE_BUILDING_WIDGETS},
    {"gtk_builder_add_from_string", OPF_PHASE_BUILDING_WIDGETS},
    {"gtk_widget_init_template", OPF_PHASE_BUILDING_WIDGETS},
    {"gtk_container_check_resize", OPF_PHASE_LAYOUT},
    {"gtk_widget_size_allocate_with_baseline", OPF_PHASE_LAYOUT},
    {"gtk_widget_allocate", OPF_PHASE_LAYOUT},
    {"gtk_container_propagate_draw", OPF_PHASE_DRAWING},
    {"gtk_widget_snapshot_child", OPF_PHASE_DRAWING},
    {"gsk_renderer_render", OPF_PHASE_DRAWING},
    {"_find_and_load", OPF_PHASE_IMPORTING},
};

OpfPhase opf_function_phase(const OpfProfile *profile, OpfFunctionId function)
{
  const char *name = profile->functions[function].name;
  gsize length = strcspn(name, "(");

  for (gsize i = 0; i < G_N_ELEMENTS(entries); i++)
    if (strlen(entries[i].name) == length && memcmp(entries[i].name, name, length) == 0)
      return opf_function_is_own(profile, function) ? OPF_PHASE_NONE : entries[i].phase;
  return OPF_PHASE_NONE;
}
