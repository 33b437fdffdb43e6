/* Gets a module better names, in the background, and shows the profile that has them. Each of
 * these is about `module` of `profile`, and is dropped if that is no longer open. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

typedef enum {
  OPF_RESOLVE_BY_SEARCH,
  OPF_RESOLVE_BY_FILE,     /* asks for one */
  OPF_RESOLVE_BY_DOWNLOAD, /* asks for consent */
} OpfResolveWay;

void opf_resolve_module(GtkWidget *view, OpfState *state, const OpfProfile *profile,
                        OpfModuleId module, OpfResolveWay way,
                        void (*found_names)(GtkWidget *view));
