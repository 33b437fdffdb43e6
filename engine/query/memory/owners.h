/* The place in the code that allocated memory is charged to. */
#pragma once

#include "query/filter/expanded-stacks.h"

/* For each expanded stack, the innermost line of the user's. Where there is none, it is the
 * innermost function that does more than hand out memory, as operator new, g_malloc() and the
 * containers do. It is OPF_NONE for the root. The caller frees. */
OpfLocationId *opf_memory_owners(const OpfExpandedStacks *stacks);

/* Equal for the locations that are one owner. `lines` are from opf_line_keys(). */
guint64 opf_memory_owner_key(const OpfProfile *profile, const OpfLocationId *lines,
                             OpfLocationId owner);
