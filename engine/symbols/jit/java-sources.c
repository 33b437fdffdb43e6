#include "symbols/jit/java-sources.h"

#include <gio/gio.h>

#include "base/fd.h"
#include "base/files.h"
#include "base/limits.h"
#include "model/own-code.h"
#include "symbols/jit/remote.h"
#include "symbols/jit/rows.h"

/* Tools put the manifest first in a jar. */
#define JAR_START_BYTES (64 * OPF_KIB)
#define MANIFEST "META-INF/MANIFEST.MF"
#define ZIP_HEADER_BYTES 30
#define ZIP_METHOD 8
/* Gradle's build/classes/java/main lies so far below its project. */
#define BUILD_DEPTH 4
#define MOST_FOLDERS 64
/* The parts of a package's name that make a library, as in org.apache.maven, and an owner. */
#define LIBRARY_PARTS 3
#define OWNER_PARTS 2

struct OpfJavaSources {
  OpfBuilder *builder;
  char *root;
  gboolean keeps_source;
  GPtrArray *source_folders, *class_folders;
  char *owner;       /* the start of the main class's package, if that class is the user's */
  char *single_file; /* as in `java Main.java` */
  gint64 jar_time;
  GHashTable *files; /* their rows, by package and name */
};

static gboolean is_folder(const OpfJavaSources *sources, const char *path)
{
  g_autofree char *whole = g_build_filename(sources->root ? sources->root : "/", path, NULL);
  return g_file_test(whole, G_FILE_TEST_IS_DIR);
}

static void add_folder(const OpfJavaSources *sources, GPtrArray *folders, const char *path)
{
  g_autofree char *inside = g_strconcat(path, "/", NULL);

  if (folders->len < MOST_FOLDERS && opf_source_path_is_own(inside) &&
      !g_ptr_array_find_with_equal_func(folders, path, g_str_equal, NULL) &&
      is_folder(sources, path))
    g_ptr_array_add(folders, g_strdup(path));
}

static void add_project(OpfJavaSources *sources, const char *project)
{
  static const char *const usual[] = {
      ".", "src", "src/main/java", "src/test/java", "src/main/kotlin", "src/main/scala"};

  for (gsize i = 0; i < G_N_ELEMENTS(usual); i++) {
    g_autofree char *path = g_canonicalize_filename(usual[i], project);
    add_folder(sources, sources->source_folders, path);
  }
}

static void add_class_path_entry(OpfJavaSources *sources, const char *path)
{
  g_autofree char *folder = g_strdup(path);

  add_folder(sources, sources->class_folders, path);
  for (guint depth = 0; depth <= BUILD_DEPTH && strlen(folder) > 1; depth++) {
    char *parent = g_path_get_dirname(folder);
    add_project(sources, folder);
    g_free(folder);
    folder = parent;
  }
}

/* The first parts of a class's package, with dots. */
static char *package_of(const char *class_name, guint n_parts)
{
  const char *end = class_name;

  for (const char *at = class_name; *at && n_parts > 0; at++) {
    if (*at == '/' || *at == '.') {
      end = at;
      n_parts--;
    }
  }
  return g_strdelimit(g_strndup(class_name, (gsize)(end - class_name)), "/", '.');
}

static char *read_manifest(GBytes *start)
{
  OpfCursor jar = opf_bytes_cursor(start);
  const guint8 *name = memmem(jar.at, opf_cursor_left(&jar), MANIFEST, strlen(MANIFEST));
  gsize n_read = 0, n_written = 0;

  if (!name || name - jar.at < ZIP_HEADER_BYTES)
    return NULL;
  gboolean is_stored = name[ZIP_METHOD - ZIP_HEADER_BYTES] == 0;
  opf_cursor_take(&jar, (gsize)(name - jar.at) - sizeof(guint16));
  opf_cursor_take(&jar, opf_cursor_u16(&jar) + strlen(MANIFEST));
  if (jar.failed || opf_cursor_left(&jar) == 0)
    return NULL;
  if (is_stored)
    return g_strndup((const char *)jar.at, opf_cursor_left(&jar));

  g_autoptr(GZlibDecompressor) inflater = g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_RAW);
  char *text = g_malloc0(JAR_START_BYTES + 1);
  g_converter_convert(G_CONVERTER(inflater), jar.at, opf_cursor_left(&jar), text, JAR_START_BYTES,
                      G_CONVERTER_NO_FLAGS, &n_read, &n_written, NULL);
  return text;
}

char *opf_jar_main_class(GBytes *start)
{
  /* Spring Boot's main class is a launcher of its own. */
  static const char *const keys[] = {"Start-Class: ", "Main-Class: "};
  g_autofree char *manifest = read_manifest(start);

  for (gsize i = 0; manifest && i < G_N_ELEMENTS(keys); i++) {
    const char *found = strstr(manifest, keys[i]);
    if (found)
      return g_strndup(found + strlen(keys[i]), strcspn(found + strlen(keys[i]), "\r\n"));
  }
  return NULL;
}

static void add_main_jar(OpfJavaSources *sources, const char *path)
{
  struct stat status;
  g_auto(OpfFd) fd = opf_open_regular(sources->root, path, &status, NULL);

  if (fd < 0 || !opf_binary_path_is_own(path))
    return;
  g_autoptr(GBytes) start = opf_read_at(fd, 0, JAR_START_BYTES);
  g_autofree char *main_class = opf_jar_main_class(start);
  sources->owner = main_class ? package_of(main_class, OWNER_PARTS) : NULL;
  sources->jar_time = status.st_mtime;
  add_class_path_entry(sources, path);
}

/* Returns whether its first entry is the user's. */
static gboolean add_class_path(OpfJavaSources *sources, const char *list, const char *directory)
{
  g_auto(GStrv) entries = g_strsplit(list, ":", MOST_FOLDERS);
  gboolean is_own = FALSE;

  for (guint i = 0; entries[i]; i++) {
    g_autofree char *path = g_canonicalize_filename(entries[i], directory);
    is_own |= i == 0 && opf_binary_path_is_own(path);
    if (opf_binary_path_is_own(path))
      add_class_path_entry(sources, path);
  }
  return is_own;
}

static void read_arguments(OpfJavaSources *sources, const char *const *word, const char *directory)
{
  static const char *const paths[] = {"-cp", "-classpath",    "--class-path",
                                      "-p",  "--module-path", NULL};
  static const char *const with_values[] = {"--add-modules", "--add-opens", "--add-exports",
                                            "--add-reads",   "--source",    NULL};
  gboolean has_own_path = FALSE;

  for (; *word && (**word == '-' || **word == '@'); word++) {
    if (g_str_equal(*word, "-jar") && word[1]) {
      g_autofree char *jar = g_canonicalize_filename(word[1], directory);
      add_main_jar(sources, jar);
      return;
    }
    if (g_strv_contains(paths, *word) && word[1])
      has_own_path |= add_class_path(sources, *++word, directory);
    else if (g_strv_contains(with_values, *word) && word[1])
      word++;
  }
  if (*word && g_str_has_suffix(*word, ".java"))
    sources->single_file = g_canonicalize_filename(*word, directory);
  else if (*word && has_own_path)
    sources->owner = package_of(strchr(*word, '/') ? strchr(*word, '/') + 1 : *word, OWNER_PARTS);
}

OpfJavaSources *opf_java_sources_new(OpfBuilder *builder, const char *root, const char *directory,
                                     const char *const *arguments, gboolean keeps_source)
{
  OpfJavaSources *sources = g_new(OpfJavaSources, 1);

  *sources =
      (OpfJavaSources){builder,
                       g_strdup(root),
                       keeps_source,
                       g_ptr_array_new_with_free_func(g_free),
                       g_ptr_array_new_with_free_func(g_free),
                       .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  /* The arguments of javac and other launchers mean something else. */
  if (*arguments && (g_str_equal(*arguments, "java") || g_str_has_suffix(*arguments, "/java")))
    read_arguments(sources, arguments + 1, directory);
  add_folder(sources, sources->class_folders, directory);
  add_project(sources, directory);
  return sources;
}

void opf_java_sources_free(OpfJavaSources *sources)
{
  g_ptr_array_unref(sources->source_folders);
  g_ptr_array_unref(sources->class_folders);
  g_hash_table_unref(sources->files);
  g_free(sources->root);
  g_free(sources->owner);
  g_free(sources->single_file);
  g_free(sources);
}

/* The path of `name` in the first of `folders` that has it, or NULL. */
static char *find_in(const OpfJavaSources *sources, const GPtrArray *folders, const char *name,
                     struct stat *status)
{
  for (guint i = 0; i < folders->len; i++) {
    g_autofree char *path = g_build_filename(folders->pdata[i], name, NULL);
    g_auto(OpfFd) fd = opf_open_regular(sources->root, path, status, NULL);
    if (fd >= 0)
      return g_steal_pointer(&path);
  }
  return NULL;
}

/* A class may claim any name for its file, and the text goes into the capture. */
static gboolean names_source(const char *name)
{
  return !strstr(name, "..") && (g_str_has_suffix(name, ".java") || g_str_has_suffix(name, ".kt") ||
                                 g_str_has_suffix(name, ".scala"));
}

static gboolean is_of_the_jdk(const char *class_name)
{
  static const char *const packages[] = {"java/", "javax/", "jdk/", "sun/", "com/sun/"};

  for (gsize i = 0; i < G_N_ELEMENTS(packages); i++)
    if (g_str_has_prefix(class_name, packages[i]))
      return TRUE;
  return FALSE;
}

static char *find_source(const OpfJavaSources *sources, const char *name)
{
  g_autofree char *ending =
      g_strconcat("/", strrchr(name, '/') ? strrchr(name, '/') + 1 : name, NULL);
  struct stat status;

  if (sources->single_file && g_str_has_suffix(sources->single_file, ending))
    return g_strdup(sources->single_file);
  return find_in(sources, sources->source_folders, name, &status);
}

static OpfFileId add_own_file(OpfJavaSources *sources, const char *path, gint64 built)
{
  struct stat status;
  g_auto(OpfFd) fd = opf_open_regular(sources->root, path, &status, NULL);
  g_autoptr(GBytes) text =
      fd >= 0 && sources->keeps_source && (guint64)status.st_size <= OPF_MAX_SOURCE_BYTES
          ? opf_read_at(fd, 0, (gsize)status.st_size)
          : NULL;
  guint32 flags = OPF_FILE_OWN | (text && built && status.st_mtime > built ? OPF_FILE_CHANGED : 0);

  return opf_vm_add_file(sources->builder, path, (OpfFile){path, .flags = flags, .text = text});
}

static OpfFileId add_file(OpfJavaSources *sources, const char *class_name, const char *name)
{
  g_autofree char *library =
      package_of(class_name, is_of_the_jdk(class_name) ? OWNER_PARTS : LIBRARY_PARTS);

  if (!is_of_the_jdk(class_name) && names_source(name)) {
    struct stat status;
    g_autofree char *class_file = g_strconcat(class_name, ".class", NULL);
    g_autofree char *compiled = find_in(sources, sources->class_folders, class_file, &status);
    g_autofree char *path = find_source(sources, name);
    g_autofree char *owner = package_of(class_name, OWNER_PARTS);

    if (path)
      return add_own_file(sources, path, compiled ? status.st_mtime : sources->jar_time);
    if (compiled || g_strcmp0(owner, sources->owner) == 0)
      return opf_vm_add_file(sources->builder, name, (OpfFile){name, .flags = OPF_FILE_OWN});
  }
  return opf_vm_add_file(sources->builder, *library ? library : "[java]", (OpfFile){name});
}

OpfFileId opf_java_sources_file(OpfJavaSources *sources, const char *class_name,
                                const char *file_name)
{
  const char *slash = strrchr(class_name, '/');
  g_autofree char *name = *file_name
                              ? g_strdup_printf("%.*s%s", slash ? (int)(slash + 1 - class_name) : 0,
                                                class_name, file_name)
                              : g_strconcat(class_name, ".class", NULL);
  gpointer known;

  if (g_hash_table_lookup_extended(sources->files, name, NULL, &known))
    return GPOINTER_TO_UINT(known);
  OpfFileId file = add_file(sources, class_name, name);
  g_hash_table_insert(sources->files, g_steal_pointer(&name), GUINT_TO_POINTER(file));
  return file;
}
