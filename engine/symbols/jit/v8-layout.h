/* Where V8 keeps things. Node exports constants that describe its objects, for debuggers. Private
 * to engine/symbols/jit. */
#pragma once

#include "symbols/elf/binary.h"

#define OPF_V8_ABSENT G_MININT32

/* A member, the start of its symbol's name, and that of a second. Versions differ. */
#define OPF_V8_CONSTANTS(NEEDED, OPTIONAL)                                                         \
  NEEDED(tagged_size, "TaggedSize", "")                                                            \
  NEEDED(map_type, "class_Map__instance_type__", "")                                               \
  NEEDED(type_bytecode, "type_BytecodeArray__", "")                                                \
  NEEDED(type_code, "type_Code__", "")                                                             \
  NEEDED(type_scope, "type_ScopeInfo__", "")                                                       \
  NEEDED(type_script, "type_Script__", "")                                                         \
  NEEDED(type_shared, "type_SharedFunctionInfo__", "")                                             \
  OPTIONAL(type_instructions, "type_InstructionStream__", "")                                      \
  NEEDED(frame_function, "off_fp_function", "")                                                    \
  NEEDED(frame_bytecode, "off_fp_bytecode_array", "")                                              \
  NEEDED(frame_offset, "off_fp_bytecode_offset", "")                                               \
  NEEDED(function_shared, "class_JSFunction__shared__", "")                                        \
  NEEDED(shared_name, "class_SharedFunctionInfo__name_or_scope_info__", "")                        \
  NEEDED(shared_script, "class_SharedFunctionInfo__script_or_debug_info__",                        \
         "class_SharedFunctionInfo__script__")                                                     \
  NEEDED(scope_n_locals, "scopeinfo_idx_ncontextlocals", "")                                       \
  NEEDED(scope_locals, "scopeinfo_idx_first_vars", "")                                             \
  NEEDED(script_name, "class_Script__name__", "")                                                  \
  NEEDED(script_source, "class_Script__source__", "")                                              \
  NEEDED(bytecode_start, "class_BytecodeArray__data__", "")                                        \
  OPTIONAL(bytecode_wrapper, "class_BytecodeArray__wrapper__", "")                                 \
  OPTIONAL(code_wrapper, "class_Code__wrapper__", "")                                              \
  OPTIONAL(code_start, "class_Code__instruction_start__", "")                                      \
  OPTIONAL(optimized_shared, "DeoptimizationDataSharedFunctionInfoIndex",                          \
           "DeoptimizationDataWrappedSharedFunctionInfoIndex")                                     \
  OPTIONAL(optimized_literals, "DeoptimizationDataLiteralArrayIndex", "")                          \
  OPTIONAL(optimized_inlinings, "DeoptimizationDataInliningPositionsIndex", "")

typedef struct {
#define OPF_MEMBER(member, name, other_name) gint64 member;
  OPF_V8_CONSTANTS(OPF_MEMBER, OPF_MEMBER)
#undef OPF_MEMBER
} OpfV8Layout;

gboolean opf_binary_holds_v8(const OpfBinary *binary);

/* Returns FALSE for a version that lacks something, or that compresses its pointers. */
gboolean opf_v8_layout_read(OpfV8Layout *layout, const OpfBinary *binary);
