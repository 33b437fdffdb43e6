/* Lists Opflame's messages in all installed languages. gettext can only look one up. */
#pragma once

#include <glib.h>

typedef struct {
  const char *message; /* as in the source */
  const char *plural;  /* as in the source, or NULL */
  const char *wording; /* one form in one language, which may be English */
} OpfCatalogueEntry;

/* An OpfCatalogueEntry for each wording of each message that has no context. The files are read
 * once, and the array lasts as long as the process. Any thread may call it. */
const GArray *opf_catalogues_read(void);
