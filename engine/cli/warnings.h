/* Says on standard error why a result may not be what it seems. */
#pragma once

#include "query/filter/filter.h"

/* Prints the profile's warnings, each after `label`, but for the messages in the set `said`. Both
 * may be NULL. */
void opf_cli_print_warnings(const OpfProfile *profile, const char *label, GHashTable *said);

/* Warns if the filter names what its profile lacks, or leaves no sample. With a `baseline` it warns
 * only of what holds for both, as what one side lacks may be the very thing to show. */
void opf_cli_check_filter(const OpfFilter *filter, const OpfFilter *baseline);
