/* Plays a kernel with a known truth to the account, and holds the result against that truth. */
#include "account/account.h"

#define US ((guint64)OPF_NS_PER_US)
#define MS ((guint64)OPF_NS_PER_MS)
#define PERIOD MS
#define PID 100
#define N_SEEDS 20

enum {
  CPU_CLOCK,
  OFF_CPU
};

typedef struct {
  OpfBuilder *builder;
  OpfAccount *account;
  GRand *random;
  guint64 now;
  guint64 blind_until;
  guint64 next_look;
} World;

static OpfThreadId find_thread(guint32 pid, guint32 tid, gpointer data)
{
  return tid - PID;
}

static gboolean is_running(guint32 pid, guint32 tid, gpointer data)
{
  return TRUE;
}

static OpfMoment at(const World *world, guint thread)
{
  return (OpfMoment){world->now, PID, PID + thread, 0};
}

static World begin(guint32 seed, guint n_threads)
{
  World world = {opf_builder_new(), .random = g_rand_new_with_seed(seed), .now = MS};
  OpfAccountSetup setup = {
      opf_builder_event(world.builder, "cpu-clock", OPF_UNIT_NANOSECONDS),
      opf_builder_event(world.builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS),
      PERIOD,
      TRUE,
      find_thread,
      is_running};

  world.account = opf_account_new(world.builder, &setup);
  opf_builder_add(world.builder, OPF_TABLE_PROCESSES,
                  &(OpfProcess){.run = OPF_NONE, .parent = OPF_NONE});
  for (guint i = 0; i < n_threads; i++) {
    OpfMoment moment = at(&world, i);
    opf_builder_add(world.builder, OPF_TABLE_THREADS, &(OpfThread){.tid = PID + i});
    opf_account_fork(world.account, &moment);
  }
  return world;
}

static OpfProfile *end(World *world)
{
  opf_account_close(world->account, world->now);
  OpfProfile *profile = opf_builder_snapshot(world->builder);
  opf_account_free(world->account);
  opf_builder_free(world->builder);
  g_rand_free(world->random);
  return profile;
}

static guint64 between(const World *world, guint64 least, guint64 most)
{
  return (guint64)g_rand_int_range(world->random, (gint32)least, (gint32)most);
}

static OpfStackId stack_of(const World *world, const char *function)
{
  OpfModuleId module = opf_builder_no_module(world->builder);
  return opf_builder_stack(
      world->builder, OPF_NONE,
      opf_builder_named_frame(world->builder, module, OPF_NO_ADDRESS, function));
}

static void switch_to(World *world, guint thread, OpfSwitch kind)
{
  OpfMoment moment = at(world, thread);
  opf_account_switch(world->account, &moment, kind);
}

/* Without a function it runs in the kernel. `timer` is the time to the next tick. */
static void work(World *world, guint thread, const char *function, guint64 length, guint64 *timer)
{
  for (; length >= *timer; *timer = PERIOD) {
    length -= *timer;
    world->now += *timer;
    OpfMoment moment = at(world, thread);
    if (function && world->now >= world->blind_until &&
        opf_account_wants_sample(world->account, &moment, 0))
      opf_account_sample(world->account, &moment, stack_of(world, function));
  }
  *timer -= length;
  world->now += length;
}

static const OpfFunction *function_of(const OpfProfile *profile, OpfStackId stack)
{
  return &profile->functions[opf_profile_outer_location(profile, profile->stacks[stack].frame)
                                 ->function];
}

/* Of the samples that have a frame of this name, or with NULL of all. */
static double weight_of(const OpfProfile *profile, OpfEventId event, const char *name,
                        OpfThreadId thread)
{
  const OpfSamples *samples = &profile->samples[event];
  double total = 0;

  for (gsize i = 0; i < samples->length; i++) {
    OpfStackId stack = opf_samples_stack(samples, i);
    while (name && stack != OPF_NONE && !g_str_equal(function_of(profile, stack)->name, name))
      stack = profile->stacks[stack].parent;
    if ((thread == OPF_NONE || opf_samples_thread(samples, i) == thread) && stack != OPF_NONE)
      total += opf_samples_weight(samples, i);
  }
  return total;
}

/* Threads take turns on one CPU, with timers of their own or with one that they pass on. */
static void test_parts_add_up(void)
{
  for (guint32 seed = 0; seed < 4 * N_SEEDS; seed++) {
    World world = begin(seed, 3);
    guint64 timers[3] = {PERIOD, PERIOD, PERIOD}, own[3] = {0}, in_kernel = 0, start = world.now;
    guint64 longest = seed & 1 ? 8 * MS : 600 * US, kernel_parts = seed / 4 % 5;

    while (world.now < 20 * OPF_NS_PER_SECOND) {
      guint thread = (guint)between(&world, 0, 3);
      guint64 *timer = &timers[seed & 2 ? 0 : thread], length = between(&world, 10 * US, longest);
      switch_to(&world, thread, OPF_SWITCH_IN);
      work(&world, thread, "compute", length - length * kernel_parts / 4, timer);
      work(&world, thread, NULL, length * kernel_parts / 4, timer);
      switch_to(&world, thread,
                g_rand_boolean(world.random) ? OPF_SWITCH_PREEMPTED : OPF_SWITCH_TO_SLEEP);
      own[thread] += length;
      in_kernel += length * kernel_parts / 4;
      if (between(&world, 0, 500) == 0)
        opf_account_flush(world.account, world.now);
    }
    double life = (double)(world.now - start);
    g_autoptr(OpfProfile) profile = end(&world);

    g_test_message("seed %u", seed);
    for (guint i = 0; i < 3; i++) {
      double cpu = weight_of(profile, CPU_CLOCK, NULL, i);
      g_assert_cmpfloat_with_epsilon(cpu / (double)own[i], 1, 0.011);
      g_assert_cmpfloat(weight_of(profile, OFF_CPU, NULL, i), ==, life - (double)own[i]);
    }
    g_assert_cmpfloat_with_epsilon(weight_of(profile, CPU_CLOCK, OPF_FUNCTION_KERNEL, OPF_NONE) /
                                       life,
                                   (double)in_kernel / life, 0.03);
  }
}

static void test_kernel_time_is_at_its_moment(void)
{
  World world = begin(0, 1);
  guint64 timer = PERIOD;

  switch_to(&world, 0, OPF_SWITCH_IN);
  work(&world, 0, "before", 100 * MS + 300 * US, &timer);
  guint64 from = world.now;
  for (guint i = 0; i < 9; i++) {
    work(&world, 0, NULL, 100 * MS, &timer);
    opf_account_flush(world.account, world.now);
  }
  guint64 until = world.now;
  work(&world, 0, "after", 100 * MS, &timer);
  g_autoptr(OpfProfile) profile = end(&world);

  g_assert_cmpfloat_with_epsilon(weight_of(profile, CPU_CLOCK, "before", 0), 100 * MS, 1.5 * MS);
  g_assert_cmpfloat_with_epsilon(weight_of(profile, CPU_CLOCK, "after", 0), 100 * MS, 1.5 * MS);
  const OpfSamples *samples = &profile->samples[CPU_CLOCK];
  double inside = 0;
  for (gsize i = 0; i < samples->length; i++)
    inside += opf_samples_time(samples, i) > from && opf_samples_time(samples, i) <= until
                  ? opf_samples_weight(samples, i)
                  : 0;
  g_assert_cmpfloat_with_epsilon(inside, 900 * MS, 2 * MS);
}

static void test_a_thread_without_a_tick_is_not_sampled(void)
{
  World world = begin(0, 2);
  guint64 timers[2] = {PERIOD, PERIOD};

  switch_to(&world, 1, OPF_SWITCH_IN);
  work(&world, 1, "brief", 700 * US, &timers[1]);
  OpfMoment death = at(&world, 1);
  opf_account_exit(world.account, &death);
  switch_to(&world, 0, OPF_SWITCH_IN);
  work(&world, 0, "other", 10 * MS, &timers[0]);
  g_autoptr(OpfProfile) profile = end(&world);

  g_assert_cmpfloat(weight_of(profile, CPU_CLOCK, OPF_FUNCTION_NOT_SAMPLED, 1), ==, 700 * US);
  g_assert_cmpfloat(weight_of(profile, CPU_CLOCK, "other", OPF_NONE), ==, 10 * MS);
}

/* A thousand workers, of which three in four run `often`, lose a third of their samples. */
static void test_lost_samples_skew_nothing(void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++) {
    World world = begin(seed, 1001);
    guint64 timer = PERIOD;

    for (guint thread = 1; thread <= 1000; thread++) {
      if (thread % 100 == 60) {
        OpfMoment moment = at(&world, thread);
        opf_account_go_blind(world.account, &moment, world.blind_until = world.now + 100 * MS);
      }
      switch_to(&world, thread, OPF_SWITCH_IN);
      work(&world, thread, thread % 4 ? "often" : "seldom", between(&world, 2 * MS, 4 * MS),
           &timer);
      OpfMoment death = at(&world, thread);
      opf_account_exit(world.account, &death);
    }
    double all = (double)world.now;
    g_autoptr(OpfProfile) profile = end(&world);
    g_assert_cmpfloat_with_epsilon(weight_of(profile, CPU_CLOCK, "often", OPF_NONE) / all, 0.75,
                                   0.03);
    g_assert_cmpfloat_with_epsilon(weight_of(profile, CPU_CLOCK, "seldom", OPF_NONE) / all, 0.25,
                                   0.03);
    for (guint thread = 1; thread <= 1000; thread++)
      g_assert_cmpfloat(weight_of(profile, CPU_CLOCK, thread % 4 ? "seldom" : "often", thread), <=,
                        weight_of(profile, CPU_CLOCK, "[inferred]", thread));
  }
}

/* Workers get the memory, and the main thread gives it back after its last record. */
static void test_freeing_a_large_process_is_kernel_time(void)
{
  World world = begin(0, 2);
  guint64 timers[2] = {PERIOD, PERIOD}, start = world.now;

  for (guint thread = 2; thread-- > 0;) {
    switch_to(&world, thread, OPF_SWITCH_IN);
    work(&world, thread, NULL, thread * 1000 * MS, &timers[thread]);
    work(&world, thread, "compute", 10 * MS, &timers[thread]);
    OpfMoment death = at(&world, thread);
    opf_account_exit(world.account, &death);
  }
  world.now += 200 * MS;
  opf_account_add_deaths(world.account, world.now - start, world.now);
  g_autoptr(OpfProfile) profile = end(&world);

  g_assert_cmpfloat_with_epsilon(weight_of(profile, CPU_CLOCK, OPF_FUNCTION_KERNEL, 0), 200 * MS,
                                 MS);
  g_assert_cmpfloat(weight_of(profile, CPU_CLOCK, OPF_FUNCTION_NOT_SAMPLED, OPF_NONE), ==, 0);
}

/* What a thread's timers still hold at its end must not be taken for ticks that went missing. */
static void test_short_lives_invent_no_kernel_time(void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++) {
    World world = begin(seed, 200);
    guint64 shared = PERIOD, start = world.now;

    for (guint thread = 0; thread < 200; thread++) {
      guint64 own = PERIOD;
      for (guint turn = 0; turn < 20; turn++) {
        switch_to(&world, thread, OPF_SWITCH_IN);
        work(&world, thread, "compute", between(&world, 100 * US, 1500 * US),
             seed & 1 ? &shared : &own);
        switch_to(&world, thread, OPF_SWITCH_PREEMPTED);
      }
    }
    double all = (double)(world.now - start);
    g_autoptr(OpfProfile) profile = end(&world);
    g_assert_cmpfloat(weight_of(profile, CPU_CLOCK, "compute", OPF_NONE) / all, >, 0.99);
  }
}

static void sleep_in(World *world, const char *function, guint64 length)
{
  guint64 until = world->now + length;

  switch_to(world, 0, OPF_SWITCH_TO_SLEEP);
  while (world->next_look < world->now)
    world->next_look += between(world, OPF_LOOK_INTERVAL * 5 / 6, OPF_LOOK_INTERVAL * 7 / 6);
  if (world->next_look < until) {
    world->now = world->next_look;
    OpfMoment moment = at(world, 0);
    opf_account_see_wait(world->account, &moment, stack_of(world, function),
                         &(OpfSeenCause){OPF_CAUSE_SLEEP, .thread = OPF_NONE}, TRUE);
  }
  world->now = until;
  switch_to(world, 0, OPF_SWITCH_IN);
}

static void test_short_waits_have_stacks_in_proportion(void)
{
  static const char *const names[] = {"tiny", "short", "long"};
  static const guint64 lengths[] = {4 * US, 500 * US, 3 * MS};
  static const guint repeats[] = {500, 4, 1};

  for (guint32 seed = 0; seed < N_SEEDS / 4; seed++) {
    World world = begin(seed, 1);
    guint64 sums[3] = {0}, timer = PERIOD;

    switch_to(&world, 0, OPF_SWITCH_IN);
    for (guint round = 0; round < 1000; round++) {
      for (guint kind = 0; kind < 3; kind++) {
        for (guint i = 0; i < repeats[kind]; i++) {
          guint64 length = between(&world, lengths[kind] * 3 / 4, lengths[kind] * 5 / 4);
          sleep_in(&world, names[kind], length);
          work(&world, 0, "compute", US, &timer);
          sums[kind] += length;
        }
      }
    }
    guint64 n_ms = world.now / MS;
    g_autoptr(OpfProfile) profile = end(&world);
    g_assert_cmpfloat(weight_of(profile, OFF_CPU, NULL, 0), ==,
                      (double)(sums[0] + sums[1] + sums[2]));
    g_assert_cmpfloat(weight_of(profile, OFF_CPU, "long", 0), ==, (double)sums[2]);
    for (guint kind = 0; kind < 2; kind++)
      g_assert_cmpfloat_with_epsilon(
          weight_of(profile, OFF_CPU, names[kind], 0) / (double)sums[kind], 1, 0.06);
    g_assert_cmpuint(profile->samples[OFF_CPU].total_count, ==, 505 * 1000);
    g_assert_cmpuint(profile->samples[OFF_CPU].length, <, n_ms);
  }
}

/* A time range around a periodic thread's long cycle must hold none of its other sleeps. */
static void test_short_waits_stay_out_of_a_long_cycle(void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++) {
    World world = begin(seed, 1);
    guint64 timer = PERIOD, from = 0, to = 0, hiccup = between(&world, 20, 120);

    switch_to(&world, 0, OPF_SWITCH_IN);
    for (guint cycle = 0; cycle < 200; cycle++) {
      sleep_in(&world, "beat", 900 * US);
      work(&world, 0, "compute", 100 * US, &timer);
      if (cycle != hiccup)
        continue;
      from = world.now;
      if (seed % 2)
        sleep_in(&world, "lock", 40 * MS);
      else
        work(&world, 0, "compute", 40 * MS, &timer);
      to = world.now;
    }
    g_autoptr(OpfProfile) profile = end(&world);
    const OpfSamples *waits = &profile->samples[OFF_CPU];
    double inside = 0;
    for (gsize i = 0; i < waits->length; i++)
      inside += MAX(
          (double)MIN(opf_samples_time(waits, i), to) -
              MAX((double)opf_samples_time(waits, i) - opf_samples_weight(waits, i), (double)from),
          0);
    g_assert_cmpfloat_with_epsilon(inside, seed % 2 ? 40.0 * MS : 0, 2 * MS);
  }
}

static void test_a_late_waking_is_a_lack_of_a_cpu(void)
{
  World world = begin(0, 1);

  switch_to(&world, 0, OPF_SWITCH_IN);
  sleep_in(&world, "nap", 30 * MS);
  OpfMoment moment = at(&world, 0);
  opf_account_reconcile(world.account, &moment, (OpfSchedulerSums){.delay = 12 * MS});
  g_autoptr(OpfProfile) profile = end(&world);

  const OpfSamples *samples = &profile->samples[OFF_CPU];
  g_assert_cmpuint(samples->length, ==, 2);
  g_assert_cmpfloat(opf_samples_weight(samples, 0), ==, 18 * MS);
  g_assert_cmpuint(opf_samples_flags(samples, 0), ==, 0);
  g_assert_cmpfloat(opf_samples_weight(samples, 1), ==, 12 * MS);
  g_assert_cmpuint(opf_samples_flags(samples, 1), ==, OPF_SAMPLE_PREEMPTED);
}

static void test_stolen_time_is_not_the_kernels(void)
{
  World world = begin(0, 1);
  guint64 timer = PERIOD;

  switch_to(&world, 0, OPF_SWITCH_IN);
  for (guint i = 1; i <= 5; i++) {
    work(&world, 0, "compute", 20 * MS, &timer);
    work(&world, 0, NULL, 10 * MS, &timer);
    work(&world, 0, "compute", 20 * MS, &timer);
    OpfMoment moment = at(&world, 0);
    opf_account_reconcile(world.account, &moment, (OpfSchedulerSums){.running = i * 40 * MS});
  }
  g_autoptr(OpfProfile) profile = end(&world);

  g_assert_cmpfloat(weight_of(profile, CPU_CLOCK, NULL, 0), ==, 200 * MS);
  g_assert_cmpfloat(weight_of(profile, OFF_CPU, "compute", 0), ==, 50 * MS);
}

/* Whatever records are lost or doubled, nothing may crash, and no thread may gain time. */
static void test_any_order_of_news(void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++) {
    World world = begin(seed, 4);
    OpfSeenCause cause = {OPF_CAUSE_LOCK, .thread = 1, .address = 64};

    for (guint i = 0; i < 5000; i++) {
      world.now += between(&world, 0, 2 * MS);
      OpfMoment moment = at(&world, (guint)between(&world, 0, 4));
      guint64 choice = between(&world, 0, 14);
      moment.cpu = (guint16)between(&world, 0, 2);
      if (choice < 3)
        opf_account_switch(world.account, &moment, (OpfSwitch)choice);
      else if (choice == 3 && opf_account_wants_sample(world.account, &moment, 0))
        opf_account_sample(world.account, &moment, stack_of(&world, "f"));
      else if (choice == 4)
        opf_account_exit(world.account, &moment);
      else if (choice == 5)
        opf_account_fork(world.account, &moment);
      else if (choice == 6)
        opf_account_exec(world.account, &moment);
      else if (choice == 7)
        opf_account_see_wait(world.account, &moment, stack_of(&world, "g"), &cause, i & 1);
      else if (choice == 8)
        opf_account_change_holder(world.account, &moment, i % 4);
      else if (choice == 9)
        opf_account_reconcile(
            world.account, &moment,
            (OpfSchedulerSums){between(&world, 0, 1000 * MS), between(&world, 0, 100 * MS)});
      else if (choice == 10)
        opf_account_lose_switches(world.account, &moment);
      else if (choice == 11)
        opf_account_go_blind(world.account, &moment, world.now + MS);
      else if (choice == 12)
        opf_account_flush(world.account, world.now);
      else
        opf_account_add_living(world.account, &moment, i & 1, (OpfSchedulerSums){0});
    }
    double life = (double)world.now;
    g_autoptr(OpfProfile) profile = end(&world);
    for (guint i = 0; i < 4; i++)
      g_assert_cmpfloat(weight_of(profile, CPU_CLOCK, NULL, i) +
                            weight_of(profile, OFF_CPU, NULL, i),
                        <=, life * 1.02);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/simulation/parts-add-up", test_parts_add_up);
  g_test_add_func("/simulation/kernel-time-is-at-its-moment", test_kernel_time_is_at_its_moment);
  g_test_add_func("/simulation/thread-without-a-tick", test_a_thread_without_a_tick_is_not_sampled);
  g_test_add_func("/simulation/lost-samples-skew-nothing", test_lost_samples_skew_nothing);
  g_test_add_func("/simulation/large-process", test_freeing_a_large_process_is_kernel_time);
  g_test_add_func("/simulation/short-lives", test_short_lives_invent_no_kernel_time);
  g_test_add_func("/simulation/short-waits", test_short_waits_have_stacks_in_proportion);
  g_test_add_func("/simulation/long-cycle", test_short_waits_stay_out_of_a_long_cycle);
  g_test_add_func("/simulation/late-waking", test_a_late_waking_is_a_lack_of_a_cpu);
  g_test_add_func("/simulation/stolen-time", test_stolen_time_is_not_the_kernels);
  g_test_add_func("/simulation/any-order-of-news", test_any_order_of_news);
  return g_test_run();
}
