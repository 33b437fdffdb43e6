engine_sources += files('markup.c', 'time-chart-svg.c', 'write.c')
engine_sources += gnome.compile_resources('svg-resources', 'svg.gresource.xml', c_name: 'opf_svg')
