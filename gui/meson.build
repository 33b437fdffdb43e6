gui_deps = [
  gui_state,
  dependency('gtk+-3.0', version: '>= 3.24'),
  dependency('gtksourceview-4'),
  dependency('md4c'),
  dependency('vte-2.91'),
]

# Each folder adds its files() to `gui_sources`, and to `gui_resources` the paths from here of its
# .ui and .css files. The window loads every .css file.
gui_sources = []
gui_resources = []

# Includes point one way: state, widgets, views, dialogs, app.
subdir('widgets')
subdir('views/sheet')
subdir('views/boot')
subdir('views/call-tree')
subdir('views/callers')
subdir('views/command')
subdir('views/compare')
subdir('views/counters')
subdir('views/facts')
subdir('views/filter')
subdir('views/flame')
subdir('views/functions')
subdir('views/labs')
subdir('views/latency')
subdir('views/marks')
subdir('views/memory')
subdir('views/modules')
subdir('views/output')
subdir('views/processes')
subdir('views/runs')
subdir('views/source')
subdir('views/stalls')
subdir('views/status')
subdir('views/summary')
subdir('views/time-chart')
subdir('views/timeline')
subdir('views/waits')
subdir('dialogs/boot')
subdir('dialogs/diagnostics')
subdir('dialogs/events')
subdir('dialogs/manual')
subdir('dialogs/preferences')
subdir('dialogs/report')
subdir('dialogs/target')
subdir('app')

resource_lines = []
foreach path : gui_resources
  alias = path.endswith('.css') ? 'styles' / path.replace('/', '-') : path
  resource_lines += '<file alias="@0@">@1@</file>'.format(alias, path)
endforeach
resource_list = configure_file(
  input: 'gui.gresource.xml.in',
  output: 'gui.gresource.xml',
  configuration: {'FILES': '\n    '.join(resource_lines)},
)

executable('opflame',
  gui_sources,
  gnome.compile_resources('gui-resources', resource_list),
  gnome.compile_resources('manual-resources', '../docs/manual.gresource.xml',
    source_dir: '../docs',
  ),
  icon_resources,
  dependencies: gui_deps,
  install: true,
)
