#include "account/cpu-time.h"

#include "base/units.h"

/* A sample may stand for so many periods, to make up for those that were lost. */
#define HEAVIEST_SAMPLE 4
/* Samples may run ahead of the time by this part of it, and by a little for late timestamps. */
#define ADVANCE_DIVISOR 100
#define ADVANCE (20 * (gint64)OPF_NS_PER_US)
/* Missing ticks are added in pieces of this length, so that each is at its own moment. */
#define PIECE ((gint64)OPF_NS_PER_MS)
/* In a life of fewer periods, the last tick says too little about the rest. */
#define FEWEST_TICKS 2

OpfStackId opf_cpu_time_unsampled_stack(OpfBuilder *builder, gboolean in_kernel)
{
  OpfModuleId module =
      in_kernel ? opf_builder_module(builder, OPF_FUNCTION_KERNEL, NULL, OPF_MODULE_KERNEL)
                : opf_builder_no_module(builder);
  OpfLocationId location = opf_builder_named_location(
      builder, module, in_kernel ? OPF_FUNCTION_KERNEL : OPF_FUNCTION_NOT_SAMPLED,
      OPF_FUNCTION_UNSAMPLED);
  OpfFrame frame = {OPF_NO_ADDRESS, module, location};

  return opf_builder_stack(builder, OPF_NONE, opf_builder_add(builder, OPF_TABLE_FRAMES, &frame));
}

static void pay(OpfCpuTime *time, const OpfCpuOutput *output, OpfStackId stack, guint64 moment,
                gint64 weight, guint32 count)
{
  OpfSample sample = {.time = moment,
                      .weight = (double)weight,
                      .stack = stack,
                      .thread = time->thread,
                      .count = count,
                      .cpu = time->cpu};

  opf_builder_add_sample(output->builder, output->event, &sample);
  time->balance -= weight;
  time->undecided = CLAMP(time->undecided, 0, MAX(time->balance, 0));
  time->lost = CLAMP(time->lost, 0, MAX(time->balance, 0));
}

/* The most that can be paid now. */
static gint64 credit(const OpfCpuTime *time)
{
  return time->balance + time->total / ADVANCE_DIVISOR + ADVANCE;
}

/* Each CPU has a timer of its own, which may hold up to a period that has not ticked yet. */
static gint64 slack(const OpfCpuTime *time)
{
  return (__builtin_popcountll(time->cpus_used) + 1) * (gint64)time->period;
}

/* Pays for missing ticks that lay evenly between two moments. */
static void pay_missing(OpfCpuTime *time, const OpfCpuOutput *output, gint64 amount, guint64 from,
                        guint64 until)
{
  gint64 stolen = MIN(amount, time->stolen);

  time->stolen -= stolen;
  time->total -= stolen;
  time->balance -= stolen;
  time->returned += stolen;
  if ((amount = MIN(amount - stolen, credit(time))) <= 0)
    return;
  OpfStackId stack = opf_cpu_time_unsampled_stack(output->builder, output->hides_kernel);
  gint64 n_pieces = MAX(amount / MAX(PIECE, (gint64)time->period), 1), paid = 0;

  for (gint64 i = 1; i <= n_pieces; i++) {
    gint64 weight = i < n_pieces ? amount / n_pieces : amount - paid;
    pay(time, output, stack, from + (until - from) / (guint64)n_pieces * (guint64)i, weight, 0);
    paid += weight;
  }
  time->in_kernel += amount;
  time->n_ticks += MAX((guint64)amount / time->period, 1);
  time->last_tick_was_missing = TRUE;
}

static void pay_suspect(OpfCpuTime *time, const OpfCpuOutput *output)
{
  gboolean last_tick_was_missing = time->last_tick_was_missing;

  if (time->suspect.amount == 0)
    return;
  time->balance += time->suspect.amount;
  pay_missing(time, output, time->suspect.amount, time->suspect.from, time->suspect.until);
  time->suspect.amount = 0;
  time->last_tick_was_missing = last_tick_was_missing;
}

void opf_cpu_time_set_stolen(OpfCpuTime *time, const OpfCpuOutput *output, gint64 stolen)
{
  time->stolen = stolen;
  pay_suspect(time, output);
}

/* Counts the time since the mark. A tick at either end fixes the timer's phase, so the number of
 * ticks in between is known. */
static void advance(OpfCpuTime *time, const OpfCpuOutput *output, guint64 now, guint64 blind,
                    gboolean at_tick)
{
  guint64 from = MIN(time->mark, now);
  gint64 period = (gint64)time->period, length = (gint64)(now - from);
  gint64 blind_length = MIN((gint64)(blind - time->blind_mark), length),
         seen = length - blind_length;
  gboolean between_ticks = at_tick && time->mark_is_tick;

  time->total += length;
  time->balance += length;
  time->lost += blind_length;
  /* A tick may come a little late, and one that is due just now may be on its way. */
  gint64 reach = between_ticks ? seen - period * 4 / 5 : seen - period / 10;
  gint64 n_missing = reach >= period ? reach / period : 0;
  if (!at_tick && !time->mark_is_tick)
    time->undecided += seen - n_missing * period;
  time->mark = now;
  time->blind_mark = blind;
  time->mark_is_tick = at_tick;

  /* What nobody saw was most likely spent like the time around it. */
  if (n_missing > 0) {
    gint64 amount = n_missing * period;
    /* If a sample ends the gap, it is one of the ticks that share the blind time. */
    gint64 share = at_tick ? blind_length / (n_missing + 1) * n_missing : blind_length;
    gint64 likely = MIN(share, amount * (HEAVIEST_SAMPLE - 1));
    if (at_tick && n_missing > 1) {
      pay_suspect(time, output);
      time->suspect.amount = CLAMP(credit(time), 0, amount + likely);
      time->suspect.from = from;
      time->suspect.until = now - time->period;
      time->balance -= time->suspect.amount;
      time->lost -= likely;
    } else {
      pay_missing(time, output, amount + likely, from, at_tick ? now - time->period : now);
    }
  }
}

/* Over many short stretches, the ticks that should have come tell the kernel's part. */
static void pay_undecided(OpfCpuTime *time, const OpfCpuOutput *output, gint64 spared)
{
  gint64 period = (gint64)time->period, amount = MIN(time->balance - spared, time->undecided);

  if (amount < period)
    return;
  amount -= amount % period;
  time->undecided -= amount;
  gboolean last_tick_was_missing = time->last_tick_was_missing || time->stack == OPF_NONE;
  pay_missing(time, output, amount, time->mark, time->mark);
  time->last_tick_was_missing = last_tick_was_missing;
}

void opf_cpu_time_run(OpfCpuTime *time, guint16 cpu, guint64 now, guint64 blind)
{
  time->cpu = cpu;
  time->cpus_used |= (guint64)1 << cpu % 64;
  time->mark = now;
  time->blind_mark = blind;
  time->mark_is_tick = FALSE;
  time->n_stretches++;
}

void opf_cpu_time_rest(OpfCpuTime *time, const OpfCpuOutput *output, guint64 now, guint64 blind)
{
  advance(time, output, now, blind, FALSE);
  pay_undecided(time, output, slack(time));
}

void opf_cpu_time_sample(OpfCpuTime *time, const OpfCpuOutput *output, OpfStackId stack,
                         guint64 now, guint64 blind)
{
  gint64 period = (gint64)time->period;

  advance(time, output, now, blind, TRUE);
  /* Threads that take turns on a CPU pass its timer on, so a tick may come early. */
  gint64 overdue = (time->balance - time->undecided - slack(time)) / period;
  gint64 weight = MIN(CLAMP(overdue, 1, HEAVIEST_SAMPLE) * period, credit(time));
  pay(time, output, stack, now, MAX(weight, 1), 1);
  time->stack = stack;
  time->n_ticks++;
  time->last_tick_was_missing = FALSE;
}

void opf_cpu_time_catch_up(OpfCpuTime *time, const OpfCpuOutput *output, guint64 now, guint64 blind)
{
  gboolean was_tick = time->mark_is_tick;
  guint64 n_periods = now > time->mark ? (now - time->mark) / time->period : 0;

  pay_suspect(time, output);
  if (n_periods <= HEAVIEST_SAMPLE)
    return;
  /* Ending on a tick keeps the phase. The one after it pays for the period that is left over. */
  advance(time, output, time->mark + n_periods * time->period, blind, FALSE);
  time->mark_is_tick = was_tick;
  if (was_tick && time->last_tick_was_missing && time->balance >= (gint64)time->period)
    pay_missing(time, output, (gint64)time->period, time->mark, time->mark);
}

void opf_cpu_time_add_switching(OpfCpuTime *time, const OpfCpuOutput *output, gint64 amount,
                                guint64 now)
{
  time->total += amount;
  time->balance += amount;
  pay(time, output, opf_cpu_time_unsampled_stack(output->builder, output->hides_kernel), now,
      amount, 0);
}

void opf_cpu_time_pay_lost(OpfCpuTime *time, const OpfCpuOutput *output, OpfStackId stack,
                           guint64 now)
{
  gint64 weight = MIN(time->lost, (gint64)time->period);

  time->lost -= weight;
  if (stack == OPF_NONE)
    stack = opf_cpu_time_unsampled_stack(output->builder, output->hides_kernel);
  pay(time, output, stack, now, weight, 0);
  /* The rest of the last period goes with this. */
  time->stack = stack;
  time->n_ticks += FEWEST_TICKS;
  time->last_tick_was_missing = FALSE;
}

void opf_cpu_time_settle(OpfCpuTime *time, const OpfCpuOutput *output, guint64 now)
{
  gint64 period = (gint64)time->period;

  pay_suspect(time, output);
  pay_undecided(time, output, slack(time) - period);
  if (time->balance <= 0)
    return;

  gboolean is_known =
      time->n_ticks >= FEWEST_TICKS || (time->n_ticks > 0 && time->total >= FEWEST_TICKS * period);

  /* No tick ends the last period, so it goes with the one before. */
  gint64 likely = MIN(time->balance, MAX(slack(time) + period, HEAVIEST_SAMPLE * period));
  if (is_known && (time->last_tick_was_missing || time->stack == OPF_NONE))
    pay_missing(time, output, likely, now, now);
  else if (is_known)
    pay(time, output, time->stack, now, likely, 0);
  if (time->balance > 0)
    pay(time, output, opf_cpu_time_unsampled_stack(output->builder, FALSE), now, time->balance, 0);
}
