/* All instruments of a run as one. Each function calls its namesake in instrument.h. */
#pragma once

#include "recorder/process/run-state.h"

GStrv opf_instruments_prepare(const OpfRunState *run, GStrv environment);
OpfInstruments *opf_instruments_start(OpfRunState *run);
void opf_instruments_set_enabled(OpfInstruments *instruments, gboolean enabled, guint64 now);
void opf_instruments_begin_drain(OpfInstruments *instruments, guint64 until);
void opf_instruments_take(OpfInstruments *instruments, const OpfPerfRecord *record);
void opf_instruments_end_drain(OpfInstruments *instruments, guint64 until);
void opf_instruments_tick(OpfInstruments *instruments, guint64 now, gboolean writes);
void opf_instruments_stop(OpfInstruments *instruments);
void opf_instruments_free(OpfInstruments *instruments);
