/* The steps and the questions of a lab's guide. */
#pragma once

#include "present/hand-in.h"
#include "state/lab-work.h"
#include "widgets/markdown.h"

/* A guide has steps if it has just so many headings that start with "1. " and so on. */
typedef enum {
  OPF_STEP_MEASURE,
  OPF_STEP_FIND,
  OPF_STEP_FIX,
  OPF_STEP_COMPARE,
  OPF_N_STEPS,
} OpfLabStep;

/* An item of a list that has a question mark, or a paragraph that ends in one. */
typedef struct {
  guint block;
  char *key;       /* of its answer; the same in every language */
  OpfLabStep step; /* OPF_N_STEPS if it is in none */
} OpfLabQuestion;

typedef struct {
  OpfMarkdown *guide;
  gboolean has_steps;
  guint steps[OPF_N_STEPS]; /* the blocks of their headings */
  GArray *questions;        /* of OpfLabQuestion */
} OpfLabOutline;

/* Reads the open lab's guide, in the user's language. */
OpfLabOutline *opf_lab_outline_load(OpfLabWork *work, GError **error);
void opf_lab_outline_free(OpfLabOutline *outline);

/* The open lab's goal and questions, with the answers that have been saved. */
OpfHandIn *opf_lab_hand_in_new(OpfLabWork *work);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfLabOutline, opf_lab_outline_free)
