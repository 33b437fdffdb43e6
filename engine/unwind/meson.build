engine_sources += files(
  'aarch64.c',
  'cfi.c',
  'expression.c',
  'registers.c',
  'table.c',
  'unwind.c',
  'x86.c',
)
