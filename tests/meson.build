# Each folder adds to `unit_tests`: GLib test programs, which tests/test_units.py runs.
unit_tests = []
subdir('access')
subdir('annotate')
subdir('base')
subdir('capture')
subdir('events')
subdir('formats')
subdir('fuzz')
subdir('manual')
subdir('perf')
subdir('query')
subdir('symbols')
subdir('timeline')

test_support = static_library('test-support',
  'support/query-reference.c',
  'support/random-profile.c',
  dependencies: engine,
)
foreach source : unit_tests
  name = source.replace('/', '-').split('.')[0]
  test(name, executable(name, source, link_with: test_support, dependencies: engine), timeout: 300)
endforeach

subdir('benchmarks')
