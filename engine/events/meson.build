engine_deps += cc.find_library('pfm', has_headers: 'perfmon/pfmlib_perf_event.h')
engine_sources += files(
  'absent.c',
  'catalogue.c',
  'counters.c',
  'daemonrc.c',
  'event-info.c',
  'generic.c',
  'metrics.c',
  'native.c',
  'nearest.c',
  'parser.c',
  'pmu.c',
  'probe.c',
  'resolver.c',
  'sources.c',
  'spec.c',
  'unknown.c',
)
