engine_sources += files(
  'export.c',
  'folded/read.c',
  'folded/write.c',
  'formats.c',
  'import.c',
  'lines.c',
  'merge.c',
  'opflame/prune.c',
  'opflame/write.c',
  'source.c',
  'svg/write.c',
  'writing.c',
)
engine_sources += gnome.compile_resources('svg-resources', 'svg/svg.gresource.xml',
  source_dir: 'svg',
  c_name: 'opf_svg',
)
