/* Text for a label, a cell or a tooltip. Laying out a long text takes long, however little of it
 * shows, and wrapping a name of 64 KiB takes minutes. The caller frees. */
#pragma once

/* opf_text_plain() of the text's start, with an ellipsis if there is more. */
char *opf_text_brief(const char *text);

/* The same, escaped for Pango markup. */
char *opf_text_brief_markup(const char *text);
