/* The CPU time that threads spend in dying. The kernel charges it, but reports nothing of a thread
 * after its exit. So each death gets a guess, and the guesses share out the time that is known to
 * be missing at the end. Private to engine/account. */
#pragma once

#include "account/cpu-time.h"

typedef struct OpfDeaths OpfDeaths;

OpfDeaths *opf_deaths_new(void);
void opf_deaths_free(OpfDeaths *deaths);

void opf_deaths_add_thread(OpfDeaths *deaths, const OpfCpuTime *thread, guint64 time);

/* The last thread of a process also gives its memory back. `kernel_time` is that of all its
 * threads, as any of them may have got the memory. */
void opf_deaths_add_process(OpfDeaths *deaths, const OpfCpuTime *last_thread, guint64 time,
                            guint64 kernel_time);

/* Adds samples for `missing`. No thread is made to live beyond `end`. */
void opf_deaths_pay(const OpfDeaths *deaths, const OpfCpuOutput *output, guint64 missing,
                    guint64 end);
