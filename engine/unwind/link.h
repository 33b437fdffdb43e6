/* Whether a return address fits the function that it is said to return from. Private to
 * engine/unwind. */
#pragma once

#include "unwind/walk.h"

typedef enum {
  OPF_LINK_NONE,     /* no call comes before the address, or one that leads elsewhere */
  OPF_LINK_PLANTED,  /* no call, but a function starts there, as makecontext() arranges it */
  OPF_LINK_POSSIBLE, /* a call whose target is not known, or the return from a signal handler */
  OPF_LINK_PROVEN,   /* a call that leads to the function */
} OpfLink;

/* `callee` is a run-time address inside the function. */
OpfLink opf_walk_link(OpfWalk *walk, guint64 return_address, guint64 callee);

/* The same for a call or a jump in `caller` that is direct or goes through a slot. */
OpfLink opf_walk_link_call(OpfWalk *walk, const OpfCodeRange *caller, const OpfCall *call,
                           guint64 callee);
