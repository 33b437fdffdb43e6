#include "account/deaths.h"

#include "base/units.h"

#define THREAD_DEATH (30 * OPF_NS_PER_US)
#define PROCESS_DEATH (100 * OPF_NS_PER_US)
/* Giving memory back takes a part of the kernel time that getting it took. */
#define KERNEL_TIME_DIVISOR 8
#define LARGEST_CORRECTION 10.0

typedef struct {
  OpfThreadId thread;
  guint16 cpu;
  guint64 time;
  guint64 guess;
} Death;

struct OpfDeaths {
  GArray *all;
  guint64 guessed;
};

OpfDeaths *opf_deaths_new(void)
{
  OpfDeaths *deaths = g_new0(OpfDeaths, 1);

  deaths->all = g_array_new(FALSE, FALSE, sizeof(Death));
  return deaths;
}

void opf_deaths_free(OpfDeaths *deaths)
{
  g_array_unref(deaths->all);
  g_free(deaths);
}

void opf_deaths_add_thread(OpfDeaths *deaths, const OpfCpuTime *thread, guint64 time)
{
  g_array_append_vals(deaths->all, &(Death){thread->thread, thread->cpu, time, THREAD_DEATH}, 1);
  deaths->guessed += THREAD_DEATH;
}

void opf_deaths_add_process(OpfDeaths *deaths, const OpfCpuTime *last_thread, guint64 time,
                            guint64 kernel_time)
{
  Death death = {last_thread->thread, last_thread->cpu, time,
                 PROCESS_DEATH + kernel_time / KERNEL_TIME_DIVISOR};

  g_array_append_val(deaths->all, death);
  deaths->guessed += death.guess;
}

static void prolong(OpfBuilder *builder, OpfThreadId id, guint64 end)
{
  OpfThread thread = *(const OpfThread *)opf_builder_row(builder, OPF_TABLE_THREADS, id);
  OpfProcess process =
      *(const OpfProcess *)opf_builder_row(builder, OPF_TABLE_PROCESSES, thread.process);

  thread.end = end;
  opf_builder_set(builder, OPF_TABLE_THREADS, id, &thread);
  if (process.end != 0 && process.end < end) {
    process.end = end;
    opf_builder_set(builder, OPF_TABLE_PROCESSES, thread.process, &process);
  }
}

static void pay(const OpfCpuOutput *output, const Death *death, guint64 time, double weight,
                gboolean in_kernel)
{
  OpfSample sample = {.time = time,
                      .weight = weight,
                      .stack = opf_cpu_time_unsampled_stack(output->builder, in_kernel),
                      .thread = death->thread,
                      .cpu = death->cpu};

  opf_builder_add_sample(output->builder, output->event, &sample);
}

void opf_deaths_pay(const OpfDeaths *deaths, const OpfCpuOutput *output, guint64 missing,
                    guint64 end)
{
  const Death *all = (const Death *)deaths->all->data;
  guint n_deaths = deaths->all->len;

  if (n_deaths == 0)
    return;
  double scale = MIN((double)missing / (double)deaths->guessed, LARGEST_CORRECTION);
  for (const Death *death = all; death < all + n_deaths; death++) {
    guint64 dying = (guint64)((double)death->guess * scale);
    guint64 over = MAX(MIN(death->time + dying, end), death->time);

    pay(output, death, over, (double)dying, output->hides_kernel);
    prolong(output->builder, death->thread, over);
  }

  /* Dying cannot explain more. The rest went to something that the kernel did not report, such as
   * a child with other privileges, and is put with the last thread to end. */
  if (scale == LARGEST_CORRECTION)
    pay(output, &all[n_deaths - 1], all[n_deaths - 1].time,
        (double)missing - scale * (double)deaths->guessed, FALSE);
}
