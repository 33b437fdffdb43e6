#include "present/hand-in.h"

void opf_hand_in_free(OpfHandIn *hand_in)
{
  g_free(hand_in->lab);
  g_strfreev(hand_in->questions);
  g_strfreev(hand_in->answers);
  g_free(hand_in);
}
