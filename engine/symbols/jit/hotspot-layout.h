/* Where HotSpot keeps things. It exports tables that describe its own structures, for debuggers.
 * Private to engine/symbols/jit. */
#pragma once

#include "symbols/jit/remote.h"

#define OPF_HOTSPOT_ABSENT G_MAXUINT64

/* Each is an offset, the address of a static field, or without "::" the size of a type. Versions
 * differ, so some have a second name, and the optional ones may be OPF_HOTSPOT_ABSENT. */
#define OPF_HOTSPOT_FIELDS(NEEDED, OPTIONAL)                                                       \
  NEEDED(version, "Abstract_VM_Version::_vm_major_version", "")                                    \
  NEEDED(heaps, "CodeCache::_heaps", "")                                                           \
  NEEDED(array_length, "GrowableArrayBase::_len", "GenericGrowableArray::_len")                    \
  NEEDED(array_data, "GrowableArray<int>::_data", "")                                              \
  NEEDED(heap_memory, "CodeHeap::_memory", "")                                                     \
  NEEDED(heap_map, "CodeHeap::_segmap", "")                                                        \
  NEEDED(heap_shift, "CodeHeap::_log2_segment_size", "")                                           \
  NEEDED(space_low, "VirtualSpace::_low_boundary", "")                                             \
  NEEDED(space_high, "VirtualSpace::_high_boundary", "")                                           \
  NEEDED(block_used, "HeapBlock::Header::_used", "")                                               \
  NEEDED(block_size, "HeapBlock", "")                                                              \
  NEEDED(interpreter, "AbstractInterpreter::_code", "")                                            \
  NEEDED(queue_start, "StubQueue::_stub_buffer", "")                                               \
  NEEDED(queue_size, "StubQueue::_buffer_limit", "")                                               \
  NEEDED(call_stub_return, "StubRoutines::_call_stub_return_address", "")                          \
  NEEDED(blob_name, "CodeBlob::_name", "")                                                         \
  NEEDED(blob_size, "CodeBlob::_size", "")                                                         \
  NEEDED(frame_size, "CodeBlob::_frame_size", "")                                                  \
  NEEDED(frame_complete, "CodeBlob::_frame_complete_offset", "")                                   \
  OPTIONAL(code_begin, "CodeBlob::_code_begin", "")                                                \
  OPTIONAL(code_offset, "CodeBlob::_code_offset", "")                                              \
  OPTIONAL(data_offset, "CodeBlob::_data_offset", "")                                              \
  OPTIONAL(mutable_data, "CodeBlob::_mutable_data", "")                                            \
  OPTIONAL(mutable_size, "CodeBlob::_mutable_data_size", "")                                       \
  OPTIONAL(relocation_size, "CodeBlob::_relocation_size", "")                                      \
  NEEDED(compiled_method, "nmethod::_method", "CompiledMethod::_method")                           \
  NEEDED(compile_id, "nmethod::_compile_id", "")                                                   \
  NEEDED(pcs_offset, "nmethod::_scopes_pcs_offset", "")                                            \
  OPTIONAL(pcs_end_offset, "nmethod::_dependencies_offset", "")                                    \
  OPTIONAL(scopes_begin, "CompiledMethod::_scopes_data_begin", "")                                 \
  OPTIONAL(scopes_offset, "nmethod::_scopes_data_offset", "")                                      \
  OPTIONAL(metadata_offset, "nmethod::_metadata_offset", "")                                       \
  OPTIONAL(immutable_data, "nmethod::_immutable_data", "")                                         \
  OPTIONAL(immutable_size, "nmethod::_immutable_data_size", "")                                    \
  NEEDED(const_method, "Method::_constMethod", "")                                                 \
  NEEDED(const_size, "ConstMethod", "")                                                            \
  NEEDED(constants, "ConstMethod::_constants", "")                                                 \
  NEEDED(whole_size, "ConstMethod::_constMethod_size", "")                                         \
  NEEDED(flags, "ConstMethod::_flags", "ConstMethod::_flags._flags")                               \
  NEEDED(code_size, "ConstMethod::_code_size", "")                                                 \
  NEEDED(name_index, "ConstMethod::_name_index", "")                                               \
  NEEDED(signature_index, "ConstMethod::_signature_index", "")                                     \
  NEEDED(pool_size, "ConstantPool", "")                                                            \
  NEEDED(pool_holder, "ConstantPool::_pool_holder", "")                                            \
  OPTIONAL(pool_file_index, "ConstantPool::_source_file_name_index", "")                           \
  OPTIONAL(class_file_index, "InstanceKlass::_source_file_name_index", "")                         \
  NEEDED(class_name, "Klass::_name", "")                                                           \
  NEEDED(symbol_length, "Symbol::_length", "")                                                     \
  NEEDED(symbol_body, "Symbol::_body", "Symbol::_body[0]")

typedef struct {
#define OPF_MEMBER(member, name, other_name) guint64 member;
  OPF_HOTSPOT_FIELDS(OPF_MEMBER, OPF_MEMBER)
#undef OPF_MEMBER
  guint32 major; /* such as 17 */
} OpfHotspotLayout;

/* `structs` and `types` are the addresses of gHotSpotVMStructs and gHotSpotVMTypes. Returns FALSE
 * for a version that lacks something. */
gboolean opf_hotspot_layout_read(OpfHotspotLayout *layout, OpfRemote *remote, guint64 structs,
                                 guint64 types);

/* A number in the form in which HotSpot packs scopes and lines. */
guint32 opf_hotspot_unpack(const OpfHotspotLayout *layout, OpfCursor *cursor);
