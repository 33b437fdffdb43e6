fuzz_targets = declare_dependency(
  link_whole: static_library('fuzz-targets',
    'hand-in.c',
    'heap-lanes.c', 'mark-ring.c', 'profiles.c', 'requests.c', 'symbols.c', 'targets.c', '../../engine/broker/serve.c',
    'python.c', 'runtimes.c', '../support/made-python.c',
    include_directories: '..',
    dependencies: gui_state,
  ),
  link_with: cli_commands,
  link_args: '-Wl,--wrap=opf_broker_open_event',
  include_directories: '..',
  dependencies: gui_state,
)

executable('fuzz-replay', 'replay.c', dependencies: fuzz_targets)
if get_option('fuzz')
  executable('fuzzer', 'fuzzer.c', link_args: '-fsanitize=fuzzer', dependencies: fuzz_targets)
endif
