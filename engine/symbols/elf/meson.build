engine_sources += files(
  'binary.c',
  'disassembler.c',
  'disassembly.c',
  'frame-index.c',
  'go.c',
  'layout.c',
  'linkage.c',
  'loaded.c',
  'locator.c',
  'symbol-table.c',
  'unpack.c',
  'vdso.c',
)
