/* Tells a Java program's own classes from its libraries, and finds their source. A class knows only
 * its package and the name of its file. Private to engine/symbols/jit. */
#pragma once

#include "model/builder.h"

typedef struct OpfJavaSources OpfJavaSources;

/* `arguments` are the JVM's command line, and `directory` is where it runs, inside `root`, which
 * may be NULL. */
OpfJavaSources *opf_java_sources_new(OpfBuilder *builder, const char *root, const char *directory,
                                     const char *const *arguments, gboolean keeps_source);
void opf_java_sources_free(OpfJavaSources *sources);

/* The file of a class such as "java/util/Map$Entry". `file_name` is "" if the class has none. */
OpfFileId opf_java_sources_file(OpfJavaSources *sources, const char *class_name,
                                const char *file_name);

/* The main class that the first bytes of a jar name, or NULL. The caller frees. */
char *opf_jar_main_class(GBytes *start);
