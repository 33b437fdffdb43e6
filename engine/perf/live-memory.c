#include "perf/live-memory.h"

#include "base/clock.h"
#include "base/limits.h"

#define PAGE_BYTES (4 * OPF_KIB)
#define CODE_PAGES 512
#define CODE_PROCESSES 16
#define SHORTEST_STACK_READ (4 * OPF_KIB)
#define LONGEST_STACK_READ (256 * OPF_KIB)
#define TOUCHED_ABOVE (48 * OPF_KIB)
#define TOUCHED_BELOW (128 * OPF_KIB)
#define TOUCHED_AT_ONCE (16 * OPF_KIB)

/* It goes on into the next page, for an instruction that lies across the border. */
typedef struct {
  guint64 address, time;
  gsize size;
  guint8 bytes[PAGE_BYTES + OPF_LONGEST_INSTRUCTION];
} CodePage;

typedef struct {
  const OpfPerfHost *host;
  OpfProcessId process;
  guint32 tid;
  guint64 time; /* of the latest sample */
  OpfUnwindTable *table;
  CodePage *pages[CODE_PAGES];
} ProcessCode;

struct OpfLiveMemory {
  const OpfPerfHost *host;
  ProcessCode *code[CODE_PROCESSES];

  guint32 tid;
  guint64 window_start;
  gsize window_size, next_read;
  guint8 window[LONGEST_STACK_READ];
};

OpfLiveMemory *opf_live_memory_new(const OpfPerfHost *host)
{
  OpfLiveMemory *memory = g_new0(OpfLiveMemory, 1);
  memory->host = host;
  return memory;
}

static void free_code(ProcessCode *code)
{
  for (guint i = 0; i < CODE_PAGES; i++)
    g_free(code->pages[i]);
  opf_unwind_table_free(code->table);
  g_free(code);
}

void opf_live_memory_free(OpfLiveMemory *memory)
{
  for (guint i = 0; i < CODE_PROCESSES; i++)
    g_clear_pointer(&memory->code[i], free_code);
  g_free(memory);
}

/* A page that can no longer be read is kept, for the last samples of a process that has ended. */
static const guint8 *read_code(guint64 address, gsize *size, gpointer data)
{
  ProcessCode *code = data;
  guint64 offset = address % PAGE_BYTES, start = address - offset;
  CodePage **place = &code->pages[opf_hash_mix(start) % CODE_PAGES];
  CodePage *page = *place ?: (*place = g_new0(CodePage, 1));

  if (page->address != start || page->time < code->time) {
    gsize n_read = code->host->read_memory(code->tid, start, page->bytes, sizeof page->bytes);
    if (n_read > 0 || page->address != start)
      page->size = n_read;
    page->address = start;
    page->time = opf_now();
  }
  *size = page->size - MIN(offset, page->size);
  return *size > 0 ? page->bytes + offset : NULL;
}

/* The process's place, or else an empty one, or else the one that was used longest ago. */
static ProcessCode **find_place(OpfLiveMemory *memory, OpfProcessId process)
{
  ProcessCode **oldest = memory->code;

  for (ProcessCode **place = memory->code; place < memory->code + CODE_PROCESSES; place++) {
    if (!*place || (*place)->process == process)
      return place;
    if ((*place)->time < (*oldest)->time)
      oldest = place;
  }
  g_clear_pointer(oldest, free_code);
  return oldest;
}

OpfUnwindTable *opf_live_memory_code(OpfLiveMemory *memory, const OpfLiveProcess *process,
                                     guint32 tid, guint64 time)
{
  ProcessCode **place = find_place(memory, process->row);

  if (!*place) {
    *place = g_new0(ProcessCode, 1);
    (*place)->host = memory->host;
    (*place)->process = process->row;
    (*place)->table = opf_unwind_table_new_generated(read_code, *place);
  }
  (*place)->tid = tid;
  (*place)->time = time;
  return (*place)->table;
}

void opf_live_memory_begin_stack(OpfLiveMemory *memory, guint32 tid)
{
  memory->tid = tid;
  memory->window_size = 0;
  memory->next_read = SHORTEST_STACK_READ;
}

/* Most stacks end soon after the copy, so the reads begin small. */
const guint8 *opf_live_memory_read_stack(guint64 address, gsize *size, gpointer data)
{
  OpfLiveMemory *memory = data;

  if (address - memory->window_start >= memory->window_size) {
    memory->window_start = address - address % PAGE_BYTES;
    memory->window_size = memory->host->read_memory(memory->tid, memory->window_start,
                                                    memory->window, memory->next_read);
    memory->next_read = MIN(memory->next_read * 4, LONGEST_STACK_READ);
  }
  guint64 offset = address - memory->window_start;
  *size = memory->window_size - MIN(offset, memory->window_size);
  return *size > 0 ? memory->window + offset : NULL;
}

/* A read fails as a whole if it begins below the stack, so the lower pages are read piece by piece.
 */
void opf_live_memory_touch_stack(OpfLiveMemory *memory, guint32 tid, guint64 sp)
{
  memory->window_size = 0;
  for (guint64 at = sp + TOUCHED_ABOVE; sp + TOUCHED_ABOVE - at <= TOUCHED_ABOVE + TOUCHED_BELOW;
       at -= TOUCHED_AT_ONCE)
    if (!memory->host->read_memory(tid, at, memory->window, TOUCHED_AT_ONCE) && at < sp)
      break;
}
