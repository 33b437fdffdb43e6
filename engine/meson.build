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
subdir('preload')
subdir('base')
subdir('access')
subdir('model')
subdir('capture')
subdir('symbols')
subdir('unwind')
subdir('python')
subdir('perf')
subdir('account')
subdir('heap')
subdir('timing')
subdir('events')
subdir('query')
subdir('present')
subdir('formats')
subdir('recorder')

if get_option('b_sanitize') == 'thread'
  engine_sources += files('../tests/support/thread-sanitizer.c')
  foreach name : ['atomic_rc_box_release_full', 'atomic_ref_count_compare', 'atomic_ref_count_dec',
                  'cond_wait', 'cond_wait_until', 'mutex_lock', 'mutex_trylock', 'mutex_unlock',
                  'once_impl', 'once_init_enter', 'once_init_leave', 'thread_pool_free',
                  'thread_pool_new', 'thread_pool_push']
    engine_deps += declare_dependency(link_args: '-Wl,--wrap=g_' + name)
  endforeach
endif

# The file for boards names its static libraries itself, in recorder/remote.
if get_option('board')
  headers = []
  foreach each : engine_deps
    headers += each.partial_dependency(compile_args: true, includes: true, sources: true)
  endforeach
  engine_deps = headers
endif

engine = declare_dependency(
  link_with: static_library('opflame-engine', engine_sources,
    include_directories: engine_includes,
    dependencies: engine_deps,
  ),
  include_directories: engine_includes,
  dependencies: engine_deps,
)

subdir('recorder/remote')
subdir('recorder/process')
subdir('recorder/boot')
subdir('cli')
