#include "config.h"

#include "present/colours/palette.h"

#include <glib/gi18n.h>
#include <math.h>

#include "model/own-code.h"
#include "present/colours/colour.h"

/* A category's shades run between two colours, for light and for dark backgrounds. */
static const struct {
  const char *title;
  guint32 light[2], dark[2];
} categories[OPF_N_CATEGORIES] = {
    [OPF_CATEGORY_OWN] = {N_("Your code"), {0xffa348, 0xfbcf5c}, {0xe8913a, 0xe6b84a}},
    [OPF_CATEGORY_LIBRARY] = {N_("Library"), {0x8fbbee, 0xb1d5f4}, {0x31608f, 0x3b72a6}},
    [OPF_CATEGORY_KERNEL] = {N_("Kernel"), {0x7459ab, 0x8562b0}, {0x4a3572, 0x5d3f80}},
    [OPF_CATEGORY_JIT] = {N_("JIT code"), {0x4dba9a, 0x6ec9a2}, {0x1d7a63, 0x2b7d58}},
    [OPF_CATEGORY_UNPLACED] = {N_("Code"), {0xf0a57f, 0xf3d39a}, {0xc98562, 0xc9aa72}},
    [OPF_CATEGORY_WAITING] = {N_("Waiting"), {0x4f6672, 0x5c727d}, {0x9fb3bd, 0xb1c1c9}},
    [OPF_CATEGORY_PREEMPTED] = {N_("No CPU"), {0xb9988f, 0xb9988f}, {0x7d5f57, 0x7d5f57}},
    [OPF_CATEGORY_TRUNCATED] = {N_("Truncated stack"), {0xc01c28, 0xc01c28}, {0xa51d2d, 0xa51d2d}},
    [OPF_CATEGORY_OTHER] = {N_("Other"), {0xd3d1cd, 0xe0dedb}, {0x4a4a4f, 0x56565c}},
};

/* They differ in lightness as well as in hue. The last is for all small libraries. */
static const struct {
  guint32 light[2], dark[2];
} libraries[OPF_N_LIBRARY_HUES + 1] = {
    {{0x80b1ec, 0xb1d5f4}, {0x2b5888, 0x3b72a6}}, {{0x52bccb, 0x7ad0db}, {0x4aa9b8, 0x62bac6}},
    {{0xd0cbf7, 0xe0dcfb}, {0x8f97dd, 0xa3a8e6}}, {{0xbdeedd, 0xd5f5e8}, {0x124a50, 0x17585c}},
    {{0x2a62b0, 0x356fbd}, {0xa5cdf2, 0xbbdaf6}}, {{0xaebfce, 0xc0cdd9}, {0x44525f, 0x4e5e6d}},
};

/* Each range is narrow, so that a branch reads as one area. */
static const struct {
  guint32 light[2], dark[2];
} branches[OPF_N_BRANCH_SHADES] = {
    {{0x92bdf0, 0x9fc7f3}, {0x316194, 0x36699e}},
    {{0xc9e1fa, 0xd5e8fb}, {0x1b3a60, 0x20436b}},
    {{0x5593e0, 0x629de5}, {0x5f9bd9, 0x6ba4de}},
};

OpfCategory opf_function_category(const OpfProfile *profile, OpfFunctionId function)
{
  if (function == OPF_NONE || (profile->functions[function].flags & OPF_FUNCTION_INFERRED))
    return OPF_CATEGORY_OTHER;
  if (profile->functions[function].flags & OPF_FUNCTION_TRUNCATED)
    return OPF_CATEGORY_TRUNCATED;
  if (profile->functions[function].flags & OPF_FUNCTION_WAIT)
    return g_str_equal(profile->functions[function].name, OPF_FUNCTION_PREEMPTED)
               ? OPF_CATEGORY_PREEMPTED
               : OPF_CATEGORY_WAITING;
  if (opf_function_is_own(profile, function))
    return OPF_CATEGORY_OWN;

  switch (profile->modules[profile->functions[function].module].kind) {
  case OPF_MODULE_BINARY:
  case OPF_MODULE_SCRIPT:
    return OPF_CATEGORY_LIBRARY;
  case OPF_MODULE_KERNEL:
    return OPF_CATEGORY_KERNEL;
  case OPF_MODULE_JIT:
    return OPF_CATEGORY_JIT;
  default:
    return profile->functions[function].flags & (OPF_FUNCTION_UNNAMED | OPF_FUNCTION_UNSAMPLED)
               ? OPF_CATEGORY_OTHER
               : OPF_CATEGORY_UNPLACED;
  }
}

const char *opf_category_title(OpfCategory category)
{
  return _(categories[category].title);
}

static OpfColour shade_between(const guint32 *ends, const char *name, gboolean inlined,
                               gboolean dark)
{
  double shade = name ? (double)(opf_hash_mix(g_str_hash(name)) >> 32 & 0xff) / 255 : 0.5;
  OpfColour colour =
      opf_colour_mix(opf_colour_from_hex(ends[0]), opf_colour_from_hex(ends[1]), shade);

  return inlined ? opf_colour_mix(colour, opf_colour_from_hex(dark ? 0x242424 : 0xffffff),
                                  dark ? 0.25 : 0.4)
                 : colour;
}

OpfColour opf_palette_frame(OpfCategory category, const char *name, gboolean inlined, gboolean dark)
{
  return shade_between(dark ? categories[category].dark : categories[category].light, name, inlined,
                       dark);
}

OpfColour opf_palette_library(guint hue, const char *name, gboolean inlined, gboolean dark)
{
  return shade_between(dark ? libraries[hue].dark : libraries[hue].light, name, inlined, dark);
}

OpfColour opf_palette_branch(guint shade, const char *name, gboolean recedes, gboolean dark)
{
  const guint32 *ends = dark ? branches[shade].dark : branches[shade].light;

  /* Only a little, or the frame would seem to be of another branch. */
  return opf_colour_mix(shade_between(ends, name, FALSE, dark),
                        opf_colour_from_hex(dark ? 0x242424 : 0xffffff), recedes ? 0.12 : 0);
}

OpfColour opf_palette_account(OpfAccountPart part, gboolean dark)
{
  static const OpfCategory by_part[OPF_N_ACCOUNT_PARTS] = {
      [OPF_ACCOUNT_OWN] = OPF_CATEGORY_OWN,
      [OPF_ACCOUNT_LIBRARIES] = OPF_CATEGORY_LIBRARY,
      [OPF_ACCOUNT_KERNEL] = OPF_CATEGORY_KERNEL,
      [OPF_ACCOUNT_NOT_SAMPLED] = OPF_CATEGORY_OTHER,
      [OPF_ACCOUNT_WAITING] = OPF_CATEGORY_WAITING,
      [OPF_ACCOUNT_PREEMPTED] = OPF_CATEGORY_PREEMPTED,
      [OPF_ACCOUNT_IDLE] = OPF_CATEGORY_WAITING,
  };

  return opf_colour_mix(opf_palette_frame(by_part[part], NULL, FALSE, dark),
                        opf_colour_from_hex(dark ? 0x242424 : 0xffffff),
                        part == OPF_ACCOUNT_IDLE ? 0.85 : 0);
}

OpfColour opf_palette_change(double change, gboolean dark)
{
  guint32 neutral = dark ? 0x4a4a4f : 0xe4e2df;
  guint32 full = change < 0 ? (dark ? 0x2469c0 : 0x5b9be8) : (dark ? 0xc0392b : 0xf2695c);
  /* The root makes small changes visible. */
  return opf_colour_mix(opf_colour_from_hex(neutral), opf_colour_from_hex(full),
                        sqrt(MIN(fabs(change), 1)));
}

OpfColour opf_palette_match(gboolean dark)
{
  return opf_colour_from_hex(dark ? 0xff7ac6 : 0xc4167f);
}
