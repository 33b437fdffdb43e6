#include "symbols/jit/rows.h"

OpfFileId opf_vm_add_file(OpfBuilder *builder, const char *module, OpfFile file)
{
  OpfModule row = {.path = module,
                   .kind = OPF_MODULE_SCRIPT,
                   .flags = OPF_MODULE_EXAMINED | OPF_MODULE_HAS_SYMBOLS | OPF_MODULE_HAS_LINES |
                            (file.flags & OPF_FILE_OWN ? OPF_MODULE_OWN : 0)};

  file.module = opf_builder_add(builder, OPF_TABLE_MODULES, &row);
  return opf_builder_add(builder, OPF_TABLE_FILES, &file);
}

OpfFunctionId opf_vm_add_function(OpfBuilder *builder, const char *name, OpfFileId file,
                                  guint32 line)
{
  const OpfFile *row = opf_builder_row(builder, OPF_TABLE_FILES, file);
  return opf_builder_add(builder, OPF_TABLE_FUNCTIONS,
                         &(OpfFunction){name, row->module, file, line});
}

OpfFrameId opf_vm_add_frame(OpfBuilder *builder, const OpfVmPlace *places, guint n_places)
{
  OpfFrame frame = {OPF_NO_ADDRESS, OPF_NONE, OPF_NONE};

  for (guint i = n_places; i-- > 0;) {
    const OpfFunction *function = opf_builder_row(builder, OPF_TABLE_FUNCTIONS, places[i].function);
    OpfLocation location = {places[i].function, function->file, places[i].line, frame.location};

    if (frame.module == OPF_NONE)
      frame.module = function->module;
    frame.location = opf_builder_add(builder, OPF_TABLE_LOCATIONS, &location);
  }
  return opf_builder_add(builder, OPF_TABLE_FRAMES, &frame);
}
