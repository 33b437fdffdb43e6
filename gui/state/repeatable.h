/* Whether running a command once more would measure the same program as a capture did. */
#pragma once

#include "state/document.h"

/* Whether its own binaries, and the files that its command names, are as its last run left them.
 * It cannot know of other files that the program reads. */
gboolean opf_document_is_repeatable(const OpfDocument *document);

/* The same for a baseline. If it has the command of `later`, what differs between the two is in
 * some file, and a further run would be one of the later program. */
gboolean opf_baseline_is_repeatable(const OpfDocument *baseline, const OpfDocument *later);
