#include "formats/pprof/mapping.h"

static void prepare(OpfNaming *naming, OpfPprofMapping *mapping)
{
  const OpfReadOptions *options = naming->import->options;
  const char *path =
      mapping->is_program && options->executable ? options->executable : mapping->path;
  g_autoptr(GError) error = NULL;
  g_autoptr(OpfBinary) binary =
      opf_naming_find(options, naming->locator, path, mapping->build_id, mapping->is_local, &error);

  if (!binary || !opf_binary_mapping_bias(binary, mapping->start, mapping->end - mapping->start,
                                          mapping->offset, &mapping->bias))
    mapping->bias = mapping->start - mapping->offset;
  mapping->module = opf_naming_add_module(naming, binary ? opf_binary_path(binary) : mapping->path,
                                          mapping->build_id, binary, error);
  mapping->is_prepared = TRUE;
}

OpfFrameId opf_pprof_unnamed_frame(OpfNaming *naming, OpfPprofMapping *mapping, guint64 address)
{
  if (!mapping)
    return opf_naming_frame(naming, opf_builder_no_module(naming->import->builder), address);
  if (!mapping->is_prepared)
    prepare(naming, mapping);
  return opf_naming_frame(naming, mapping->module, address - mapping->bias);
}
