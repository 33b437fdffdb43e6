/* Finds the program's own files, in the build tree as when installed. */
#pragma once

#include <glib.h>

/* Sets the locale, the message catalogue and the guard on memory. Every main() calls it first. */
void opf_install_init(void);

/* The build folder if this program runs from one, else NULL. */
const char *opf_install_build_root(void);

/* For a program that runs without having been installed. Call it before any thread starts. */
void opf_install_set_helper_folder(const char *folder);

/* The path of a helper program. `build_folder` is where Meson builds it, such as "engine/broker".
 * The caller frees. */
char *opf_install_helper_path(const char *build_folder, const char *name);
