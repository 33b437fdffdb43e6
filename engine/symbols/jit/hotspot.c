#include "symbols/jit/hotspot.h"

#include "base/limits.h"
#include "symbols/jit/rows.h"

#define WORD ((guint64)8)
#define MOST_HEAPS 8
#define FREE_SEGMENT 0xff
#define MOST_HOPS 4096
#define LARGEST_BLOB (64 * OPF_MIB)
#define LARGEST_FRAME OPF_MIB
#define LARGEST_STACK (64 * OPF_MIB)
#define LONGEST_PROLOGUE 48

/* An interpreted frame has these below its frame pointer. */
#define SLOT_CALLER_SP (1 * WORD)
#define SLOT_METHOD (3 * WORD)
#define SLOT_BYTECODE (8 * WORD)

/* The tables of a compiled method. Other code has only its name. */
enum {
  PCS,
  SCOPES,
  METADATA,
  NAME = PCS
};

typedef struct {
  guint32 pc_offset, scope, objects, flags;
} PcDesc;

typedef struct {
  guint64 low, high, map;
  guint shift;
} Heap;

struct OpfHotspot {
  OpfHotspotLayout layout;
  OpfHotspotMethods methods;
  OpfBuilder *builder;
  OpfRemote *remote;
  OpfPieces *blobs;
  Heap heaps[MOST_HEAPS];
  guint n_heaps;
  guint64 interpreter, interpreter_size, call_stub_return;
};

OpfHotspot *opf_hotspot_new(OpfBuilder *builder, OpfRemote *remote, const OpfHotspotLayout *layout,
                            OpfJavaSources *sources)
{
  OpfHotspot *jvm = g_new(OpfHotspot, 1);

  *jvm = (OpfHotspot){*layout,
                      {builder, remote, &jvm->layout, sources, opf_pieces_new(remote)},
                      builder,
                      remote,
                      opf_pieces_new(remote)};
  return jvm;
}

void opf_hotspot_free(OpfHotspot *jvm)
{
  opf_java_sources_free(jvm->methods.sources);
  opf_pieces_free(jvm->methods.known);
  opf_pieces_free(jvm->blobs);
  g_free(jvm);
}

static guint64 word_at(const OpfHotspot *jvm, guint64 address)
{
  return opf_remote_word(jvm->remote, address);
}

static guint32 int_at(const OpfHotspot *jvm, guint64 address)
{
  return (guint32)opf_remote_number(jvm->remote, address, sizeof(guint32));
}

/* The first generated code runs before the interpreter is made. */
static void find_code_cache(OpfHotspot *jvm)
{
  const OpfHotspotLayout *layout = &jvm->layout;
  guint64 list = word_at(jvm, layout->heaps), queue = word_at(jvm, layout->interpreter);
  guint n_heaps = int_at(jvm, list + layout->array_length);

  jvm->n_heaps = MIN(n_heaps, MOST_HEAPS);
  for (guint i = 0; i < jvm->n_heaps; i++) {
    guint64 heap = word_at(jvm, word_at(jvm, list + layout->array_data) + i * WORD);
    jvm->heaps[i] = (Heap){word_at(jvm, heap + layout->heap_memory + layout->space_low),
                           word_at(jvm, heap + layout->heap_memory + layout->space_high),
                           word_at(jvm, heap + layout->heap_map + layout->space_low),
                           int_at(jvm, heap + layout->heap_shift) % 32};
  }
  jvm->interpreter = word_at(jvm, queue + layout->queue_start);
  jvm->interpreter_size = int_at(jvm, queue + layout->queue_size);
  jvm->call_stub_return = word_at(jvm, layout->call_stub_return);
}

/* A heap has a byte for each segment, which tells how far to go back towards its block's start. */
static guint64 find_blob_start(const OpfHotspot *jvm, guint64 address)
{
  for (const Heap *heap = jvm->heaps; heap < jvm->heaps + jvm->n_heaps; heap++) {
    guint64 segment = (address - heap->low) >> heap->shift, back = FREE_SEGMENT;

    if (address < heap->low || address >= heap->high)
      continue;
    for (guint i = 0; i < MOST_HOPS && back != 0; i++, segment -= back)
      if ((back = opf_remote_number(jvm->remote, heap->map + segment, 1)) == FREE_SEGMENT)
        return 0;
    guint64 block = heap->low + (segment << heap->shift);
    if (back == 0 && opf_remote_number(jvm->remote, block + jvm->layout.block_used, 1))
      return block + jvm->layout.block_size;
  }
  return 0;
}

static GBytes *bytes_between(const OpfHotspot *jvm, guint64 start, guint64 end)
{
  return opf_remote_bytes(jvm->remote, start, end - start);
}

/* Java 23 moved the scopes out of the code cache, and Java 25 the metadata too. */
static void read_tables(const OpfHotspot *jvm, OpfPiece *blob)
{
  const OpfHotspotLayout *layout = &jvm->layout;
  guint64 at = blob->start, pcs = int_at(jvm, at + layout->pcs_offset);

  if (layout->immutable_data == OPF_HOTSPOT_ABSENT) {
    guint64 scopes = layout->scopes_begin != OPF_HOTSPOT_ABSENT
                         ? word_at(jvm, at + layout->scopes_begin)
                         : at + int_at(jvm, at + layout->scopes_offset);
    blob->tables[PCS] = bytes_between(jvm, at + pcs, at + int_at(jvm, at + layout->pcs_end_offset));
    blob->tables[SCOPES] = bytes_between(jvm, scopes, at + pcs);
    blob->tables[METADATA] =
        bytes_between(jvm, at + int_at(jvm, at + layout->metadata_offset), scopes);
    return;
  }
  guint64 data = word_at(jvm, at + layout->immutable_data);
  guint64 scopes = data + int_at(jvm, at + layout->scopes_offset);
  blob->tables[PCS] = bytes_between(jvm, data + pcs, scopes);
  blob->tables[SCOPES] =
      bytes_between(jvm, scopes, data + int_at(jvm, at + layout->immutable_size));
  if (layout->mutable_data != OPF_HOTSPOT_ABSENT) {
    data = word_at(jvm, at + layout->mutable_data);
    blob->tables[METADATA] = bytes_between(jvm, data + int_at(jvm, at + layout->relocation_size),
                                           data + int_at(jvm, at + layout->mutable_size));
  } else {
    data = at + int_at(jvm, at + layout->data_offset);
    blob->tables[METADATA] = bytes_between(
        jvm, data + opf_remote_number(jvm->remote, at + layout->metadata_offset, 2), blob->end);
  }
}

static OpfPiece *find_blob(OpfHotspot *jvm, guint64 address)
{
  const OpfHotspotLayout *layout = &jvm->layout;
  OpfPiece *known = opf_pieces_find(jvm->blobs, address);
  guint64 at = known ? 0 : find_blob_start(jvm, address);
  guint64 size = at ? int_at(jvm, at + layout->blob_size) : 0;

  if (address - at >= size || size > LARGEST_BLOB)
    return known;
  g_autofree char *name = opf_remote_string(jvm->remote, word_at(jvm, at + layout->blob_name));
  guint64 frame_size = int_at(jvm, at + layout->frame_size) * WORD;
  /* It is negative for code that never has a whole frame. */
  gint16 complete = (gint16)opf_remote_number(jvm->remote, at + layout->frame_complete, 2);
  OpfPiece blob = {.start = at,
                   .end = at + size,
                   .code = layout->code_begin != OPF_HOTSPOT_ABSENT
                               ? word_at(jvm, at + layout->code_begin)
                               : at + int_at(jvm, at + layout->code_offset),
                   .row = OPF_NONE,
                   .frame_size = frame_size <= LARGEST_FRAME ? (guint32)frame_size : 0,
                   .frame_complete = (guint32)MAX(complete, 0),
                   .stamp_address = at + layout->blob_name,
                   .stamp_size = WORD};

  if (!g_str_has_suffix(name, "nmethod")) {
    blob.tables[NAME] = g_bytes_new(name, strlen(name) + 1);
    return opf_pieces_add(jvm->blobs, &blob);
  }
  const OpfPiece *method =
      opf_hotspot_method(&jvm->methods, word_at(jvm, at + layout->compiled_method));
  if (!method)
    return NULL;
  blob.row = method->row;
  blob.stamp_address = at + layout->compile_id;
  blob.stamp_size = sizeof(guint32);
  read_tables(jvm, &blob);
  return opf_pieces_add(jvm->blobs, &blob);
}

/* The first description of code that ends at `offset` or later, or NULL. */
static const PcDesc *find_description(const OpfPiece *blob, guint64 offset)
{
  gsize size;
  const PcDesc *list = g_bytes_get_data(blob->tables[PCS], &size);
  gsize low = 0, high = size / sizeof *list;

  while (low < high) {
    gsize middle = low + (high - low) / 2;
    if ((gint32)list[middle].pc_offset < (gint64)offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low < size / sizeof *list ? &list[low] : NULL;
}

/* Returns how many places there are, or 0 if they do not lead to the compiled method. */
static guint read_scopes(OpfHotspot *jvm, const OpfPiece *blob, guint32 scope, OpfVmPlace *places)
{
  guint length = 0;

  while (scope != 0 && length < OPF_MAX_INLINE_DEPTH) {
    OpfCursor scopes = opf_bytes_cursor(blob->tables[SCOPES]);
    OpfCursor metadata = opf_bytes_cursor(blob->tables[METADATA]);

    opf_cursor_take(&scopes, scope);
    scope = opf_hotspot_unpack(&jvm->layout, &scopes);
    opf_cursor_take(&metadata, (opf_hotspot_unpack(&jvm->layout, &scopes) - 1) * WORD);
    guint32 index = opf_hotspot_unpack(&jvm->layout, &scopes);
    const OpfPiece *method = opf_hotspot_method(&jvm->methods, opf_cursor_u64(&metadata));
    if (!method || scopes.failed)
      return 0;
    /* Indexes are stored plus one, and 0 stands for the method's entry. */
    places[length++] =
        (OpfVmPlace){method->row, opf_hotspot_line(&jvm->methods, method, MAX(index, 1) - 1)};
  }
  return length > 0 && places[length - 1].function == blob->row ? length : 0;
}

static OpfFrameId name_stub(OpfHotspot *jvm, const char *name)
{
  OpfModule module = {.path = "[jvm]",
                      .kind = OPF_MODULE_JIT,
                      .flags =
                          OPF_MODULE_EXAMINED | OPF_MODULE_HAS_SYMBOLS | OPF_MODULE_INTERPRETER};
  return opf_builder_named_frame(jvm->builder,
                                 opf_builder_add(jvm->builder, OPF_TABLE_MODULES, &module),
                                 OPF_NO_ADDRESS, *name ? name : "stub");
}

static OpfFrameId name_compiled(OpfHotspot *jvm, OpfPiece *blob, const OpfVmFrame *frame)
{
  guint64 offset = frame->pc - blob->code + frame->interrupted;
  OpfFrameId id = opf_id_map_get(&blob->frames, offset);
  OpfVmPlace places[OPF_MAX_INLINE_DEPTH];

  if (id != OPF_NONE)
    return id;
  if (blob->row == OPF_NONE) {
    id = name_stub(jvm, frame->pc == jvm->call_stub_return
                            ? "call_stub"
                            : g_bytes_get_data(blob->tables[NAME], NULL));
  } else {
    const PcDesc *description = find_description(blob, offset);
    guint length = description ? read_scopes(jvm, blob, description->scope, places) : 0;
    id = opf_vm_add_frame(jvm->builder, length ? places : &(OpfVmPlace){blob->row}, MAX(length, 1));
  }
  opf_id_map_set(&blob->frames, offset, id);
  return id;
}

static gboolean is_interpreter(const OpfHotspot *jvm, guint64 address)
{
  return address - jvm->interpreter < jvm->interpreter_size;
}

static gboolean may_return_to(OpfHotspot *jvm, guint64 address)
{
  return is_interpreter(jvm, address) || find_blob(jvm, address - 1);
}

static gboolean read_slot(const OpfVmFrame *frame, guint64 address, guint64 *word)
{
  return frame->read_stack(frame->stack, address, word);
}

static gboolean is_on_stack(const OpfVmFrame *frame, guint64 address)
{
  return address - frame->sp < LARGEST_STACK && address % WORD == 0;
}

/* Steps out of a frame that ends at `end` with the return address, and before that has the caller's
 * frame pointer if it `has_fp`. */
static gboolean leave(const OpfVmFrame *frame, guint64 end, gboolean has_fp, OpfVmStep *step)
{
  step->sp = end;
  step->fp = frame->fp;
  if (end > frame->sp && is_on_stack(frame, end) && read_slot(frame, end - WORD, &step->pc) &&
      (!has_fp || read_slot(frame, end - 2 * WORD, &step->fp)))
    return TRUE;
  step->pc = 0;
  return FALSE;
}

static gboolean leave_checked(OpfHotspot *jvm, const OpfVmFrame *frame, guint64 end,
                              gboolean has_fp, OpfVmStep *step)
{
  if (leave(frame, end, has_fp, step) && may_return_to(jvm, step->pc))
    return TRUE;
  step->pc = 0;
  return FALSE;
}

static OpfVmStep step_interpreted(OpfHotspot *jvm, const OpfVmFrame *frame)
{
  OpfVmStep step = {OPF_NONE};
  guint64 address, bytecode = 0, caller_sp;
  OpfPiece *method = is_on_stack(frame, frame->fp - SLOT_METHOD) &&
                             read_slot(frame, frame->fp - SLOT_METHOD, &address)
                         ? opf_hotspot_method(&jvm->methods, address)
                         : NULL;

  if (!method) {
    step.frame = name_stub(jvm, "Interpreter");
    /* While a frame is built, its caller's stack pointer is in r13. */
    if (!frame->interrupted || !is_on_stack(frame, frame->r13))
      return step;
    if (frame->fp < frame->r13 ? leave_checked(jvm, frame, frame->fp + 2 * WORD, TRUE, &step)
                               : leave_checked(jvm, frame, frame->sp + WORD, FALSE, &step))
      step.sp = MAX(step.sp, frame->r13);
    return step;
  }
  /* The frame's own copy is brought up to date only before a call. */
  if (frame->interrupted && frame->r13 - method->code < method->code_size)
    bytecode = frame->r13;
  else if (is_on_stack(frame, frame->fp - SLOT_BYTECODE))
    read_slot(frame, frame->fp - SLOT_BYTECODE, &bytecode);

  guint32 index =
      bytecode - method->code < method->code_size ? (guint32)(bytecode - method->code) : 0;
  if ((step.frame = opf_id_map_get(&method->frames, index)) == OPF_NONE) {
    OpfVmPlace place = {method->row, opf_hotspot_line(&jvm->methods, method, index)};
    step.frame = opf_vm_add_frame(jvm->builder, &place, 1);
    opf_id_map_set(&method->frames, index, step.frame);
  }
  /* The frame has grown into its caller's, to make room for arguments and variables. */
  if (leave(frame, frame->fp + 2 * WORD, TRUE, &step) &&
      read_slot(frame, frame->fp - SLOT_CALLER_SP, &caller_sp) && is_on_stack(frame, caller_sp))
    step.sp = MAX(step.sp, caller_sp);
  return step;
}

static gboolean begins_with(const guint8 *code, const char *bytes)
{
  return memcmp(code, bytes, strlen(bytes)) == 0;
}

/* How much of its frame a method has at an instruction of its prologue or its epilogue. */
static guint64 present_size(const OpfHotspot *jvm, const OpfPiece *blob, guint64 pc,
                            gboolean *has_fp)
{
  guint8 code[LONGEST_PROLOGUE + 8] = {0};
  const guint8 *at = code + LONGEST_PROLOGUE;

  opf_remote_read(jvm->remote, pc - LONGEST_PROLOGUE, code, sizeof code);
  *has_fp = TRUE;
  if (pc - blob->code < blob->frame_complete) {
    /* push %rbp, perhaps with mov %rsp,%rbp */
    if (at[-1] == 0x55 || begins_with(at - 4, "\x55\x48\x8b\xec"))
      return 2 * WORD;
    /* sub $size,%rsp; one compiler saves the frame pointer only after it */
    for (const guint8 *sub = at - 4; sub > code && pc - (guint64)(at - sub) >= blob->code; sub--) {
      if (begins_with(sub, "\x48\x83\xec") || begins_with(sub, "\x48\x81\xec")) {
        *has_fp = !begins_with(at, "\x48\x89\x6c\x24") && !begins_with(at, "\x48\x89\xac\x24");
        return blob->frame_size;
      }
    }
    *has_fp = FALSE;
    return WORD;
  }
  /* pop %rbp; then a comparison and a jump that poll for a safepoint; then ret */
  if (*at == 0x5d)
    return 2 * WORD;
  *has_fp = !(*at == 0xc3 || (at[-1] == 0x5d && begins_with(at, "\x49\x3b")) ||
              (begins_with(at, "\x0f\x87") && at[6] == 0xc3));
  return *has_fp ? blob->frame_size : WORD;
}

static OpfVmStep step_compiled(OpfHotspot *jvm, OpfPiece *blob, const OpfVmFrame *frame)
{
  OpfVmStep step = {name_compiled(jvm, blob, frame)};
  guint64 size = blob->frame_size;
  gboolean has_fp = TRUE;

  if (!frame->interrupted) {
    leave(frame, size ? frame->sp + size : frame->fp + 2 * WORD, TRUE, &step);
    return step;
  }
  guint64 present = size ? present_size(jvm, blob, frame->pc, &has_fp) : 0;
  if (leave_checked(jvm, frame, frame->sp + present, has_fp, &step))
    return step;
  /* A stub has no frame, or one with a frame pointer. */
  if (!leave_checked(jvm, frame, frame->sp + WORD, FALSE, &step) && size == 0)
    leave_checked(jvm, frame, frame->fp + 2 * WORD, TRUE, &step);
  return step;
}

OpfVmStep opf_hotspot_step(OpfHotspot *jvm, const OpfVmFrame *frame)
{
  if (!frame->is_generated)
    return (OpfVmStep){OPF_NONE};
  if (!jvm->interpreter || !jvm->call_stub_return)
    find_code_cache(jvm);
  if (is_interpreter(jvm, frame->pc))
    return step_interpreted(jvm, frame);

  OpfPiece *blob = find_blob(jvm, frame->pc - !frame->interrupted);
  return blob ? step_compiled(jvm, blob, frame) : (OpfVmStep){OPF_NONE};
}
