/* The file for boards carries libopflame-heap.so, as a library cannot be preloaded from within it.
 */
#pragma once

/* Makes this program's own folder that of the helpers, and puts the library there if it can. */
void opf_board_unpack_heap_library(void);
