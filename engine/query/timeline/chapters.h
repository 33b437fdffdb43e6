/* What a thread was busy with, in a few words: the phases of query/account/phases.h, and the other
 * well-known steps of a program's life. They head its calls in the time chart. */
#pragma once

#include "query/account/phases.h"

/* The values below OPF_N_PHASES are those of OpfPhase. */
typedef enum {
  OPF_CHAPTER_NONE = OPF_PHASE_NONE,
  OPF_CHAPTER_LIBRARIES = OPF_N_PHASES,
  OPF_CHAPTER_TOOLKIT,
  OPF_CHAPTER_STYLES,
  OPF_CHAPTER_FONTS,
  OPF_CHAPTER_SHOWING,
  OPF_CHAPTER_EXIT,
  OPF_CHAPTER_IDLE,
  OPF_N_CHAPTERS,
} OpfChapter;

/* For each function, the OpfChapter that it is, with all that it calls. The caller frees. */
guint8 *opf_function_chapters(const OpfProfile *profile);
