/* Whether a profile that is being read can go on growing. */
#pragma once

#include "model/builder.h"

/* Fails with OPF_ERROR_LIMIT if so many more rows and samples would pass OPF_MAX_ROWS, or if the
 * memory that is free could not hold them and the views of the whole profile too. */
gboolean opf_builder_check_room(const OpfBuilder *builder, guint64 more_rows, guint64 more_samples,
                                GError **error);

/* Fails with OPF_ERROR_LIMIT if the memory that is free could not hold the profile's views. */
gboolean opf_profile_check_room(const OpfProfile *profile, GError **error);
