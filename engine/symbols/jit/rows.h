/* Puts a virtual machine's functions into the profile. Private to engine/symbols/jit. */
#pragma once

#include "model/builder.h"

typedef struct {
  OpfFunctionId function;
  guint32 line; /* 0 if unknown */
} OpfVmPlace;

/* `file` needs no module: its module is the one with the path `module`. */
OpfFileId opf_vm_add_file(OpfBuilder *builder, const char *module, OpfFile file);

OpfFunctionId opf_vm_add_function(OpfBuilder *builder, const char *name, OpfFileId file,
                                  guint32 line);

/* The frame of `places`, each of which is inlined into the next. There is at least one. */
OpfFrameId opf_vm_add_frame(OpfBuilder *builder, const OpfVmPlace *places, guint n_places);
