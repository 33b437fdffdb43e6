project('opflame', 'c',
  version: '0.2.0',
  license: 'GPL-3.0-or-later',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

gnome = import('gnome')
i18n = import('i18n')
cc = meson.get_compiler('c')

app_id = 'org.opflame.Opflame'
prefix = get_option('prefix')
helper_dir = prefix / get_option('libexecdir') / 'opflame'
package_data_dir = prefix / get_option('datadir') / 'opflame'

config = configuration_data()
config.set_quoted('OPF_APP_ID', app_id)
config.set_quoted('OPF_VERSION', meson.project_version())
config.set_quoted('GETTEXT_PACKAGE', 'opflame')
config.set_quoted('OPF_BIN_DIR', prefix / get_option('bindir'))
config.set_quoted('OPF_HELPER_DIR', helper_dir)
config.set_quoted('OPF_DATA_DIR', package_data_dir)
config.set_quoted('OPF_LOCALE_DIR', prefix / get_option('localedir'))
configure_file(output: 'config.h', configuration: config)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DG_LOG_DOMAIN="opflame"',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
    '-Wwrite-strings',
    # GLib's callbacks have fixed signatures, and translated formats are not literals.
    '-Wno-unused-parameter',
    '-Wno-format-nonliteral',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

if get_option('fuzz')
  # Older clangs count NULL + 0, the end of an empty array, as an overflow. build-aux/fuzz sets
  # those reports apart from the real ones.
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fno-sanitize-recover=all',
                        '-fsanitize-recover=pointer-overflow', '-w', language: 'c')
endif

subdir('engine')
subdir('po')
subdir('data')
subdir('icons')
subdir('gui/state')
if get_option('gui')
  subdir('gui')
endif
if get_option('tests')
  subdir('tests')
endif
