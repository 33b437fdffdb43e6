/* Drops the rows that an excerpt does not need. Private to engine/query. */
#pragma once

#include "query/filter/filter.h"

/* Returns `profile` without the rows that its samples do not lead to. The threads that `filter`
 * lets pass stay too; its profile has the same threads. */
OpfProfile *opf_prune(const OpfProfile *profile, const OpfFilter *filter);
