/* How to get from one address's frame to its caller's. Private to engine/unwind. */
#pragma once

#include "base/column.h"
#include "base/id-map.h"
#include "symbols/elf/frame-index.h"
#include "unwind/lessons.h"
#include "unwind/registers.h"
#include "unwind/table.h"

typedef enum {
  OPF_RULE_NONE,    /* the binary does not say */
  OPF_RULE_STUB,    /* nor here, but the code has no frame of its own: a PLT */
  OPF_RULE_ROOT,    /* there is no caller */
  OPF_RULE_SWITCH,  /* the caller is on another stack */
  OPF_RULE_SIMPLE,  /* the CFA is a register plus an offset, and all is saved at offsets from it */
  OPF_RULE_GENERAL, /* any other call frame information */
  OPF_RULE_SIGNAL,  /* the same, but the "caller" was interrupted and made no call */
} OpfRuleKind;

typedef enum {
  OPF_SAVED_NOT, /* the caller's value is still in the register */
  OPF_SAVED_UNDEFINED,
  OPF_SAVED_AT_OFFSET,
  OPF_SAVED_IS_OFFSET,
  OPF_SAVED_IN_REGISTER,
  OPF_SAVED_AT_EXPRESSION,
  OPF_SAVED_IS_EXPRESSION,
} OpfSavedKind;

typedef struct {
  gint32 operand; /* an offset from the CFA, a register, or an index of the table's expressions */
  guint16 number;
  guint16 kind; /* OpfSavedKind */
} OpfSaved;

#define OPF_CFA_EXPRESSION 0xff

typedef struct {
  gint32 cfa_operand;  /* an offset, or an index of the table's expressions */
  guint32 first_saved; /* in the table's `saved` */
  guint8 n_saved;
  guint8 cfa_register; /* or OPF_CFA_EXPRESSION */
  guint8 return_register;
  guint8 kind; /* OpfRuleKind */
} OpfRule;

typedef struct {
  guint64 address;
  guint32 key_plus_one; /* 0 in an empty place */
  OpfRule rule;
} OpfCallRule;

#define OPF_CALL_RULE_BITS 13

/* The function that a call leads to. Its size is 0 unless the call is a direct one. */
typedef struct {
  guint64 start;
  guint32 size;
  gboolean is_known;
} OpfCallee;

typedef struct OpfTraced OpfTraced;

struct OpfUnwindTable {
  /* The rules at recent calls, by a hash of the address. Calls are few beside the addresses that
   * get sampled, and here a step finds one in a single line of the processor's cache. */
  OpfCallRule *calls;
  OpfIdMap keys;           /* from addresses to `rules` */
  OpfColumn rules;         /* OpfRule */
  OpfColumn saved;         /* OpfSaved */
  OpfIdMap saved_lists;    /* from a hash of a rule's list to where it begins */
  OpfColumn expressions;   /* OpfCursor */
  OpfColumn callees;       /* OpfCallee, by the key of the call */
  OpfIdMap tail_jumps;     /* by a hash of a function and of an address that it may lead to */
  OpfIdMap frame_pointers; /* from addresses to OpfFramePointer */
  OpfBinary *binary;       /* NULL for generated code, which has only traced rules */
  OpfLessons *lessons;     /* likewise */
  OpfFrameIndex *frames;
  gboolean is_go;
  OpfMachineCode *code;
  OpfTraced *traced; /* or NULL */
};

/* Works out the rule at an address of the file, and returns its index. */
guint32 opf_unwind_table_add_rule(OpfUnwindTable *table, guint64 address);

static inline guint32 opf_unwind_table_key(OpfUnwindTable *table, guint64 address)
{
  guint32 key = opf_id_map_get(&table->keys, address);
  return G_LIKELY(key != OPF_NONE) ? key : opf_unwind_table_add_rule(table, address);
}

/* Valid until the next rule is added. */
static inline const OpfRule *opf_unwind_table_rule(OpfUnwindTable *table, guint64 address)
{
  guint32 key = opf_unwind_table_key(table, address);
  return (const OpfRule *)table->rules.data + key;
}

/* Runs an entry's programs up to `address`. The kind is OPF_RULE_NONE if they make no sense. */
OpfRule opf_cfi_run(OpfUnwindTable *table, const OpfFde *fde, guint64 address);
