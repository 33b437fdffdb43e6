# A library without GTK, so that it is tested without a window.
state_sources = files(
  'binaries.c',
  'command-line.c',
  'completion.c',
  'document.c',
  'evidence.c',
  'history.c',
  'jobs.c',
  'kept-queries.c',
  'lab-build.c',
  'lab-work.c',
  'labs.c',
  'live.c',
  'moments.c',
  'opening.c',
  'repeatable.c',
  'retry.c',
  'run-groups.c',
  'runs.c',
  'settings.c',
  'state.c',
)

gui_state = declare_dependency(
  link_with: static_library('opflame-state', state_sources,
    include_directories: '..',
    dependencies: engine,
    build_by_default: false,
  ),
  include_directories: '..',
  dependencies: engine,
)
