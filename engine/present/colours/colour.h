/* Sums with colours. */
#pragma once

#include "present/colours/palette.h"

/* From 0xRRGGBB. */
OpfColour opf_colour_from_hex(guint32 hex);

/* `from` at a share of 0, and `to` at 1. */
OpfColour opf_colour_mix(OpfColour from, OpfColour to, double share);

/* `colour`, made as much darker or lighter as it takes to have that contrast with `other`. */
OpfColour opf_colour_set_apart(OpfColour colour, OpfColour other, double contrast);
