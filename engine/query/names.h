/* What functions, modules and lines are called in results, and which are the same. */
#pragma once

#include "model/profile.h"

#define OPF_UNKNOWN_NAME "[unknown]"

/* Stands for the samples that have no frame, or none that is shown. */
#define OPF_NO_FRAME_NAME "[no frame]"

/* Never empty. */
const char *opf_module_name(const OpfProfile *profile, OpfModuleId module);

/* A module's name without what follows a library's ".so". The caller frees. */
char *opf_library_stem(const char *name);

/* The last part of a source file's path. */
const char *opf_file_name(const OpfProfile *profile, OpfFileId file);

/* "hosts.cpp:10", or NULL if the line is not known. The caller frees. */
char *opf_location_label(const OpfProfile *profile, OpfLocationId location);

/* The function that holds a frame's machine code. OPF_NONE gives OPF_NONE. */
OpfFunctionId opf_frame_function(const OpfProfile *profile, OpfFrameId frame);

/* For each location, the first one on the same line; where the line is not known, the first such
 * location of the same function. The caller frees. */
OpfLocationId *opf_line_keys(const OpfProfile *profile);

/* A function's name as labels and sentences show it: plain text, without return type, arguments
 * and template arguments. The caller frees. */
char *opf_display_name(const char *name);

/* The same, but shortened only as far as a line of text needs. */
char *opf_fitted_name(const char *name);

/* Orders by name and place, the same in every reading of a file. */
int opf_compare_functions(const OpfProfile *profile, OpfFunctionId first, OpfFunctionId second);
int opf_compare_locations(const OpfProfile *profile, OpfLocationId first, OpfLocationId second);
