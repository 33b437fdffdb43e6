/* The state of one stack being followed, and what differs between machines. Private to
 * engine/unwind. */
#pragma once

#include "base/cursor.h"
#include "base/limits.h"
#include "unwind/rule.h"
#include "unwind/unwind.h"

#define OPF_RECENT_RANGES 4
/* What a function may keep, or has just popped, below the stack pointer. No copy has it. */
#define OPF_RED_ZONE_BYTES 256
/* x86 has no register of this number. It stands for a word that a rule reads from the red zone. */
#define OPF_RED_ZONE_REGISTER 31
/* An address this far above the stack pointer is taken to be on no stack at all. */
#define OPF_PLAUSIBLE_STACK_BYTES (64 * OPF_MIB)

typedef enum {
  OPF_CARE_NONE,   /* call frame information is believed */
  OPF_CARE_CHECK,  /* each return address must fit its callee */
  OPF_CARE_REPAIR, /* the same, and where one does not, the instructions are asked */
} OpfCare;

typedef struct {
  OpfRegisters registers;
  gboolean interrupted;   /* `pc` is the next instruction to run, and no return address */
  gboolean sp_is_a_guess; /* a frame pointer step on AArch64 gives only a lower bound */
  gboolean is_inferred;   /* some step so far was likely, but not proven */
  guint64 checked_return, checked_callee; /* the last pair that was found to fit */
  OpfCare care;
  OpfUnwindEnd end;          /* why the last step failed */
  guint missing;             /* the register for lack of which it did, or OPF_NO_REGISTER */
  guint64 unread;            /* the last address that could not be read */
  gboolean ended_at_planted; /* the root is an address that no call has pushed */

  const guint8 *stack;
  guint64 stack_start;
  gsize stack_size;
  guint word_size;

  OpfUnwinder *unwinder;
  OpfCodeRange recent[OPF_RECENT_RANGES];
  guint n_found;
} OpfWalk;

/* What a step changes of a walk. */
typedef struct {
  OpfRegisters registers;
  gboolean interrupted, sp_is_a_guess, is_inferred;
} OpfPlace;

typedef enum {
  OPF_CALL_NONE,
  OPF_CALL_UNREADABLE,
  OPF_CALL_COMPUTED,
  OPF_CALL_DIRECT,
  OPF_CALL_IN_SLOT,
} OpfCallKind;

typedef struct {
  OpfCallKind kind;
  guint64 target;           /* or its slot */
  gboolean may_be_computed; /* the same bytes also end a call through a register */
} OpfCall;

struct OpfArchitecture {
  const OpfInstructionSet *instructions;
  guint pc; /* DWARF's number */
  guint64 code_mask;
  guint perf_pc;
  guint8 from_perf[OPF_N_REGISTERS]; /* DWARF's number plus one, or 0 */

  /* Steps out of code without a rule that is known by its looks: a stub, the return from a signal
   * handler, or the start of a thread, at which it ends the walk as whole. */
  gboolean (*leave_known_code)(OpfWalk *walk, OpfRuleKind kind);

  /* Steps out of a function that seems to have no frame, when its instructions did not tell. */
  gboolean (*leave_frameless)(OpfWalk *walk);

  /* The call instruction that ends at `address`. */
  OpfCall (*call_before)(OpfWalk *walk, guint64 address);

  /* Whether the code at `address` returns from a signal handler. */
  gboolean (*is_signal_return)(OpfWalk *walk, guint64 address);

  /* Takes the signature off a return address. NULL if they are never signed. */
  guint64 (*strip)(OpfWalk *walk, guint64 word);
};

extern const OpfArchitecture opf_x86_64, opf_i386, opf_aarch64;

/* Notes why the walk is over, and returns FALSE. */
static inline gboolean opf_walk_end(OpfWalk *walk, OpfUnwindEnd end)
{
  walk->end = end;
  return FALSE;
}

/* Notes the register that a step needs, and returns FALSE. */
static inline gboolean opf_walk_miss(OpfWalk *walk, guint number)
{
  walk->missing = number;
  return FALSE;
}

static inline OpfPlace opf_walk_place(const OpfWalk *walk)
{
  return (OpfPlace){walk->registers, walk->interrupted, walk->sp_is_a_guess, walk->is_inferred};
}

static inline void opf_walk_return_to(OpfWalk *walk, const OpfPlace *place)
{
  walk->registers = place->registers;
  walk->interrupted = place->interrupted;
  walk->sp_is_a_guess = place->sp_is_a_guess;
  walk->is_inferred = place->is_inferred;
}

static inline const OpfInstructionSet *opf_walk_instructions(const OpfWalk *walk)
{
  return walk->registers.architecture->instructions;
}

static inline guint64 opf_walk_sp(const OpfWalk *walk)
{
  return walk->registers.values[opf_walk_instructions(walk)->sp];
}

/* An address inside the instruction that the frame is at: in a caller, the call. */
static inline guint64 opf_walk_address(const OpfWalk *walk)
{
  return walk->registers.pc - !walk->interrupted;
}

/* The address that a word stands for if it is a return address. */
static inline guint64 opf_walk_return_address(OpfWalk *walk, guint64 word)
{
  const OpfArchitecture *architecture = walk->registers.architecture;
  return architecture->strip ? architecture->strip(walk, word) : word & architecture->code_mask;
}

static inline gboolean opf_walk_follows_call(OpfWalk *walk, guint64 address)
{
  return walk->registers.architecture->call_before(walk, address).kind > OPF_CALL_UNREADABLE;
}

static inline gboolean opf_code_range_has_file(const OpfCodeRange *range)
{
  return range->table && range->table->binary;
}

static inline gboolean opf_walk_knows(const OpfWalk *walk, guint64 number)
{
  return number < OPF_N_REGISTERS && (walk->registers.known >> number & 1);
}

static inline void opf_walk_set(OpfWalk *walk, guint number, guint64 value)
{
  walk->registers.values[number] = value;
  walk->registers.known |= 1U << number;
}

/* Whether `address` is in the copy, or might have been in a larger one. */
static inline gboolean opf_walk_may_be_stack(const OpfWalk *walk, guint64 address)
{
  return address - walk->stack_start < OPF_PLAUSIBLE_STACK_BYTES;
}

static inline gboolean opf_walk_is_in_red_zone(const OpfWalk *walk, guint64 address)
{
  return walk->stack_start - address - 1 < OPF_RED_ZONE_BYTES;
}

/* The word at an address outside the copy; or NULL, with the walk's `end` set. */
const guint8 *opf_walk_read_beyond(OpfWalk *walk, guint64 address);

/* A word of the stack. */
static inline gboolean opf_walk_read(OpfWalk *walk, guint64 address, guint64 *value)
{
  guint64 offset = address - walk->stack_start;
  const guint8 *bytes =
      G_LIKELY(offset < walk->stack_size && walk->stack_size - offset >= walk->word_size)
          ? walk->stack + offset
          : opf_walk_read_beyond(walk, address);
  if (G_UNLIKELY(!bytes))
    return FALSE;

  if (walk->word_size == 8) {
    memcpy(value, bytes, 8);
    *value = GUINT64_FROM_LE(*value);
  } else {
    guint32 half;
    memcpy(&half, bytes, 4);
    *value = GUINT32_FROM_LE(half);
  }
  return TRUE;
}

/* The executable mapping at `address`, or NULL. Valid until the next call. */
const OpfCodeRange *opf_walk_find_code(OpfWalk *walk, guint64 address);

/* `size` bytes of machine code at a run-time address, up to an instruction's length; or NULL. */
const guint8 *opf_walk_code(OpfWalk *walk, guint64 address, gsize size);

gboolean opf_walk_code_is(OpfWalk *walk, guint64 address, const char *bytes, gsize size);

/* Evaluates a DWARF expression. `cfa` (may be NULL) is pushed first. */
gboolean opf_walk_evaluate(OpfWalk *walk, OpfCursor expression, const guint64 *cfa,
                           guint64 *result);
