/* What timings and the spans of late wake-ups have in the place of a thread's name. */
#pragma once

#define OPF_NAME_INTERRUPT "[interrupt]" /* a timer or a device woke the thread */
#define OPF_NAME_IDLE "[idle]"           /* nothing else ran */
