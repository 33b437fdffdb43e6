# Each folder adds to `unit_tests`: GLib test programs, which tests/test_units.py runs.
unit_tests = []
subdir('access')
subdir('annotate')
subdir('base')
subdir('boot')
subdir('capture')
subdir('compare')
subdir('events')
subdir('formats')
subdir('fuzz')
subdir('ledger')
subdir('manual')
subdir('marks')
subdir('memory')
subdir('model')
subdir('perf')
subdir('python')
subdir('query')
subdir('recorder')
subdir('state')
subdir('symbols')
subdir('timeline')
subdir('timing')

test_support = static_library('test-support',
  'support/growing-program.c',
  'support/made-python.c',
  'support/made-runs.c',
  'support/query-reference.c',
  'support/random-profile.c',
  dependencies: engine,
)
foreach source : unit_tests
  name = source.replace('/', '-').split('.')[0]
  test(name, executable(name, source, link_with: test_support, dependencies: engine), timeout: 300)
endforeach

subdir('benchmarks')

# All that build-aux/test runs, but for the programs above, which Meson runs itself.
test('pytest', find_program('../build-aux/pytest'),
  args: [meson.project_build_root(), '--ignore=tests/test_units.py'],
  # Meson's default has malloc fill each block, which would show in the profiles.
  env: {'MALLOC_PERTURB_': '0'},
  is_parallel: false,
  priority: -1,
  timeout: 0,
  verbose: true,
)
