/* Prints a capture's CPU samples, one a line: the time on CLOCK_MONOTONIC, the weight, and from the
 * root the marks and the Python frames as NAME FILE LINE. Tabs separate them. */
#include <stdio.h>

#include "formats/formats.h"
#include "model/folding.h"
#include "model/own-code.h"

static char *describe(const OpfProfile *profile, OpfStackId stack)
{
  GString *text = g_string_new(NULL);

  for (; stack != OPF_NONE; stack = profile->stacks[stack].parent) {
    OpfFrameId frame = profile->stacks[stack].frame;
    const OpfLocation *location = &profile->locations[profile->frames[frame].location];
    const char *name = profile->functions[location->function].name;
    g_autofree char *part = NULL;

    if (opf_frame_is_script(profile, frame))
      part =
          g_strdup_printf("\t%s %s %u", name, profile->files[location->file].path, location->line);
    else if (!opf_function_is_code(profile, location->function))
      part = g_strdup_printf("\t%s", name);
    g_string_prepend(text, part ?: "");
  }
  return g_string_free(text, FALSE);
}

int main(int argc, char **argv)
{
  g_autoptr(GError) error = NULL;
  g_autoptr(OpfProfile) profile = opf_open(argv[1], &(OpfReadOptions){0}, NULL, &error);

  g_assert_no_error(error);
  const OpfSamples *samples = &profile->samples[opf_profile_default_event(profile)];
  for (gsize i = 0; i < samples->length; i++) {
    g_autofree char *stack = describe(profile, opf_samples_stack(samples, i));
    printf("%" G_GUINT64_FORMAT "\t%.0f%s\n",
           opf_samples_time(samples, i) - profile->runs->start + profile->runs->clock_origin,
           opf_samples_weight(samples, i), stack);
  }
  return 0;
}
