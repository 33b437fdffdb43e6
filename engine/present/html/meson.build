engine_sources += files(
  'account.c',
  'comparison.c',
  'facts.c',
  'hot-lines.c',
  'latency.c',
  'marks.c',
  'lab.c',
  'markup.c',
  'memory.c',
  'source-changes.c',
  'stalls.c',
  'write.c',
)
engine_sources += gnome.compile_resources('html-resources', 'html.gresource.xml', c_name: 'opf_html')
