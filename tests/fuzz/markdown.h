#pragma once

#include "widgets/markdown.h"

/* The page that a file with these bytes gives. Never NULL. */
OpfMarkdown *opf_fuzz_load_markdown(const void *data, gsize size);
