# It runs inside the user's program: libc alone, no sanitizer, and optimised in every build, since
# the operators rely on tail calls. Exceptions pass through it.
opflame_heap_library = shared_library('opflame-heap',
  'allocator.c',
  'lanes.c',
  'next.c',
  'objects.c',
  'operators.c',
  'python.c',
  'reports.c',
  'sampler.c',
  'stack.c',
  'watched.c',
  include_directories: engine_includes,
  c_args: ['-fno-sanitize=all', '-U_FILE_OFFSET_BITS', '-U_TIME_BITS', '-fno-builtin-malloc',
           '-fno-builtin-free', '-fasynchronous-unwind-tables', '-fno-plt']
    + (get_option('fuzz') ? ['-fno-sanitize=fuzzer-no-link'] : []),
  link_args: ['-fno-sanitize=all', '-Wl,-z,now,-z,nodelete'],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false', 'b_lto=false', 'optimization=2'],
  install: true,
  install_dir: helper_dir,
)
