/* What the recorder's threads ask of the scheduler. */
#pragma once

/* The rings overflow if the calling thread queues behind a busy program. Anyone may ask for short
 * slices, which newer kernels serve first; a higher priority takes privilege. Children get neither.
 */
void opf_ask_for_prompt_service(void);

/* The same for a thread that starts no others, and even if the user has chosen a priority. */
void opf_ask_to_preempt(void);
