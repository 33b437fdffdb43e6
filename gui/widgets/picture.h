/* An image that shrinks to the width it is given. */
#pragma once

#include <gtk/gtk.h>

#define OPF_TYPE_PICTURE (opf_picture_get_type())
G_DECLARE_FINAL_TYPE(OpfPicture, opf_picture, OPF, PICTURE, GtkWidget)

/* Returns it shown, or NULL if `file` is not an image. Screen readers say `description`. */
GtkWidget *opf_picture_new(GFile *file, const char *description);
