/* Decodes the kernel's records, from a ring or from perf.data. Records need no alignment. Once its
 * sources are added, any number of threads may use a decoder. */
#pragma once

#include "perf/record.h"
#include "unwind/registers.h"

typedef struct OpfPerfDecoder OpfPerfDecoder;

/* `swapped` says that records are in the other byte order. */
OpfPerfDecoder *opf_perf_decoder_new(gboolean swapped);
void opf_perf_decoder_free(OpfPerfDecoder *decoder);

/* Copies `source`, whose attr is in this host's byte order, and returns its number. Records
 * without a known id belong to the first source. */
guint opf_perf_decoder_add_source(OpfPerfDecoder *decoder, const OpfPerfSource *source);
void opf_perf_decoder_add_id(OpfPerfDecoder *decoder, guint source, guint64 id);

/* The source of an id, or NULL. */
const OpfPerfSource *opf_perf_decoder_find(const OpfPerfDecoder *decoder, guint64 id);

/* Decodes `size` bytes, header included. Returns FALSE if they are too few for what they claim,
 * or there is no source. Of a type that it does not know it reads the time, thread and CPU. */
gboolean opf_perf_decode(const OpfPerfDecoder *decoder, const void *bytes, gsize size,
                         OpfPerfRecord *record);

typedef void (*OpfFetchRecord)(gsize offset, void *bytes, gsize size, gpointer data);

/* The same for a record that must first be copied, by `fetch`, to the `size` bytes of `buffer`. The
 * part of a sample's stack that the kernel did not fill is left out. */
gboolean opf_perf_fetch_and_decode(const OpfPerfDecoder *decoder, OpfFetchRecord fetch,
                                   gpointer data, guint8 *buffer, gsize size,
                                   OpfPerfRecord *record);

/* The time alone, for putting records in order; 0 if there is none. It touches only the first
 * bytes of a sample. */
guint64 opf_perf_decode_time(const OpfPerfDecoder *decoder, const void *bytes, gsize size);

/* The registers that go with a sample's stack copy. `machine` is the kernel's. Returns FALSE if it
 * has none that can be unwound. */
gboolean opf_perf_sample_registers(const OpfPerfRecord *sample, guint machine,
                                   OpfRegisters *registers);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfPerfDecoder, opf_perf_decoder_free)
