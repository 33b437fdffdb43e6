/* Interprets call frame programs, as section 6.4 of DWARF 5 defines them. */
#include <dwarf.h>

#include "symbols/elf/sections.h"
#include "unwind/rule.h"

/* Compilers remember one state at a time. */
#define AARCH64_LINK 30
#define AARCH64_SP 31
#define REMEMBERED_STATES 8

/* An expression is kept as the offset of its length from the start of the entry's program. */
typedef struct {
  guint8 cfa_register;
  gint32 cfa_operand;
  guint8 kinds[OPF_N_REGISTERS];
  gint32 operands[OPF_N_REGISTERS];
} Row;

typedef struct {
  const OpfFde *fde;
  guint64 location, wanted;
  Row row, initial;
  Row *remembered;
  guint n_remembered;
} Machine;

static void save(Machine *machine, guint64 number, OpfSavedKind kind, guint64 operand)
{
  if (number < OPF_N_REGISTERS) {
    machine->row.kinds[number] = kind;
    machine->row.operands[number] = (gint32)operand;
  }
}

static void restore(Machine *machine, guint64 number)
{
  if (number < OPF_N_REGISTERS)
    save(machine, number, machine->initial.kinds[number], machine->initial.operands[number]);
}

static guint64 skip_expression(const Machine *machine, OpfCursor *program)
{
  gssize offset = program->at - machine->fde->program.at;
  opf_cursor_take(program, opf_cursor_varint(program));
  program->failed |= offset != (gint32)offset;
  return (guint64)offset;
}

/* The instructions that name a register and say where its value is. */
static gboolean run_register_rule(Machine *machine, guint8 opcode, OpfCursor *program)
{
  guint64 number = opf_cursor_varint(program), factor = machine->fde->data_factor;

  switch (opcode) {
  case DW_CFA_offset_extended:
    save(machine, number, OPF_SAVED_AT_OFFSET, opf_cursor_varint(program) * factor);
    return TRUE;
  case DW_CFA_offset_extended_sf:
    save(machine, number, OPF_SAVED_AT_OFFSET, opf_cursor_signed_varint(program) * factor);
    return TRUE;
  case DW_CFA_GNU_negative_offset_extended:
    save(machine, number, OPF_SAVED_AT_OFFSET, -opf_cursor_varint(program) * factor);
    return TRUE;
  case DW_CFA_val_offset:
    save(machine, number, OPF_SAVED_IS_OFFSET, opf_cursor_varint(program) * factor);
    return TRUE;
  case DW_CFA_val_offset_sf:
    save(machine, number, OPF_SAVED_IS_OFFSET, opf_cursor_signed_varint(program) * factor);
    return TRUE;
  case DW_CFA_register:
    save(machine, number, OPF_SAVED_IN_REGISTER, opf_cursor_varint(program));
    return TRUE;
  case DW_CFA_expression:
    save(machine, number, OPF_SAVED_AT_EXPRESSION, skip_expression(machine, program));
    return TRUE;
  case DW_CFA_val_expression:
    save(machine, number, OPF_SAVED_IS_EXPRESSION, skip_expression(machine, program));
    return TRUE;
  case DW_CFA_undefined:
    save(machine, number, OPF_SAVED_UNDEFINED, 0);
    return TRUE;
  case DW_CFA_same_value:
    save(machine, number, OPF_SAVED_NOT, 0);
    return TRUE;
  case DW_CFA_restore_extended:
    restore(machine, number);
    return TRUE;
  default:
    return FALSE;
  }
}

static gboolean run_cfa_rule(Machine *machine, guint8 opcode, OpfCursor *program)
{
  Row *row = &machine->row;

  if (opcode == DW_CFA_def_cfa_expression) {
    row->cfa_register = OPF_CFA_EXPRESSION;
    row->cfa_operand = (gint32)skip_expression(machine, program);
    return TRUE;
  }
  if (opcode != DW_CFA_def_cfa_offset && opcode != DW_CFA_def_cfa_offset_sf) {
    guint64 number = opf_cursor_varint(program);
    row->cfa_register = (guint8)MIN(number, OPF_N_REGISTERS);
  } else if (row->cfa_register == OPF_CFA_EXPRESSION) {
    row->cfa_register = OPF_N_REGISTERS;
  }
  if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
    row->cfa_operand = (gint32)opf_cursor_varint(program);
  else if (opcode != DW_CFA_def_cfa_register)
    row->cfa_operand = (gint32)(opf_cursor_signed_varint(program) * machine->fde->data_factor);
  return TRUE;
}

static gboolean run_extended(Machine *machine, guint8 opcode, OpfCursor *program)
{
  switch (opcode) {
  case DW_CFA_nop:
  case DW_CFA_AARCH64_negate_ra_state: /* return addresses are always stripped of signatures */
    return TRUE;
  case DW_CFA_GNU_args_size:
    opf_cursor_varint(program);
    return TRUE;
  case DW_CFA_set_loc:
    machine->location = opf_cursor_sized(program, machine->fde->address_size);
    return machine->fde->pointer_encoding == DW_EH_PE_absptr;
  case DW_CFA_advance_loc1:
  case DW_CFA_advance_loc2:
  case DW_CFA_advance_loc4:
    machine->location +=
        opf_cursor_sized(program, 1U << (opcode - DW_CFA_advance_loc1)) * machine->fde->code_factor;
    return TRUE;
  case DW_CFA_remember_state:
    if (machine->n_remembered == REMEMBERED_STATES)
      return FALSE;
    machine->remembered[machine->n_remembered++] = machine->row;
    return TRUE;
  case DW_CFA_restore_state:
    if (machine->n_remembered == 0)
      return FALSE;
    machine->row = machine->remembered[--machine->n_remembered];
    return TRUE;
  case DW_CFA_def_cfa:
  case DW_CFA_def_cfa_sf:
  case DW_CFA_def_cfa_register:
  case DW_CFA_def_cfa_offset:
  case DW_CFA_def_cfa_offset_sf:
  case DW_CFA_def_cfa_expression:
    return run_cfa_rule(machine, opcode, program);
  default:
    return run_register_rule(machine, opcode, program);
  }
}

static gboolean run_program(Machine *machine, OpfCursor program)
{
  while (opf_cursor_left(&program) > 0 && machine->location <= machine->wanted) {
    guint8 opcode = opf_cursor_u8(&program), low = opcode & 0x3f;
    if ((opcode & 0xc0) == DW_CFA_advance_loc)
      machine->location += low * machine->fde->code_factor;
    else if ((opcode & 0xc0) == DW_CFA_offset)
      save(machine, low, OPF_SAVED_AT_OFFSET,
           opf_cursor_varint(&program) * machine->fde->data_factor);
    else if ((opcode & 0xc0) == DW_CFA_restore)
      restore(machine, low);
    else if (!run_extended(machine, opcode, &program))
      return FALSE;
  }
  return !program.failed;
}

static gint32 keep_expression(OpfUnwindTable *table, const OpfFde *fde, gint32 offset)
{
  OpfCursor cursor = fde->program;
  cursor.at += offset;
  cursor.end = MAX(fde->program.end, fde->common_program.end);
  OpfCursor expression = opf_cursor_slice(&cursor, opf_cursor_varint(&cursor));
  OPF_COLUMN_PUSH(&table->expressions, OpfCursor, expression);
  return (gint32)table->expressions.length - 1;
}

/* A binary has few distinct lists, and sharing them keeps them in the processor's cache. */
static void share_saved(OpfUnwindTable *table, OpfRule *rule)
{
  const OpfSaved *all = table->saved.data;
  guint64 hash = rule->n_saved;

  for (gsize i = rule->first_saved; i < table->saved.length; i++)
    hash = opf_hash_mix(hash) ^ opf_id_pair((guint32)all[i].operand, all[i].number);
  guint32 known = opf_id_map_get(&table->saved_lists, hash);
  if (known == OPF_NONE) {
    opf_id_map_set(&table->saved_lists, hash, rule->first_saved);
  } else if (known + rule->n_saved <= rule->first_saved &&
             memcmp(all + known, all + rule->first_saved, rule->n_saved * sizeof *all) == 0) {
    table->saved.length = rule->first_saved;
    rule->first_saved = known;
  }
}

static OpfRule keep_row(OpfUnwindTable *table, const OpfFde *fde, const Row *row)
{
  OpfRule rule = {.cfa_operand = row->cfa_operand,
                  .first_saved = (guint32)table->saved.length,
                  .cfa_register = row->cfa_register,
                  .return_register = (guint8)fde->return_register,
                  .kind = OPF_RULE_SIMPLE};

  if (row->cfa_register == OPF_CFA_EXPRESSION) {
    rule.cfa_operand = keep_expression(table, fde, row->cfa_operand);
    rule.kind = OPF_RULE_GENERAL;
  }
  for (guint8 number = 0; number < OPF_N_REGISTERS; number++) {
    OpfSaved saved = {row->operands[number], number, row->kinds[number]};
    if (saved.kind == OPF_SAVED_NOT)
      continue;
    if (saved.kind == OPF_SAVED_AT_EXPRESSION || saved.kind == OPF_SAVED_IS_EXPRESSION)
      saved.operand = keep_expression(table, fde, saved.operand);
    if (saved.kind != OPF_SAVED_AT_OFFSET)
      rule.kind = OPF_RULE_GENERAL;
    OPF_COLUMN_PUSH(&table->saved, OpfSaved, saved);
    rule.n_saved++;
  }
  if (rule.n_saved > 0)
    share_saved(table, &rule);
  if (fde->is_signal_frame)
    rule.kind = OPF_RULE_SIGNAL;
  return rule;
}

/* On AArch64 the PLT pushes two words before it enters glibc's resolver of names. The resolver's
 * tables leave them out of its frame, and so have the return address above it. */
static void take_in_words_of_plt(const OpfFde *fde, Row *row)
{
  if (fde->return_register != AARCH64_LINK || row->cfa_register != AARCH64_SP ||
      row->kinds[AARCH64_LINK] != OPF_SAVED_AT_OFFSET || row->operands[AARCH64_LINK] != 8 ||
      row->cfa_operand > G_MAXINT16)
    return;
  row->cfa_operand += 16;
  for (guint number = 0; number < OPF_N_REGISTERS; number++)
    if (row->kinds[number] == OPF_SAVED_AT_OFFSET)
      row->operands[number] = (gint32)((guint32)row->operands[number] - 16);
}

OpfRule opf_cfi_run(OpfUnwindTable *table, const OpfFde *fde, guint64 address)
{
  Row remembered[REMEMBERED_STATES];
  Machine machine = {.fde = fde,
                     .location = fde->start,
                     .wanted = address,
                     .row.cfa_register = OPF_N_REGISTERS,
                     .remembered = remembered};

  if (fde->return_register >= OPF_N_REGISTERS || !run_program(&machine, fde->common_program))
    return (OpfRule){.kind = OPF_RULE_NONE};
  machine.initial = machine.row;
  if (!run_program(&machine, fde->program) || machine.row.cfa_register == OPF_N_REGISTERS)
    return (OpfRule){.kind = OPF_RULE_NONE};
  if (machine.row.kinds[fde->return_register] == OPF_SAVED_UNDEFINED)
    return (OpfRule){.kind = OPF_RULE_ROOT};
  take_in_words_of_plt(fde, &machine.row);
  return keep_row(table, fde, &machine.row);
}
