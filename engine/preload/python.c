#include "preload/python.h"

#define MOST_FRAMES 4096

/* These exist if the program was linked with Python. Neither allocates or takes a lock. */
extern int Py_IsInitialized(void) __attribute__((weak));
extern const char *PyGILState_GetThisThreadState(void) __attribute__((weak));

/* A forked child finds it zeroed. */
static struct {
  OpfHeapPython python;
  uint64_t keys[OPF_HEAP_PYTHON_KEYS];
} * known;

bool opf_python_init(void)
{
  return (known = opf_map_wiped_by_fork(sizeof *known));
}

static const char *pointer_at(const char *structure, unsigned offset)
{
  return *(const char *const *)(structure + offset);
}

static uint64_t mix(uint64_t key, const char *pointer)
{
  key = (key ^ (uintptr_t)pointer) * 0x9e3779b97f4a7c15U;
  return key ^ key >> 32;
}

/* Nobody else changes the frames of the calling thread. */
static uint64_t key_of(const char *thread, OpfHeapPython python)
{
  const char *frame = pointer_at(thread, python.thread_frame);
  uint64_t key = mix(0, frame);

  if (frame && python.kind == OPF_HEAP_PYTHON_WITH_RECORDS)
    frame = pointer_at(frame, python.record_frame);
  for (int i = 0; frame && i < MOST_FRAMES; i++, frame = pointer_at(frame, python.frame_previous))
    key = mix(mix(key, pointer_at(frame, python.frame_code)),
              pointer_at(frame, python.frame_instruction));
  return key ? key : 1;
}

void opf_python_describe(const OpfHeapHeader *header, OpfHeapRecord *record)
{
  OpfHeapPython python = {.word = LOAD(header->pythons[record->process % OPF_HEAP_PYTHONS].word)};
  bool is_linked = Py_IsInitialized && PyGILState_GetThisThreadState;

  /* Another process may take its place in the header. */
  if (python.process == (uint16_t)record->process && python.kind != OPF_HEAP_PYTHON_UNKNOWN)
    STORE(known->python.word, python.word);
  python.word = LOAD(known->python.word);
  if (python.kind == OPF_HEAP_PYTHON_UNREADABLE)
    return;
  if (!is_linked) {
    record->waits = python.kind != OPF_HEAP_PYTHON_UNKNOWN;
    return;
  }
  const char *thread = Py_IsInitialized() ? PyGILState_GetThisThreadState() : NULL;
  if (thread && python.kind != OPF_HEAP_PYTHON_UNKNOWN)
    record->python_key = key_of(thread, python);
  record->waits = thread && (!record->python_key ||
                             LOAD(known->keys[record->python_key % OPF_HEAP_PYTHON_KEYS]) !=
                                 record->python_key);
}

void opf_python_remember(const OpfHeapRecord *record)
{
  if (record->python_key)
    STORE(known->keys[record->python_key % OPF_HEAP_PYTHON_KEYS], record->python_key);
}
