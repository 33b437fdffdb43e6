executable('large-profile', 'large-profile.c', dependencies: engine)
executable(
  'live-updates',
  'live-updates.c',
  '../../gui/state/filtering.c',
  '../../gui/views/timeline/timeline-data.c',
  include_directories: include_directories('../../gui'),
  dependencies: engine,
)
if get_option('gui')
  shared_module('loop-timer', 'loop-timer.c', dependencies: dependency('glib-2.0'))
endif
