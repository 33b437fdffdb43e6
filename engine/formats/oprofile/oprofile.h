/* OProfile's sample folders, and the trees that oparchive makes of them. */
#pragma once

#include "formats/import.h"

OpfProfile *opf_oprofile_read(OpfImport *import, GError **error);
