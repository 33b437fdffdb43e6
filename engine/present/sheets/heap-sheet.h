/* The owners of the heap. */
#pragma once

#include "present/sheets/sheet.h"
#include "query/memory/heap-history.h"

/* What each owner held at `to`, the most first. If `from` is earlier, what each gained or lost
 * between the two. */
OpfSheet *opf_heap_sheet_new(const OpfHeapHistory *history, guint64 from, guint64 to);
