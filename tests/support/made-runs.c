#include "made-runs.h"

#include "base/units.h"

static guint64 nanoseconds(double milliseconds)
{
  return (guint64)(milliseconds * OPF_NS_PER_MS);
}

MadeRuns made_runs_new(const char *build, guint32 flags)
{
  MadeRuns runs = {opf_builder_new(), build, OPF_NONE, OPF_NONE, 1};

  opf_builder_add(runs.builder, OPF_TABLE_EVENTS,
                  &(OpfEvent){"cpu-clock", OPF_UNIT_NANOSECONDS, 0, 1000, flags});
  return runs;
}

void made_run(MadeRuns *runs, double elapsed, double user, double system, OpfRun row)
{
  row.command = row.command ? row.command : "./app";
  row.target = OPF_TARGET_COMMAND;
  row.outcome = row.outcome == OPF_OUTCOME_UNKNOWN ? OPF_OUTCOME_EXITED : row.outcome;
  row.start = runs->now;
  row.end = runs->now += nanoseconds(elapsed);
  row.user_time = nanoseconds(user);
  row.system_time = nanoseconds(system);
  runs->run = opf_builder_add(runs->builder, OPF_TABLE_RUNS, &row);

  OpfProcess process = {"app", .run = runs->run, .parent = OPF_NONE, .pid = 100 + runs->run};
  OpfThread thread = {"app", opf_builder_add(runs->builder, OPF_TABLE_PROCESSES, &process),
                      process.pid};
  runs->thread = opf_builder_add(runs->builder, OPF_TABLE_THREADS, &thread);
}

static OpfFrameId frame_for(MadeRuns *runs, const char *text)
{
  OpfBuilder *builder = runs->builder;
  g_auto(GStrv) parts = g_strsplit(text, ":", 2);
  g_autofree char *own = g_strconcat("/home/u/", runs->build, NULL);
  gboolean is_unsampled = g_str_equal(text, OPF_FUNCTION_KERNEL);
  OpfModuleId module = g_str_has_suffix(text, "_[k]") || is_unsampled
                           ? opf_builder_module(builder, "[kernel]", NULL, OPF_MODULE_KERNEL)
                           : opf_builder_module(builder, parts[1] ? own : "/usr/lib/libc.so",
                                                runs->build, OPF_MODULE_BINARY);
  OpfFileId file = parts[1] ? opf_builder_file(builder, module, "/home/u/app.c") : OPF_NONE;
  OpfFunction function = {parts[0], module, file,
                          .flags = (*text == '?' ? OPF_FUNCTION_UNNAMED : 0) |
                                   (is_unsampled ? OPF_FUNCTION_UNSAMPLED : 0)};
  if (g_str_equal(text, "[sleeping]"))
    function.flags = OPF_FUNCTION_WAIT;
  OpfLocation location = {opf_builder_add(builder, OPF_TABLE_FUNCTIONS, &function), file,
                          parts[1] ? (guint32)g_ascii_strtoull(parts[1], NULL, 10) : 0, OPF_NONE};
  OpfLocationId id = opf_builder_add(builder, OPF_TABLE_LOCATIONS, &location);

  return opf_builder_add(builder, OPF_TABLE_FRAMES, &(OpfFrame){id, module, id});
}

static void add_sample(MadeRuns *runs, OpfEventId event, const char *stack, OpfSample sample)
{
  g_auto(GStrv) frames = g_strsplit(stack, ";", -1);

  sample.time = runs->now;
  sample.thread = runs->thread;
  sample.stack = OPF_NONE;
  for (char **frame = frames; *frame; frame++)
    sample.stack = opf_builder_stack(runs->builder, sample.stack, frame_for(runs, *frame));
  opf_builder_add_sample(runs->builder, event, &sample);
}

void made_work(MadeRuns *runs, const char *stack, guint32 milliseconds)
{
  if (milliseconds > 0)
    add_sample(runs, 0, stack,
               (OpfSample){.weight = (double)nanoseconds(milliseconds),
                           .count = g_str_equal(stack, OPF_FUNCTION_KERNEL) ? 0 : milliseconds});
}

void made_wait(MadeRuns *runs, const char *stack, double milliseconds, OpfSampleFlags flags)
{
  add_sample(runs, opf_builder_event(runs->builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS), stack,
             (OpfSample){.weight = (double)nanoseconds(milliseconds), .count = 1, .flags = flags});
}

OpfProfile *made_runs_end(MadeRuns *runs)
{
  g_autoptr(OpfBuilder) builder = g_steal_pointer(&runs->builder);
  return opf_builder_snapshot(builder);
}
