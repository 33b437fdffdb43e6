#include "query/account/ballot.h"

struct OpfBallot {
  OpfIdMap indexes; /* into `sums`, by group and candidate */
  GArray *sums;     /* of double */
  GArray *winners;  /* of OpfWinner, by group */
};

static const OpfWinner nobody = {OPF_NONE, 0};

OpfBallot *opf_ballot_new(void)
{
  OpfBallot *ballot = g_new0(OpfBallot, 1);

  ballot->sums = g_array_new(FALSE, TRUE, sizeof(double));
  ballot->winners = g_array_new(FALSE, FALSE, sizeof(OpfWinner));
  return ballot;
}

void opf_ballot_free(OpfBallot *ballot)
{
  opf_id_map_clear(&ballot->indexes);
  g_array_unref(ballot->sums);
  g_array_unref(ballot->winners);
  g_free(ballot);
}

void opf_ballot_add(OpfBallot *ballot, guint32 group, guint32 candidate, double weight)
{
  if (candidate == OPF_NONE)
    return;

  guint32 index = opf_id_map_get(&ballot->indexes, opf_id_pair(group, candidate));
  if (index == OPF_NONE) {
    index = ballot->sums->len;
    g_array_set_size(ballot->sums, index + 1);
    opf_id_map_set(&ballot->indexes, opf_id_pair(group, candidate), index);
  }
  while (ballot->winners->len <= group)
    g_array_append_val(ballot->winners, nobody);

  double sum = g_array_index(ballot->sums, double, index) += weight;
  OpfWinner *winner = &g_array_index(ballot->winners, OpfWinner, group);
  if (sum > winner->weight)
    *winner = (OpfWinner){candidate, sum};
}

OpfWinner opf_ballot_winner(const OpfBallot *ballot, guint32 group)
{
  return group < ballot->winners->len ? g_array_index(ballot->winners, OpfWinner, group) : nobody;
}

gboolean opf_ballot_has(const OpfBallot *ballot, guint32 group, guint32 candidate)
{
  return opf_id_map_get(&ballot->indexes, opf_id_pair(group, candidate)) != OPF_NONE;
}
