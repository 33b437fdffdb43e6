remote_host = static_library('remote-host',
  '../process/sink.c',
  'host/askpass.c',
  'host/board-file.c',
  'host/client-link.c',
  'host/connection.c',
  'host/job-signals.c',
  'host/local-streams.c',
  'host/receiver.c',
  'host/remote-program.c',
  'host/remote-run.c',
  dependencies: engine,
)

opflame_remote = executable('opflame-remote', 'host/main.c',
  link_with: remote_host,
  dependencies: engine,
  install: true,
  install_dir: helper_dir,
)

# The engine, with the part of opflame-recorder that serves another machine.
recorder_engine = [
  engine,
  declare_dependency(
    sources: files('board/agent.c', 'board/board-run.c', 'board/heap-library.c', 'board/serve.c',
                   'board/terminal.c'),
    compile_args: '-DIS_BOARD_FILE=' + get_option('board').to_int().to_string(),
  ),
]

if not get_option('board')
  subdir_done()
endif

# pkg-config's static flags name libmount, which may be missing, and much that is not used.
static_flags = ['-static', '-s', '-Wl,--gc-sections']
# GLib comes first, as constructors run in this order and the others' need its own.
foreach name : ['glib-2.0', 'gobject-2.0', 'gmodule-2.0', 'gio-2.0', 'ffi', 'pcre2-8', 'selinux',
                'capstone', 'deflate', 'dw', 'elf', 'lzma', 'zstd', 'z', 'iberty', 'pfm',
                'protobuf-c', 'm']
  static_flags += '-l' + name
endforeach
if cc.links('int main(void) { return 0; }', args: ['-static', '-lmount'], name: 'static libmount')
  static_flags += ['-lmount', '-lblkid']
else
  # Debian 12 has none. GIO calls it only to list mounts, which the recorder never does.
  foreach name : ['free_iter', 'free_table', 'fs_get_fstype', 'fs_get_options', 'fs_get_root',
                  'fs_get_source', 'fs_get_target', 'fs_strdup_options', 'get_builtin_optmap',
                  'get_fstab_path', 'has_regular_mtab', 'new_iter', 'new_table', 'optstr_get_flags',
                  'table_next_fs', 'table_parse_fstab', 'table_parse_mtab']
    static_flags += '-Wl,--defsym=mnt_' + name + '=abort'
  endforeach
endif

recorder_engine += [
  declare_dependency(
    # An empty header, through which the object that holds the library depends on it.
    sources: custom_target(input: opflame_heap_library, output: 'heap-library-built.h',
                           command: ['touch', '@OUTPUT@']),
    include_directories: '.',
    compile_args: '-DOPF_HEAP_LIBRARY_FILE="' + opflame_heap_library.full_path() + '"',
    link_args: static_flags,
  ),
]
