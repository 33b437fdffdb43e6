/* What is special about comparing simulated runs. */
#pragma once

#include "model/profile.h"

/* Refuses, with OPF_ERROR_UNSUPPORTED, a simulated profile beside a measured one. */
gboolean opf_check_both_simulated(const OpfProfile *before, const OpfProfile *after,
                                  GError **error);

/* A simulation has no noise, but addresses and the environment move its counts a little. */
gboolean opf_simulated_costs_differ(double before, double after);

/* Whether both say which caches they simulated, and those are not the same. */
gboolean opf_simulated_caches_differ(const OpfProfile *before, const OpfProfile *after);
