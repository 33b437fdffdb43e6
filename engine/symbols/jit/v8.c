#include "symbols/jit/v8.h"

#include "base/limits.h"

#define WORD ((gint64)8)
#define PAGE_BYTES (4 * OPF_KIB)
#define CODE_ALIGNMENT 32
#define LARGEST_CODE (512 * OPF_KIB)
#define LARGEST_CODE_HEADER 256
#define LARGEST_FRAME OPF_MIB
/* How many of an object's first words are searched for a field that versions have moved. */
#define SEARCHED_WORDS 6
#define WEAK_BIT ((guint64)2)

/* A position has a flag, then its character plus one, and then its inlining plus one. */
#define CHARACTER_OF(position) ((gint64)((position) >> 1 & 0x3fffffff) - 1)
#define INLINING_OF(position) ((position) >> 31 & 0xffff)
#define INLINING_BYTES 16

enum {
  POSITIONS,
  INLININGS,
  LITERALS
};

struct OpfV8 {
  OpfV8Heap heap;
  OpfPieces *bytecodes, *codes;
  OpfIdMap interpreter_returns; /* the return addresses that were seen in interpreted functions */
  guint64 code_map; /* the first word of every piece of machine code, once it is known */
};

OpfV8 *opf_v8_new(OpfBuilder *builder, OpfRemote *remote, const OpfV8Layout *layout,
                  gboolean keeps_source)
{
  OpfV8 *v8 = g_new(OpfV8, 1);

  *v8 = (OpfV8){
      {*layout, builder, remote, keeps_source, opf_pieces_new(remote), opf_pieces_new(remote)},
      opf_pieces_new(remote),
      opf_pieces_new(remote)};
  return v8;
}

void opf_v8_free(OpfV8 *v8)
{
  opf_pieces_free(v8->heap.functions);
  opf_pieces_free(v8->heap.scripts);
  opf_pieces_free(v8->bytecodes);
  opf_pieces_free(v8->codes);
  opf_id_map_clear(&v8->interpreter_returns);
  g_free(v8);
}

static gint64 take_signed(OpfCursor *cursor)
{
  guint64 number = opf_cursor_varint(cursor);
  return (gint64)(number >> 1 ^ -(number & 1));
}

/* The position of the last entry up to `offset`, or 0. `end` becomes the last entry's offset. */
static guint64 position_at(GBytes *positions, guint64 offset, guint64 *end)
{
  OpfCursor table = opf_bytes_cursor(positions);
  guint64 at = 0, position = 0, found = 0;

  for (gboolean is_first = TRUE; opf_cursor_left(&table) > 0 && !table.failed; is_first = FALSE) {
    gint64 step = take_signed(&table);
    /* The sign tells statements from expressions. */
    at += (guint64)(step < 0 ? ~step : step);
    position += (guint64)take_signed(&table);
    if (at <= offset || is_first)
      found = position;
  }
  *end = at;
  return found;
}

static guint64 item_of(GBytes *array, guint64 offset)
{
  OpfCursor items = opf_bytes_cursor(array);
  opf_cursor_take(&items, offset);
  return opf_cursor_u64(&items);
}

/* Returns how many places there are, or 0 if they do not lead to the code's own function. */
static guint read_places(OpfV8 *v8, const OpfPiece *code, guint64 position, OpfVmPlace *places)
{
  for (guint length = 0; length < OPF_MAX_INLINE_DEPTH; length++) {
    guint64 inlining = INLINING_OF(position), entry = (inlining - 1) * INLINING_BYTES;
    guint32 literal = inlining ? (guint32)item_of(code->tables[INLININGS], entry + WORD) : OPF_NONE;
    guint64 shared = literal == OPF_NONE
                         ? code->owner
                         : item_of(code->tables[LITERALS], (guint64)literal * WORD) & ~WEAK_BIT;

    places[length] = opf_v8_place(&v8->heap, shared, CHARACTER_OF(position));
    if (places[length].function == OPF_NONE || inlining == 0)
      return places[length].function == code->row ? length + 1 : 0;
    position = item_of(code->tables[INLININGS], entry);
  }
  return 0;
}

/* `offset` is G_MAXUINT64 if it is unknown. */
static OpfFrameId name_place(OpfV8 *v8, OpfPiece *code, guint64 offset)
{
  OpfFrameId id = opf_id_map_get(&code->frames, offset);
  OpfVmPlace places[OPF_MAX_INLINE_DEPTH];
  guint64 end;

  if (id != OPF_NONE)
    return id;
  guint length =
      offset == G_MAXUINT64
          ? 0
          : read_places(v8, code, position_at(code->tables[POSITIONS], offset, &end), places);
  id = opf_vm_add_frame(v8->heap.builder, length ? places : &(OpfVmPlace){code->row},
                        MAX(length, 1));
  opf_id_map_set(&code->frames, offset, id);
  return id;
}

static gboolean refers_to(const OpfV8Heap *heap, guint64 object, guint64 other)
{
  for (gint64 i = 1; i <= SEARCHED_WORDS; i++)
    if (opf_v8_field(heap, object, i * WORD) == other)
      return TRUE;
  return FALSE;
}

/* The slots of a frame that runs bytecode. */
typedef struct {
  guint64 function, bytecode;
  guint64 offset; /* in the first compiler's frames, a vector of the types that it has seen */
} Slots;

/* Directly, or through the code that was compiled from it. */
static gboolean leads_to(const OpfV8Heap *heap, guint64 shared, guint64 bytecode)
{
  guint64 data = opf_v8_field(heap, shared, WORD);
  return data == bytecode || refers_to(heap, data, bytecode);
}

/* Collections may have moved the function since the sample. They keep the program's own stack up
 * to date, where the frame may still be, and they seldom move the vector. Returns 0 if all fails.
 */
static guint64 find_shared(const OpfV8Heap *heap, const OpfVmFrame *frame, const Slots *slots)
{
  const OpfV8Layout *layout = &heap->layout;
  guint64 shared = opf_v8_field(heap, slots->function, layout->function_shared);

  if (leads_to(heap, shared, slots->bytecode))
    return shared;
  guint64 function = opf_remote_word(heap->remote, frame->fp + (guint64)layout->frame_function);
  shared = opf_v8_field(heap, function, layout->function_shared);
  if (leads_to(heap, shared, slots->bytecode))
    return shared;
  for (gint64 i = 1; i <= SEARCHED_WORDS && frame->is_generated; i++) {
    shared = opf_v8_field(heap, slots->offset, i * WORD);
    if (opf_v8_type(heap, shared) == layout->type_shared && leads_to(heap, shared, slots->bytecode))
      return shared;
  }
  return 0;
}

static OpfPiece *add_bytecode(OpfV8 *v8, guint64 bytecode, guint64 shared)
{
  OpfV8Heap *heap = &v8->heap;
  const OpfV8Layout *layout = &heap->layout;
  OpfFunctionId row = shared ? opf_v8_place(heap, shared, -1).function : OPF_NONE;

  if (row == OPF_NONE)
    return NULL;

  /* V8 makes the table only when it needs it, which changes the stamp. */
  gint64 table = (layout->bytecode_wrapper == OPF_V8_ABSENT ? 4 : 3) * WORD;
  return opf_pieces_add(v8->bytecodes,
                        &(OpfPiece){.start = bytecode,
                                    .owner = shared,
                                    .row = row,
                                    .tables = {[POSITIONS] = opf_v8_array(
                                                   heap, opf_v8_field(heap, bytecode, table), 1)},
                                    .stamp_address = bytecode - 1 + WORD,
                                    .stamp_size = OPF_PIECE_STAMP_BYTES});
}

static gboolean read_slot(const OpfVmFrame *frame, gint64 offset, guint64 *word)
{
  guint64 address = frame->fp + (guint64)offset;
  return address - frame->sp < LARGEST_FRAME && frame->read_stack(frame->stack, address, word);
}

/* Left out, a function would seem to have had its calls made by its caller. But the slots of a
 * native frame may hold an old bytecode too, so the frame must return to the interpreter. */
static OpfFrameId name_lost_function(const OpfV8 *v8, const OpfVmFrame *frame)
{
  OpfBuilder *builder = v8->heap.builder;

  if (frame->interrupted || opf_id_map_get(&v8->interpreter_returns, frame->pc) == OPF_NONE)
    return OPF_NONE;
  return opf_builder_named_frame(
      builder, opf_builder_module(builder, "[jit]", NULL, OPF_MODULE_JIT), 0, "[unknown]");
}

/* The interpreter's frames hold their bytecode, and so do those of the first compiler. Code that
 * runs without a frame of its own, as each bytecode's handler does, counts as theirs. */
static OpfFrameId name_unoptimized(OpfV8 *v8, const OpfVmFrame *frame)
{
  const OpfV8Layout *layout = &v8->heap.layout;
  Slots slots;

  if (!read_slot(frame, layout->frame_function, &slots.function) ||
      !opf_v8_is_object(slots.function) ||
      !read_slot(frame, layout->frame_bytecode, &slots.bytecode) ||
      !opf_v8_is_object(slots.bytecode) || !read_slot(frame, layout->frame_offset, &slots.offset))
    return OPF_NONE;
  OpfPiece *code = opf_pieces_find(v8->bytecodes, slots.bytecode);
  if (!code && opf_v8_type(&v8->heap, slots.bytecode) != layout->type_bytecode)
    return OPF_NONE;
  if (!code && !(code = add_bytecode(v8, slots.bytecode, find_shared(&v8->heap, frame, &slots))))
    return name_lost_function(v8, frame);
  if (!frame->interrupted && opf_v8_is_integer(slots.offset))
    opf_id_map_set(&v8->interpreter_returns, frame->pc, TRUE);
  /* Only the interpreter keeps its place, which counts from the tagged pointer. */
  return name_place(v8, code,
                    opf_v8_is_integer(slots.offset)
                        ? (slots.offset >> 32) + 1 - (guint64)layout->bytecode_start
                        : G_MAXUINT64);
}

static gboolean is_code_map(OpfV8 *v8, guint64 word)
{
  const OpfV8Layout *layout = &v8->heap.layout;
  gint64 type =
      layout->type_instructions != OPF_V8_ABSENT ? layout->type_instructions : layout->type_code;

  if (!v8->code_map && opf_v8_is_object(word) &&
      (guint16)opf_v8_field(&v8->heap, word, layout->map_type) == type) {
    /* The map of a map is its own map. */
    guint64 meta = opf_v8_field(&v8->heap, word, 0);
    v8->code_map = meta && opf_v8_field(&v8->heap, meta, 0) == meta ? word : 0;
  }
  return word != 0 && word == v8->code_map;
}

/* The address of the object whose instructions hold `address`, or 0. */
static guint64 find_code_start(OpfV8 *v8, guint64 address)
{
  guint64 words[PAGE_BYTES / sizeof(guint64)], page = 1;

  for (guint64 at = address - address % WORD; address - at < LARGEST_CODE; at -= WORD) {
    if (page != at - at % PAGE_BYTES) {
      page = at - at % PAGE_BYTES;
      if (opf_remote_read(v8->heap.remote, page, words, sizeof words) != sizeof words)
        break;
    }
    if (is_code_map(v8, words[at % PAGE_BYTES / sizeof *words]))
      return at;
  }
  return 0;
}

/* Since Node 20 the instructions and their description are two objects. Returns the description. */
static guint64 find_description(const OpfV8Heap *heap, OpfPiece *code)
{
  guint64 description = 0;

  if (heap->layout.type_instructions == OPF_V8_ABSENT) {
    code->code = code->start + (guint64)heap->layout.code_start;
    return code->start + 1;
  }
  for (gint64 i = 1; i <= SEARCHED_WORDS && !description; i++) {
    guint64 field = opf_v8_field(heap, code->start + 1, i * WORD);
    description = opf_v8_type(heap, field) == heap->layout.type_code ? field : 0;
  }
  for (gint64 i = 1; i <= SEARCHED_WORDS; i++) {
    guint64 field = opf_v8_field(heap, description, i * WORD);
    if (field - code->start < LARGEST_CODE_HEADER && field % CODE_ALIGNMENT == 0)
      code->code = field;
  }
  return code->code ? description : 0;
}

/* Optimized code has a list of what is needed to go back to the interpreter. The first compiler's
 * code has its bytecode in that place, which becomes its owner. */
static void read_optimized(OpfV8 *v8, OpfPiece *code)
{
  OpfV8Heap *heap = &v8->heap;
  const OpfV8Layout *layout = &heap->layout;
  guint64 description = find_description(heap, code);
  gint64 first = (layout->code_wrapper == OPF_V8_ABSENT ? 2 : 1) * WORD;
  guint64 list = opf_v8_field(heap, description, first), end;

  if (opf_v8_type(heap, list) == layout->type_bytecode) {
    code->owner = list;
    return;
  }
  if (opf_v8_field(heap, list, WORD) == 0)
    return;
  code->owner = opf_v8_field(heap, list, (2 + layout->optimized_shared) * WORD);
  if (opf_v8_type(heap, code->owner) != layout->type_shared)
    code->owner = opf_v8_field(heap, code->owner, WORD);
  if ((code->row = opf_v8_place(heap, code->owner, -1).function) == OPF_NONE)
    return;
  code->tables[POSITIONS] = opf_v8_array(heap, opf_v8_field(heap, description, first + WORD), 1);
  code->tables[INLININGS] =
      opf_v8_array(heap, opf_v8_field(heap, list, (2 + layout->optimized_inlinings) * WORD), 1);
  code->tables[LITERALS] =
      opf_v8_array(heap, opf_v8_field(heap, list, (2 + layout->optimized_literals) * WORD), WORD);
  position_at(code->tables[POSITIONS], 0, &end);
  code->end = MAX(code->end, code->code + MIN(end, LARGEST_CODE));
}

/* A piece reaches only as far as its code is known to. Its `row` is OPF_NONE unless it is
 * optimized. */
static OpfPiece *find_code(OpfV8 *v8, guint64 address)
{
  OpfPiece *known = opf_pieces_find(v8->codes, address);

  if (known)
    return known;
  guint64 start = find_code_start(v8, address);
  OpfPiece code = {.start = start ? start : address - address % WORD,
                   .end = (address | (WORD - 1)) + 1,
                   .row = OPF_NONE,
                   .stamp_size = OPF_PIECE_STAMP_BYTES};

  known = start ? opf_pieces_find(v8->codes, start) : NULL;
  if (known && known->start == start) {
    known->end = MAX(known->end, code.end);
    return known;
  }
  code.stamp_address = code.start;
  if (start)
    read_optimized(v8, &code);
  return opf_pieces_add(v8->codes, &code);
}

OpfVmStep opf_v8_step(OpfV8 *v8, const OpfVmFrame *frame)
{
  guint64 address = frame->pc - !frame->interrupted;
  OpfPiece *code = frame->is_generated ? find_code(v8, address) : NULL;
  gboolean is_optimized = code && code->row != OPF_NONE;
  OpfVmStep step = {is_optimized ? name_place(v8, code, address - code->code)
                                 : name_unoptimized(v8, frame)};

  /* The first compiler's code has no frame yet. */
  OpfPiece *bytecode = code && !is_optimized ? opf_pieces_find(v8->bytecodes, code->owner) : NULL;
  if (bytecode && step.frame == OPF_NONE)
    return (OpfVmStep){name_place(v8, bytecode, G_MAXUINT64)};
  /* Optimized code may be interrupted before it has made its frame, or after it has left it. */
  if (step.frame == OPF_NONE || (is_optimized && frame->interrupted) ||
      !read_slot(frame, 0, &step.fp) || !read_slot(frame, WORD, &step.pc))
    return (OpfVmStep){step.frame};
  step.sp = frame->fp + 2 * WORD;
  return step;
}
