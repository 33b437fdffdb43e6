#include "perf/stacks.h"

#define WORD sizeof(guint64)
/* A record has less than 64 KiB, and a frame takes four bytes of that at least. */
#define MOST_FRAMES 32768
#define KERNEL_DEFAULT_CHAIN_DEPTH 127
#define N_MEMOS 8
#define ROOT_FRAME_BYTES 256
#define MEMO_DEPTH 256
#define NO_KEY G_MAXUINT32

typedef enum {
  SPACE_USER,
  SPACE_KERNEL,
  SPACE_GUEST,
} Space;

/* A recent stack, root first. The next one of the same thread mostly begins alike. */
typedef struct {
  OpfStack rows[MEMO_DEPTH];
  OpfStackId ids[MEMO_DEPTH];
} Memo;

struct OpfStacks {
  OpfBuilder *builder;
  const OpfPerfHost *host;
  OpfImages *images;
  OpfTasks *tasks;

  OpfLiveProcess *process;
  guint64 time;
  gboolean truncated;
  guint n_frames;
  OpfFrameId frames[MOST_FRAMES]; /* the innermost first */
  OpfUnwoundFrame unwound[MOST_FRAMES];
  Memo memos[N_MEMOS];
};

OpfStacks *opf_stacks_new(OpfBuilder *builder, const OpfPerfHost *host, OpfImages *images,
                          OpfTasks *tasks)
{
  OpfStacks *stacks = g_new0(OpfStacks, 1);
  stacks->builder = builder;
  stacks->host = host;
  stacks->images = images;
  stacks->tasks = tasks;
  memset(stacks->memos, 0xff, sizeof stacks->memos);
  return stacks;
}

void opf_stacks_free(OpfStacks *stacks)
{
  g_free(stacks);
}

static guint room(const OpfStacks *stacks)
{
  guint depth = stacks->host->max_depth;
  return (depth ? MIN(depth, MOST_FRAMES) : MOST_FRAMES) - stacks->n_frames;
}

static OpfMap *find_map(const OpfStacks *stacks, guint64 address)
{
  return stacks->process ? opf_address_space_find(stacks->process->space, address) : NULL;
}

static OpfFrameId user_frame(OpfStacks *stacks, OpfMap *map, guint64 address, guint32 key)
{
  if (!map)
    return opf_images_unknown_frame(stacks->images);
  if (!map->image)
    return opf_jit_frame(opf_tasks_jit(stacks->tasks, stacks->process), address, stacks->time);
  return opf_images_frame(stacks->images, map, address, key);
}

static void push(OpfStacks *stacks, Space space, guint64 address)
{
  if (room(stacks) == 0) {
    stacks->truncated = TRUE;
    return;
  }
  OpfMap *map = space == SPACE_USER ? find_map(stacks, address) : NULL;
  stacks->frames[stacks->n_frames++] = space == SPACE_KERNEL
                                           ? opf_images_kernel_frame(stacks->images, address)
                                           : user_frame(stacks, map, address, NO_KEY);
}

static Space space_of_sample(const OpfPerfRecord *record)
{
  switch (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
  case PERF_RECORD_MISC_KERNEL:
    return SPACE_KERNEL;
  case PERF_RECORD_MISC_USER:
  case PERF_RECORD_MISC_CPUMODE_UNKNOWN:
    return SPACE_USER;
  default:
    return SPACE_GUEST;
  }
}

/* Pushes the kernel's part of the call chain, and up to `n_user` frames of the rest. */
static void push_callchain(OpfStacks *stacks, const OpfPerfRecord *record, guint n_user)
{
  guint limit = record->source->attr.sample_max_stack;
  OpfCursor chain = record->sample.callchain;
  Space space = space_of_sample(record);
  gboolean is_caller = FALSE;
  guint length = 0;

  while (opf_cursor_left(&chain) >= WORD) {
    guint64 address = opf_cursor_u64(&chain);
    if (address >= (guint64)PERF_CONTEXT_MAX) {
      space = address == (guint64)PERF_CONTEXT_KERNEL ? SPACE_KERNEL
              : address == (guint64)PERF_CONTEXT_USER ? SPACE_USER
                                                      : SPACE_GUEST;
      is_caller = FALSE;
      continue;
    }
    if (space == SPACE_USER && n_user-- == 0)
      return;
    if (address != 0 || !is_caller)
      push(stacks, space, address - is_caller);
    is_caller = TRUE;
    length++;
  }
  stacks->truncated |= length == (limit ? limit : KERNEL_DEFAULT_CHAIN_DEPTH);
}

static void push_branches(OpfStacks *stacks, OpfCursor branches)
{
  while (opf_cursor_left(&branches) > 0) {
    push(stacks, SPACE_USER, opf_cursor_u64(&branches));
    opf_cursor_take(&branches, 2 * WORD);
  }
}

static gboolean find_code(guint64 address, OpfCodeRange *range, gpointer data)
{
  OpfStacks *stacks = data;
  OpfMap *map = find_map(stacks, address);

  if (map)
    opf_images_range(stacks->images, map, range);
  return map != NULL;
}

static void push_frames(OpfStacks *stacks, const OpfUnwinder *unwinder)
{
  for (guint i = 0; i < unwinder->n_frames; i++) {
    const OpfUnwoundFrame *frame = &stacks->unwound[i];
    stacks->frames[stacks->n_frames++] =
        user_frame(stacks, frame->owner, frame->address, frame->key);
  }
}

static void push_unwound(OpfStacks *stacks, const OpfRegisters *registers, const OpfCursor *copy)
{
  OpfUnwinder unwinder = {find_code, stacks, stacks->unwound, room(stacks), stacks->host->live};

  /* In exec and exit the registers are still those of a program that is gone. */
  if (stacks->n_frames > 0 && !find_map(stacks, registers->pc))
    return;
  if (unwinder.capacity == 0) {
    stacks->truncated = TRUE;
    return;
  }
  stacks->truncated |=
      opf_unwind(&unwinder, registers, copy->at, opf_cursor_left(copy)) != OPF_UNWIND_ROOT;
  push_frames(stacks, &unwinder);
}

static gboolean read_registers(const OpfStacks *stacks, const OpfPerfRecord *record,
                               OpfRegisters *registers)
{
  const struct perf_event_attr *attr = &record->source->attr;
  OpfCursor words = record->sample.registers;
  guint64 values[64];

  if (!(attr->sample_type & PERF_SAMPLE_STACK_USER) || !record->sample.registers_abi)
    return FALSE;
  for (guint i = 0; opf_cursor_left(&words) > 0; i++)
    values[i] = opf_cursor_u64(&words);
  return opf_registers_from_perf(registers, stacks->host->machine, record->sample.registers_abi,
                                 attr->sample_regs_user, values);
}

static OpfStackId intern(OpfStacks *stacks, Memo *memo)
{
  OpfStackId stack = stacks->truncated ? opf_builder_truncated_root(stacks->builder) : OPF_NONE;

  for (guint depth = 0; depth < stacks->n_frames; depth++) {
    OpfStack row = {stack, stacks->frames[stacks->n_frames - 1 - depth]};
    guint slot = depth % MEMO_DEPTH;
    if (memo->rows[slot].parent != row.parent || memo->rows[slot].frame != row.frame) {
      memo->rows[slot] = row;
      memo->ids[slot] = opf_builder_stack(stacks->builder, row.parent, row.frame);
    }
    stack = memo->ids[slot];
  }
  return stack;
}

OpfStackId opf_stacks_add(OpfStacks *stacks, OpfLiveProcess *process, const OpfPerfRecord *record)
{
  const OpfPerfSample *sample = &record->sample;
  const struct perf_event_attr *attr = &record->source->attr;
  OpfRegisters registers;
  gboolean unwinds = read_registers(stacks, record, &registers);
  gboolean has_branch_stack = !unwinds &&
                              (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) &&
                              opf_cursor_left(&sample->branches) > 0;
  Space space = space_of_sample(record);

  stacks->process = process;
  stacks->time = record->time;
  stacks->truncated = FALSE;
  stacks->n_frames = 0;

  push_callchain(stacks, record, unwinds ? 0 : has_branch_stack ? 1 : G_MAXUINT);
  if (stacks->n_frames == 0 && sample->has_ip && !(unwinds && space == SPACE_USER))
    push(stacks, space, sample->ip);
  if (unwinds)
    push_unwound(stacks, &registers, &sample->stack);
  else if (has_branch_stack)
    push_branches(stacks, sample->branches);
  return intern(stacks, &stacks->memos[record->tid % N_MEMOS]);
}

OpfStackId opf_stacks_add_place(OpfStacks *stacks, OpfLiveProcess *process,
                                const OpfPerfPlace *place, guint64 *stack_end)
{
  OpfMap *map = opf_address_space_find(process->space, place->pc);
  const OpfBinary *binary = map ? opf_images_binary(stacks->images, map) : NULL;
  OpfRegisters registers;

  stacks->process = process;
  stacks->time = place->time;
  stacks->truncated = FALSE;
  stacks->n_frames = 0;
  *stack_end = place->sp + place->stack_size;
  if (place->without_callers ||
      !opf_registers_from_place(&registers,
                                binary ? opf_binary_machine(binary) : stacks->host->machine,
                                place->sp, place->pc)) {
    push(stacks, SPACE_USER, place->pc);
    stacks->truncated = !place->without_callers;
    return intern(stacks, &stacks->memos[place->tid % N_MEMOS]);
  }

  OpfUnwinder unwinder = {find_code, stacks, stacks->unwound, room(stacks), stacks->host->live};
  OpfUnwindEnd end = opf_unwind(&unwinder, &registers, place->stack, place->stack_size);
  push_frames(stacks, &unwinder);
  stacks->truncated = end != OPF_UNWIND_ROOT;
  if (end == OPF_UNWIND_ROOT || end == OPF_UNWIND_OUT_OF_STACK)
    *stack_end = end == OPF_UNWIND_ROOT ? unwinder.last_sp + ROOT_FRAME_BYTES : G_MAXUINT64;
  return intern(stacks, &stacks->memos[place->tid % N_MEMOS]);
}
