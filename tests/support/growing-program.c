#include "support/growing-program.h"

#include "base/units.h"
#include "support/random-profile.h"

#define MS 1000000U

guint32 program_pick(Program *program, guint32 bound)
{
  return (guint32)g_rand_int_range(program->random, 0, (gint32)bound);
}

static guint32 pick_row(Program *program, OpfTable table)
{
  return program_pick(program, opf_builder_length(program->builder, table));
}

gboolean program_is_upset(Program *program)
{
  return !program->is_calm && program_pick(program, 25) == 0;
}

static void add_cause(Program *program, OpfCauseKind kind)
{
  OpfBuilder *builder = program->builder;
  OpfModuleId module = opf_builder_no_module(builder);
  OpfFrame frame = {kind, module,
                    opf_builder_named_location(builder, module, "[waiting]", OPF_FUNCTION_WAIT)};
  gboolean has_holder = kind == OPF_CAUSE_LOCK || kind == OPF_CAUSE_THREAD;
  OpfCause cause = {opf_builder_append(builder, OPF_TABLE_FRAMES, &frame), kind,
                    kind == OPF_CAUSE_FILE ? "/data" : "",
                    has_holder ? pick_row(program, OPF_TABLE_THREADS) : OPF_NONE};

  opf_builder_append(builder, OPF_TABLE_CAUSES, &cause);
}

static void add_named_frame(Program *program, const char *path, OpfModuleKind kind,
                            const char *name)
{
  opf_builder_named_frame(program->builder, opf_builder_module(program->builder, path, NULL, kind),
                          1, name);
}

/* Its CPython hides frames, and its Perl has no names. */
static void add_scripts(Program *program)
{
  OpfModule python = {"/usr/bin/python3", .kind = OPF_MODULE_BINARY,
                      .flags = OPF_MODULE_INTERPRETER};

  opf_builder_add(program->builder, OPF_TABLE_MODULES, &python);
  add_named_frame(program, python.path, OPF_MODULE_BINARY, "PyObject_Call");
  add_named_frame(program, "/home/u/app.py", OPF_MODULE_SCRIPT, "parse");
  add_named_frame(program, "/usr/bin/perl", OPF_MODULE_BINARY, "Perl_pp_add");
  add_named_frame(program, "/usr/lib/libgtk-3.so", OPF_MODULE_BINARY, "gtk_widget_allocate");
}

/* The instances of a template share its lines. Only the second is ever sampled. */
static void add_instances(OpfBuilder *builder)
{
  OpfModuleId module = opf_builder_module(builder, "/home/u/app", NULL, OPF_MODULE_BINARY);
  OpfFileId file = opf_builder_file(builder, module, "/home/u/work.h");
  OpfFrame frame = {2, module};

  for (guint i = 0; i < 2; i++) {
    OpfFunction function = {i ? "work<double>" : "work<int>", module, file, 1};
    OpfLocation location = {opf_builder_add(builder, OPF_TABLE_FUNCTIONS, &function), file, 2,
                            OPF_NONE};
    frame.location = opf_builder_add(builder, OPF_TABLE_LOCATIONS, &location);
  }
  opf_builder_add(builder, OPF_TABLE_FRAMES, &frame);
}

Program program_new(guint32 seed, gboolean is_calm)
{
  Program program = {
      opf_builder_new(),         g_rand_new_with_seed(seed),   is_calm,
      .has_heap = seed % 3 == 1, .now = 2 * OPF_NS_PER_SECOND, .last_stall = OPF_NONE,
      .last_period = OPF_NONE};

  opf_test_fill_random(program.builder, program.random, 30);
  program.waits = opf_builder_event(program.builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS);
  program.allocated =
      opf_builder_add(program.builder, OPF_TABLE_EVENTS,
                      &(OpfEvent){OPF_EVENT_ALLOCATED, OPF_UNIT_BYTES, .flags = OPF_EVENT_OF_HEAP});
  for (OpfCauseKind kind = OPF_CAUSE_LOCK; kind < OPF_N_CAUSE_KINDS; kind++)
    add_cause(&program, kind);
  add_instances(program.builder);
  add_named_frame(&program, "/home/u/app", OPF_MODULE_BINARY, "first");
  program.newest_frame = opf_builder_length(program.builder, OPF_TABLE_FRAMES) - 1;
  return program;
}

void program_clear(Program *program)
{
  opf_builder_free(program->builder);
  g_rand_free(program->random);
}

static OpfStackId pick_stack(Program *program, gboolean waits)
{
  OpfBuilder *builder = program->builder;
  guint32 n_frames = opf_builder_length(builder, OPF_TABLE_FRAMES);
  OpfStackId stack = program_pick(program, 20) == 0 ? OPF_NONE
                     : program_pick(program, 2)     ? program_pick(program, 4)
                                                    : pick_row(program, OPF_TABLE_STACKS);

  while (program_pick(program, 2))
    stack = opf_builder_stack(builder, stack,
                              program_pick(program, 10) ? program_pick(program, n_frames)
                                                        : program->newest_frame);
  if (!waits || program_pick(program, 10) == 0)
    return stack;
  const OpfCause *cause =
      opf_builder_row(builder, OPF_TABLE_CAUSES, pick_row(program, OPF_TABLE_CAUSES));
  return opf_builder_stack(builder, stack, cause->frame);
}

static void add_sample(Program *program, guint64 time, guint64 length)
{
  OpfEventId event = program_pick(program, 3) ? program_pick(program, 5) == 0 : program->waits;
  OpfSample sample = {time,
                      (double)length,
                      pick_stack(program, event == program->waits),
                      pick_row(program, OPF_TABLE_THREADS),
                      .count = 1,
                      .cpu = (guint16)program_pick(program, 2),
                      .flags = event == program->waits && program_pick(program, 5) == 0};

  opf_builder_add_sample(program->builder, event, &sample);
  if (program->has_heap && event != program->waits)
    opf_builder_add_sample(program->builder, program->allocated, &sample);
}

static void rename_frame(Program *program, OpfFrameId id)
{
  OpfFrame frame = *(const OpfFrame *)opf_builder_row(program->builder, OPF_TABLE_FRAMES, id);

  frame.location = program_pick(program, 20);
  opf_builder_set(program->builder, OPF_TABLE_FRAMES, id, &frame);
}

/* Each of these changes what old samples mean. */
static void upset(Program *program)
{
  OpfBuilder *builder = program->builder;

  if (program_is_upset(program))
    rename_frame(program, program_pick(program, 20));
  if (program_is_upset(program))
    add_sample(program, program->now / 2, 1 + program_pick(program, 50 * MS));
  if (program_is_upset(program))
    add_sample(program, program->now, program->now / 2);
  if (program_is_upset(program)) {
    OpfThreadId id = pick_row(program, OPF_TABLE_THREADS);
    OpfThread thread = *(const OpfThread *)opf_builder_row(builder, OPF_TABLE_THREADS, id);
    thread.end = 1 + program_pick(program, 30 * MS);
    opf_builder_set(builder, OPF_TABLE_THREADS, id, &thread);
  }
  if (program_is_upset(program)) {
    OpfThreadId id = pick_row(program, OPF_TABLE_THREADS);
    OpfThread thread = *(const OpfThread *)opf_builder_row(builder, OPF_TABLE_THREADS, id);
    thread.name = program_pick(program, 2) ? "app" : "renamed";
    opf_builder_set(builder, OPF_TABLE_THREADS, id, &thread);
  }
  if (program_is_upset(program)) {
    OpfModule module = *(const OpfModule *)opf_builder_row(builder, OPF_TABLE_MODULES, 0);
    module.flags ^= OPF_MODULE_OWN;
    opf_builder_set(builder, OPF_TABLE_MODULES, 0, &module);
  }
  if (program_is_upset(program)) {
    OpfCause cause = *(const OpfCause *)opf_builder_row(builder, OPF_TABLE_CAUSES, 0);
    cause.kind = cause.kind == OPF_CAUSE_LOCK ? OPF_CAUSE_THREAD : OPF_CAUSE_LOCK;
    opf_builder_set(builder, OPF_TABLE_CAUSES, 0, &cause);
  }
  if (program_is_upset(program))
    program->now += 70 * OPF_NS_PER_SECOND;
}

/* It lies in the samples that come next, and the one before it may turn out to be longer. */
static void add_stall(Program *program)
{
  OpfBuilder *builder = program->builder;
  OpfSpan span = {program->now,
                  program->now + (60 + program_pick(program, 200)) * (guint64)MS,
                  OPF_NONE,
                  OPF_NONE,
                  pick_row(program, OPF_TABLE_THREADS),
                  OPF_SPAN_STALL};

  if (program->last_stall != OPF_NONE && program_pick(program, 4) == 0) {
    OpfSpan last = *(const OpfSpan *)opf_builder_row(builder, OPF_TABLE_SPANS, program->last_stall);
    last.end = MAX(last.end, program->now);
    opf_builder_set(builder, OPF_TABLE_SPANS, program->last_stall, &last);
  }
  program->last_stall = opf_builder_append(builder, OPF_TABLE_SPANS, &span);
}

/* A moment of the last second, or seldom one that is long past. */
static guint64 pick_moment(Program *program)
{
  return program->now -
         (program_is_upset(program) ? program->now / 2 : program_pick(program, 1000) * (guint64)MS);
}

/* Marks overlap, and are known when they have ended. Those that are "long" outlast the time for
 * which samples are recent. */
static void add_marks(Program *program)
{
  static const OpfSpanKind kinds[] = {OPF_SPAN_MARK, OPF_SPAN_FRAME, OPF_SPAN_FRAME, OPF_SPAN_LOG};
  OpfBuilder *builder = program->builder;

  for (guint n = program_pick(program, 6); n > 0; n--) {
    guint64 end = pick_moment(program);
    OpfSpan span = {end - program_pick(program, 40) * (guint64)MS,
                    end,
                    OPF_NONE,
                    program_pick(program, 2),
                    OPF_NONE,
                    kinds[program_pick(program, 4)],
                    program_pick(program, 2) ? "layout" : "paint"};
    opf_builder_append(builder, OPF_TABLE_SPANS, &span);
  }
  if (program_pick(program, 4) == 0 && program->now > 3 * OPF_NS_PER_SECOND)
    opf_builder_append(builder, OPF_TABLE_SPANS,
                       &(OpfSpan){program->now - 3 * OPF_NS_PER_SECOND, program->now, OPF_NONE, 0,
                                  OPF_NONE, OPF_SPAN_MARK, "long"});
  if (program_is_upset(program)) {
    guint32 id = pick_row(program, OPF_TABLE_SPANS);
    OpfSpan span = *(const OpfSpan *)opf_builder_row(builder, OPF_TABLE_SPANS, id);

    span.kind = span.thread == OPF_NONE ? kinds[program_pick(program, 4)] : span.kind;
    span.end -= (span.end - span.start) / 2;
    opf_builder_set(builder, OPF_TABLE_SPANS, id, &span);
  }
}

/* The first thread is periodic. A long period may take the row of an earlier one. */
static void add_long_period(Program *program)
{
  OpfSpan span = {program->now - 400 * MS,
                  program->now - program_pick(program, 300 * MS),
                  OPF_NONE,
                  OPF_NONE,
                  0,
                  OPF_SPAN_LONG_PERIOD};

  if (program->last_period == OPF_NONE)
    opf_builder_append(program->builder, OPF_TABLE_TIMINGS,
                       &(OpfTiming){0, OPF_TIMING_PERIOD, .value = 50 * MS, .count = 200});
  if (program->last_period != OPF_NONE && program_pick(program, 2))
    opf_builder_set(program->builder, OPF_TABLE_SPANS, program->last_period, &span);
  else
    program->last_period = opf_builder_append(program->builder, OPF_TABLE_SPANS, &span);
}

static void add_readings(Program *program)
{
  OpfBuilder *builder = program->builder;

  if (opf_builder_length(builder, OPF_TABLE_SERIES) == 0 || program_pick(program, 5) == 0)
    opf_builder_append(
        builder, OPF_TABLE_SERIES,
        &(OpfSeries){0, program_pick(program, 2), program_pick(program, OPF_N_SERIES_KINDS)});
  for (guint n = program_pick(program, 5); n > 0; n--)
    opf_builder_append(builder, OPF_TABLE_READINGS,
                       &(OpfReading){pick_row(program, OPF_TABLE_SERIES), pick_moment(program),
                                     4096.0 * program_pick(program, 1000)});
  if (program_is_upset(program) && opf_builder_length(builder, OPF_TABLE_READINGS) > 0)
    opf_builder_set(builder, OPF_TABLE_READINGS, 0, &(OpfReading){0, program->now, 1});
}

/* A picture of the heap has several rows. */
static void add_holdings(Program *program)
{
  for (guint picture = 0; picture < 2; picture++) {
    guint64 time = pick_moment(program);

    for (guint n = program_pick(program, 6); n > 0; n--)
      opf_builder_append(program->builder, OPF_TABLE_HOLDINGS,
                         &(OpfHolding){time, program_pick(program, 3), pick_stack(program, FALSE),
                                       program_pick(program, 100 * MS)});
  }
}

/* These draw their own numbers, so that they have no effect on the samples of a seed. */
static void add_other_rows(Program *program)
{
  GRand *of_samples = program->random;
  g_autoptr(GRand) random = g_rand_new_with_seed((guint32)program->now);

  program->random = random;
  add_marks(program);
  add_long_period(program);
  add_readings(program);
  if (program->has_heap)
    add_holdings(program);
  program->random = of_samples;
}

OpfProfile *program_grow(Program *program, guint n_samples)
{
  OpfBuilder *builder = program->builder;

  rename_frame(program, program->newest_frame);
  program->newest_frame =
      opf_builder_append(builder, OPF_TABLE_FRAMES, &(OpfFrame){program->now, 0, 0});
  if (program_pick(program, 10) == 0)
    add_scripts(program);
  if (program_pick(program, 10) == 0)
    opf_builder_append(builder, OPF_TABLE_THREADS,
                       &(OpfThread){"new", program_pick(program, 2), 200, program->now - 500 * MS});
  upset(program);
  add_stall(program);
  for (guint n = n_samples; n > 0; n--) {
    program->now += program_pick(program, 1500 * MS / n_samples);
    add_sample(program,
               program->now - (program_pick(program, 10) ? 0 : program_pick(program, 300 * MS)),
               1 + program_pick(program, 3000 * MS / n_samples));
  }
  add_other_rows(program);
  return opf_builder_snapshot(builder);
}
