/* Adds up weights for the candidates of many groups, and keeps each group's heaviest. */
#pragma once

#include "base/id-map.h"

typedef struct {
  guint32 candidate; /* OPF_NONE while there is none */
  double weight;
} OpfWinner;

typedef struct OpfBallot OpfBallot;

OpfBallot *opf_ballot_new(void);
void opf_ballot_free(OpfBallot *ballot);

/* Groups are small numbers. A vote for OPF_NONE is ignored. */
void opf_ballot_add(OpfBallot *ballot, guint32 group, guint32 candidate, double weight);

OpfWinner opf_ballot_winner(const OpfBallot *ballot, guint32 group);
gboolean opf_ballot_has(const OpfBallot *ballot, guint32 group, guint32 candidate);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfBallot, opf_ballot_free)
