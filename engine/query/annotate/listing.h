/* The assembly of one function, with its source lines, call targets and jump arrows. Immutable, and
 * readable from any thread. */
#pragma once

#include "model/profile.h"
#include "symbols/elf/disassembly.h"
#include "symbols/elf/locator.h"

/* Arrows run in so many lanes beside the code. A jump that finds none free has no arrow. */
#define OPF_ARROW_LANES 8

typedef struct {
  const OpfInstruction *instruction;
  const OpfLocation *location; /* the innermost, in the listing's `code`; or NULL */
  const char *target_name;     /* of the function that a call or jump leads to, or NULL */
  guint32 target_row;          /* where a jump within the listing leads, or OPF_NONE */
  guint8 lane;                 /* of the arrow that starts here, or OPF_ARROW_LANES */
  guint8 lanes_up, lanes_down; /* a bit for each arrow that goes on above, and below, this row */
  guint8 lanes_in;             /* a bit for each arrow that points at this row */
} OpfListingRow;

typedef struct {
  OpfFunctionId function; /* these two are of the profile that was asked */
  OpfModuleId module;
  OpfProfile *code;    /* that profile, or one read from the binary, with indexes of its own */
  OpfListingRow *rows; /* by address */
  guint32 n_rows;
  guint n_lanes;
  GPtrArray *parts; /* owns the instructions */
} OpfListing;

/* Uses the machine code in the profile, or else reads the binary, which is slow. */
OpfListing *opf_listing_new(const OpfProfile *profile, OpfFunctionId function, OpfLocator *locator,
                            OpfSyntax syntax, GError **error);
void opf_listing_free(OpfListing *listing);

/* The row whose instruction covers `address`, or OPF_NONE. */
guint32 opf_listing_find_row(const OpfListing *listing, guint64 address);

/* Whether a row's code is from a line of the file at `path`, or was inlined there. */
gboolean opf_listing_row_is_from(const OpfListing *listing, guint32 row, const char *path,
                                 guint32 line);

/* The innermost line of the file at `path` that a row's code is from, or 0. */
guint32 opf_listing_row_line(const OpfListing *listing, guint32 row, const char *path);

/* "call 0x1190 <spin>", as plain text with the mnemonic padded. The caller frees. */
char *opf_listing_row_text(const OpfListing *listing, guint32 row);

/* The function of `profile` that a row's call or jump leads to, or OPF_NONE. */
OpfFunctionId opf_listing_row_callee(const OpfListing *listing, guint32 row,
                                     const OpfProfile *profile);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfListing, opf_listing_free)
