#include "formats/perf-script/perf-script.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/perf-script/scanner.h"
#include "symbols/names/demangle.h"

#define FIRST_KERNEL_ADDRESS 0xffff000000000000U
#define RUST_HASH_DIGITS 16
#define RUN 0

typedef struct {
  OpfImport *import;
  OpfBuilder *builder;
  GHashTable *functions; /* by module and symbol */
  GHashTable *threads;   /* by tid, or by name if there is none */
  OpfIdMap processes;    /* by pid */
  GString *key;
  gboolean has_modules; /* the latest frame was printed with its module */

  /* The sample whose lines are being read. */
  OpfEventId event; /* OPF_NONE between samples */
  OpfSample sample;
  GArray *frames;        /* OpfScriptFrame, innermost first */
  gboolean has_chain;    /* else a frame is the header's own */
  GStringChunk *strings; /* of the frames */
} Reader;

static void read_comment(Reader *reader, const char *line)
{
  static const struct {
    const char *prefix;
    gsize member;
  } facts[] = {
      {"# hostname : ", offsetof(OpfRun, host)},
      {"# os release : ", offsetof(OpfRun, kernel)},
      {"# cpudesc : ", offsetof(OpfRun, processor)},
      {"# cmdline : ", offsetof(OpfRun, command)},
  };
  OpfRun run = *(const OpfRun *)opf_builder_row(reader->builder, OPF_TABLE_RUNS, RUN);

  for (gsize i = 0; i < G_N_ELEMENTS(facts); i++) {
    if (g_str_has_prefix(line, facts[i].prefix)) {
      G_STRUCT_MEMBER(const char *, &run, facts[i].member) = line + strlen(facts[i].prefix);
      opf_builder_set(reader->builder, OPF_TABLE_RUNS, RUN, &run);
    }
  }
}

static OpfModuleId module_of(OpfBuilder *builder, const OpfScriptFrame *frame)
{
  const char *path = frame->module;

  if (g_str_has_prefix(path, "[kernel.") || strstr(path, "/vmlinux") ||
      (!*path && frame->address >= FIRST_KERNEL_ADDRESS))
    return opf_builder_module(builder, "[kernel]", NULL, OPF_MODULE_KERNEL);
  if (!*path)
    return opf_builder_no_module(builder);
  if (g_str_has_suffix(path, ".ko") || strstr(path, ".ko.") ||
      (frame->address >= FIRST_KERNEL_ADDRESS && !g_str_equal(path, "[vsyscall]")))
    return opf_builder_module(builder, path, NULL, OPF_MODULE_KERNEL);
  if (opf_text_matches("*/perf-*.map", path) || opf_text_matches("*/jitted-*", path))
    return opf_builder_module(builder, "[jit]", NULL, OPF_MODULE_JIT);
  return opf_builder_module(builder, path, NULL, OPF_MODULE_BINARY);
}

/* perf leaves Rust's older names half demangled, as "a::_$LT$T$GT$::f::h0123456789abcdef". */
static char *readable_name(const char *symbol)
{
  const char *hash = g_strrstr(symbol, "::h");

  if (!hash || strlen(hash) != strlen("::h") + RUST_HASH_DIGITS)
    return opf_demangle(symbol);

  g_auto(GStrv) parts = g_strsplit(symbol, "::", -1);
  g_autoptr(GString) mangled = g_string_new("_ZN");
  for (GStrv part = parts; *part; part++)
    g_string_append_printf(mangled, "%zu%s", strlen(*part), *part);
  g_autofree char *name = opf_demangle(g_string_append_c(mangled, 'E')->str);
  return g_str_has_prefix(name, "_ZN") ? g_strdup(symbol) : g_steal_pointer(&name);
}

/* `holder` is the frame that `frame` is inlined into, or itself. */
static GString *key_of(Reader *reader, const OpfScriptFrame *frame, const OpfScriptFrame *holder)
{
  GString *key = g_string_assign(reader->key, holder->module);

  g_string_append_c(key, holder->address >= FIRST_KERNEL_ADDRESS ? '\r' : '\n');
  return g_string_append(key, frame->symbol);
}

static OpfFunctionId function_of(Reader *reader, const OpfScriptFrame *frame,
                                 const OpfScriptFrame *holder)
{
  const GString *key = key_of(reader, frame, holder);
  gpointer known;

  if (g_hash_table_lookup_extended(reader->functions, key->str, NULL, &known))
    return GPOINTER_TO_UINT(known);

  OpfModuleId module = module_of(reader->builder, holder);
  OpfFunctionId id;
  if (*frame->symbol) {
    g_autofree char *name = readable_name(frame->symbol);
    id = opf_builder_add(reader->builder, OPF_TABLE_FUNCTIONS,
                         &(OpfFunction){name, module, OPF_NONE});
  } else {
    OpfLocationId unknown = opf_builder_unknown_location(reader->builder, module);
    id = ((const OpfLocation *)opf_builder_row(reader->builder, OPF_TABLE_LOCATIONS, unknown))
             ->function;
  }
  g_hash_table_insert(reader->functions, g_strdup(key->str), GUINT_TO_POINTER(id));
  return id;
}

/* Adds the machine frame that ends at index `*next`, and moves that past its inlined functions. */
static OpfFrameId take_machine_frame(Reader *reader, guint *next)
{
  const OpfScriptFrame *frames = (const OpfScriptFrame *)reader->frames->data;
  const OpfScriptFrame *holder = &frames[*next - 1];
  OpfFrame row = {.address = OPF_NO_ADDRESS, .location = OPF_NONE};
  guint depth = 0;

  do {
    const OpfScriptFrame *frame = &frames[--*next];
    OpfLocation location = {function_of(reader, frame, holder), OPF_NONE, 0, row.location};
    const OpfFunction *function =
        opf_builder_row(reader->builder, OPF_TABLE_FUNCTIONS, location.function);
    row.module = function->module;
    if (frame->file && frame->line > 0) {
      location.file = opf_builder_file(reader->builder, row.module, frame->file);
      location.line = frame->line;
    }
    row.location = opf_builder_add(reader->builder, OPF_TABLE_LOCATIONS, &location);
  } while (*next > 0 && frames[*next - 1].is_inlined &&
           frames[*next - 1].address == holder->address && ++depth < OPF_MAX_INLINE_DEPTH);
  return opf_builder_add(reader->builder, OPF_TABLE_FRAMES, &row);
}

static void end_sample(Reader *reader)
{
  if (reader->event == OPF_NONE)
    return;
  for (guint next = reader->frames->len; next > 0;)
    reader->sample.stack =
        opf_builder_stack(reader->builder, reader->sample.stack, take_machine_frame(reader, &next));
  opf_builder_add_sample(reader->builder, reader->event, &reader->sample);

  OpfEvent event =
      *(const OpfEvent *)opf_builder_row(reader->builder, OPF_TABLE_EVENTS, reader->event);
  if (reader->has_chain && (event.flags & OPF_EVENT_WITHOUT_STACKS)) {
    event.flags &= ~OPF_EVENT_WITHOUT_STACKS;
    opf_builder_set(reader->builder, OPF_TABLE_EVENTS, reader->event, &event);
  }
  reader->event = OPF_NONE;
}

static OpfThreadId add_thread(Reader *reader, const OpfScriptHeader *header)
{
  OpfThread thread = {.name = header->comm, .tid = header->tid == OPF_NONE ? 0 : header->tid};
  guint32 pid = header->pid == OPF_NONE ? header->tid : header->pid;

  thread.process = pid == OPF_NONE ? OPF_NONE : opf_id_map_get(&reader->processes, pid);
  if (thread.process == OPF_NONE) {
    OpfProcess process = {header->comm, NULL, RUN, OPF_NONE, pid == OPF_NONE ? 0 : pid};
    thread.process = opf_builder_add(reader->builder, OPF_TABLE_PROCESSES, &process);
    opf_id_map_set(&reader->processes, pid, thread.process);
  }
  return opf_builder_add(reader->builder, OPF_TABLE_THREADS, &thread);
}

/* A thread keeps its last name, and a process that of its main thread. */
static void rename_thread(OpfBuilder *builder, OpfThreadId id, const char *name)
{
  OpfThread thread = *(const OpfThread *)opf_builder_row(builder, OPF_TABLE_THREADS, id);
  OpfProcess process =
      *(const OpfProcess *)opf_builder_row(builder, OPF_TABLE_PROCESSES, thread.process);

  if (!g_str_equal(thread.name, name)) {
    thread.name = name;
    opf_builder_set(builder, OPF_TABLE_THREADS, id, &thread);
  }
  if (thread.tid == process.pid && !g_str_equal(process.name, name)) {
    process.name = name;
    opf_builder_set(builder, OPF_TABLE_PROCESSES, thread.process, &process);
  }
}

static OpfThreadId thread_of(Reader *reader, const OpfScriptHeader *header)
{
  gpointer id;

  if (header->tid == OPF_NONE && !*header->comm)
    return OPF_NONE;
  g_string_printf(reader->key, "%u %s", header->tid, header->tid == OPF_NONE ? header->comm : "");
  if (!g_hash_table_lookup_extended(reader->threads, reader->key->str, NULL, &id)) {
    id = GUINT_TO_POINTER(add_thread(reader, header));
    g_hash_table_insert(reader->threads, g_strdup(reader->key->str), id);
  }
  rename_thread(reader->builder, GPOINTER_TO_UINT(id), header->comm);
  return GPOINTER_TO_UINT(id);
}

static OpfEventId event_of(Reader *reader, const OpfScriptHeader *header)
{
  OpfEvent event = {header->event ? header->event : "samples", "samples",
                    .flags = OPF_EVENT_WITHOUT_STACKS};

  if (header->fields & OPF_SCRIPT_PERIOD) {
    gboolean is_clock =
        g_str_has_prefix(event.name, "cpu-clock") || g_str_has_prefix(event.name, "task-clock");
    event.unit = is_clock ? OPF_UNIT_NANOSECONDS : OPF_UNIT_EVENTS;
  }
  return opf_builder_add(reader->builder, OPF_TABLE_EVENTS, &event);
}

static void push_frame(Reader *reader, OpfScriptFrame frame)
{
  frame.symbol = g_string_chunk_insert(reader->strings, frame.symbol);
  frame.module = g_string_chunk_insert(reader->strings, frame.module);
  g_array_append_val(reader->frames, frame);
  reader->has_modules = frame.has_module;
}

static void begin_sample(Reader *reader, const OpfScriptHeader *header)
{
  end_sample(reader);
  reader->event = event_of(reader, header);
  reader->sample =
      (OpfSample){.time = header->time,
                  .weight = (header->fields & OPF_SCRIPT_PERIOD) ? (double)header->period : 1,
                  .stack = OPF_NONE,
                  .thread = thread_of(reader, header),
                  .count = 1,
                  .cpu = header->cpu};
  reader->has_chain = FALSE;
  g_array_set_size(reader->frames, 0);
  g_string_chunk_clear(reader->strings);
}

static void add_source_line(Reader *reader, const OpfScriptFrame *source)
{
  if (reader->frames->len == 0)
    return;
  OpfScriptFrame *last = &g_array_index(reader->frames, OpfScriptFrame, reader->frames->len - 1);
  last->is_inlined |= source->is_inlined;
  last->file = source->file ? g_string_chunk_insert(reader->strings, source->file) : NULL;
  last->line = source->line;
}

static void read_line(Reader *reader, const OpfScriptScanner *scanner)
{
  if (scanner->begins_sample)
    begin_sample(reader, &scanner->header);
  switch (scanner->kind) {
  case OPF_SCRIPT_LINE_COMMENT:
    read_comment(reader, scanner->lines.line->str);
    break;
  case OPF_SCRIPT_LINE_HEADER:
    if (scanner->header.frame)
      push_frame(reader, scanner->frame);
    break;
  case OPF_SCRIPT_LINE_FRAME:
    if (!reader->has_chain)
      g_array_set_size(reader->frames, 0);
    reader->has_chain = TRUE;
    push_frame(reader, scanner->frame);
    break;
  case OPF_SCRIPT_LINE_SOURCE:
    add_source_line(reader, &scanner->frame);
    break;
  case OPF_SCRIPT_LINE_BAD:
    opf_import_damaged_on_line(reader->import, scanner->lines.number,
                               OPF_MESSAGE("perf-script-line"));
    break;
  case OPF_SCRIPT_LINE_IGNORED:
    break;
  }
  if (scanner->place == OPF_SCRIPT_BETWEEN)
    end_sample(reader);
}

/* perf ends every line, but an editor or a shell may drop the last line's end. Such a line is
 * whole if it ends as a frame does: in a module, or else in a name that has come before. */
static gboolean last_line_is_whole(Reader *reader, const OpfScriptScanner *scanner)
{
  const OpfScriptFrame *frame = &scanner->frame;

  if (scanner->kind != OPF_SCRIPT_LINE_FRAME &&
      (scanner->kind != OPF_SCRIPT_LINE_HEADER || !scanner->header.frame))
    return FALSE;
  if (frame->has_module && !frame->is_inlined &&
      (!*frame->module || *frame->module == '/' || *frame->module == '['))
    return TRUE;
  if (frame->has_module != reader->has_modules || frame->is_inlined || !*frame->symbol)
    return FALSE;
  if (scanner->begins_sample)
    end_sample(reader);
  return g_hash_table_contains(reader->functions, key_of(reader, frame, frame)->str);
}

static gboolean read_lines(Reader *reader, GError **error)
{
  OpfImport *import = reader->import;
  g_auto(OpfScriptScanner) scanner = opf_script_scanner(import->data, import->size);

  while (opf_script_scanner_next(&scanner)) {
    if (!scanner.lines.has_end && !last_line_is_whole(reader, &scanner)) {
      opf_import_damaged_on_line(import, scanner.lines.number, OPF_MESSAGE("perf-script-cut"));
      /* The outer frames come last, so what is left of a chain would get the wrong root. */
      if (!scanner.begins_sample && scanner.layout.has_chains)
        reader->event = OPF_NONE;
      break;
    }
    read_line(reader, &scanner);
    if (reader->frames->len > OPF_MAX_STACK_DEPTH)
      return opf_import_refuse_depth(error);
    if (opf_builder_length(reader->builder, OPF_TABLE_EVENTS) > OPF_MAX_EVENTS)
      return opf_import_refuse_events(error);
    if (!opf_import_advance(import, scanner.lines.at, error))
      return FALSE;
  }
  end_sample(reader);
  return TRUE;
}

OpfProfile *opf_perf_script_read(OpfImport *import, GError **error)
{
  g_autoptr(GHashTable) functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) threads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GString) key = g_string_new(NULL);
  g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(OpfScriptFrame));
  g_autoptr(GStringChunk) strings = g_string_chunk_new(OPF_KIB);
  Reader reader = {import,     import->builder,   functions,        threads,
                   .key = key, .event = OPF_NONE, .frames = frames, .strings = strings};

  opf_builder_add(import->builder, OPF_TABLE_RUNS, &(OpfRun){0});
  gboolean is_read = read_lines(&reader, error);
  opf_id_map_clear(&reader.processes);
  return is_read ? opf_import_finish(import, error) : NULL;
}
