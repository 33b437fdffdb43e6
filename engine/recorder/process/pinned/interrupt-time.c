#include "recorder/process/pinned/interrupt-time.h"

#include "base/units.h"

/* A delay in the first bin always counts as an interrupt's. The last bin has no end, and never
 * does. */
static const guint bin_ends_in_us[OPF_N_DELAY_BINS - 1] = {60, 85, 120, 170, 240, 340};

/* Interrupts all take about as long, while waits for a tick are spread over a millisecond or more.
 * So the limit is the bin up to which most delays come, or the last of the common ones that
 * directly follow it. */
#define COMMON_SHARE 0.03
#define MOST 0.8
#define FEWEST_DELAYS 32
#define MOST_DELAYS 4096

static guint find_last_trusted_bin(const OpfDelays *delays)
{
  guint last = 0, n_so_far = 0;

  for (guint bin = 0; delays->total >= FEWEST_DELAYS && bin < G_N_ELEMENTS(bin_ends_in_us); bin++) {
    gboolean is_common = delays->counts[bin] >= COMMON_SHARE * delays->total;

    n_so_far += delays->counts[bin];
    if (n_so_far < MOST * delays->total)
      continue;
    if (!is_common)
      break;
    last = bin;
  }
  return last;
}

/* A virtual machine's speed changes with its host's load. */
static void forget_half(OpfDelays *delays)
{
  delays->total = 0;
  for (guint bin = 0; bin < OPF_N_DELAY_BINS; bin++)
    delays->total += delays->counts[bin] /= 2;
}

gboolean opf_delays_judge(OpfDelays *delays, guint64 delay)
{
  guint bin = 0;

  while (bin < G_N_ELEMENTS(bin_ends_in_us) && delay > bin_ends_in_us[bin] * (guint64)OPF_NS_PER_US)
    bin++;
  delays->counts[bin]++;
  if (++delays->total == MOST_DELAYS)
    forget_half(delays);
  return bin <= find_last_trusted_bin(delays);
}

gboolean opf_is_short_delay(guint64 delay)
{
  return delay <= bin_ends_in_us[0] * (guint64)OPF_NS_PER_US;
}
