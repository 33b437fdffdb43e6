engine_includes = include_directories('..', '.')
engine_deps = [
  dependency('gio-unix-2.0', version: '>= 2.74'),
  dependency('libzstd'),
  dependency('threads'),
  dependency('zlib'),
  cc.find_library('m'),
]
engine_sources = []

# Includes point one way: a folder uses only those above it.
subdir('broker')
subdir('base')
subdir('access')
subdir('model')
subdir('capture')
subdir('symbols')
subdir('unwind')
subdir('perf')
subdir('events')
subdir('query')
subdir('formats')
subdir('recorder')

engine = declare_dependency(
  link_with: static_library('opflame-engine', engine_sources,
    include_directories: engine_includes,
    dependencies: engine_deps,
  ),
  include_directories: engine_includes,
  dependencies: engine_deps,
)

subdir('recorder/process')
subdir('cli')
