#include "support/random-profile.h"

#include "base/units.h"

#define N_FUNCTIONS 14
#define N_FRAMES 40
#define N_THREADS 5

static guint32 pick(GRand *random, guint32 n)
{
  return (guint32)g_rand_int_range(random, 0, (gint32)n);
}

static OpfLocationId add_location(OpfBuilder *builder, GRand *random, OpfModuleId module,
                                  OpfLocationId inlined_into)
{
  static const char *const names[] = {"main", "f<[u8; 2]>", "a & <b>", "=cmd()", "new\nline"};
  guint32 number = pick(random, N_FUNCTIONS);
  g_autofree char *name =
      number < G_N_ELEMENTS(names) ? g_strdup(names[number]) : g_strdup_printf("work%u", number);
  OpfFileId file =
      opf_builder_file(builder, module, number % 3 ? "/home/u/app.c" : "/usr/include/lib.h");
  OpfFunction function = {.name = name, .module = module, .file = file, .line = number * 10 + 1};
  OpfLocation location = {opf_builder_add(builder, OPF_TABLE_FUNCTIONS, &function), file,
                          function.line + pick(random, 3), inlined_into};
  return opf_builder_add(builder, OPF_TABLE_LOCATIONS, &location);
}

static void add_frames(OpfBuilder *builder, GRand *random)
{
  const OpfModuleId modules[] = {
      opf_builder_module(builder, "/home/u/app", "ab12", OPF_MODULE_BINARY),
      opf_builder_module(builder, "/usr/lib/libc.so.6", "cd34", OPF_MODULE_BINARY),
      opf_builder_module(builder, "[kernel]", NULL, OPF_MODULE_KERNEL),
  };
  for (guint i = 0; i < N_FRAMES; i++) {
    OpfFrame frame = {0x1000 + i * 16, modules[pick(random, G_N_ELEMENTS(modules))], OPF_NONE};
    do
      frame.location = add_location(builder, random, frame.module, frame.location);
    while (pick(random, 3) == 0);
    opf_builder_add(builder, OPF_TABLE_FRAMES, &frame);
  }
}

static void add_threads(OpfBuilder *builder)
{
  OpfRun run = {.command = "./app", .n_cpus = 4, .end = OPF_NS_PER_SECOND + 1};
  OpfProcess process = {.name = "app", .parent = OPF_NONE, .pid = 100};

  process.run = opf_builder_add(builder, OPF_TABLE_RUNS, &run);
  for (guint32 i = 0; i < N_THREADS; i++) {
    if (i % 3 == 0) {
      process.pid = 100 + i;
      process.parent = opf_builder_add(builder, OPF_TABLE_PROCESSES, &process);
    }
    OpfThread thread = {.name = i % 2 ? "pool worker" : "app", process.parent, 100 + i};
    opf_builder_add(builder, OPF_TABLE_THREADS, &thread);
  }
}

static OpfStackId random_stack(OpfBuilder *builder, GRand *random)
{
  OpfStackId stack = pick(random, 10) == 0 ? opf_builder_truncated_root(builder) : OPF_NONE;
  for (guint depth = 0, wanted = pick(random, 12); depth < wanted; depth++)
    stack = opf_builder_stack(builder, stack, pick(random, MIN(N_FRAMES, 2 + depth * 6)));
  return stack;
}

void opf_test_fill_random(OpfBuilder *builder, GRand *random, guint n_samples)
{
  opf_builder_event(builder, "cpu-clock", OPF_UNIT_NANOSECONDS);
  opf_builder_event(builder, "page-faults", OPF_UNIT_EVENTS);
  add_frames(builder, random);
  add_threads(builder);
  for (guint i = 0; i < n_samples; i++) {
    OpfSample sample = {.time = 1 + pick(random, OPF_NS_PER_SECOND)};
    sample.weight = 1 + pick(random, 1000);
    sample.stack = random_stack(builder, random);
    sample.thread = pick(random, N_THREADS);
    sample.count = 1 + (pick(random, 8) == 0);
    sample.cpu = (guint16)pick(random, 4);
    opf_builder_add_sample(builder, pick(random, 4) == 0, &sample);
  }
}

OpfProfile *opf_test_random_profile(guint32 seed, guint n_samples)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  opf_test_fill_random(builder, random, n_samples);
  return opf_builder_snapshot(builder);
}

static void describe_frame(GString *text, const OpfProfile *profile, const OpfFrame *frame)
{
  g_string_append_printf(text, " %s+%" G_GINT64_MODIFIER "x", profile->modules[frame->module].path,
                         frame->address);
  for (OpfLocationId id = frame->location; id != OPF_NONE;) {
    const OpfLocation *location = &profile->locations[id];
    g_string_append_printf(text, "(%s %s:%u)", profile->functions[location->function].name,
                           location->file == OPF_NONE ? "" : profile->files[location->file].path,
                           location->line);
    id = location->inlined_into;
  }
}

char *opf_test_describe_samples(const OpfProfile *profile)
{
  GString *text = g_string_new(NULL);

  for (OpfEventId event = 0; event < profile->n_events; event++) {
    for (gsize i = 0; i < profile->samples[event].length; i++) {
      OpfSample sample = opf_samples_get(&profile->samples[event], i);
      g_string_append_printf(text, "%s %" G_GUINT64_FORMAT " %.17g x%u cpu %u flags %u tid %u",
                             profile->events[event].name, sample.time, sample.weight, sample.count,
                             sample.cpu, sample.flags,
                             sample.thread == OPF_NONE ? 0 : profile->threads[sample.thread].tid);
      for (OpfStackId id = sample.stack; id != OPF_NONE; id = profile->stacks[id].parent)
        describe_frame(text, profile, &profile->frames[profile->stacks[id].frame]);
      g_string_append_c(text, '\n');
    }
  }
  return g_string_free(text, FALSE);
}
