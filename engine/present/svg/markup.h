/* What the SVG writers share. Errors are left in the stream. */
#pragma once

#include <stdio.h>

#include "present/colours/tree-colours.h"

#define OPF_SVG_TITLE_LETTERS 110

/* In pixels. */
#define OPF_SVG_LETTER_WIDTH 6.8
#define OPF_SVG_LABEL_PADDING 4

/* Markup that is ready to write, in a buffer of its own. */
typedef struct {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
} OpfSvgWord;

OpfSvgWord opf_svg_decimal(const char *format, double value);
OpfSvgWord opf_svg_hexadecimal(OpfColour colour);

/* These escape `text`. */
void opf_svg_write_text(FILE *stream, const char *text);
void opf_svg_write_cut_text(FILE *stream, const char *text, glong n_letters);

/* Writes a file of svg.gresource.xml as the content of a style or a script element. */
void opf_svg_write_resource(FILE *stream, const char *element, const char *name);

/* A node's plain name, and then each shorter form of it. */
GPtrArray *opf_svg_labels_of(const OpfTree *tree, guint32 node);

/* Writes the first label that fits a box of this width, or else the start of the last. */
void opf_svg_write_label(FILE *stream, const GPtrArray *labels, double width);

void opf_svg_write_legend(FILE *stream, const OpfTree *tree, const OpfLibraryHues *hues);
