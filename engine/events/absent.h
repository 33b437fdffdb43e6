/* Tells the events of other machines from mistakes. Any thread may call it. */
#pragma once

#include "events/spec.h"

/* For a specification that means nothing with these `pmus`: if it is a proper event of some other
 * processor, a static message on why it is missing here. Otherwise NULL, with `error` set if the
 * name is known and its masks or fields are wrong. */
const char *opf_explain_absence(const OpfEventSpec *spec, const GArray *pmus, GError **error);
