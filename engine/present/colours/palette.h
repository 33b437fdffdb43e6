/* The colours of frames, the same in the window and in exports. Kinds of code differ in lightness
 * and along the blue-yellow axis, which the common forms of colour blindness leave intact. */
#pragma once

#include "query/filter/account-parts.h"

typedef enum {
  OPF_CATEGORY_OWN,
  OPF_CATEGORY_LIBRARY,
  OPF_CATEGORY_KERNEL,
  OPF_CATEGORY_JIT,
  OPF_CATEGORY_UNPLACED, /* has a name but no module, as in folded stacks */
  OPF_CATEGORY_WAITING,
  OPF_CATEGORY_PREEMPTED,
  OPF_CATEGORY_TRUNCATED,
  OPF_CATEGORY_OTHER, /* the root, a group, or code of which nothing is known */
  OPF_N_CATEGORIES,
} OpfCategory;

/* Each from 0 to 1. */
typedef struct {
  double red, green, blue;
} OpfColour;

/* OPF_NONE gives OPF_CATEGORY_OTHER. */
OpfCategory opf_function_category(const OpfProfile *profile, OpfFunctionId function);

/* The translated name, for a legend or a tooltip. */
const char *opf_category_title(OpfCategory category);

/* The shade depends on `name` alone; NULL gives the category's middle one. Inlined frames are
 * nearer to the background. */
OpfColour opf_palette_frame(OpfCategory category, const char *name, gboolean inlined,
                            gboolean dark);

#define OPF_N_LIBRARY_HUES 5

/* The same for one of the largest libraries, or with OPF_N_LIBRARY_HUES for any other. */
OpfColour opf_palette_library(guint hue, const char *name, gboolean inlined, gboolean dark);

#define OPF_N_BRANCH_SHADES 3

/* The same for a library that fills the graph: the first hue, from its usual shade at 0 to a paler
 * and a deeper one. */
OpfColour opf_palette_branch(guint shade, const char *name, gboolean recedes, gboolean dark);

/* A part of the account has the colour of its frames. */
OpfColour opf_palette_account(OpfAccountPart part, gboolean dark);

/* From blue at -1, all gone, through grey to red at 1, all new. */
OpfColour opf_palette_change(double change, gboolean dark);

/* For frames that match a search. */
OpfColour opf_palette_match(gboolean dark);

/* Black or white, whichever reads better on `fill`. */
OpfColour opf_palette_text(OpfColour fill);
