#include "fuzz/targets.h"
#include "symbols/jit/hotspot.h"
#include "symbols/jit/v8.h"

#define BASE ((guint64)0x10000)
#define WORD ((guint64)8)
#define N_WORDS 256
#define EDIT_BYTES 4
#define N_STEPS 8
#define BYTES_FOR_A_STEP (256 * 1024)

#define AT(index) (BASE + (index)*WORD)
#define SMALL(number) ((guint64)(number) << 32)
#define OBJECT(...) add_object((guint64[]){__VA_ARGS__}, sizeof((guint64[]){__VA_ARGS__}))

/* The words at which the stack and the program counter are. */
#define STACK 200
#define CODE 240

static guint64 memory[N_WORDS];
static gsize n_used;

/* The memory repeats over all addresses, so that every pointer leads somewhere. */
static gsize read_memory(guint32 tid, guint64 address, void *bytes, gsize size)
{
  for (gsize done = 0, length; done < size; done += length) {
    gsize at = (address + done) % sizeof memory;
    length = MIN(size - done, sizeof memory - at);
    memcpy((guint8 *)bytes + done, (const guint8 *)memory + at, length);
  }
  return size;
}

static gboolean read_stack(gpointer stack, guint64 address, guint64 *word)
{
  return read_memory(0, address, word, sizeof *word) > 0;
}

static guint64 add_bytes(const void *bytes, gsize size)
{
  guint64 address = AT(n_used);

  memcpy(memory + n_used, bytes, size);
  n_used += (size + WORD - 1) / WORD;
  return address;
}

/* One object at BASE has the fields of all types, each in a word of its own. */
static OpfHotspotLayout make_jvm(void)
{
  static const guint32 pcs[] = {0, 1, 0, 0, 9999, 4, 0, 0};
  OpfHotspotLayout layout = {.major = 17};

#define PLACE(member, name, other_name) layout.member = n_used++ * WORD;
#define SET(member, value) (memory[layout.member / WORD] = (value))
  OPF_HOTSPOT_FIELDS(PLACE, PLACE)
  layout.immutable_data = OPF_HOTSPOT_ABSENT;
  layout.block_size = layout.heap_memory = 0;
  layout.heap_map = (N_WORDS - 1) * WORD - layout.space_low;
  memory[N_WORDS - 1] = AT(N_WORDS - 2);
  layout.const_size = add_bytes("....\x09\xff\x04\x02", 9) - BASE;
  layout.symbol_body = add_bytes("(I[La/b;)V.java", 16) - BASE;
  layout.pool_size = add_bytes((guint64[]){0, BASE}, 2 * WORD) - BASE;
  SET(heaps, SET(interpreter, SET(space_low, SET(compiled_method, SET(code_begin, BASE)))));
  SET(const_method, SET(constants, SET(pool_holder, SET(class_name, BASE))));
  SET(array_data, BASE + layout.heaps);
  SET(array_length, SET(block_used, SET(flags, SET(name_index, SET(signature_index, 1)))));
  SET(pool_file_index, SET(call_stub_return, 1));
  SET(space_high, AT(N_WORDS));
  SET(heap_shift, SET(symbol_length, 15));
  SET(blob_size, SET(whole_size, sizeof memory));
  SET(frame_complete, (CODE + 2) * WORD);
  SET(frame_size, SET(code_size, 4));
  SET(queue_start, AT(CODE + N_STEPS / 2));
  SET(queue_size, N_STEPS * WORD);
  SET(blob_name, add_bytes("nmethod", 8));
  SET(metadata_offset, add_bytes(&(guint64){BASE}, WORD) - BASE);
  SET(scopes_begin, add_bytes("\xff\0\1\1\1\1\2", 8));
  SET(pcs_offset, add_bytes(pcs, sizeof pcs) - BASE);
  SET(pcs_end_offset, n_used * WORD);
  for (gsize i = STACK; i < CODE; i++)
    memory[i] = BASE;
  return layout;
}

static guint64 add_object(const guint64 *words, gsize size)
{
  return add_bytes(words, size) + 1;
}

static guint64 map_of(gint64 type)
{
  return OBJECT(BASE + 1, (guint64)type);
}

/* A function that is both interpreted and inlined into its own optimized code. */
static OpfV8Layout make_node(void)
{
  OpfV8Layout layout = {.map_type = 8,
                        .type_bytecode = 200,
                        .type_code = 201,
                        .type_scope = 202,
                        .type_script = 203,
                        .type_shared = 204,
                        .type_instructions = 205,
                        .frame_function = -16,
                        .frame_bytecode = -32,
                        .frame_offset = -40,
                        .function_shared = 8,
                        .shared_name = 16,
                        .shared_script = 24,
                        .scope_n_locals = 2,
                        .scope_locals = 3,
                        .script_source = 8,
                        .script_name = 16,
                        .bytecode_wrapper = OPF_V8_ABSENT,
                        .code_wrapper = OPF_V8_ABSENT,
                        .optimized_literals = 1,
                        .optimized_inlinings = 2};

  OBJECT(BASE + 1, 0);
  guint64 plain = OBJECT(map_of(8), SMALL(8), 0x736a2e610a0a612f);
  guint64 slice = OBJECT(map_of(11), SMALL(4), plain, SMALL(4));
  guint64 joined = OBJECT(map_of(9), SMALL(12), plain, slice);
  guint64 script = OBJECT(map_of(layout.type_script), joined, plain);
  guint64 scope = OBJECT(map_of(layout.type_scope), 0, 0, 0, slice, SMALL(3), SMALL(9), script);
  guint64 positions = OBJECT(0, SMALL(8), 0x1080808080020800);
  guint64 bytecode = OBJECT(map_of(layout.type_bytecode), 0, 0, 0, positions);
  guint64 shared = OBJECT(map_of(layout.type_shared), bytecode, scope, script);
  guint64 literals = OBJECT(0, SMALL(1), shared), inlinings = OBJECT(0, SMALL(16), 4, 0);
  guint64 list = OBJECT(0, SMALL(3), shared, literals, inlinings);

  memory[CODE - 3] = OBJECT(map_of(layout.type_code), 0, list, positions, AT(CODE));
  memory[CODE - 4] = map_of(layout.type_instructions);
  memory[STACK + 8] = OBJECT(0, shared);
  memory[STACK + 6] = bytecode;
  return layout;
}

/* An edit is a word, a kind and a value. Some write a pointer, which chance would never find. */
static void edit(const guint8 *bytes)
{
  guint64 *word = &memory[bytes[0]];

  if (bytes[1] & 1)
    *word = AT(bytes[2]) + bytes[3] % 2;
  else if (bytes[1] & 2)
    ((guint8 *)word)[bytes[3] % WORD] = bytes[2];
  else
    *word = bytes[1] & 4 ? ~(guint64)bytes[2] : (guint64)bytes[2] << bytes[3] % 64;
}

void opf_fuzz_runtimes(const guint8 *data, gsize size)
{
  guint kind = size > 0 ? *data : 0;
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
  g_autofree char *text = size > 0 ? g_strndup((const char *)data, size) : g_strdup("");
  g_auto(GStrv) arguments = g_strsplit(text, " ", -1);
  OpfRemote remote = {read_memory, .bytes_left = BYTES_FOR_A_STEP / 16};
  OpfHotspot *jvm = NULL;
  OpfV8 *v8 = NULL;

  g_free(opf_jar_main_class(bytes));
  memset(memory, 0, sizeof memory);
  n_used = 0;
  if (kind & 1) {
    OpfV8Layout layout = make_node();
    v8 = opf_v8_new(builder, &remote, &layout, TRUE);
  } else {
    OpfHotspotLayout layout = make_jvm();
    layout.immutable_data = kind & 8 ? layout.scopes_begin : layout.immutable_data;
    layout.major = kind & 16 ? 25 : layout.major;
    /* No path that the input makes up leads to a file. */
    jvm = opf_hotspot_new(
        builder, &remote, &layout,
        opf_java_sources_new(builder, "/dev/null", "/", (const char *const *)arguments, TRUE));
  }
  /* The memory changes between the rounds, under what the readers remember of it. */
  for (gsize round = 1, at = 1; round <= 2; round++) {
    for (; at + EDIT_BYTES <= size * round / 2; at += EDIT_BYTES)
      edit(data + at);
    opf_hotspot_layout_read(&(OpfHotspotLayout){0}, &remote, BASE, BASE + WORD);
    for (guint64 i = 0; i < N_STEPS; i++) {
      OpfVmFrame frame = {AT(CODE + i), AT(STACK),  AT(STACK + 10), AT(STACK),
                          i % 2 != 0,   i % 3 != 0, read_stack};

      remote = (OpfRemote){read_memory, .time = G_MAXINT64, BYTES_FOR_A_STEP};
      OpfVmStep step = jvm ? opf_hotspot_step(jvm, &frame) : opf_v8_step(v8, &frame);
      g_assert_true(step.frame == OPF_NONE ||
                    step.frame < opf_builder_length(builder, OPF_TABLE_FRAMES));
      /* Else a stack could go round in a circle. */
      g_assert_true(step.pc == 0 || step.sp > frame.sp);
    }
    remote.bytes_left = BYTES_FOR_A_STEP / 16;
  }
  /* Without edits, the made-up memory must be good enough to reach the readers' depths. */
  g_assert_true(size != 1 || kind > 1 || opf_builder_length(builder, OPF_TABLE_LOCATIONS) > 1);
  g_clear_pointer(&jvm, opf_hotspot_free);
  g_clear_pointer(&v8, opf_v8_free);
}
