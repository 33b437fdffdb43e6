/* How the account's instrument passes on what it hears of threads, in the order of time. */
#pragma once

#include "recorder/process/watch/look.h"

/* Any function may be NULL. */
typedef struct {
  void (*hear_switch)(gpointer self, const OpfMoment *at, OpfSwitch kind);
  void (*lose_switches)(gpointer self);
  /* `look` is of the thread's present wait. */
  void (*see_wait)(gpointer self, const OpfMoment *at, const OpfLook *look, OpfStackId stack);
  void (*see_sample)(gpointer self, const OpfMoment *at, OpfStackId stack);
  gpointer self;
} OpfListener;

typedef struct {
  OpfListener items[2];
  guint length;
} OpfListeners;

static inline void opf_listeners_add(OpfListeners *listeners, OpfListener listener)
{
  g_assert(listeners->length < G_N_ELEMENTS(listeners->items));
  listeners->items[listeners->length++] = listener;
}

#define OPF_TELL_LISTENERS(listeners, function, ...)                                               \
  for (const OpfListener *listener = (listeners)->items;                                           \
       listener < (listeners)->items + (listeners)->length; listener++)                            \
    if (listener->function)                                                                        \
  listener->function(listener->self, ##__VA_ARGS__)
