#include "config.h"

#include "present/messages/cuts.h"

#include <glib/gi18n.h>

#include "model/folding.h"
#include "present/messages/amounts.h"
#include "query/names.h"

typedef struct {
  gboolean is_cut;
  OpfCut cause;
  OpfModuleId module; /* of the frame under the innermost mark; OPF_NONE in the mark itself */
} Cut;

/* A script's frames are not found by unwinding, so they can stand outside the place where it
 * failed. */
static gboolean is_added_later(const OpfProfile *profile, const Cut *cut, OpfFrameId frame)
{
  return (opf_frame_is_script(profile, frame) && cut->cause != OPF_CUT_DEPTH_LIMIT) ||
         (profile->functions[opf_frame_function(profile, frame)].flags & OPF_FUNCTION_INFERRED);
}

static Cut *find_cuts(const OpfProfile *profile)
{
  Cut *cuts = g_new(Cut, profile->n_stacks);

  for (OpfStackId id = 0; id < profile->n_stacks; id++) {
    const OpfStack *stack = &profile->stacks[id];
    const OpfFrame *frame = &profile->frames[stack->frame];
    Cut *cut = &cuts[id];

    *cut = stack->parent == OPF_NONE ? (Cut){.module = OPF_NONE} : cuts[stack->parent];
    if (profile->functions[opf_frame_function(profile, stack->frame)].flags &
        OPF_FUNCTION_TRUNCATED)
      *cut = (Cut){TRUE, frame->address < OPF_N_CUTS ? (OpfCut)frame->address : OPF_CUT_UNKNOWN,
                   OPF_NONE};
    else if (cut->is_cut && cut->module == OPF_NONE && !is_added_later(profile, cut, stack->frame))
      cut->module = frame->module;
  }
  return cuts;
}

static guint32 heaviest(const double *weights, guint32 length)
{
  guint32 best = 0;
  for (guint32 i = 1; i < length; i++)
    best = weights[i] > weights[best] ? i : best;
  return best;
}

static OpfModuleId find_module(const OpfProfile *profile, const OpfSamples *samples,
                               const Cut *cuts, OpfCut cause)
{
  g_autofree double *weights = g_new0(double, profile->n_modules);

  for (gsize i = 0; i < samples->length; i++) {
    const Cut *cut =
        opf_samples_stack(samples, i) == OPF_NONE ? NULL : &cuts[opf_samples_stack(samples, i)];
    if (cut && cut->module != OPF_NONE && cut->cause == cause)
      weights[cut->module] += opf_sampled_weight(samples, i);
  }
  OpfModuleId module = heaviest(weights, profile->n_modules);
  return weights[module] > 0 && *profile->modules[module].name ? module : OPF_NONE;
}

OpfCutStacks opf_cut_stacks_count(const OpfProfile *profile)
{
  g_autofree Cut *cuts = find_cuts(profile);
  OpfCutStacks result = {.module = OPF_NONE};
  gboolean has_cuts = FALSE;

  for (OpfStackId stack = 0; stack < profile->n_stacks && !has_cuts; stack++)
    has_cuts = cuts[stack].is_cut;
  for (OpfEventId event = 0; has_cuts && event < profile->n_events; event++) {
    const OpfSamples *samples = &profile->samples[event];
    double by_cause[OPF_N_CUTS] = {0}, cut = 0, whole = 0;

    for (gsize i = 0; i < samples->length; i++) {
      whole += opf_sampled_weight(samples, i);
      if (opf_samples_stack(samples, i) != OPF_NONE && cuts[opf_samples_stack(samples, i)].is_cut) {
        result.n_samples += opf_samples_count(samples, i);
        cut += opf_sampled_weight(samples, i);
        by_cause[cuts[opf_samples_stack(samples, i)].cause] += opf_sampled_weight(samples, i);
      }
    }
    if (cut > 0 && cut / whole > result.share) {
      result.share = cut / whole;
      result.cause = heaviest(by_cause, OPF_N_CUTS);
      result.module = find_module(profile, samples, cuts, result.cause);
    }
  }
  return result;
}

static const char *reason_of(OpfCut cause)
{
  switch (cause) {
  case OPF_CUT_SHORT_COPY:
    return _("Most end in %s, where the copy of the stack ran out.");
  case OPF_CUT_DEEP_STACK:
    return _("Most end in %s, on a stack that is larger than the kernel can copy.");
  case OPF_CUT_UNWRITTEN_PAGE:
    return _("Most end in %s, where the kernel's copy stopped at memory that was never written.");
  case OPF_CUT_DEPTH_LIMIT:
    return _("Most end in %s, at the limit on a stack's depth.");
  case OPF_CUT_NO_TABLES:
    return _("Most end in %s, in code without usable unwind tables.");
  case OPF_CUT_NO_CODE:
    return _("Most end in %s, in code that could not be followed.");
  case OPF_CUT_NO_FRAME_POINTER:
    return _("Most lose their callers in %s, in code that keeps no frame pointer.");
  case OPF_CUT_OTHER_STACK:
    return _("Most end in %s, where the program had switched to another stack.");
  case OPF_CUT_VARYING_FRAME:
    return _("Most end in %s, where a waiting thread has a frame of varying size.");
  default:
    return NULL;
  }
}

char *opf_cut_stacks_message(const OpfProfile *profile, const OpfCutStacks *cuts)
{
  g_autofree char *share = opf_format_share(cuts->share, 1);
  g_autofree char *fact = g_strdup_printf(
      cuts->cause == OPF_CUT_NO_FRAME_POINTER
          ? _("%s of the stacks lack callers, and are under [truncated] or [missing callers].")
          : _("%s of the stacks could not be followed to their root, and are under [truncated]."),
      share);

  if (cuts->module == OPF_NONE || !reason_of(cuts->cause))
    return g_steal_pointer(&fact);
  g_autofree char *reason =
      g_strdup_printf(reason_of(cuts->cause), opf_module_name(profile, cuts->module));
  return g_strjoin(" ", fact, reason, NULL);
}

gboolean opf_cut_stacks_want_larger_copy(const OpfCutStacks *cuts)
{
  return cuts->cause == OPF_CUT_SHORT_COPY;
}

const char *opf_cut_stacks_remedy(const OpfProfile *profile, const OpfCutStacks *cuts)
{
  const OpfModule *module = cuts->module == OPF_NONE ? NULL : &profile->modules[cuts->module];

  if (opf_cut_stacks_want_larger_copy(cuts))
    return _("Copy more of the stack: --call-graph dwarf,65528.");
  if (cuts->cause == OPF_CUT_NO_FRAME_POINTER)
    return _("Record with --call-graph dwarf, which needs no frame pointers.");
  if (module && cuts->cause == OPF_CUT_NO_TABLES && (module->flags & OPF_MODULE_OWN) &&
      !(module->flags & OPF_MODULE_HAS_UNWIND))
    return _("Build it with -g.");
  if (module && cuts->cause == OPF_CUT_NO_CODE && module->kind == OPF_MODULE_BINARY)
    return _("Give that file with --sysroot or --debug-dir.");
  if (module && cuts->cause == OPF_CUT_NO_CODE && module->kind == OPF_MODULE_JIT)
    return _("If this is Java, record with --jit, which has it keep frame pointers.");
  return "";
}
