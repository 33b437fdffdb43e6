#include "fuzz/targets.h"
#include "symbols/jit/hotspot.h"
#include "symbols/jit/v8.h"

#define N_STEPS 24
#define BYTES_FOR_A_STEP (1024 * 1024)
#define BASE 0x10000
#define V8_TYPE 1

static const guint8 *memory;
static gsize memory_size;

/* The input repeats over all addresses, so that every pointer leads somewhere. */
static gsize read_memory(guint32 tid, guint64 address, void *bytes, gsize size)
{
  for (gsize i = 0; i < size; i++)
    ((guint8 *)bytes)[i] = memory[(address + i) % memory_size];
  return size;
}

static gboolean read_stack(gpointer stack, guint64 address, guint64 *word)
{
  return read_memory(0, address, word, sizeof *word) > 0;
}

/* Each field has a word of its own among an object's first. */
static OpfHotspotLayout make_hotspot_layout(guint version)
{
  OpfHotspotLayout layout = {.major = version & 1 ? 17 : 25};
  guint64 n_fields = 0;

#define PLACE(member, name, other_name) layout.member = n_fields++ % 8 * 8;
  OPF_HOTSPOT_FIELDS(PLACE, PLACE)
  layout.symbol_body = 0;
  if (version & 2)
    layout.immutable_data = layout.code_begin = OPF_HOTSPOT_ABSENT;
  if (version & 4)
    layout.mutable_data = layout.scopes_begin = layout.pool_file_index = OPF_HOTSPOT_ABSENT;
  return layout;
}

static OpfV8Layout make_v8_layout(guint version)
{
  OpfV8Layout layout;
  gint64 n_fields = 0;

#define PLACE_V8(member, name, other_name) layout.member = n_fields++ % 4 * 8;
  OPF_V8_CONSTANTS(PLACE_V8, PLACE_V8)
  layout.type_code = layout.type_script = layout.type_shared = V8_TYPE;
  layout.type_scope = layout.type_bytecode = version & 1 ? V8_TYPE : V8_TYPE + 8;
  layout.type_instructions = version & 2 ? V8_TYPE : OPF_V8_ABSENT;
  layout.scope_locals = version & 4 ? 3 : 5;
  return layout;
}

void opf_fuzz_runtimes(const guint8 *data, gsize size)
{
  if (size == 0)
    return;
  memory = data;
  memory_size = size;

  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
  g_autofree char *text = g_strndup((const char *)data, size);
  g_auto(GStrv) arguments = g_strsplit(text, " ", -1);
  OpfRemote remote = {read_memory, .bytes_left = BYTES_FOR_A_STEP};
  OpfHotspotLayout jvm_layout = make_hotspot_layout(data[size - 1]), unused;
  OpfV8Layout v8_layout = make_v8_layout(data[size - 1]);
  /* No path that the input makes up leads to a file. */
  OpfJavaSources *sources =
      opf_java_sources_new(builder, "/dev/null", "/", (const char *const *)arguments, TRUE);
  OpfHotspotMethods methods = {builder, &remote, &jvm_layout, sources, opf_pieces_new(&remote)};
  OpfHotspot *jvm = opf_hotspot_new(builder, &remote, &jvm_layout, sources);
  OpfV8 *v8 = opf_v8_new(builder, &remote, &v8_layout, TRUE);

  g_free(opf_jar_main_class(bytes));
  opf_hotspot_layout_read(&unused, &remote, 0, sizeof(guint64));
  for (guint64 i = 0; i < N_STEPS; i++) {
    OpfVmFrame frame = {BASE + i * 8, BASE, BASE + i * 8, BASE, i % 2, i % 3 != 0, read_stack};

    remote = (OpfRemote){read_memory, .time = i % 4 ? 0 : G_MAXINT64, BYTES_FOR_A_STEP};
    opf_hotspot_method(&methods, frame.pc);
    OpfVmStep steps[] = {opf_hotspot_step(jvm, &frame), opf_v8_step(v8, &frame)};
    for (const OpfVmStep *step = steps; step < steps + G_N_ELEMENTS(steps); step++) {
      g_assert_true(step->frame == OPF_NONE ||
                    step->frame < opf_builder_length(builder, OPF_TABLE_FRAMES));
      /* Else a stack could go round in a circle. */
      g_assert_true(step->pc == 0 || step->sp > frame.sp);
    }
  }
  opf_pieces_free(methods.known);
  opf_hotspot_free(jvm);
  opf_v8_free(v8);
}
