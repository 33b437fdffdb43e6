# The recorder's readers of its small rings, with kernel-rings.c in the place of the kernel.
kernel_ring_readers = static_library('fuzz-kernel-rings',
  'kernel-rings.c',
  '../../engine/recorder/process/polls/breakpoints.c',
  '../../engine/recorder/process/polls/traps.c',
  '../../engine/recorder/process/small-ring.c',
  '../../engine/recorder/process/wakeups/events.c',
  '../../engine/recorder/process/wakeups/tracer.c',
  c_args: [
    '-Dopf_access_open_event=opf_fuzz_open_event',
    '-Dopf_access_open_filtered_event=opf_fuzz_open_filtered_event',
    '-Dopf_access_tracepoint_id=opf_fuzz_tracepoint_id',
    '-Dioctl=opf_fuzz_ioctl',
    '-U_FILE_OFFSET_BITS',
    '-Dmmap=opf_fuzz_mmap',
  ],
  include_directories: '..',
  dependencies: engine,
)

# The readers of a sleeping thread's files and of an environment, with proc-files.c in the place of
# /proc.
proc_readers = static_library('fuzz-proc',
  '../../engine/recorder/process/marks/variable.c',
  '../../engine/recorder/process/watch/look.c',
  c_args: ['-Dopen=opf_fuzz_open', '-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE'],
  dependencies: engine,
)

# The window's reader of Markdown. The engine builds without its libraries.
markdown_libraries = [dependency('md4c', required: get_option('fuzz')),
                      dependency('pango', required: get_option('fuzz'))]
markdown_reader = []
if markdown_libraries[0].found() and markdown_libraries[1].found()
  markdown_reader = declare_dependency(
    compile_args: '-DHAS_MARKDOWN',
    link_with: static_library('fuzz-markdown',
      'markdown.c', '../../gui/widgets/markdown.c', '../../gui/widgets/markdown-parser.c',
      include_directories: '..',
      dependencies: [gui_state, markdown_libraries],
    ),
    include_directories: '..',
    dependencies: [gui_state, markdown_libraries],
  )
endif

fuzz_targets = declare_dependency(
  link_whole: static_library('fuzz-targets',
    'boot-unit.c',
    'cgroups.c',
    'greeting.c',
    'hand-in.c',
    'heap-lanes.c',
    'lab-files.c',
    'lines.c',
    'mark-ring.c',
    'proc-files.c',
    'profiles.c',
    'python.c',
    'remote.c',
    'requests.c',
    'runtimes.c',
    'symbols.c',
    'targets.c',
    '../support/made-python.c',
    '../../engine/broker/serve.c',
    '../../engine/recorder/process/instruments/units.c',
    '../../engine/recorder/process/maps.c',
    '../../engine/recorder/process/proc.c',
    '../../engine/recorder/process/watch/descriptors.c',
    '../../engine/recorder/process/watch/peers.c',
    '../../engine/recorder/process/watch/system-calls.c',
    include_directories: '..',
    dependencies: [gui_state, markdown_reader],
  ),
  link_with: [cli_commands, kernel_ring_readers, proc_readers, remote_host],
  link_args: ['-Wl,--wrap=opf_broker_open_event', '-Wl,--wrap=g_file_get_contents'],
  include_directories: '..',
  dependencies: [gui_state, markdown_reader],
)

executable('fuzz-replay', 'replay.c', dependencies: fuzz_targets)
if get_option('fuzz')
  executable('fuzzer', 'fuzzer.c', link_args: '-fsanitize=fuzzer', dependencies: fuzz_targets)
endif
