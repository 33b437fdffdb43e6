/* What a report of a lab holds beyond its measurements. */
#pragma once

#include "query/lab-goal.h"

typedef struct {
  char *lab;                /* its id */
  OpfLabGoal goal;          /* its measure is interned */
  GStrv questions, answers; /* of one length */
} OpfHandIn;

void opf_hand_in_free(OpfHandIn *hand_in);
