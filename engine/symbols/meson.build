engine_deps += [
  dependency('capstone', include_type: 'system'),
  dependency('libdeflate'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('liblzma'),
  cc.find_library('iberty'),
]
engine_sources += files(
  'apply.c',
  'backing.c',
  'debuginfod.c',
  'module-files.c',
  'namer.c',
  'resolver.c',
  'revisit.c',
)

subdir('names')
subdir('elf')
subdir('dwarf')
subdir('kernel')
subdir('jit')
