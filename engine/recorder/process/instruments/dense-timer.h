/* A new thread's timer first ticks after a whole period, so threads that live for less get no
 * sample. While such threads take much of the CPU time, a second and faster timer is turned on. */
#pragma once

#include "account/account.h"
#include "recorder/process/meters.h"

typedef struct {
  OpfMeters *meters;
  OpfAccount *account;
  gboolean is_on;
  OpfAccountTotals before; /* at `judged_at` */
  guint64 judged_at, varied_at, resting_until;
} OpfDenseTimer;

OpfDenseTimer opf_dense_timer_new(OpfMeters *meters, OpfAccount *account);

/* Call it when the account has been told everything up to `now`. */
void opf_dense_timer_adjust(OpfDenseTimer *timer, guint64 now);

/* Samples were lost, so more of them would only do harm. */
void opf_dense_timer_back_off(OpfDenseTimer *timer, guint64 now);
